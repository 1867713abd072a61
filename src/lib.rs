#![allow(dead_code, unused_imports)]

mod check;
mod diag;
mod emit;
mod graph;
mod import;
mod inline;
mod ir;
mod layout;
mod limits;
mod llvm;
mod lower;
mod ops;
mod parse;
mod print;
mod query;
mod syntax;
mod text;
mod verify;

pub use diag::{Category, Code, Details, Diagnostic, Diagnostics, Label, Severity, Span};
pub use diag::{
    MessageFormat, Position, Renderer, Source, check_length, decode, is_llvm_ir, match_expectations,
};
pub use emit::tbaa::TbaaMode;
pub use import::{Imported, import};
pub use ir::{BlockRef, Module, OpRef, RecordKind, RegionRef, ValueRef};
pub use layout::TargetOptions;
pub use limits::{MAX_INPUT_BYTES, MAX_NESTING};
pub use lower::{Emit, LowerOptions};
pub use print::PrintOptions;
pub use query::layout::{
    BitfieldInfo, Hole, LayoutFormat, LayoutOptions, MemberInfo, RecordInfo, layout, records,
};
pub use query::{
    Access, AccessKind, Accesses, AliasTag, AtByte, ByteStatus, MemberPath, Resolution, Resolver,
    SourceLocation, accesses,
};
pub use text::Text;
pub use verify::Verified;

/// Reads CIR text. This checks its syntax, types and names, but not the rules of its ops.
pub fn parse(source: &str) -> Result<Module<'_>, Diagnostics> {
    let module = parse::parse(source);
    match module.diagnostics.iter().any(Diagnostic::is_error) {
        true => Err(module.diagnostics.into_iter().collect()),
        false => Ok(module),
    }
}

/// Checks a parsed module and lays out its types.
pub fn verify<'s>(module: Module<'s>, target: &TargetOptions) -> Result<Verified<'s>, Diagnostics> {
    verify::verify(module, target)
}

/// Parses and verifies in one step, which also checks the rest of a file that has syntax errors.
pub fn check<'s>(source: &'s str, target: &TargetOptions) -> Result<Verified<'s>, Diagnostics> {
    verify::verify(parse::parse(source), target)
}

/// Writes a module as CIR text.
pub fn print(module: &Module<'_>, options: &PrintOptions) -> Text {
    print::print(module, options, None)
}

/// Writes a module as CIR text in which calls to small and `always_inline` functions are inlined.
pub fn inline(verified: &Verified<'_>) -> Text {
    inline::inline(verified, None)
}

/// Writes a module as LLVM dialect text or as LLVM IR.
pub fn lower(verified: &Verified<'_>, options: &LowerOptions) -> Result<Text, Diagnostics> {
    if !options.inline {
        return lower::lower(verified, options);
    }
    let positions = (options.locations || options.debug_info).then_some(options.file_name.as_str());
    let text = inline::inline(verified, positions).to_string();
    let inlined = verify::verify_for(parse::parse(&text), Ok(verified.target.clone()));
    // Whatever cannot be lowered is in the input too, where a diagnostic can point at it.
    inlined
        .and_then(|inlined| lower::lower(&inlined, options))
        .or_else(|_| lower::lower(verified, options))
}
