//! The pest parser of LLVM's types and instructions.

use pest::Parser;
use pest::iterators::Pairs;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/llvm.pest"]
struct Grammar;

/// `None` if `text` does not start with what `rule` reads.
pub fn read(rule: Rule, text: &str) -> Option<Pairs<'_, Rule>> {
    // pest gives up when the stack runs low, which must not depend on the calling thread.
    const ROOMY_STACK: usize = 64 << 20;
    let attempt = || Grammar::parse(rule, text).ok();
    attempt().or_else(|| stacker::grow(ROOMY_STACK, attempt))
}
