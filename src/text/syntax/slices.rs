//! The first cut, at value names and locations, the two things that differ from one op to the next.
//! What lies between them is a *slice*, and most slices repeat.

use memchr::{memchr_iter, memchr3};

use super::comments::without_comments;
use super::flat_locations::{flat_location_end, location_lines};
use super::tokens::{alias_end, string_end, value_end};
use crate::support::diag::Span;

#[derive(Clone, Copy)]
pub enum Cut {
    /// A value's name, or what lies between the other cuts. It may be empty.
    Slice(Span),
    /// One that [`aliases_in`](super::aliases_in) reads.
    Location(Span),
    /// Lines that [`definitions_in`](super::definitions_in) reads.
    LocationLines(Span),
}

/// Cuts `source[span]`, which starts at the start of a line, and reports the cuts in order.
pub fn cut(source: &str, span: Span, mut report: impl FnMut(Cut)) {
    let mut done = span.start;
    for run in location_lines(source, span) {
        cut_code(source, Span { start: done, end: run.start }, &mut report);
        report(Cut::LocationLines(run));
        done = run.end;
    }
    cut_code(source, Span { start: done, ..span }, &mut report);
}

fn cut_code(source: &str, span: Span, report: &mut impl FnMut(Cut)) {
    let code = without_comments(source, span, |_| {});
    let (bytes, place) = (code.as_bytes(), |start, end| Span::new(start, end).shifted(span.start));
    // Everything before `done` has been reported.
    let (mut done, mut next) = (0, 0);
    while let Some(at) = memchr3(b'%', b'"', b'(', &bytes[next..]).map(|offset| next + offset) {
        next = at + 1;
        match bytes[at] {
            b'"' => next = string_end(bytes, at),
            b'%' => {
                let Some(end) = value_end(bytes, at) else { continue };
                report(Cut::Slice(place(done, at)));
                report(Cut::Slice(place(at, end)));
                (done, next) = (end, end);
            }
            _ => {
                let Some(before) = code[done..at].strip_suffix("loc") else { continue };
                let start = done + before.len();
                let end = flat_location_end(bytes, start).filter(|_| ends_op(before));
                let Some(end) = end else { continue };
                report(Cut::Slice(place(done, start)));
                report(Cut::Location(place(start, end)));
                (done, next) = (end, end);
            }
        }
    }
    report(Cut::Slice(place(done, code.len())));
}

/// Whether a location after `before` closes an op or argument. Otherwise it is inside an attribute,
/// or `loc(` is the end of a longer word.
fn ends_op(before: &str) -> bool {
    let joined = before.ends_with(|last: char| last.is_alphanumeric() || "_.$@".contains(last));
    !joined && !before.trim_ascii_end().ends_with(['=', '[', ',', '<', '(', '{'])
}

/// Whether a line starts with a value's name, where there would be a cut anyway.
pub fn starts_value(line: &str) -> bool {
    line.starts_with('%')
}

/// Whether a line starts with `!name =` or `#name =`.
pub fn starts_alias(line: &str) -> bool {
    alias_end(line.as_bytes(), 0)
        .is_some_and(|end| line[end..].trim_start_matches([' ', '\t']).starts_with('='))
}

/// Splits `source[span]` into parts of at least `size` bytes, each time before a line that
/// `is_boundary` accepts. No token spans a line break, so parts can be read on their own.
pub fn split_before(
    source: &str,
    span: Span,
    size: usize,
    is_boundary: impl Fn(&str) -> bool,
) -> impl Iterator<Item = Span> {
    let text = &source[..span.end as usize];
    let mut start = span.start as usize;
    std::iter::from_fn(move || {
        let from = (start + size).min(text.len());
        let end = memchr_iter(b'\n', &text.as_bytes()[from..])
            .map(|offset| from + offset + 1)
            .find(|line| is_boundary(text[*line..].trim_start_matches([' ', '\t'])))
            .unwrap_or(text.len());
        (start < end).then(|| Span::new(std::mem::replace(&mut start, end), end))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::syntax::{Place, Rule, Tree, definitions_in};

    const WORDS: &[&str] = &[
        "%",
        "%0",
        "%a-b",
        "%a->",
        "%x#1",
        "#",
        "7",
        " ",
        "\n",
        "\r\n",
        "\"",
        "\\",
        "\"%s\"",
        "//",
        " loc(",
        "#loc",
        "#loc1",
        ")",
        "\"a.c\":1:2)",
        ":",
        "unknown)",
        "fused[#loc",
        ", #loc",
        "]",
        "callsite(#loc at #loc2))",
        "\n#loc3 = loc(",
        "é",
        "99999999999",
    ];

    /// Whether the grammar accepts all of it, and finds the same parts.
    fn is_location(text: &str, span: Span) -> bool {
        let location = &text[span.range()];
        Tree::parse(Rule::location, text, span).is_ok_and(|tree| tree.root().span() == span)
            && Place::flat(location) == Some(Place::by_grammar(location))
    }

    #[test]
    fn the_grammar_agrees_with_every_cut() {
        let (mut random, mut seen) = (fastrand::Rng::with_seed(1), [0; 3]);
        for _ in 0..20_000 {
            let text: String = (0..8).map(|_| WORDS[random.usize(..WORDS.len())]).collect();
            let (whole, mut done) = (Span::new(0, text.len()), 0);
            cut(&text, whole, |cut| {
                let (Cut::Slice(span) | Cut::Location(span) | Cut::LocationLines(span)) = cut;
                assert_eq!(std::mem::replace(&mut done, span.end), span.start, "{text:?}");
                match cut {
                    Cut::Slice(_) if starts_value(&text[span.range()]) => {
                        let value =
                            Tree::parse(Rule::value, &text, Span { end: whole.end, ..span });
                        seen[0] += usize::from(value.is_ok());
                        assert!(value.ok().is_none_or(|it| it.root().span() == span), "{text:?}");
                    }
                    Cut::Slice(_) => {}
                    Cut::Location(_) => {
                        seen[1] += 1;
                        assert!(is_location(&text, span), "{text:?}");
                    }
                    Cut::LocationLines(_) => definitions_in(&text, span).for_each(|(_, it)| {
                        seen[2] += 1;
                        assert!(is_location(&text, it), "{text:?}");
                    }),
                }
            });
            assert_eq!(done, whole.end, "{text:?}");
        }
        assert!(seen.iter().all(|count| *count > 10), "{seen:?}");
    }
}
