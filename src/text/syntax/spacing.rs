//! White space inside a type, attribute or location, and between lines.

use std::borrow::Cow;

use super::opaque::Skipper;
use super::tokens::{ByteSet, line_end};

/// `text` on one line: one space wherever it had any, none inside brackets, one after a comma.
/// A comment counts as space. The body of another dialect's type or attribute stays as it is.
pub fn normalised(text: &str) -> Cow<'_, str> {
    static MARKS: ByteSet = ByteSet::of(b"\"!#/, \t\n\r");
    let bytes = text.as_bytes();
    let (mut out, mut skipper) = (String::new(), Skipper::default());
    // `text[..copied]` is in `out`, and nothing between there and `at` has needed a change.
    let (mut copied, mut at) = (0, 0);
    while let Some(mark) = MARKS.find(bytes, at) {
        let byte = bytes[mark];
        at = mark;
        match byte {
            b'"' | b'!' | b'#' => at = skipper.skip(bytes, at),
            b'/' if bytes.get(at + 1) != Some(&b'/') => at += 1,
            _ => {
                let start = at + usize::from(byte == b',');
                at = gap_end(bytes, start);
                let gap = wanted_gap(&text[..start], &text[at..]);
                if gap != &text[start..at] {
                    out.extend([&text[copied..start], gap]);
                    copied = at;
                }
            }
        }
    }
    if copied == 0 { text.into() } else { (out + &text[copied..]).into() }
}

/// Text that holds comments keeps its lines.
pub fn with_comments(text: &str) -> String {
    let lines = text.split(['\n', '\r']).map(str::trim_end).filter(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join("\n")
}

/// Where the white space and comments that start at `at` end.
#[inline]
pub fn gap_end(bytes: &[u8], mut at: usize) -> usize {
    loop {
        match bytes[at..] {
            [b' ' | b'\t'..=b'\r', ..] => at += 1,
            [b'/', b'/', ..] => at = line_end(bytes, at),
            _ => return at,
        }
    }
}

/// How many line breaks stand just before `at`, counting no further than two.
pub fn line_breaks_before(source: &str, at: u32) -> usize {
    let bytes = source.as_bytes();
    let blank = (0..at as usize).rev().take_while(|at| bytes[*at].is_ascii_whitespace());
    let ends_line = |at: &usize| {
        bytes[*at] == b'\n' || bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n')
    };
    blank.filter(ends_line).take(2).count()
}

fn wanted_gap(before: &str, after: &str) -> &'static str {
    let ends_with_word = |word| {
        before.strip_suffix(word).is_some_and(|it| it.ends_with(['<', ' ', '\t', '\n', '\r']))
    };
    if after.is_empty()
        || before.ends_with(['<', '(', '[', '{'])
        || after.starts_with(['>', ')', ']', '}', ',']) && !after.starts_with(">=")
    {
        ""
    } else if after.starts_with('{') && ["struct", "union"].into_iter().any(ends_with_word) {
        // clang leaves the space for a nameless record's name, and its output should not change.
        "  "
    } else {
        " "
    }
}
