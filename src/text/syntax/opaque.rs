//! Text that circlet keeps without reading it: where it ends, and which names it mentions.

use super::tokens::{closed_string_end, name_end, string_end};

/// Just after the bracket that closes the one at `open`, or else where the search gave up.
fn closing(bytes: &[u8], open: usize, gives_up: impl Fn(u8) -> bool) -> Result<usize, usize> {
    let (mut wanted, mut at) = (Vec::new(), open);
    while let Some(&byte) = bytes.get(at).filter(|it| !gives_up(**it)) {
        at += 1;
        match byte {
            b'(' => wanted.push(b')'),
            b'<' | b'[' | b'{' => wanted.push(byte + 2),
            b'-' if bytes.get(at) == Some(&b'>') => at += 1,
            b'"' => at = closed_string_end(bytes, at - 1).ok_or(at)?,
            b'>' | b')' | b']' | b'}' if wanted.pop() != Some(byte) => break,
            _ if wanted.is_empty() => return Ok(at),
            _ => {}
        }
    }
    Err(at)
}

/// Steps over strings, and over the bodies of other dialects' types and attributes, as in
/// `#web.link<http://a>`. To MLIR such a body is only text, whatever it seems to hold.
#[derive(Default)]
pub struct Skipper {
    /// A body was left open up to here. Trying those inside it would take quadratic time.
    spoilt: usize,
}

impl Skipper {
    /// The end of the string or of the body, on one line, that starts at `at`. Otherwise a place
    /// after `at` that is before the next string, comment or bracket.
    pub fn skip(&mut self, bytes: &[u8], at: usize) -> usize {
        if bytes[at] == b'"' {
            return string_end(bytes, at);
        }
        let open = name_end(bytes, at + 1, b"_$.");
        if bytes.get(open) != Some(&b'<') || open < self.spoilt || is_read(&bytes[at + 1..open]) {
            return open;
        }
        closing(bytes, open, |it| matches!(it, b'\n' | b'\r')).unwrap_or_else(|stop| {
            self.spoilt = stop;
            open
        })
    }
}

/// Whether circlet reads the bodies of the dialect that `name` starts with.
pub fn is_read(name: &[u8]) -> bool {
    matches!(name.split(|it| b".<".contains(it)).next(), Some(b"cir" | b"dlti"))
}

/// The aliases that `text` mentions if `sigils` is `!#`, or the symbols if it is `@`. Each has its
/// sigil, and a symbol any quotes.
pub fn names_in<'t>(text: &'t str, sigils: &'t [u8]) -> impl Iterator<Item = &'t str> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let start =
                at + bytes[at..].iter().position(|it| *it == b'"' || sigils.contains(it))?;
            at = match bytes[start..] {
                [b'"', ..] => string_end(bytes, start),
                [b'@', b'"', ..] => string_end(bytes, start + 1),
                _ => name_end(bytes, start + 1, b"_$."),
            };
            let is_alias = || !text[start..at].contains('.') && bytes.get(at) != Some(&b'<');
            if bytes[start] != b'"' && at > start + 1 && (bytes[start] == b'@' || is_alias()) {
                return Some(&text[start..at]);
            }
        }
    })
}

/// Each `[...]` that follows `key =` in `code`, which has no comments.
pub fn lists_after(code: &str, key: &str) -> Vec<std::ops::Range<usize>> {
    let (bytes, mut at, mut found) = (code.as_bytes(), 0, Vec::new());
    while let Some(start) = memchr::memchr2(b'"', key.as_bytes()[0], &bytes[at..]) {
        let start = at + start;
        at = match bytes[start] {
            b'"' => string_end(bytes, start),
            _ => name_end(bytes, start, b"_$."),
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
