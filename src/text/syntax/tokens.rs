//! Where the few tokens that the cutter knows end. Each function is given where its token starts.

use memchr::{memchr2, memchr3};

/// Some bytes to look for, more than `memchr` takes.
pub struct ByteSet([bool; 256]);

impl ByteSet {
    pub const fn of(mut members: &[u8]) -> Self {
        let mut set = [false; 256];
        while let [first, rest @ ..] = members {
            (set[*first as usize], members) = (true, rest);
        }
        Self(set)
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

/// Letters, digits, `also`, and each dash that starts no arrow.
pub fn name_end(bytes: &[u8], mut at: usize, also: &[u8]) -> usize {
    while let Some(byte) = bytes.get(at)
        && (byte.is_ascii_alphanumeric()
            || also.contains(byte)
            || *byte == b'-' && bytes.get(at + 1) != Some(&b'>'))
    {
        at += 1;
    }
    at
}

/// `%0`, `%name` or `%name#1`.
pub fn value_end(bytes: &[u8], percent: usize) -> Option<usize> {
    let end = match bytes.get(percent + 1)? {
        b'0'..=b'9' => digits_end(bytes, percent + 1),
        b'-' => return None,
        _ => Some(name_end(bytes, percent + 1, b"_.$")).filter(|end| *end > percent + 1)?,
    };
    Some(match bytes[end..] {
        [b'#', b'0'..=b'9', ..] => digits_end(bytes, end + 1),
        _ => end,
    })
}

/// `!name` or `#name`.
pub fn alias_end(bytes: &[u8], sigil: usize) -> Option<usize> {
    let has_sigil = matches!(bytes.get(sigil), Some(b'!' | b'#'));
    has_sigil.then(|| name_end(bytes, sigil + 1, b"_$")).filter(|end| *end > sigil + 1)
}
