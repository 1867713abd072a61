//! Lowers and prints some items, one function at a time, and keeps only what the rest of the module
//! needs of them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::callees::{BatchCallees, CallNotes, Hindsight};
use super::debug::{Describer, NodeTable};
use super::header::Defaults;
use super::item::lower_item;
use super::locations::{Carrier, Mentions};
use super::ops::annotation;
use super::ops::initialiser::start_up;
use super::survey::weight;
use super::{Definitions, Lowering, unsupported};
use crate::dialect::{Unknowns, key};
use crate::ir::{OpRef, Opcode};
use crate::llvm::{Draft, Emit, Function, Global, Origin, Page, Printer, Shape, Symbol};
use crate::support::diag::{Code, Diagnostic, Result, Span};
use crate::verify::note_origins;

/// The text of an op is seldom longer.
const BYTES_FOR_OP: usize = 64;

/// What the threads share.
pub struct Workshop<'m> {
    pub lowering: &'m Lowering<'m>,
    pub unknowns: &'m Unknowns,
    pub emit: Emit,
    pub defaults: Defaults,
    pub alias_targets: FxHashSet<&'m str>,
    pub describer: Option<Describer<'m>>,
    pub carrier: Option<Carrier<'m>>,
    pub printer: &'m Printer<'m>,
}

#[derive(Clone, Copy)]
pub enum Batch<'m> {
    Items(&'m [OpRef<'m>]),
    /// What all the items call for together: their annotations, and the code that starts them.
    Common,
}

/// The globals or the functions of a batch, as a [`Draft`] and then as a [`Page`].
#[derive(Default)]
pub struct Section<'m, T> {
    pub text: T,
    pub nodes: NodeTable,
    pub mentions: Mentions<'m>,
}

#[derive(Default)]
pub struct Printed<'m, T> {
    pub globals: Section<'m, T>,
    pub functions: Section<'m, T>,
    pub leftovers: Leftovers,
}

/// What is not in the text of a batch.
#[derive(Default)]
pub struct Leftovers {
    /// With no function or global.
    pub definitions: Definitions,
    /// Of the symbols that lowering has added, and of the targets of aliases.
    pub shapes: FxHashMap<Symbol, Shape>,
    pub calls: CallNotes,
    pub errors: Vec<Diagnostic>,
}

/// A batch that is being printed.
struct Job<'j, 'm> {
    workshop: &'j Workshop<'m>,
    hindsight: Option<&'j Hindsight>,
    printed: Printed<'m, Draft>,
}

impl<'m> Workshop<'m> {
    pub fn print(&self, batch: Batch<'m>, hindsight: Option<&Hindsight>) -> Printed<'m, Page> {
        let mut job = Job { workshop: self, hindsight, printed: Printed::default() };
        match batch {
            Batch::Items(items) => {
                let ops: usize = items.iter().copied().map(weight).sum();
                job.printed.functions.text = Draft::with_capacity(ops * BYTES_FOR_OP);
                for &item in items {
                    job.add(lower_item(self.lowering, self.unknowns, item), Some(item));
                }
            }
            Batch::Common => {
                let items = self.lowering.env.items;
                job.add(Ok(annotation::of_symbols(self.lowering, items)), None);
                start_up(self.lowering, items).into_iter().for_each(|it| job.add(it, None));
            }
        }
        job.finish()
    }

    /// Prints declarations and variables that belong to no item.
    pub fn print_needed(&self, needed: Definitions, hindsight: &Hindsight) -> Printed<'m, Page> {
        let mut job =
            Job { workshop: self, hindsight: Some(hindsight), printed: Printed::default() };
        job.add(Ok(needed), None);
        job.finish()
    }
}

