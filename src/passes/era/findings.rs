//! Collects what a move leaves out or refuses, so that each kind is reported once.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::ir::{Era, OpRef};
use crate::passes::pass::PassContext;
use crate::support::diag::{Code, Diagnostic, Diagnostics, Span};

pub struct Findings {
    era: &'static str,
    /// By message, with how many other places it holds for.
    kinds: IndexMap<String, (Diagnostic, usize)>,
    /// Where each refused op is, so that none is refused for a second reason.
    refused: FxHashSet<Span>,
}

impl Findings {
    pub fn new(era: Era) -> Self {
        Self { era: era.name(), kinds: IndexMap::new(), refused: FxHashSet::default() }
    }

    /// A hint that has been left out. `what` follows the words "has no".
    pub fn left_out(&mut self, span: Span, what: &str) {
        let era = self.era;
        self.warn(span, format!("`{era}` has no {what}, which is only a hint and is left out"));
    }

    /// A fact that has been moved to one of circlet's own attributes of the module.
    pub fn set_aside(&mut self, span: Span, what: &str, attribute: &str) {
        let era = self.era;
        let message = format!(
            "`{era}` cannot say {what}, so that is kept in `{attribute}`, which only circlet reads"
        );
        self.warn(span, message);
    }

    pub fn warn(&mut self, span: Span, message: String) {
        self.add(Diagnostic::new(Code::Missed, span, message), 0);
    }

    /// An op that cannot be moved, for want of `what`.
    pub fn refuse(&mut self, op: OpRef<'_>, what: &str) {
        if !op.span().is_empty() && !self.refused.insert(op.span()) {
            return;
        }
        let subject = format!("`{}`", op.name());
        self.add(self.refusal(op.span(), &subject, &format!("has no {what}")).about(op), 0);
    }

    /// Something that cannot be moved. `why` follows the word "which", for the era.
    pub fn refuse_at(&mut self, span: Span, subject: &str, why: &str) {
        self.add(self.refusal(span, subject, why), 0);
    }

    fn refusal(&self, span: Span, subject: &str, why: &str) -> Diagnostic {
        let message = format!("cannot move {subject} to `{}`, which {why}", self.era);
        Diagnostic::new(Code::Unsupported, span, message)
    }

    fn add(&mut self, found: Diagnostic, others: usize) {
        let Some((first, count)) = self.kinds.get_mut(&found.message) else {
            self.kinds.insert(found.message.clone(), (found, others));
            return;
        };
        *count += others + 1;
        if found.primary.span < first.primary.span {
            *first = found;
        }
    }

    pub fn has_errors(&self) -> bool {
        self.kinds.values().any(|it| it.0.is_error())
    }

    pub fn merge(&mut self, other: Self) {
        self.refused.extend(other.refused);
        other.kinds.into_values().for_each(|(found, others)| self.add(found, others));
    }

    /// Gives the errors, or if there are none hands on the warnings.
    pub fn report(self, pass: &PassContext, is_lenient: bool) -> Result<(), Diagnostics> {
        let counted = self.kinds.into_values().map(|(found, others)| match others {
            0 => found,
            1 => found.note("the same holds in 1 other place"),
            _ => found.note(format!("the same holds in {others} other places")),
        });
        let (errors, warnings): (Vec<_>, Vec<_>) = counted.partition(Diagnostic::is_error);
        if !errors.is_empty() && !is_lenient {
            return Err(errors.into_iter().collect());
        }
        let softened = errors.into_iter().map(|error| {
            Diagnostic::new(Code::Missed, error.primary.span, error.message.clone())
                .note("it stays as another era spells it")
        });
        warnings.into_iter().chain(softened).for_each(|it| pass.report(it));
        Ok(())
    }
}
