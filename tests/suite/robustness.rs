//! Whatever the text, circlet answers: with a result that reads back, or with a diagnostic.

use crate::exercise::exercise;
use crate::mutate::{Mutator, caught, finding, mutant_numbers};

#[test]
fn no_mutant_breaks_a_phase() {
    let mutator = Mutator::new();
    let try_one = |number| {
        let text = mutator.mutant(number);
        caught(|| exercise(&text)).err().map(|panic| finding(number, &text, &panic))
    };
    let findings: String = mutant_numbers(500).filter_map(try_one).collect();
    assert!(findings.is_empty(), "{findings}");
}

#[test]
fn a_file_may_end_anywhere() {
    let text = include_str!("../../examples/walk-list.cir");
    (0..text.len()).step_by(7).for_each(|end| exercise(&text[..text.floor_char_boundary(end)]));
}

/// Each part once made a phase panic, hang or change the text.
#[test]
fn earlier_findings_stay_fixed() {
    include_str!("../fixtures/findings.txt").split("// -----\n").for_each(exercise);
}
