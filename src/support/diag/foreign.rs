//! Says what a file is when it is not CIR: to word the refusal, and for the commands that also
//! read LLVM IR.

use regex_lite::Regex;

use super::{Code, Diagnostic, Result, Span};
use crate::support::limits::MAX_INPUT_BYTES;

const SAVE_AS_UTF8: &str = "save the file as UTF-8";
const UNPACK: &str = "unpack it first, or pipe the text in";
const EMIT_CIR: &str = "a clang built with ClangIR writes CIR: `clang -fclangir -emit-cir x.c`";
const DISASSEMBLE: &str = "`llvm-dis x.bc -o x.ll` turns it into LLVM IR text, which `layout`, `accesses` and `import` read";
const RECOMPILE: &str = "compile its source to text: `clang -g -S -emit-llvm x.c -o x.ll` for `layout`, \
    `accesses` and `import`, or `clang -fclangir -emit-cir x.c` for CIR";

/// The first bytes of a format, its name, and the way from there to text.
const SIGNATURES: &[(&[u8], &str, &str)] = &[
    (b"ML\xEFR", "MLIR bytecode", "the `cir-opt` of the build that wrote it prints it as text"),
    (b"BC\xC0\xDE", "LLVM bitcode", DISASSEMBLE),
    (b"\xDE\xC0\x17\x0B", "LLVM bitcode", DISASSEMBLE),
    (b"\x7FELF", "a binary ELF file", RECOMPILE),
    (b"!<arch>\n", "an archive of binary object files", RECOMPILE),
    (b"!<thin>\n", "an archive of binary object files", RECOMPILE),
    (b"\x64\x86", "a binary COFF file", RECOMPILE),
    (b"\x64\xAA", "a binary COFF file", RECOMPILE),
    (b"\x4C\x01", "a binary COFF file", RECOMPILE),
    (b"\0\0\xFF\xFF", "a binary COFF file", RECOMPILE),
    (b"MZ\x90\0", "a binary PE file", RECOMPILE),
    (b"MZx\0", "a binary PE file", RECOMPILE),
    (b"\xCE\xFA\xED\xFE", "a binary Mach-O file", RECOMPILE),
    (b"\xCA\xFE\xBA\xBE", "a binary Mach-O file", RECOMPILE),
    (b"\xCF\xFA\xED\xFE", "a binary Mach-O file", RECOMPILE),
    (b"\0asm", "a binary WebAssembly module", RECOMPILE),
    (b"\x1F\x8B", "binary gzip data", UNPACK),
    (b"\x28\xB5\x2F\xFD", "binary zstd data", UNPACK),
    (b"\xFD7zXZ", "binary xz data", UNPACK),
    (b"PK\x03\x04", "a binary zip archive", UNPACK),
    (b"\xFF\xFE\0\0", "UTF-32 text", SAVE_AS_UTF8),
    (b"\xFF\xFE", "UTF-16 text", SAVE_AS_UTF8),
    (b"\xFE\xFF", "UTF-16 text", SAVE_AS_UTF8),
];

/// What shows text to be CIR. LLVM IR has `module asm`, and its strings and comments may hold anything.
const CIR: &str = r#"(?m)^\s*(module\s*([{@]|attributes\b|$)|"?cir\.\w)|^[^";\n]*[!#]cir\.\w"#;

const LLVM_IR: &str = "LLVM IR";

/// A line that gives a language away, the language, and the way from there to CIR.
const LANGUAGES: &[(&str, &str, &str)] = &[
    (
        r"(?m)^(; ModuleID|source_filename =|target (triple|datalayout) =|(define|declare) .*@|!\d+ = (distinct )?!|%\S+ = type |@\S+ = .*(global|constant) )",
        LLVM_IR,
        "`circlet import`, `layout` and `accesses` read LLVM IR; the other commands need CIR",
    ),
    (
        r"(?m)^\s*(#\s*(include\s*[<\x22]|(define|pragma|ifdef|ifndef) +\w)|(typedef|struct|union|enum|class|namespace|template|static|extern|const|unsigned|void|char|int|long|float|double) .*[;{)]\s*$)",
        "C or C++ source",
        EMIT_CIR,
    ),
];

/// How much of a file is looked at to tell what it is.
const SAMPLE: usize = 8192;

/// Refuses an input of `length` bytes if it is past [`MAX_INPUT_BYTES`], so that it need not be read.
pub fn check_length(length: u64) -> Result<()> {
    if length <= MAX_INPUT_BYTES as u64 {
        return Ok(());
    }
    let message = "the input is too large: the limit is 4 GiB";
    Err(Diagnostic::new(Code::TooLarge, Span::default(), message))
}

/// The bytes of a file as text, or a diagnostic that says what they are instead. Its span points
/// into `String::from_utf8_lossy(bytes)`.
pub fn decode(bytes: &[u8]) -> Result<&str> {
    check_length(bytes.len() as u64)?;
    let refusal = |what: &str| {
        let message = format!("expected UTF-8 text, found {what}");
        Diagnostic::new(Code::WrongFormat, Span::default(), message)
    };
    if let Some((_, what, help)) = SIGNATURES.iter().find(|it| bytes.starts_with(it.0)) {
        return Err(refusal(what).with_help(*help));
    }
    match bytes {
        [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..] => {
            return Err(refusal("UTF-16 text").with_help(SAVE_AS_UTF8));
        }
        _ if bytes[..bytes.len().min(SAMPLE)].contains(&0) => return Err(refusal("a binary file")),
        _ => {}
    }
    str::from_utf8(bytes).map_err(|error| {
        let at = error.valid_up_to();
        let span = Span::new(at, at + char::REPLACEMENT_CHARACTER.len_utf8());
        let message = format!("expected UTF-8 text, found the byte 0x{:02X}", bytes[at]);
        Diagnostic::new(Code::WrongFormat, span, message)
            .here("not UTF-8")
            .with_help(format!("{SAVE_AS_UTF8}; in a string, write `\\{:02X}`", bytes[at]))
    })
}

/// For text that did not parse: one diagnostic to replace the syntax errors, if the text is plainly
/// in another language.
pub(crate) fn foreign_text(text: &str) -> Option<Diagnostic> {
    let (span, language, help) = foreign_language(text)?;
    let message = format!("expected CIR, found {language}");
    Some(Diagnostic::new(Code::WrongFormat, span, message).with_help(help))
}

/// Whether `text` starts as LLVM IR does, so that [`import`](crate::import) is what reads it.
pub fn is_llvm_ir(text: &str) -> bool {
    // clang's own first line spares each of a project's files the search.
    text.starts_with("; ModuleID")
        || foreign_language(text).is_some_and(|(_, language, _)| language == LLVM_IR)
}

/// The line that gives a language other than CIR away, its name, and the way from there to CIR.
fn foreign_language(text: &str) -> Option<(Span, &'static str, &'static str)> {
    let sample = &text[..text.floor_char_boundary(SAMPLE)];
    let finds = |pattern| Regex::new(pattern).expect("the pattern is valid").find(sample);
    if finds(CIR).is_some() {
        return None;
    }
    LANGUAGES.iter().find_map(|(pattern, language, help)| {
        let found = finds(pattern)?;
        let start = found.end() - found.as_str().trim_start().len();
        Some((Span::new(start, found.end()), *language, *help))
    })
}
