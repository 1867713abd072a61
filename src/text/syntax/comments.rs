//! Takes comments out of the way, so that no other rule of the grammar needs to know of them.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr3, memrchr};

use super::opaque::Skipper;
use super::tokens::line_end;
use crate::support::diag::Span;

static SLASHES: LazyLock<Finder> = LazyLock::new(|| Finder::new("//"));

pub fn may_have_comment(text: &[u8]) -> bool {
    SLASHES.find(text).is_some()
}

/// `source[span]` with spaces for its comments, which are reported in order.
pub fn without_comments(source: &str, span: Span, mut report: impl FnMut(Span)) -> Cow<'_, str> {
    let text = &source[span.range()];
    let (bytes, mut code, mut done) = (text.as_bytes(), Cow::Borrowed(text), 0);
    let mut skipper = Skipper::default();
    // Nothing that hides a comment spans a line break, so only lines with two slashes need reading.
    while let Some(start) = SLASHES.find(&bytes[done..]).map(|at| done + at) {
        done += memrchr(b'\n', &bytes[done..start]).unwrap_or(0);
        while let Some(at) = bytes.get(done..start).and_then(|it| memchr3(b'"', b'!', b'#', it)) {
            done = skipper.skip(bytes, done + at);
        }
        if done <= start {
            done = line_end(bytes, start);
            code.to_mut().replace_range(start..done, &" ".repeat(done - start));
            report(
                Span::new(start, start + text[start..done].trim_end().len()).shifted(span.start),
            );
        }
    }
    code
}
