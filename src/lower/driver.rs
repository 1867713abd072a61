//! Verified CIR to LLVM text. It walks the items and consults the op table.

use derive_setters::Setters;
use rustc_hash::FxHashSet;

use crate::analysis::TbaaMode;
use crate::dialect::{self, Row, Unknown, Unknowns};
use crate::ir::{Bearing, Module, OpRef, Opcode, Property, Type};
use crate::llvm::{self, Linking};
use crate::lower::debug::{Detail, describe};
use crate::lower::ops::initialiser::start_up;
use crate::lower::ops::{annotation, float};
use crate::lower::{Builder, Definitions, Env, Lowering, carry_locations, header, unsupported};
use crate::passes::Inline;
use crate::support::diag::{Code, Diagnostic, Diagnostics, Result, Source, Span};
use crate::support::parallel::in_order;
use crate::support::text::Text;
use crate::text::location::require_short_locations;
use crate::verify::note_origins;
use crate::verify::{Verified, only_scope};

/// The language that [`lower`](crate::lower) writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Emit {
    /// MLIR's LLVM dialect, for `mlir-translate --mlir-to-llvmir`.
    #[default]
    Dialect,
    /// LLVM IR, for `clang -x ir`.
    LlvmIr,
}

/// What [`lower`](crate::lower) puts in its output.
#[derive(Clone, Debug, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct LowerOptions {
    /// The language of the output.
    pub emit: Emit,
    /// Where alias information comes from.
    pub tbaa: TbaaMode,
    /// Carry each op's location into the output.
    pub locations: bool,
    /// Describe functions, variables and types for a debugger.
    pub debug_info: bool,
    /// First inline calls, as [`inline`](crate::inline) does.
    pub inline: bool,
    /// The name of the CIR file, which an op with no location is said to come from.
    pub file_name: String,
    /// How many lines of that file stand above the module's text.
    pub lines_before: usize,
}

impl LowerOptions {
    /// The pass that [`LowerOptions::inline`] stands for, if that is set.
    pub fn inliner(&self) -> Option<Inline> {
        let file_name = (self.locations || self.debug_info).then(|| self.file_name.clone());
        self.inline.then_some(Inline { file_name, lines_before: self.lines_before })
    }
}

pub fn lower(verified: &Verified, options: &LowerOptions) -> Result<Text, Diagnostics> {
    let mut model = build(verified, options)?;
    Ok(match options.emit {
        Emit::Dialect => llvm::print_dialect(&mut model),
        Emit::LlvmIr => llvm::print_ir(&mut model),
    })
}

fn build(verified: &Verified, options: &LowerOptions) -> Result<llvm::Module, Diagnostics> {
    let Verified { module, target, layouts, unknowns, .. } = verified;
    target.conflict.clone().map_or(Ok(()), Err)?;
    let items = only_scope(module)?;
    if options.debug_info || options.locations {
        require_short_locations(module, "lower without `-g` and `--locations`")?;
    }
    // Other items may refer to an unknown one, so none of them is safe to lower.
    require_known(verified, &items)?;
    let env = Env::new(module, target, layouts, &items);
    let lowering = Lowering::new(env, options.tbaa, options.debug_info, lower_op);
    let mut model = llvm::Module {
        data_layout: target.data_layout().to_owned(),
        triple: target.triple.clone(),
        ..llvm::Module::default()
    };
    let mut errors: Vec<_> =
        header::lower_header(&lowering, &mut model).err().into_iter().collect();
    let definitions = lower_items(&lowering, unknowns, &items, &mut errors);
    if !errors.is_empty() {
        return Err(errors.into_iter().collect());
    }
    define(&mut model, definitions, &lowering.env);
    float::settle_strictness(&mut model.functions);
    model.number_loops();
    header::apply_defaults(&lowering, &items, &mut model);
    if options.emit == Emit::Dialect {
        fit_to_dialect(module, &mut model)?;
    }
    add_source_info(&lowering.env, &mut model, options);
    lowering.tbaa.finish(&mut model);
    model.structs = lowering.env.types.into_structs();
    Ok(model)
}

fn lower_items<'m>(
    lowering: &'m Lowering<'m>,
    unknowns: &Unknowns,
    items: &[OpRef<'m>],
    errors: &mut Vec<Diagnostic>,
) -> Definitions {
    let module = lowering.env.module;
    // With room for the declarations that are added to it.
    let mut all =
        Definitions { functions: Vec::with_capacity(items.len() + 64), ..Default::default() };
    let mut add = |lowered: Result<Definitions>, item: Option<OpRef<'m>>| match lowered {
        Ok(definitions) => all.append(definitions),
        Err(error) => errors.extend(note_origins(module, item.into_iter(), vec![error])),
    };
    let groups: Vec<_> = items.chunks(16).collect();
    let lower_group = |items: &&[OpRef<'m>]| -> Vec<_> {
        items.iter().map(|item| (lower_item(lowering, unknowns, *item), *item)).collect()
    };
    in_order(&groups, lower_group, |group| {
        group.into_iter().for_each(|(lowered, item)| add(lowered, Some(item)))
    });
    add(Ok(annotation::of_symbols(lowering, items)), None);
    start_up(lowering, items).into_iter().for_each(|lowered| add(lowered, None));
    all
}

