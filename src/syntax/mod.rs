//! Everything that pest reads: the outline of a file, its slices, locations, and the notations of
//! the op table. Builds no IR and knows no op.

mod comments;
mod flat_locations;
mod location;
mod nesting;
mod outline;
mod shape;
pub mod spacing;
mod template;
mod tree;

pub use flat_locations::{aliases_in, definitions_in};
pub use grammar::Rule;
pub use location::{Frame, Location, call_stack, frames, overlong_location};
pub use outline::{Cut, outline, split_before, starts_alias, starts_value};
pub use shape::read_shape;
pub use template::*;
pub use tree::{Node, Tree, unescape};

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "../grammar/cir.pest"]
    pub struct Grammar;
}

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