impl<'m> Job<'_, 'm> {
    fn add(&mut self, lowered: Result<Definitions>, item: Option<OpRef<'m>>) {
        if let Err(error) = lowered.and_then(|definitions| self.print(definitions, item)) {
            let module = self.workshop.lowering.env.module;
            self.printed.leftovers.errors.extend(note_origins(
                module,
                item.into_iter(),
                vec![error],
            ));
        }
    }

    fn print(&mut self, mut definitions: Definitions, item: Option<OpRef<'m>>) -> Result<()> {
        let own = |name: &str| item.filter(|it| it.symbol_name() == Some(name));
        for global in definitions.globals.drain(..) {
            self.global(&global, own(&global.name));
        }
        for function in &mut definitions.functions {
            self.function(function, own(&function.name))?;
        }
        definitions.functions.clear();
        self.printed.leftovers.definitions.append(definitions);
        Ok(())
    }

    /// `item` is what defines it, unless lowering has added it.
    fn global(&mut self, global: &Global, item: Option<OpRef<'m>>) {
        let (workshop, section) = (self.workshop, &mut self.printed.globals);
        let source = match (item, &workshop.describer, &workshop.carrier) {
            (Some(item), Some(describer), _) => describer.global(item, &mut section.nodes),
            (Some(item), _, Some(carrier)) => carrier.global(item, &mut section.mentions),
            _ => Default::default(),
        };
        workshop.printer.global(global, &source, &mut section.text);
        self.keep_shape(&global.name, item, || {
            Shape::Global(global.ty.clone(), global.thread_local)
        });
    }

    fn function(&mut self, function: &mut Function, item: Option<OpRef<'m>>) -> Result<()> {
        let workshop = self.workshop;
        function.settle_strictness();
        function.body.iter_mut().for_each(|body| body.find_hinted_branches());
        workshop.defaults.apply(function, item);
        if workshop.emit == Emit::Dialect {
            self.fit_to_dialect(function)?;
        }
        let section = &mut self.printed.functions;
        let source = match (&workshop.describer, &workshop.carrier) {
            (Some(describer), _) => describer.function(function, item, &mut section.nodes),
            (_, Some(carrier)) => carrier.function(function, item, &mut section.mentions),
            _ => Default::default(),
        };
        workshop.printer.function(function, &source, &mut section.text);
        self.keep_shape(&function.name, item, || Shape::Function(function.prototype.clone()));
        Ok(())
    }

    fn keep_shape(&mut self, name: &Symbol, item: Option<OpRef<'m>>, shape: impl Fn() -> Shape) {
        if item.is_none() || self.workshop.alias_targets.contains(&**name) {
            self.printed.leftovers.shapes.insert(name.clone(), shape());
        }
    }

    fn fit_to_dialect(&mut self, function: &mut Function) -> Result<()> {
        let (lowering, hindsight) = (self.workshop.lowering, self.hindsight);
        let refuse = |origin: Origin, what: &str| {
            let op = origin.op(lowering.env.module);
            let (name, at) = op.map_or(("cir.call", 0), |op| (op.name(), op.span().start));
            let message = format!("cannot lower `{name}`: the LLVM dialect cannot say {what}");
            Diagnostic::new(Code::Unsupported, Span { start: at, end: at }, message)
                .with_help("pass `--emit llvm-ir`")
        };
        let personality =
            function.personality.as_ref().and_then(|it| lowering.env.symbols.get(&**it));
        if let Some(&item) = personality.filter(|it| !it.is(Opcode::Func) || it.has(key::ALIASEE)) {
            let why = "the LLVM dialect takes only a function as a personality";
            return Err(unsupported(item, why).with_help("pass `--emit llvm-ir`"));
        }
        hindsight.into_iter().for_each(|it| it.add_flags(function));
        let notes = &mut self.printed.leftovers.calls;
        function.fit_calls(&mut BatchCallees { lowering, hindsight, notes }).map_err(
            |(origin, name)| refuse(origin, &format!("`{name}` of a call through a pointer")),
        )?;
        function.pin_constrained().map_err(|origin| refuse(origin, "all that its `fenv` asks for"))
    }

    fn finish(self) -> Printed<'m, Page> {
        let Printed { globals, functions, mut leftovers } = self.printed;
        let printer = self.workshop.printer;
        let [globals, functions] = [globals, functions].map(|Section { text, nodes, mentions }| {
            Section { text: printer.page(text), nodes, mentions }
        });
        leftovers.definitions.keep_needed(|_| true);
        Printed { globals, functions, leftovers }
    }
}
