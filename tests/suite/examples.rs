//! The README, the tutorial and the examples say what really happens.

use circlet::Emit;

use crate::command::Folder;
use crate::support::lowering::{lowered, options};
use crate::support::tutorial;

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

/// The oracle also runs the commands that need clang.
#[test]
fn circlet_says_what_the_tutorial_shows() {
    let (folder, mut count) = (Folder::new(), 0);
    for step in tutorial::steps() {
        let Some(args) = step.command.strip_prefix("circlet ") else { continue };
        folder.write("list.cir", &step.file);
        let run = folder.run(args);
        assert_eq!(run.status, Some(step.output.contains("error").into()), "{}", run.stderr);
        step.require_output(&(run.stdout + &run.stderr));
        count += 1;
    }
    assert_eq!(count, 6);
    assert!(folder.read("list.ll").contains("define void @print_all("));
}