/// Adds the definitions, and declares what they need unless the module has it.
fn define(model: &mut llvm::Module, definitions: Definitions, env: &Env<'_>) {
    let Definitions { mut needed, needed_globals, .. } = definitions;
    (model.functions, model.globals) = (definitions.functions, definitions.globals);
    model.aliases = definitions.aliases;
    // A function that the module lists also says so itself.
    for (listed, own) in [
        (&mut model.constructors, definitions.constructors),
        (&mut model.destructors, definitions.destructors),
    ] {
        let names: FxHashSet<_> = listed.iter().map(|it| it.function.clone()).collect();
        listed.extend(own.into_iter().filter(|it| !names.contains(&it.function)));
    }

    let mut declared = FxHashSet::default();
    let mut is_new =
        |name: &llvm::Symbol| declared.insert(name.clone()) && !env.symbols.contains_key(&**name);
    model.globals.extend(needed_globals.into_iter().filter(|global| is_new(&global.name)));
    needed.retain(|(name, _)| is_new(name));
    model.functions.extend(needed.into_iter().map(|(name, prototype)| llvm::Function {
        name,
        linking: Linking::default(),
        prototype,
        attrs: Vec::new(),
        personality: None,
        body: None,
    }));
}

fn fit_to_dialect(module: &Module, model: &mut llvm::Module) -> Result<()> {
    let refuse = |origin: llvm::Origin, what: &str| {
        let op = origin.op(module);
        let (name, at) = op.map_or(("cir.call", 0), |op| (op.name(), op.span().start));
        let message = format!("cannot lower `{name}`: the LLVM dialect cannot say {what}");
        Diagnostic::new(Code::Unsupported, Span { start: at, end: at }, message)
            .with_help("pass `--emit llvm-ir`")
    };
    llvm::move_attrs_off_calls(model).map_err(|(origin, name)| {
        refuse(origin, &format!("`{name}` of a call through a pointer"))
    })?;
    llvm::pin_constrained(model).map_err(|origin| refuse(origin, "all that its `fenv` asks for"))
}

fn add_source_info(env: &Env<'_>, model: &mut llvm::Module, options: &LowerOptions) {
    let LowerOptions { debug_info, locations, emit, .. } = options;
    let source = Source::part(&options.file_name, env.module.source(), options.lines_before);
    match (debug_info, locations, emit) {
        (true, ..) => describe(env, model, Detail::Full, &source),
        (_, true, Emit::LlvmIr) => describe(env, model, Detail::Lines, &source),
        (_, true, Emit::Dialect) => carry_locations(env, model, source),
        (false, false, _) => {}
    }
}

/// Refuses whatever circlet does not know among the module's attributes and its items.
fn require_known(verified: &Verified, items: &[OpRef<'_>]) -> Result<(), Diagnostics> {
    let in_header = dialect::header::unknown_in_headers(&verified.module, &verified.unknowns);
    let in_header = in_header.filter(|it| !it.0.is_droppable).map(|(unknown, span)| {
        let message = format!("cannot lower the module: {}", not_known(&unknown));
        Diagnostic::new(Code::Unsupported, span, message)
    });
    let unknown = items.iter().filter_map(|item| known_row(*item).err());
    let errors: Diagnostics = in_header.chain(unknown).collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

fn not_known(unknown: &Unknown) -> String {
    format!("{} is an attribute that circlet does not know", unknown.what)
}

fn known_row(op: OpRef<'_>) -> Result<&'static Row> {
    op.opcode()
        .row()
        .ok_or_else(|| dialect::suggest_op(unsupported(op, "circlet does not know this op"), op))
}

fn lower_item<'m>(
    lowering: &'m Lowering<'m>,
    unknowns: &Unknowns,
    item: OpRef<'m>,
) -> Result<Definitions> {
    let lower =
        if item.is(Opcode::Func) { super::ops::function::lower } else { super::ops::global::lower };
    let first_unknown = |op| {
        let unknown = unknowns.on(op).find(|it| !it.0.is_droppable);
        Some((op, unknown.filter(|_| op.is_known())?.0))
    };
    if item.scan_item().chain([item]).any(|op| first_unknown(op).is_some())
        && let Some((op, unknown)) = item.walk().find_map(first_unknown)
    {
        return Err(unsupported(op, not_known(&unknown)));
    }
    item.body.watching_reads(|| {
        let definitions = lower(lowering, item)?;
        require_all_read(item).map(|()| definitions)
    })
}

/// Refuses a property that the op's lowering has not asked for, unless it is a hint. Any unknown
/// attribute that is still there is one that may be dropped.
fn require_all_read(op: OpRef<'_>) -> Result<()> {
    let is_missed = |(index, property): &(usize, Property)| {
        property.key.0.bearing == Bearing::Meaning
            && !op.body.was_read(*index)
            && property.key != dialect::key::OTHER_ATTRIBUTES.any()
    };
    match op.stored().find(is_missed) {
        Some((_, unread)) => {
            Err(unsupported(op, format!("circlet cannot honour `{}` here", unread.key.name())))
        }
        None => Ok(()),
    }
}

fn lower_op<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    known_row(op)?;
    // The verifier passes over an op that involves an unknown type, so its rules may not hold.
    for value in op.operands().chain(op.results()) {
        if matches!(op.context[value.ty], Type::Unknown(_)) {
            builder.ty(value.ty)?;
        }
    }
    let lowered = super::ops::lower(builder, op).and_then(|()| require_all_read(op));
    lowered.map_err(|error| error.about(op))
}
