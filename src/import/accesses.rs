//! The reads and writes of each function of LLVM IR, and what the report says of each.

use rayon::prelude::*;

use super::bits::masks;
use super::catalogue::Catalogue;
use super::code::{Body, Op, Operand, Transfer};
use super::cutter::{span_in, unquote};
use super::keys::Key;
use super::machine::MachineTypes;
use super::metadata::{Kind, Node};
use super::naming::qualified_name;
use super::outline::{Function, Symbol};
use super::program::Program;
use super::tracer::{Exports, File, Tracer, View};
use super::unit::Unit;
use crate::query::{
    Access, AccessKind, Collected, Collector, FileDiagnostics, FunctionName, Moved, NO_FIT,
    OUTSIDE_THE_RECORD, Request, Resolution, Resolver, Touched, each_file, prefer,
};
use crate::support::diag::{Result, Source, Span};

const UNDESCRIBED: &str = "debug info leaves out this record's members: use -fstandalone-debug";

/// What `request` needs of the accesses of each file.
pub fn collect(
    program: &Program,
    resolver: &Resolver,
    request: &Request,
) -> Result<Vec<Collected>, FileDiagnostics> {
    let Program { units, types, roster, .. } = program;
    let identities = roster.identities(units, types).map_err(|it| FileDiagnostics::of(None, it))?;
    let symbols: Vec<_> = units.par_iter().map(symbols).collect();
    let mut exports = Exports::default();
    for (file, symbols) in symbols.iter().enumerate().filter(|_| units.len() > 1) {
        for symbol in symbols.iter().filter(|it| !it.is_private && !it.debug.is_empty()) {
            exports.entry(symbol.name).or_default().push((file, &symbol.debug));
        }
    }
    each_file(units.par_iter().enumerate().map(|(index, unit)| {
        let file = File {
            unit,
            units,
            types,
            resolver,
            catalogue: Catalogue::new((index, unit), roster, &identities, types, resolver)?,
            symbols: symbols[index].iter().map(|symbol| (symbol.name, symbol)).collect(),
            exports: &exports,
        };
        let machine = || MachineTypes::new(&unit.target, &unit.outline.struct_types);
        let functions = unit.outline.functions.par_iter();
        let source = Source::new("", unit.outline.source);
        let each = functions.map_init(machine, |machine, function| {
            let mut collector = Collector::new(resolver, request, None, &source);
            file.function(function, machine, &mut collector).map(|()| collector.finish())
        });
        each.collect::<Vec<_>>().into_iter().collect::<Result<Collected>>()
    }))
}

fn symbols<'s>(unit: &Unit<'s>) -> Vec<Symbol<'s>> {
    let globals = unit.outline.globals.par_iter().filter_map(|line| Symbol::read_global(line));
    globals
        .chain(unit.outline.functions.par_iter().filter_map(|it| Symbol::read(it.header)))
        .collect()
}

/// Debug info names the functions whose symbols are mangled in some other way than Itanium's.
fn function_name(symbol: String, subprogram: Option<Node>) -> Result<FunctionName> {
    let mut name = FunctionName::new(symbol);
    let is_mangled = |node: &Node| {
        node.kind == Kind::Subprogram
            && node.text(Key::LinkageName).is_some()
            && node.string(Key::Name).is_some_and(|it| it != name.symbol)
    };
    if let Some(node) = subprogram.filter(is_mangled) {
        name.described = Some(qualified_name(node, &Default::default())?.name.into());
    }
    Ok(name)
}

