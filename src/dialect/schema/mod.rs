//! The vocabulary of the op table: rows, shapes, templates, keys, and what rules are stated in.

pub mod advice;
pub mod casts;
mod checker;
pub mod key;
mod row;
mod shape;
mod shape_rules;
mod stating;
pub mod tbaa;
mod template;
pub mod words;

pub use casts::cast_between;
pub use checker::Checker;
pub(crate) use row::ops;
pub use row::{AS_IT_IS, Effects, Family, Fold, Folded, OpDef, Respelling, Touch};
pub use shape::*;
pub use stating::{Stated, Stating};
pub use template::*;

mod notation {
    #[derive(pest_derive::Parser)]
    #[grammar = "../grammar/template.pest"]
    pub struct Notation;

    pub type Pair = pest::iterators::Pair<'static, Rule>;

    /// The op table is part of the program, and a test reads every row of it.
    pub fn read(rule: Rule, text: &'static str) -> Pair {
        let parsed = <Notation as pest::Parser<Rule>>::parse(rule, text);
        parsed.unwrap_or_else(|error| panic!("malformed row: {error}")).next().expect("one rule")
    }
}
