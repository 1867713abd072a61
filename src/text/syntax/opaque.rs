//! Text that circlet keeps without reading it: where it ends, and which names it mentions.

use std::ops::Range;

use super::brackets::closing;
use super::tokens::{line_end, name_end, string_end};

/// Steps over strings, and over the bodies of other dialects' types and attributes, as in
/// `#web.link<http://a>`. To MLIR such a body is only text, whatever it seems to hold.
#[derive(Default)]
pub struct Skipper {
    /// A body was left open up to here. Trying those inside it would take quadratic time.
    spoilt: usize,
    /// The end of the line that was last looked at.
    line_end: usize,
}

impl Skipper {
    /// The end of the string or of the body, on one line, that starts at `at`. Otherwise a place
    /// after `at` that is before the next string, comment or bracket.
    pub fn skip(&mut self, bytes: &[u8], at: usize) -> usize {
        if bytes[at] == b'"' {
            return string_end(bytes, at);
        }
        let open = name_end(bytes, at + 1);
        if bytes.get(open) != Some(&b'<') || open < self.spoilt || is_read(&bytes[at + 1..open]) {
            return open;
        }
        if self.line_end <= open {
            self.line_end = line_end(bytes, open);
        }
        closing(&bytes[..self.line_end], open).unwrap_or_else(|stop| {
            self.spoilt = stop;
            open
        })
    }
}

/// Whether circlet reads the bodies of the dialect that `name` starts with.
fn is_read(name: &[u8]) -> bool {
    matches!(
        name,
        b"cir" | b"dlti" | [b'c', b'i', b'r', b'.', ..] | [b'd', b'l', b't', b'i', b'.', ..]
    )
}

/// The aliases that `text` mentions if `sigils` is `!#`, or the symbols if it is `@`. Each has its
/// sigil, and a symbol any quotes.
pub fn names_in<'t>(text: &'t str, sigils: &'t [u8]) -> impl Iterator<Item = &'t str> {
    places_of_names(text, sigils).map(|place| &text[place])
}

/// Where [`names_in`] finds them.
pub fn places_of_names(text: &str, sigils: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let start =
                at + bytes[at..].iter().position(|it| *it == b'"' || sigils.contains(it))?;
            at = match bytes[start..] {
                [b'"', ..] => string_end(bytes, start),
                [b'@', b'"', ..] => string_end(bytes, start + 1),
                _ => name_end(bytes, start + 1),
            };
            let is_alias = || !text[start..at].contains('.') && bytes.get(at) != Some(&b'<');
            if bytes[start] != b'"' && at > start + 1 && (bytes[start] == b'@' || is_alias()) {
                return Some(start..at);
            }
        }
    })
}

/// Each `[...]` that follows `key =` in `code`, which has no comments.
pub fn lists_after(code: &str, key: &str) -> Vec<Range<usize>> {
    let (bytes, mut at, mut found) = (code.as_bytes(), 0, Vec::new());
    while let Some(start) = memchr::memchr2(b'"', key.as_bytes()[0], &bytes[at..]) {
        let start = at + start;
        at = match bytes[start] {
            b'"' => string_end(bytes, start),
            _ => name_end(bytes, start),
        };
        let value = code[at..].trim_ascii_start().strip_prefix('=').map(str::trim_ascii_start);
        if let Some(list) = value.filter(|it| it.starts_with('['))
            && code[start..at].trim_matches('"') == key
        {
            let open = code.len() - list.len();
            // An integer set has brackets that do not pair, so only the square ones count.
            let mut depth = 0usize;
            at = open;
            while let Some(next) = memchr::memchr3(b'"', b'[', b']', &bytes[at..]) {
                at += next + 1;
                match bytes[at - 1] {
                    b'"' => at = string_end(bytes, at - 1),
                    b'[' => depth += 1,
                    _ if depth > 1 => depth -= 1,
                    _ => break,
                }
            }
            found.push(open..at);
        }
    }
    found
}
