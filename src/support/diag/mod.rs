//! Spans, diagnostics and their rendering. Knows nothing of CIR's types or ops.

mod code;
mod expect;
mod foreign;
mod render;
mod source;

pub use code::{Category, Code};
pub use expect::match_expectations;
pub(crate) use foreign::foreign_text;
pub use foreign::{check_length, decode, is_llvm_ir};
pub use render::{MessageFormat, Renderer};
pub use source::{Position, Source};

use std::fmt;
use std::ops::Range;

/// A range of bytes in the input text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

impl Span {
    /// Offsets fit 32 bits because longer input is refused before it is read.
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// The span as a range for slicing the input.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub(crate) fn shifted(self, by: u32) -> Self {
        Self { start: self.start + by, end: self.end + by }
    }

    pub(crate) fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub(crate) fn contains(self, inner: Span) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }
}

/// Whether a diagnostic stops the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The input is refused.
    Error,
    /// The input is accepted, with a reservation.
    Warning,
}

impl Severity {
    /// `error` or `warning`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

/// A place in the input and what it has to do with a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The place.
    pub span: Span,
    /// Its part in the problem. May be empty on the primary label.
    pub text: String,
}

/// One problem with the input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Details>);

/// The parts of a [`Diagnostic`], boxed there so that `Result`s stay small.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Details {
    /// The stable name of this kind of problem.
    pub code: Code,
    /// What was found and what was expected, on one line.
    pub message: String,
    /// Where the problem is. `Span::default()` stands for the input as a whole.
    pub primary: Label,
    /// The other places involved, such as a definition.
    pub related: Vec<Label>,
    /// Background, such as a record's members or the C source line.
    pub notes: Vec<String>,
    /// How to fix it, where a fix is known.
    pub help: Option<String>,
    /// The indices of the item and the op that it is about, until their location is noted.
    subject: Option<[usize; 2]>,
    fix: Option<Fix>,
}

/// An edit that mends a problem: within `span`, the first `old` becomes `new`.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Fix {
    span: Span,
    /// `None` for all of the span.
    old: Option<String>,
    new: String,
}

impl Diagnostic {
    /// A problem at a place in the input, such as [`OpRef::span`](crate::OpRef::span).
    pub fn new(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            code,
            message: message.into(),
            primary: Label { span, text: String::new() },
            related: Vec::new(),
            notes: Vec::new(),
            help: None,
            subject: None,
            fix: None,
        }))
    }

    /// `what` is plural, such as "regions".
    pub(crate) fn too_deep(span: Span, what: &str) -> Self {
        let limit = crate::support::limits::MAX_NESTING;
        Self::new(Code::TooDeep, span, format!("{what} are nested more than {limit} deep"))
    }

    /// Sets the text under the primary span.
    pub(crate) fn here(mut self, text: impl Into<String>) -> Self {
        self.0.primary.text = text.into();
        self
    }

    /// Labels another place. An empty span, as on something built in, is left out.
    pub(crate) fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        if !span.is_empty() {
            self.0.related.push(Label { span, text: text.into() });
        }
        self
    }

    /// Adds background.
    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.0.notes.push(text.into());
        self
    }

    /// Says how to fix it.
    pub fn with_help(mut self, text: impl Into<String>) -> Self {
        self.0.help = Some(text.into());
        self
    }

    /// Gives it this help, if there is any and it has none.
    pub(crate) fn or_help(mut self, text: Option<String>) -> Self {
        self.0.help = self.0.help.take().or(text);
        self
    }

    /// Gives the edit that mends it, which an editor offers: `new` takes the place of `span`.
    pub(crate) fn with_fix(mut self, span: Span, new: impl Into<String>) -> Self {
        self.0.fix = Some(Fix { span, old: None, new: new.into() });
        self
    }

    /// Asks "did you mean" of `new` for the `old` that stands within the primary span.
    pub(crate) fn meaning(mut self, old: &str, new: &str) -> Self {
        self.0.fix = Some(Fix { span: self.primary.span, old: Some(old.into()), new: new.into() });
        self.with_help(format!("did you mean `{}`?", new.replace('\n', "\\n")))
    }

    /// The span of `source` to replace, and by what.
    pub(crate) fn fix_in(&self, source: &str) -> Option<(Span, &str)> {
        let Fix { span, old, new } = self.0.fix.as_ref()?;
        let text = source.get(span.range())?;
        let (start, old) =
            old.as_ref().map_or(Some((0, text)), |old| Some((text.find(old)?, old)))?;
        Some((Span::new(start, start + old.len()).shifted(span.start), new))
    }

    /// The first subject stays, as it is the innermost op.
    pub(crate) fn with_subject(mut self, subject: [usize; 2]) -> Self {
        self.0.subject.get_or_insert(subject);
        self
    }

    pub(crate) fn subject(&self) -> Option<[usize; 2]> {
        self.0.subject
    }

    pub(crate) fn take_subject(&mut self) -> Option<[usize; 2]> {
        self.0.subject.take()
    }

    /// Adds "did you mean" help if one of `known` is close to the misspelt `name`.
    pub(crate) fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        self.suggest_as("", name, known)
    }

    /// As [`Diagnostic::suggest`], of those close names that `fit`.
    pub(crate) fn suggest_if<'a>(
        self,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
        fits: impl Fn(&str) -> bool,
    ) -> Self {
        match nearest(name, known, fits) {
            Some(best) => self.meaning(name, best),
            None => self,
        }
    }

    /// As [`Diagnostic::suggest`], for names that are written after a `prefix`.
    pub(crate) fn suggest_as<'a>(
        self,
        prefix: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        match nearest(name, known, |_| true) {
            Some(best) => self.meaning(&format!("{prefix}{name}"), &format!("{prefix}{best}")),
            None => self,
        }
    }

    /// The same diagnostic for a file in which the text that was read starts at byte `by`.
    pub fn shifted(mut self, by: u32) -> Self {
        let Details { primary, related, fix, .. } = &mut *self.0;
        fix.iter_mut().for_each(|fix| fix.span = fix.span.shifted(by));
        for label in std::iter::once(primary).chain(related) {
            label.span = label.span.shifted(by);
        }
        self
    }

    /// Whether this is an error or a warning.
    pub fn severity(&self) -> Severity {
        match self.code.category() {
            Category::Unchecked | Category::Missed | Category::Conflict => Severity::Warning,
            _ => Severity::Error,
        }
    }

    /// Whether this diagnostic stops the run.
    pub fn is_error(&self) -> bool {
        self.severity() == Severity::Error
    }
}

