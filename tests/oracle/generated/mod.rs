//! Generated programs print what clang's build of their C prints.
//!
//! `CIRCLET_PROGRAMS` is how many are run, and `CIRCLET_FIRST_PROGRAM` the first seed.

mod alignment;
mod eras;
mod passes;
pub mod runner;
pub mod source;
mod unwinding;

use std::ops::Range;

use rayon::prelude::*;
use runner::{EVERY_ROUTE, Form, Trial, difference, modules, programs_of, reference};

use crate::support::size_from_env;

/// One in `share` of the programs that are asked for.
fn seeds(share: u64) -> Range<u64> {
    let first = size_from_env("CIRCLET_FIRST_PROGRAM", 0);
    first..first + size_from_env("CIRCLET_PROGRAMS", 32u64).div_ceil(share)
}

#[test]
#[ignore = "needs LLVM 22"]
fn programs_print_what_their_c_prints() {
    let transform = &|cir: &str, _| cir.to_owned();
    Trial { name: "as-written", seeds: seeds(1), routes: EVERY_ROUTE, transform }.run();
}

/// A module that does not say that it came from a compiler is given alias tags by default.
#[test]
#[ignore = "needs LLVM 22"]
fn default_alias_tags_change_no_result() {
    let transform = &|cir: &str, _| {
        let marks =
            ["cir.lang = #cir.lang<c>, ", "cir.sob = #cir.signed_overflow_behavior<undefined>"];
        let unmarked = marks.iter().fold(cir.to_owned(), |text, mark| text.replacen(mark, "", 1));
        assert!(unmarked.len() < cir.len());
        unmarked.replacen("attributes {, ", "attributes {", 1)
    };
    Trial { name: "alias-tags", seeds: seeds(10), routes: &[(Form::LlvmIr, "-O2")], transform }
        .run();
}

/// The judge is itself judged: the sanitizer finds nothing, and optimising changes nothing.
#[test]
#[ignore = "needs LLVM 22"]
fn the_c_has_no_undefined_behaviour() {
    modules(seeds(10)).par_iter().for_each(|(_, seeds)| {
        let programs = &programs_of(seeds);
        let sanitized = ["-O0", "-fsanitize=undefined", "-fsanitize-trap=undefined"];
        let [checked, optimised] =
            [&sanitized[..], &["-O2"]].map(|it| reference(programs, it).unwrap());
        assert_eq!(difference(&checked, &optimised), None, "from seed {}", programs[0].seed);
    });
}

#[test]
#[ignore = "needs LLVM 22"]
#[should_panic = "seeds [1], Year2024, LlvmIr -O0: line"]
fn a_transformation_that_changes_a_value_is_caught() {
    let transform = &|cir: &str, _| cir.replace("#cir.int<1000003>", "#cir.int<1000033>");
    Trial { name: "broken", seeds: 1..2, routes: &[(Form::LlvmIr, "-O0")], transform }.run();
}

#[test]
#[ignore = "needs LLVM 22"]
#[should_panic = "an alignment claim was false"]
fn a_transformation_that_overstates_an_alignment_is_caught() {
    let transform = &|cir: &str, _| cir.replace("cir.load align(4)", "cir.load align(256)");
    Trial { name: "overstated", seeds: 1..2, routes: &[(Form::LlvmIr, "-O0")], transform }.run();
}
