//! The parser that pest derives from the grammar.

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/cir.pest"]
pub struct Grammar;
