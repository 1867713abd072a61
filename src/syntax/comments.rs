//! Takes comments out of the way, so that no other rule of the grammar needs to know of them.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use pest::Parser;

use super::grammar::{Grammar, Rule};
use crate::diag::Span;

static SLASHES: LazyLock<Finder> = LazyLock::new(|| Finder::new("//"));

/// `source[span]` with spaces for its comments, which are reported in order.
pub fn without_comments(source: &str, span: Span, mut report: impl FnMut(Span)) -> Cow<'_, str> {
    let text = &source[span.range()];
    let (mut code, mut done) = (Cow::Borrowed(text), 0);
    // No string spans a line break, so only the lines that have two slashes need reading.
    while let Some(slashes) = SLASHES.find(&text.as_bytes()[done..]).map(|at| done + at) {
        let start = text[..slashes].rfind('\n').map_or(0, |at| at + 1);
        done = text[slashes..].find('\n').map_or(text.len(), |at| slashes + at);
        let found = Grammar::parse(Rule::comments, &text[start..done]);
        for comment in found.expect("any text has some comments or none").flatten().skip(1) {
            let (at, comment) = (start + comment.as_span().start(), comment.as_str());
            code.to_mut().replace_range(at..at + comment.len(), &" ".repeat(comment.len()));
            report(Span::new(at, at + comment.trim_end().len()).shifted(span.start));
        }
    }
    code
}
