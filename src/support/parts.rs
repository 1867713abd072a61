//! The `// -----` lines that put several modules in one file.

use std::ops::Range;

/// What a line between two parts starts with.
pub const SPLIT_MARKER: &str = "// -----";

/// Whether a line is the one that `--mlir-print-ir-after-all` and its like put above a module.
pub fn starts_dump(line: &str) -> bool {
    line.starts_with("// -----// IR Dump ")
}

/// The stretches of `text` between its `// -----` lines, and the lines that start dumps.
pub fn split_parts(text: &str) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = 0;
    for at in memchr::memmem::find_iter(text.as_bytes(), SPLIT_MARKER) {
        let before = text[..at].trim_end_matches([' ', '\t']);
        if at < start {
            continue;
        }
        let after = match starts_dump(&text[at..]) && (at == 0 || before.ends_with(['\n', '\r'])) {
            true => text[at..].trim_start_matches(|it| !matches!(it, '\n' | '\r')),
            false => text[at + SPLIT_MARKER.len()..].trim_start_matches(['-', ' ', '\t']),
        };
        let line_break = after.strip_prefix("\r\n").or(after.strip_prefix(['\n', '\r']));
        if (before.is_empty() || before.ends_with(['\n', '\r']))
            && let Some(below) = line_break.or(after.is_empty().then_some(after))
        {
            parts.push(start..before.len());
            start = text.len() - below.len();
        }
    }
    parts.push(start..text.len());
    parts
}

/// What `fmt` writes between two of those: the marker line, and any blank line beside it.
pub fn separator_between(text: &str, above: &Range<usize>, below: &Range<usize>) -> String {
    let blank = |line: Option<&str>, part: &str| {
        let is_blank = line.is_some_and(|line| line.trim().is_empty()) && !part.trim().is_empty();
        if is_blank { "\n" } else { "" }
    };
    let marker = text[above.end..below.start].trim();
    let (above, below) = (&text[above.clone()], &text[below.clone()]);
    let before = blank(above.lines().next_back(), above);
    format!("{before}{marker}\n{}", blank(below.lines().next(), below))
}
