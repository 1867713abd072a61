//! Reads ClangIR (CIR) text of any era, checks it, prints it again, answers questions about its
//! records, and lowers it to MLIR's LLVM dialect or to LLVM IR. No LLVM is linked.
//!
//! [`check`] turns text into a [`Verified`] module, and everything else takes that:
//!
//! ```
//! let text = r#"
//!     !s32i = !cir.int<s, 32>
//!     !Node = !cir.struct<"Node", !s32i, !cir.ptr<!cir.self<"Node">>>
//!     cir.func @next(%node: !cir.ptr<!Node>) -> !cir.ptr<!Node> {
//!       %0 = cir.get_member %node[1] {name = "next"} : !cir.ptr<!Node> -> !cir.ptr<!cir.ptr<!Node>>
//!       %1 = cir.load %0 : !cir.ptr<!cir.ptr<!Node>>, !cir.ptr<!Node>
//!       cir.return %1 : !cir.ptr<!Node>
//!     }"#;
//! let verified = circlet::check(text, &Default::default())?;
//!
//! // Ops.
//! let function = verified.module().items().next().unwrap();
//! let ops: Vec<_> = function.walk().map(|op| op.name()).collect();
//! assert_eq!(ops, ["cir.get_member", "cir.load", "cir.return", "cir.func"]);
//!
//! // Records and their layout.
//! let node = &circlet::records(&verified)[0];
//! assert_eq!((node.size, node.members[1].offset), (16, 8));
//!
//! // The member behind each read and write.
//! let load = &circlet::accesses(&verified).accesses[0];
//! assert_eq!(load.path.as_deref(), Some("next"));
//!
//! let lowered = circlet::lower(&verified, &Default::default())?.to_string();
//! assert!(lowered.contains(r#"!llvm.struct<"struct.Node", (i32, ptr)>"#));
//! # Ok::<(), circlet::Diagnostics>(())
//! ```
//!
//! An [`Editor`] changes a function, and a [`PassManager`] runs passes. `spec/library.md` leads from
//! walking a module to writing a pass.
//!
//! [`AliasTags`] gives the TBAA tag of a load or store. Mistakes come back as [`Diagnostics`],
//! which a [`Renderer`] shows as the command line does:
//!
//! ```
//! use circlet::{Code, MessageFormat, Renderer, Source};
//!
//! let text = r#"!A = !cir.struct<"A", !cir.self<"A">>"#;
//! let errors = circlet::check(text, &Default::default()).unwrap_err();
//! assert_eq!(errors[0].code, Code::RecordCycle);
//!
//! let renderer = Renderer::default().with_format(MessageFormat::Short);
//! assert!(renderer.render(&Source::new("a.cir", text), &errors[0]).starts_with("a.cir:1:6: "));
//! ```
//!
//! Work is spread over rayon's current thread pool, and the results do not depend on its size.

#![warn(missing_docs)]

mod analysis;
mod dialect;
mod flow;
pub mod ide;
mod import;
mod ir;
mod llvm;
mod lower;
mod passes;
mod project;
mod query;
#[cfg(test)]
mod reference;
mod shrink;
mod support;
mod target;
mod text;
mod verify;

