//! The README and the examples say what really happens.

use circlet::Emit;

use crate::support::lowering::{lowered, options};

#[test]
fn the_readme_quotes_its_example_and_the_lowering() {
    let example = include_str!("../../examples/second.cir");
    let excerpts =
        include_str!("../../README.md").split("```").filter_map(|block| block.strip_prefix("mlir"));
    let excerpts: Vec<_> = excerpts.collect();
    assert_eq!(excerpts.len(), 2);
    for (excerpt, whole) in
        excerpts.into_iter().zip([example, &lowered(example, &options(Emit::Dialect))])
    {
        for line in excerpt.lines().filter(|line| !matches!(line.trim(), "" | "...")) {
            assert!(whole.lines().any(|real| real == line), "{line}");
        }
    }
}

#[test]
fn the_file_of_mistakes_has_exactly_those_that_it_expects() {
    let text = include_str!("../../examples/mistakes.cir");
    let found = circlet::check(text, &Default::default()).unwrap_err();
    assert_eq!(found.len(), 7);
    assert_eq!(circlet::match_expectations(text, &found).to_string(), "");
}
