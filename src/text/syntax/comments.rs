//! Takes comments out of the way, so that no other rule of the grammar needs to know of them.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr2, memrchr};
use pest::Parser;

use super::grammar::{Grammar, Rule};
use crate::support::diag::Span;

static SLASHES: LazyLock<Finder> = LazyLock::new(|| Finder::new("//"));

/// `source[span]` with spaces for its comments, which are reported in order.
pub fn without_comments(source: &str, span: Span, mut report: impl FnMut(Span)) -> Cow<'_, str> {
    let text = &source[span.range()];
    let (mut code, mut done) = (Cow::Borrowed(text), 0);
    // No string spans a line break, so only the lines that have two slashes matter, and of those
    // only the ones with a quote before the slashes need reading.
    while let Some(mut start) = SLASHES.find(&text.as_bytes()[done..]).map(|at| done + at) {
        let line = memrchr(b'\n', &text.as_bytes()[done..start]).map_or(done, |at| done + at);
        done = memchr2(b'\n', b'\r', &text.as_bytes()[start..]).map_or(text.len(), |at| start + at);
        if text.as_bytes()[line..start].contains(&b'"') {
            let before = Grammar::parse(Rule::before_comment, &text[line..done]);
            start = line + before.expect("the rule accepts any text").as_str().len();
        }
        if start < done {
            code.to_mut().replace_range(start..done, &" ".repeat(done - start));
            report(
                Span::new(start, start + text[start..done].trim_end().len()).shifted(span.start),
            );
        }
    }
    code
}
