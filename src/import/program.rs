//! Files of LLVM IR read as one program, whose records each appear once.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::catalogue::Roster;
use super::census::Census;
use super::module;
use super::naming::is_declaration;
use super::types::{Converter, DebugTypes};
use super::unit::Unit;
use crate::ir::{RecordId, RecordKind, SourceText};
use crate::query::{
    Definition, FileDiagnostics, Resolver, each_file, require_one_target, warn_of_rivals,
};
use crate::support::diag::{Code, Diagnostic};
use crate::target::TargetOptions;
use crate::verify::{Verified, verify};

pub struct Program<'s> {
    /// The records, as a module with no ops.
    pub verified: Verified,
    pub warnings: FileDiagnostics,
    pub units: Vec<Unit<'s>>,
    pub types: DebugTypes,
    pub roster: Roster,
}

impl<'s> Program<'s> {
    /// Each file is a name and a text. `shared` is the text of the only file, for the module to own.
    pub fn read(
        files: &[(&str, &'s str)],
        shared: Option<SourceText>,
        options: &TargetOptions,
    ) -> Result<Self, FileDiagnostics> {
        let read = |(file, (_, text)): (usize, &(_, &'s str))| Unit::read(file, text, options);
        let units = each_file(files.par_iter().enumerate().map(read))?;
        let targets =
            units.iter().zip(files).map(|(unit, file)| (file.0, &unit.target, unit.target_span));
        let target = require_one_target(targets, options)?;
        let census = Census::new(&units)?;
        let mut converter = Converter::run(&units, &census, &target)?;
        let mut warnings: Vec<_> = undescribed_records(&converter).into_iter().collect();
        let is_alone = shared.is_some();
        let module = module::build(shared, &mut converter);
        let verified = verify(module, &TargetOptions::default());
        let mut verified = verified.map_err(|it| FileDiagnostics::of(is_alone.then_some(0), it))?;

        let mut by_name = FxHashMap::default();
        let mut rivals = Vec::new();
        for index in 0..census.records.len() {
            let mention = census.first(index);
            let (id, file) = (RecordId::from_index(index), mention.node.file());
            if mention.is_global && !is_declaration(mention.node) {
                // Templates are mangled apart if their arguments only seem to have one name.
                let mangled =
                    mention.node.text("identifier").filter(|_| mention.name.contains('<'));
                let own = Definition { id, file: (file, files[file].0), span: mention.node.span() };
                let key = (&mention.name, mention.kind == RecordKind::Union, mangled);
                let first = *by_name.entry(key).or_insert(own);
                rivals.extend((first.id != id).then_some((mention.name.clone(), first, own)));
            }
        }
        warnings.extend(warn_of_rivals(&rivals, || Resolver::new(&verified)));
        let warnings = FileDiagnostics::sorted(warnings);
        if is_alone {
            verified.warnings = warnings.clone().into();
        }
        let (types, roster) = (converter.types, Roster::new(&census, units.len()));
        Ok(Self { verified, warnings, units, types, roster })
    }
}

/// One warning for the classes that are held by value, but that clang describes in some other file.
fn undescribed_records(converter: &Converter) -> Option<(usize, Diagnostic)> {
    let mut records = converter.opaque.clone();
    records.sort();
    records.dedup();
    let (first, context) = (*records.first()?, &converter.context);
    let others = match records.len() - 1 {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    let message =
        format!("debug info leaves out the members of {}{others}", context.describe_record(first));
    let warning = Diagnostic::new(Code::Unchecked, context[first].span, message)
        .here("only declared, but held by value")
        .note("it is imported as plain bytes")
        .with_help("also give the file that defines its constructors, or compile with `-fstandalone-debug`");
    Some((converter.node_of(first).file(), warning))
}
