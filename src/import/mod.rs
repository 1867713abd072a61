//! Reads textual LLVM IR: its debug types into the record table, and its reads and writes back to
//! the members of those records. Knows nothing of CIR's ops.

mod accesses;
mod bits;
mod catalogue;
mod code;
mod contents;
mod fields;
mod machine;
mod metadata;
mod module;
mod naming;
mod outline;
mod pointers;
mod records;
mod tracer;
mod types;
mod virtual_bases;

use std::borrow::Borrow;

use self::metadata::{Kind, Metadata};
use self::outline::{Outline, Symbol, span_in};
use self::types::{Converter, DebugTypes};
use crate::ir::SourceText;
use crate::query::Accesses;
use crate::support::diag::{Code, Diagnostic, Diagnostics, Result, Span, check_length, is_llvm_ir};
use crate::support::text::Text;
use crate::target::{Target, TargetOptions};
use crate::verify::{Verified, verify};

/// A file of LLVM IR whose debug types have been read. It borrows the text.
pub struct Imported<'s> {
    verified: Verified,
    outline: Outline<'s>,
    metadata: Metadata<'s>,
    types: DebugTypes,
}

/// Reads the debug types of LLVM IR, as `clang -g -S -emit-llvm` writes it.
///
/// ```
/// let ir = r#"
/// !0 = distinct !DICompileUnit(emissionKind: FullDebug)
/// !1 = !DICompositeType(tag: DW_TAG_structure_type, name: "Link", size: 64, elements: !2)
/// !2 = !{!3}
/// !3 = !DIDerivedType(tag: DW_TAG_member, name: "next", baseType: !4, size: 64)
/// !4 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !1, size: 64)
/// "#;
/// let imported = circlet::import(ir, &Default::default())?;
/// assert!(imported.to_cir().to_string().contains(r#"<"Link", !cir.ptr<!cir.self<"Link">>>"#));
///
/// let at = circlet::Resolver::new(imported.records()).at("Link", 4)?;
/// assert_eq!(at.matches[0].path, "next");
/// # Ok::<(), circlet::Diagnostics>(())
/// ```
pub fn import<'s, T>(text: &'s T, options: &TargetOptions) -> Result<Imported<'s>, Diagnostics>
where
    T: Borrow<str> + ?Sized,
    &'s T: Into<SourceText>,
{
    import_text(text.borrow(), text.into(), options)
}

/// `shared` is the same text, for the module to own.
fn import_text<'s>(
    source: &'s str,
    shared: SourceText,
    options: &TargetOptions,
) -> Result<Imported<'s>, Diagnostics> {
    check_length(source.len() as u64)?;
    let outline = Outline::read(source)?;
    let metadata = Metadata::new(&outline)?;
    require_debug_types(&outline, &metadata)?;
    let stated = outline.triple.or(outline.data_layout);
    let span = stated.map_or(Span::default(), |text| span_in(source, text));
    let mut target = Target::from_stated(outline.triple, outline.data_layout, options, span)?;
    if let Some(conflict) = target.conflict.take() {
        return Err(conflict.into());
    }

    let mut converter = Converter::run(&metadata, &target, &outline.struct_types)?;
    let warning = undescribed_records(&converter);
    let mut verified = verify(module::build(shared, &mut converter), &TargetOptions::default())?;
    verified.warnings = warning.into_iter().collect();
    let types = converter.types;
    Ok(Imported { verified, outline, metadata, types })
}

impl<'s> Imported<'s> {
    /// The records, as a module with no ops that every record tool takes.
    pub fn records(&self) -> &Verified {
        &self.verified
    }

    /// The records as CIR text, which keeps their members' names, offsets and sizes.
    pub fn to_cir(&self) -> Text {
        module::print(&self.verified.module).into()
    }

    /// The source member behind each read and write. This reads the functions, which importing
    /// passes over, and so may find that one is malformed.
    pub fn accesses(&self) -> Result<Accesses, Diagnostics> {
        Ok(accesses::accesses(&self.outline, &self.metadata, &self.types, &self.verified)?)
    }
}

impl std::fmt::Debug for Imported<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Imported")
            .field("records", &self.types.origins.len())
            .finish_non_exhaustive()
    }
}

fn require_debug_types(outline: &Outline, metadata: &Metadata) -> Result<()> {
    // Metadata comes last, in order of first use, so these show whether the file is whole.
    let last_function = outline.functions.iter().rfind(|function| function.body.is_some());
    let symbol = last_function.and_then(|function| Symbol::read(function.header));
    for reference in symbol.into_iter().flat_map(|symbol| symbol.debug) {
        metadata.get(reference)?;
    }
    if let Some(last) = metadata.len().checked_sub(1) {
        metadata.node(last as u32)?;
    }

    let units = metadata.all(Kind::CompileUnit)?;
    for unit in &units {
        ["enums", "retainedTypes", "globals"].into_iter().try_for_each(|key| {
            unit.list(key)?.try_for_each(|item| metadata.find(item).map(drop))
        })?;
    }
    let has_types =
        |unit: &metadata::Node| matches!(unit.text("emissionKind"), None | Some("FullDebug"));
    if units.iter().any(has_types) || !metadata.all(Kind::CompositeType)?.is_empty() {
        return Ok(());
    }
    let (code, span, message) = match units.first() {
        Some(unit) => {
            (Code::NoDebugInfo, unit.span(), "the debug info has line tables but no types")
        }
        None if is_llvm_ir(outline.source) => {
            (Code::NoDebugInfo, Span::default(), "this LLVM IR has no debug info")
        }
        None => (Code::WrongFormat, Span::default(), "expected LLVM IR text"),
    };
    Err(Diagnostic::new(code, span, format!("{message}: compile with -g"))
        .with_help("`clang -g -S -emit-llvm x.c` writes LLVM IR with debug types"))
}

/// One warning for the classes that are held by value, but that clang describes in another file.
fn undescribed_records(converter: &Converter) -> Option<Diagnostic> {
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
        .note("it is imported as plain bytes, aligned as its LLVM type is if the file has one")
        .with_help("compile with `-fstandalone-debug`");
    Some(warning)
}