impl std::ops::Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

/// Everything one run found, in the order of the input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// Whether any of them stops the run.
    pub fn has_errors(&self) -> bool {
        self.0.iter().any(Diagnostic::is_error)
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(found: I) -> Self {
        let mut all: Vec<_> = found.into_iter().collect();
        all.sort_by_key(|diagnostic| diagnostic.primary.span.start);
        all.dedup();
        Self(all)
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl std::ops::Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|diagnostic| writeln!(f, "{diagnostic}"))
    }
}

impl std::error::Error for Diagnostics {}

pub(crate) type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Past this many mistakes, searching a large file for each intended name is wasted time.
pub const MOST_SUGGESTIONS: usize = 50;

/// The closest of `known` to `name`. Ties go to the first in alphabetical order, so the answer does
/// not depend on the order of a hash map.
fn nearest<'a>(
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
    fits: impl Fn(&str) -> bool,
) -> Option<&'a str> {
    // Edit distance is quadratic in the length, and a file may hold thousands of mistakes.
    const LONGEST: usize = 256;
    const MOST_CANDIDATES: usize = 2000;
    // One letter is near any other, and one number is no misspelling of another.
    let bare = name.trim_start_matches(['%', '^', '!', '#']);
    let bare = bare.strip_prefix("cir.").unwrap_or(bare);
    if bare.len() < 2 || bare.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let allowed = bare.len().div_ceil(3).min(4);
    // Each letter that the other name lacks takes an edit, which rules most names out cheaply.
    let letters = |text: &str| text.bytes().fold(0u128, |set, byte| set | 1 << byte.min(127));
    let own_letters = letters(name);
    known
        .into_iter()
        .take(MOST_CANDIDATES)
        .filter(|other| *other != name && other.len() <= LONGEST)
        .filter(|other| other.len().abs_diff(name.len()) <= allowed)
        .filter(|other| (own_letters & !letters(other)).count_ones() as usize <= allowed)
        .map(|other| (strsim::osa_distance(name, other), other))
        .filter(|(distance, other)| *distance <= allowed && fits(other))
        .min()
        .map(|(_, best)| best)
}
