//! What only a whole reading of a file can show, and the next reading needs. Nothing that clang
//! writes needs a second one, so these rare things cost it no time.

use super::builtin::Distinct;
use super::pieces::RecordKinds;
use super::reader::Numbers;
use super::top_level::TopLevel;
use crate::ir::{Era, Eras};
use crate::support::diag::Span;

/// How [`Module::parse_with`](crate::Module::parse_with) reads the numbers that older builds print for enumerations
/// in the generic form. With neither option, the module's own ops, types and attributes must tell.
#[derive(Clone, Copy, Debug, Default, derive_setters::Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct ParseOptions {
    /// The era that printed the text.
    pub era: Option<Era>,
    /// The era that printed the text, unless the text shows that it did not.
    pub likely_era: Option<Era>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Hindsight {
    /// A cut fell inside angle brackets, so pest must read the text whole.
    pub is_uncut: bool,
    pub record_kinds: Option<RecordKinds>,
    pub distinct: Distinct,
    /// Where a value has a type such as `(i32) -> i32`, which to the grammar is several pieces.
    pub function_types: Vec<Span>,
    /// The eras that may have printed the text.
    pub eras: Option<Eras>,
}

impl Hindsight {
    pub fn note_types(&mut self, parts: &[TopLevel], has_respelt_type: bool, era: Era) {
        if self.function_types.is_empty() {
            self.function_types.extend(parts.iter().flat_map(|part| &part.function_types));
        }
        let is_mixed = !self.function_types.is_empty() || parts.iter().any(|it| it.has_foreign_op);
        if is_mixed && has_respelt_type && !self.distinct.integers {
            // 2023 had no floats of its own.
            self.distinct = Distinct { integers: true, floats: era != Era::Year2023 };
        }
    }

    /// A number that only some eras have may settle what another one means.
    pub fn note_numbers(&mut self, numbers: Numbers, options: &ParseOptions) {
        if self.eras.is_none() && (numbers.is_unsure || numbers.eras == Eras::NONE) {
            let likely = options.likely_era.filter(|era| numbers.eras.has(*era));
            self.eras = Some(likely.map_or(numbers.eras, Eras::only));
        }
    }
}
