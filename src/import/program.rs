//! Files of LLVM IR read as one program, whose records each appear once.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::catalogue::Roster;
use super::census::Census;
use super::declarations;
use super::keys::Key;
use super::module::records_module;
use super::naming::is_declaration;
use super::types::{Converted, Converter, DebugTypes, Origin};
use super::unit::Unit;
use crate::ir::{Context, RecordId, RecordKind, SourceText};
use crate::query::{
    Definition, FileDiagnostics, Resolver, each_file, require_one_target, warn_of_rivals,
};
use crate::support::diag::{Code, Diagnostic, Span};
use crate::target::{Layouts, TargetOptions};
use crate::verify::{Verified, verify};

pub struct Program<'s> {
    /// The records, as a module with no ops.
    pub verified: Arc<Verified>,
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
        let Converted { mut context, layouts, types, opaque } =
            Converter::run(&units, &census, &target)?;
        let mut warnings = Vec::from_iter(undescribed_records(&context, opaque));
        let attributes = declarations::attributes(&mut context, &census, &types.origins);
        let alignments = unimplied_alignments(layouts, &types.origins);
        let (roster, rivals) = (Roster::new(&census, units.len()), rivals(&census, files));
        drop(census);

        // With several files, the module points into none.
        let is_alone = shared.is_some();
        if !is_alone {
            let all = (0..types.origins.len()).map(RecordId::from_index);
            all.for_each(|id| context.types[id].span = Span::default());
        }
        context.source = shared.unwrap_or_default();
        let module = records_module(context, &target, &alignments, attributes);
        let verified = verify(module, &TargetOptions::default());
        let mut verified = verified.map_err(|it| FileDiagnostics::of(is_alone.then_some(0), it))?;
        warnings.extend(warn_of_rivals(&rivals, || Resolver::new(&verified)));
        let warnings = FileDiagnostics::sorted(warnings);
        if is_alone {
            verified.warnings = warnings.clone().into();
        }
        Ok(Self { verified: verified.into(), warnings, units, types, roster })
    }
}

/// The alignments of records that their members do not imply.
fn unimplied_alignments(layouts: Layouts, origins: &[Origin]) -> Vec<(RecordId, u64)> {
    let each = origins.iter().enumerate().filter_map(|(index, origin)| {
        let id = RecordId::from_index(index);
        (origin.align? != layouts.record(id)?.align).then_some((id, origin.align?))
    });
    each.collect()
}

/// Each name that should mean one record in all the program, with its first definition and another.
fn rivals<'f>(
    census: &Census,
    files: &[(&'f str, &str)],
) -> Vec<(String, Definition<'f>, Definition<'f>)> {
    let definition = |index| {
        let (id, node) = (RecordId::from_index(index), census.first(index).node);
        Definition { id, file: (node.file(), files[node.file()].0), span: node.span() }
    };
    let (mut by_name, mut rivals) = (FxHashMap::default(), Vec::new());
    by_name.reserve(census.records.len());
    for index in 0..census.records.len() {
        let mention = census.first(index);
        if mention.is_global && !is_declaration(mention.node) {
            // Templates are mangled apart if their arguments only seem to have one name.
            let mangled = mention.node.text(Key::Identifier).filter(|_| mention.name.contains('<'));
            let key = (&mention.name, mention.kind == RecordKind::Union, mangled);
            let first = *by_name.entry(key).or_insert(index);
            if first != index {
                rivals.push((mention.name.to_string(), definition(first), definition(index)));
            }
        }
    }
    rivals
}

/// One warning for the classes that are held by value, but that clang describes in some other file.
fn undescribed_records(
    context: &Context,
    mut records: Vec<(RecordId, usize)>,
) -> Option<(usize, Diagnostic)> {
    records.sort();
    records.dedup();
    let (first, file) = *records.first()?;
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
    Some((file, warning))
}
