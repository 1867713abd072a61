//! Where the few tokens that the cutter knows end. Each function is given where its token starts.

use memchr::{memchr, memchr2, memchr3};

/// Some bytes to look for, more than `memchr` takes.
pub struct ByteSet([bool; 256]);

impl ByteSet {
    pub const fn of(members: &[u8]) -> Self {
        Self([false; 256]).and(members)
    }

    const fn and(mut self, mut members: &[u8]) -> Self {
        while let [first, rest @ ..] = members {
            (self.0[*first as usize], members) = (true, rest);
        }
        self
    }

    const fn inverted(mut self) -> Self {
        let mut byte = 0;
        while byte < 256 {
            self.0[byte] = !self.0[byte];
            byte += 1;
        }
        self
    }

    #[inline]
    pub fn find(&self, bytes: &[u8], from: usize) -> Option<usize> {
        Some(from + bytes[from..].iter().position(|it| self.0[usize::from(*it)])?)
    }
}

/// After the closing quote, if the line has one.
pub fn closed_string_end(bytes: &[u8], open: usize) -> Option<usize> {
    let mut at = open + 1;
    loop {
        at += memchr3(b'"', b'\\', b'\n', bytes.get(at..)?)?;
        match bytes[at] {
            b'"' => return Some(at + 1),
            b'\\' if bytes.get(at + 1) != Some(&b'\n') => at += 2,
            _ => return None,
        }
    }
}

/// A string that is left open takes the rest of its line.
pub fn string_end(bytes: &[u8], open: usize) -> usize {
    closed_string_end(bytes, open).unwrap_or_else(|| line_end(bytes, open))
}

pub fn line_end(bytes: &[u8], at: usize) -> usize {
    memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |offset| at + offset)
}

pub fn digits_end(bytes: &[u8], at: usize) -> usize {
    at + bytes[at..].iter().take_while(|it| it.is_ascii_digit()).count()
}

const LETTERS_AND_DIGITS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

/// Letters, digits, `_`, `$`, `.`, and each dash that starts no arrow.
pub fn name_end(bytes: &[u8], mut at: usize) -> usize {
    static OTHERS: ByteSet = ByteSet::of(LETTERS_AND_DIGITS).and(b"_$.").inverted();
    loop {
        at = OTHERS.find(bytes, at).unwrap_or(bytes.len());
        match bytes[at..] {
            [b'-', b'>', ..] => return at,
            [b'-', ..] => at += 1,
            _ => return at,
        }
    }
}

/// `%0`, `%name` or `%name#1`.
pub fn value_end(bytes: &[u8], percent: usize) -> Option<usize> {
    let end = match bytes.get(percent + 1)? {
        b'0'..=b'9' => digits_end(bytes, percent + 1),
        b'-' => return None,
        _ => Some(name_end(bytes, percent + 1)).filter(|end| *end > percent + 1)?,
    };
    Some(match bytes[end..] {
        [b'#', b'0'..=b'9', ..] => digits_end(bytes, end + 1),
        _ => end,
    })
}

/// `!name` or `#name`.
pub fn alias_end(bytes: &[u8], sigil: usize) -> Option<usize> {
    let has_sigil = matches!(bytes.get(sigil), Some(b'!' | b'#'));
    let end = has_sigil.then(|| name_end(bytes, sigil + 1))?;
    Some(memchr(b'.', &bytes[sigil..end]).map_or(end, |dot| sigil + dot))
        .filter(|it| *it > sigil + 1)
}