impl File<'_> {
    fn function<'s>(
        &self,
        function: &Function<'s>,
        machine: &mut MachineTypes<'s>,
        collector: &mut Collector,
    ) -> Result<()> {
        let Some(text) = function.body else { return Ok(()) };
        let symbol = Symbol::read(function.header);
        let name =
            symbol.as_ref().map_or(String::new(), |symbol| unquote(&symbol.name[1..]).into());
        let subprogram = symbol.and_then(|symbol| symbol.debug.first().copied());
        let subprogram = subprogram.map(|it| self.unit.metadata.get(it)).transpose()?;
        if !collector.enter(function_name(name, subprogram)?) {
            return Ok(());
        }
        let source = self.unit.outline.source;
        let mut body = Body::read(source, text, machine)?;
        let passed = if collector.wants_addresses() { body.passed_on(machine) } else { Vec::new() };
        let is_optimised = body.has_promoted_variables
            || subprogram.is_none_or(|node| node.has_flag("DISPFlagOptimized"));
        // What the file can answer alone, no other file may change.
        let [mut tracer, mut borrower] = [false, true].map(|borrows| Tracer {
            file: self,
            machine,
            body: &body,
            is_optimised,
            borrows,
            known: <_>::default(),
        });

        for (instruction, bits) in body.instructions.iter().zip(masks(&body, machine)) {
            let (transfers, op, length) = match &instruction.op {
                Op::Transfer(transfer) => (std::slice::from_ref(transfer), None, None),
                Op::Compound(it) => (&it.transfers[..], Some(it.name), it.length),
                _ => continue,
            };
            for transfer in transfers {
                let moved = match length {
                    Some(Operand::Int(bytes)) => Moved::Bytes(bytes.try_into().ok()),
                    Some(_) => Moved::Bytes(None),
                    None => tracer.value(transfer, bits.mask),
                };
                let kind =
                    if transfer.stored.is_some() { AccessKind::Store } else { AccessKind::Load };
                let span = span_in(source, instruction.text);
                let mut access = Access::new(kind, transfer.ty_text.to_owned(), span);
                access.op = op.map(str::to_owned);
                access.size = machine.size(transfer.ty).and(moved.size());
                access.location =
                    transfer.location.map(|it| self.location(it)).transpose()?.flatten();
                access.tbaa = self.tag(transfer)?;
                let mut touched = tracer.resolve(&mut access, transfer, moved)?;
                if access.resolution == Resolution::Unresolved && self.units.len() > 1 {
                    (access.record, access.reason, access.variable) = (None, None, None);
                    touched = borrower.resolve(&mut access, transfer, moved)?;
                }
                collector.access(access, &Touched { only_keeps: bits.only_keeps, ..touched });
            }
        }
        for address in passed {
            borrower.note_address(address, collector)?;
        }
        Ok(())
    }
}

impl<'a> Tracer<'a, '_> {
    fn resolve(
        &mut self,
        access: &mut Access,
        transfer: &Transfer<'a>,
        moved: Moved,
    ) -> Result<Touched> {
        let mut readings = self.readings(transfer, moved)?;
        prefer(&mut readings, |reading| self.record_of(&reading.view).is_some());
        let count = readings.len();
        let Some(reading) = readings.into_iter().next() else {
            access.reason = Some(self.why_unresolved(transfer)?);
            return Ok(Touched::default());
        };
        let record = self.record_of(&reading.view);
        if record.is_some() && count > 1 {
            access.reason = Some("its address has several types, which disagree");
            return Ok(Touched::default());
        }
        let text =
            |(file, span): (usize, Span)| &self.file.units[file].outline.source[span.range()];
        access.variable = reading.view.variable.map(|name| unquote(text(name)).into());
        let Some(id) = record else {
            access.resolution = Resolution::Scalar;
            return Ok(Touched::default());
        };
        if reading.hits.iter().any(|hit| self.is_undescribed(hit)) {
            access.record = Some(self.file.resolver.record_name(id));
            access.reason = Some(UNDESCRIBED);
        } else {
            self.file.resolver.conclude(access, id, &reading.hits, moved.size());
        }
        Ok(Touched { record, hits: reading.hits, only_keeps: false })
    }

    fn why_unresolved(&mut self, transfer: &Transfer<'a>) -> Result<&'static str> {
        let (views, resolver) = (self.views(transfer.address)?, self.file.resolver);
        let is_incomplete = |view: &View| {
            self.record_of(view)
                .is_some_and(|id| self.hides(id) || resolver.layouts.record(id).is_none())
        };
        let probe = |view| self.probe(view, Moved::FIRST_BYTE);
        Ok(if views.is_empty() {
            "its address leads back to no debug type"
        } else if views.iter().any(is_incomplete) {
            UNDESCRIBED
        } else if views.iter().any(|view| probe(view).1) {
            OUTSIDE_THE_RECORD
        } else if views
            .iter()
            .any(|view| !resolver.leaves(view.root, &probe(view).0).hits.is_empty())
        {
            NO_FIT
        } else {
            "its address is in no member of the type it leads back to"
        })
    }

    /// Reports each member that an address which is passed on may be that of.
    fn note_address(&mut self, address: Operand<'a>, collector: &mut Collector) -> Result<()> {
        for view in self.views(address)? {
            let (probe, has_left) = self.probe(&view, Moved::FIRST_BYTE);
            let hits = if has_left {
                Vec::new()
            } else {
                self.file.resolver.leaves(view.root, &probe).hits
            };
            let mut ways: Vec<_> = hits.into_iter().map(|hit| hit.steps).collect();
            if !self.is_optimised && view.is_literal {
                for steps in &mut ways {
                    let last = view
                        .indexed
                        .last()
                        .and_then(|ty| steps.iter().rposition(|it| self.is_step_in(it, *ty)));
                    steps.truncate(last.map_or(0, |last| last + 1));
                }
                ways.dedup();
            }
            ways.iter().for_each(|steps| collector.address(steps));
        }
        Ok(())
    }
}