pub use analysis::{CallGraph, Dominance, SymbolUses, TbaaMode};
pub use dialect::{Effects, Folded, Touch, Traits, key, words};
pub use import::{Imported, import};
pub use ir::{
    AddressSpace, AnyKey, At, Attr, AttrId, AttrRef, Attrs, BitfieldDecl, BlockId, BlockRef,
    Constant, Context, Copier, EdgeRef, Editor, Era, FloatFormat, ItemId, Key, Kind, Location,
    LocationRef, Mapping, Mark, Member, Module, Name, NewOp, OpId, OpRef, Opcode, Param,
    PropertyValue, Record, RecordBody, RecordId, RecordKind, RecordRef, RegionId, RegionRef, Sign,
    Signature, Snapshot, SourceText, TokenKind, Type, TypeId, TypeRef, UseRef, ValueId, ValueRef,
    kinds,
};
pub use lower::driver::{Emit, LowerOptions};
pub use num_bigint::BigInt;
pub use passes::*;
pub use project::Project;
pub use query::layout::{
    BitHole, BitfieldInfo, Hole, LayoutFormat, LayoutOptions, MemberInfo, RecordInfo, Reordering,
    layout, records,
};
pub use query::{
    Access, AccessKind, AccessOptions, Accesses, AliasTag, AliasTags, AtByte, ByteStatus,
    FileDiagnostics, MemberPath, MemberUse, RecordUse, Resolution, Resolver, SourceLocation,
    Summary, UseCounts, accesses,
};
pub use shrink::{ExtractOptions, Judge, extract, reduce};
pub use support::diag::{Category, Code, Details, Diagnostic, Diagnostics, Label, Severity, Span};
pub use support::diag::{
    MessageFormat, Position, Renderer, Source, check_length, decode, is_llvm_ir, match_expectations,
};
pub use support::limits::{MAX_INPUT_BYTES, MAX_NESTING};
pub use support::parts::{SPLIT_MARKER, separator_between, split_parts, starts_dump};
pub use support::text::Text;
pub use target::TargetOptions;
pub use text::location::Frame;
pub use text::read::ParseOptions;
pub use text::write::PrintOptions;
pub use verify::Verified;

/// Runs the manual's examples as tests.
#[cfg(doctest)]
#[doc = include_str!("../spec/library.md")]
struct Manual;

/// Reads CIR text. This checks its syntax, types and names, but not the rules of its ops.
pub fn parse(source: impl Into<SourceText>) -> Result<Module, Diagnostics> {
    let (module, diagnostics) = parse_partial(source);
    if diagnostics.has_errors() { Err(diagnostics) } else { Ok(module) }
}

/// Reads as much of the text as it can, and gives that with the errors and warnings. An op with a
/// syntax error is kept as an unknown op, and [`verify`] refuses a module that had any error.
pub fn parse_partial(source: impl Into<SourceText>) -> (Module, Diagnostics) {
    let module = text::read::parse(source.into());
    let diagnostics = module.diagnostics.iter().cloned().collect();
    (module, diagnostics)
}

/// Checks a parsed module and lays out its types.
pub fn verify(module: Module, target: &TargetOptions) -> Result<Verified, Diagnostics> {
    verify::verify(module, target)
}

/// Parses and verifies in one step, which also checks the rest of a file that has syntax errors.
pub fn check(
    source: impl Into<SourceText>,
    target: &TargetOptions,
) -> Result<Verified, Diagnostics> {
    verify::verify(text::read::parse(source.into()), target)
}

/// Writes a module as CIR text.
pub fn print(module: &Module, options: &PrintOptions) -> Text {
    text::write::print(module, options)
}

/// Writes a module as CIR text in which calls to small and `always_inline` functions are inlined.
/// A [`PassManager`] does this without copying the module, and gives the warnings of [`Inline`].
pub fn inline(verified: &Verified) -> Result<Text, Diagnostics> {
    let (module, _) = PassManager::new().add(Inline::default()).run_unverified(verified.clone())?;
    Ok(print(&module, &PrintOptions::default()))
}

/// Writes a module as LLVM dialect text or as LLVM IR.
pub fn lower(verified: &Verified, options: &LowerOptions) -> Result<Text, Diagnostics> {
    lower::driver::lower(verified, options, None)
}

/// As [`lower`], but the text waits in `spool`, such as a temporary file, and is never in memory as a
/// whole. What the spool does not take stays in memory. If it cannot be read back,
/// [`Text::write_to`] fails.
pub fn lower_spooled(
    verified: &Verified,
    options: &LowerOptions,
    spool: impl std::io::Read + std::io::Write + std::io::Seek + Send + 'static,
) -> Result<Text, Diagnostics> {
    lower::driver::lower(verified, options, Some(Box::new(spool)))
}
