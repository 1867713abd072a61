//! Cuts LLVM IR into lines, names, attachments and the items of a metadata node. It knows strings,
//! comments and brackets, and no instruction or type.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr2, memchr3, memrchr_iter};
use smallvec::SmallVec;

use crate::support::diag::Span;
use crate::text::syntax::unescape;

/// The lines of a text, without their line feeds.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

/// Where `part`, a slice of `source`, lies in it.
pub fn span_in(source: &str, part: &str) -> Span {
    let start = part.as_ptr().addr() - source.as_ptr().addr();
    Span::new(start, start + part.len())
}

/// As [`str::split_once`], whose searcher takes longer to build than a line takes to search.
#[inline]
pub fn around_first<'s>(text: &'s str, words: &str) -> Option<(&'s str, &'s str)> {
    memchr_iter(words.as_bytes()[0], text.as_bytes()).find_map(|at| around(text, at, words))
}

/// As [`around_first`], from the end.
#[inline]
pub fn around_last<'s>(text: &'s str, words: &str) -> Option<(&'s str, &'s str)> {
    memrchr_iter(words.as_bytes()[0], text.as_bytes()).find_map(|at| around(text, at, words))
}

#[inline]
fn around<'s>(text: &'s str, at: usize, words: &str) -> Option<(&'s str, &'s str)> {
    let (before, rest) = text.split_at(at);
    Some((before, rest.strip_prefix(words)?))
}

/// The longest start of `text` whose bytes are all `wanted`, which only ASCII may be, and the rest.
#[inline]
pub fn leading(text: &str, wanted: impl Fn(&u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().take_while(wanted).count())
}

/// The `%name` or `@name` that a text starts with.
#[inline]
pub fn leading_name(text: &str) -> Option<&str> {
    let rest = text.get(1..)?;
    let length = match rest.strip_prefix('"') {
        Some(inside) => memchr(b'"', inside.as_bytes())? + 2,
        None => leading(rest, |it| {
            it.is_ascii_alphanumeric() || matches!(it, b'_' | b'.' | b'$' | b'-')
        })
        .0
        .len(),
    };
    (length > 0).then(|| &text[..1 + length])
}

/// A name or string as the source had it: without quotes or escapes.
pub fn unquote(text: &str) -> Cow<'_, str> {
    let inside = text.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    match inside.and_then(|inside| Some((inside, unescape(text)?))) {
        Some((inside, Cow::Borrowed(_))) => inside.into(),
        Some((_, Cow::Owned(bytes))) => String::from_utf8_lossy(&bytes).into_owned().into(),
        None => text.into(),
    }
}

/// The rest of a line from each `sigil` that is in no string or comment.
pub fn from_each(sigil: u8, mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            let found = &line[memchr3(sigil, b'"', b';', line.as_bytes())?..];
            line = &found[1..];
            match found.as_bytes()[0] {
                b';' => line = "",
                b'"' => line = around_first(line, "\"").map_or("", |(_, rest)| rest),
                _ => return Some(found),
            }
        }
    })
}

/// The reference in each attachment of a line that is of one `kind`: the `!12` of `!dbg !12`.
pub fn attachments<'s>(line: &'s str, kind: &'static str) -> impl Iterator<Item = &'s str> {
    from_each(b'!', line).filter_map(move |rest| {
        let reference = rest.strip_prefix(kind)?.trim_ascii_start();
        let (digits, _) = leading(reference.strip_prefix('!')?, u8::is_ascii_digit);
        (!digits.is_empty()).then(|| &reference[..1 + digits.len()])
    })
}

/// What stands between the commas of the `!Name(...)` or `!{...}` that a text starts with. `None` if
/// that is not whole.
pub fn node_items(text: &str) -> Option<SmallVec<[&str; 16]>> {
    const IS_MARK: [bool; 256] = {
        let (mut table, mut marks) = ([false; 256], b"\",(){}=".as_slice());
        while let [mark, rest @ ..] = marks {
            (table[*mark as usize], marks) = (true, rest);
        }
        table
    };
    let (name, body) = leading(text.strip_prefix('!')?, u8::is_ascii_alphabetic);
    let [open, close] = if name.is_empty() { *b"{}" } else { *b"()" };
    let body = body.strip_prefix(char::from(open))?;
    let (bytes, mut items) = (body.as_bytes(), SmallVec::new());
    let (mut start, mut at, mut depth) = (0, 0, 0usize);
    loop {
        at += bytes[at..].iter().position(|it| IS_MARK[usize::from(*it)])?;
        match bytes[at] {
            b'"' => {
                at += 1 + memchr2(b'"', b'\n', &bytes[at + 1..])?;
                (bytes[at] == b'"').then_some(())?;
            }
            b'(' | b'{' => depth += 1,
            b')' | b'}' if depth > 0 => depth -= 1,
            b',' if depth > 0 => {}
            b',' => items.push(body[std::mem::replace(&mut start, at + 1)..at].trim_ascii()),
            mark if mark == close => break,
            // A wrong bracket, or the `=` of the next definition.
            _ => return None,
        }
        at += 1;
    }
    let last = body[start..at].trim_ascii();
    if !(last.is_empty() && items.is_empty()) {
        items.push(last);
    }
    Some(items)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_is_cut_at_its_own_commas() {
        let items = |text| node_items(text).map(|it| it.to_vec());
        assert_eq!(
            items("!DIX( name: \"a, (b = é\" ,\r\n\telements: !{!1, !Y(a: 1, b: 2)}) ; c, d)"),
            Some(vec!["name: \"a, (b = é\"", "elements: !{!1, !Y(a: 1, b: 2)}"])
        );
        assert_eq!(items("!{ }"), Some(vec![]));
        let broken = ["!X(a: 1", "!X(a: \"b\n\")", "!X(a: 1}", "!{!1,\n!2 = !{}}", "!(a)", "!X{}"];
        assert_eq!(broken.map(items), [const { None }; 6]);
    }

    #[test]
    fn strings_and_comments_hold_no_attachments() {
        let line = r#"@"a !dbg !1" = global i8 0, !dbg !20, !tbaa !3, !dbg !4 ; !dbg !5"#;
        assert_eq!(attachments(line, "!dbg ").collect::<Vec<_>>(), ["!20", "!4"]);
        assert_eq!(leading_name(line), Some(r#"@"a !dbg !1""#));
    }
}
