//! White space inside a type, attribute or location.

use std::borrow::Cow;

/// `text` on one line: one space wherever it had any, none inside brackets, one after a comma.
/// Text that holds a comment keeps its lines.
pub fn normalised(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let mut out = String::new();
    // `text[..copied]` is in `out`, and nothing between there and `at` has needed a change.
    let (mut copied, mut at) = (0, 0);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => at = string_end(bytes, at),
            b'/' if bytes.get(at + 1) == Some(&b'/') => {
                let lines: Vec<_> = text
                    .split(['\n', '\r'])
                    .map(str::trim_end)
                    .filter(|it| !it.is_empty())
                    .collect();
                return lines.join("\n").into();
            }
            b',' | b' ' | b'\t' | b'\n' | b'\r' => {
                let start = at + usize::from(byte == b',');
                at = bytes.len() - bytes[start..].trim_ascii_start().len();
                let gap = wanted_gap(&text[..start], &text[at..]);
                if gap != &text[start..at] {
                    out.extend([&text[copied..start], gap]);
                    copied = at;
                }
            }
            _ => at += 1,
        }
    }
    if copied == 0 { text.into() } else { (out + &text[copied..]).into() }
}

fn wanted_gap(before: &str, after: &str) -> &'static str {
    if after.is_empty()
        || before.ends_with(['<', '(', '[', '{'])
        || after.starts_with(['>', ')', ']', '}', ','])
    {
        ""
    } else if after.starts_with('{') && (before.ends_with("<struct") || before.ends_with("<union"))
    {
        // clang leaves the space for a nameless record's name, and its output should not change.
        "  "
    } else {
        " "
    }
}

fn string_end(bytes: &[u8], open: usize) -> usize {
    let mut at = open + 1;
    while let Some(offset) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        at += offset + 1;
        if bytes[at - 1] == b'"' {
            return at;
        }
        at += 1;
    }
    bytes.len()
}
