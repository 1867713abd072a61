//! One file of LLVM IR, read as far as it can be without the others.

use super::cutter::span_in;
use super::keys::Key;
use super::metadata::{Kind, Metadata, Node};
use super::outline::{Outline, Symbol};
use crate::support::diag::{Code, Diagnostic, Result, Span, check_length, is_llvm_ir};
use crate::target::{Target, TargetOptions};

pub struct Unit<'s> {
    pub outline: Outline<'s>,
    pub metadata: Metadata<'s>,
    pub target: Target,
    /// The line that states the target.
    pub target_span: Span,
    /// Some of it was written in C++.
    pub is_cxx: bool,
    /// clang wrote all of it, so its alignments follow clang's rules.
    pub is_from_clang: bool,
    pub is_optimised: bool,
    /// `llvm-link` made it, which gives struct types of one structure the name of any one of them.
    pub is_linked: bool,
}

impl<'s> Unit<'s> {
    /// `file` is its place among the files of the run.
    pub fn read(file: usize, source: &'s str, options: &TargetOptions) -> Result<Self> {
        check_length(source.len() as u64)?;
        let (outline, nodes) = Outline::read(source)?;
        let metadata = Metadata::new(file, source, nodes)?;
        let units = metadata.all(Kind::CompileUnit).collect::<Result<Vec<_>>>()?;
        require_whole(&outline, &metadata, &units)?;
        require_debug_types(source, &metadata, &units)?;
        let stated = outline.triple.or(outline.data_layout);
        let span = stated.map_or(Span::default(), |text| span_in(source, text));
        let mut target = Target::from_stated(outline.triple, outline.data_layout, options, span)?;
        if let Some(conflict) = target.conflict.take() {
            return Err(conflict);
        }
        let count = |key, part| {
            units.iter().filter(|it| it.text(key).is_some_and(|it| it.contains(part))).count()
        };
        let is_cxx =
            count(Key::Language, "plus_plus") + count(Key::SourceLanguageName, "plus_plus") > 0;
        let is_from_clang = !units.is_empty() && count(Key::Producer, "clang") == units.len();
        let is_linked = units.len() > 1;
        let is_optimised = count(Key::IsOptimized, "false") < units.len();
        Ok(Self {
            outline,
            metadata,
            target,
            target_span: span,
            is_cxx,
            is_from_clang,
            is_optimised,
            is_linked,
        })
    }
}

/// Metadata comes last, in order of first use, so a few nodes show whether the file is whole.
fn require_whole(outline: &Outline, metadata: &Metadata, units: &[Node]) -> Result<()> {
    let last_function = outline.functions.iter().rfind(|function| function.body.is_some());
    let symbol = last_function.and_then(|function| Symbol::read(function.header));
    for reference in symbol.into_iter().flat_map(|symbol| symbol.debug) {
        metadata.get(reference)?;
    }
    metadata.last()?;
    for unit in units {
        [Key::Enums, Key::RetainedTypes, Key::Globals].into_iter().try_for_each(|key| {
            unit.list(key)?.try_for_each(|item| metadata.find(item).map(drop))
        })?;
    }
    Ok(())
}

fn require_debug_types(source: &str, metadata: &Metadata, units: &[Node]) -> Result<()> {
    let has_types = |unit: &Node| matches!(unit.text(Key::EmissionKind), None | Some("FullDebug"));
    if units.iter().any(has_types) || metadata.count(Kind::CompositeType) > 0 {
        return Ok(());
    }
    let (code, span, message) = match units.first() {
        Some(unit) => {
            (Code::NoDebugInfo, unit.span(), "the debug info has line tables but no types")
        }
        None if is_llvm_ir(source) => {
            (Code::NoDebugInfo, Span::default(), "this LLVM IR has no debug info")
        }
        None if source.contains("!cir.") || source.contains("cir.func") => {
            let message = "expected LLVM IR text, found CIR";
            return Err(Diagnostic::new(Code::WrongFormat, Span::default(), message)
                .with_help("CIR needs no importing: `layout` and `accesses` read it as it is"));
        }
        None => (Code::WrongFormat, Span::default(), "expected LLVM IR text"),
    };
    Err(Diagnostic::new(code, span, format!("{message}: compile with -g"))
        .with_help("`clang -g -S -emit-llvm x.c` writes LLVM IR with debug types"))
}
