//! The third cut. A constant of many megabytes is one stretch, and would keep one thread busy alone.
//! So it is cut at commas into *runs*, and pest checks those in parallel.

use std::borrow::Cow;

use memchr::memchr;
use pest::Parser;
use rayon::prelude::*;

use super::comments::may_have_comment;
use super::grammar::{Grammar, Rule};
use super::spacing::gap_end;
use super::tokens::{ByteSet, digits_end};
use crate::support::diag::Span;

pub const RUN_BYTES: usize = 64 << 10;

/// The offsets of commas in `source[span]` that are at least `apart` bytes apart.
pub fn commas(source: &str, span: Span, apart: usize) -> impl Iterator<Item = usize> {
    let bytes = &source.as_bytes()[..span.end as usize];
    let after = move |at: usize| Some(at + apart + memchr(b',', bytes.get(at + apart..)?)?);
    std::iter::successors(after(span.start as usize), move |at| after(*at))
}

/// The runs of a stretch that could be the middle of an `int_list`, in order. Each starts with a
/// comma and ends before one. [`Tree::of_stretches`](super::Tree::of_stretches) skips them.
pub fn checked_runs(source: &str, stretch: Span, run_bytes: usize) -> Vec<Span> {
    let commas: Vec<_> = commas(source, stretch, run_bytes).collect();
    // A run could start inside a comment.
    if commas.len() < 2 || may_have_comment(&source.as_bytes()[stretch.range()]) {
        return Vec::new();
    }
    let runs = commas.par_windows(2).map(|ends| Span::new(ends[0], ends[1]));
    runs.filter(|run| Grammar::parse(Rule::is_int_run, &source[run.range()]).is_ok()).collect()
}

/// `code`, which stands at `span`, less those of the runs that lie in it.
pub fn without_runs<'s>(code: Cow<'s, str>, span: Span, runs: &[Span]) -> Cow<'s, str> {
    let (mut kept, mut done) = (String::new(), 0);
    for run in runs.iter().filter(|run| span.contains(**run)) {
        kept += &code[done..(run.start - span.start) as usize];
        done = (run.end - span.start) as usize;
    }
    if done == 0 { code } else { (kept + &code[done..]).into() }
}

/// The numeral and the type's alias of each `int_element` after the bracket or comma at `at`. The
/// bytes end with a bracket or a comma too.
pub fn integers(bytes: &[u8], mut at: usize) -> impl Iterator<Item = (Span, Span)> {
    static AFTER_ELEMENT: ByteSet = ByteSet::of(b",]/ \t\n\x0b\x0c\r");
    std::iter::from_fn(move || {
        let start = gap_end(bytes, gap_end(bytes, at) + 1) + "#cir.int<".len();
        let end = digits_end(bytes, (start < bytes.len()).then_some(start + 1)?);
        let alias = end + "> : ".len();
        at = AFTER_ELEMENT.find(bytes, alias)?;
        Some((Span::new(start, end), Span::new(alias, at)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::syntax::Tree;

    const ODD_PARTS: &[&str] = &[
        "]> #cir.a<[",
        "] : !a> #cir.a<[",
        "\"",
        "]",
        "[",
        " ",
        "\n",
        ",",
        ", 1",
        "// ",
        ">",
        "é",
    ];

    #[test]
    fn skipping_runs_changes_no_tree() {
        let (mut random, mut outcomes) = (fastrand::Rng::with_seed(5), [0; 2]);
        for _ in 0..2_000 {
            let mut stretch = || {
                let element = |n| {
                    let odd = ODD_PARTS.get(random.usize(..12 * ODD_PARTS.len())).unwrap_or(&"");
                    format!("#cir.int<{n}> : !s{odd}")
                };
                format!("#cir.a<[{}]> x", Vec::from_iter((0..8).map(element)).join(", "))
            };
            let (first, second) = (stretch(), stretch());
            let text = format!("{first}\n{second}");
            let stretches = [Span::new(0, first.len()), Span::new(first.len() + 1, text.len())];
            let runs = stretches.map(|it| checked_runs(&text, it, random.usize(1..40))).concat();
            let [cut, whole] = [&runs[..], &[]].map(|runs| {
                let tree = Tree::of_stretches(&text, &stretches, runs).unwrap();
                let nodes = tree.roots().flat_map(|it| [it].into_iter().chain(it.descendants()));
                Vec::from_iter(nodes.map(|node| (node.rule(), node.span())))
            });
            assert_eq!(cut, whole, "{text:?} without {runs:?}");
            let lists = whole.iter().filter(|it| it.0 == Rule::int_list);
            let is_in_list = |run: &Span| lists.clone().any(|it| it.1.contains(*run));
            outcomes[usize::from(runs.iter().all(is_in_list))] += usize::from(!runs.is_empty());
        }
        assert!(outcomes.iter().all(|count| *count > 100), "{outcomes:?}");
    }
}
