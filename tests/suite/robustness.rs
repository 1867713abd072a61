//! Whatever the text, circlet answers: with a result that reads back, or with a diagnostic.

use crate::command::{assert_has, circlet};
use crate::exercise::exercise;
use crate::support::mutate::{Mutator, caught, finding, mutant_numbers};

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
    let text = include_str!("../../examples/list.cir");
    (0..text.len()).step_by(7).for_each(|end| exercise(&text[..text.floor_char_boundary(end)]));
}

/// Each part once made a phase panic, hang or change the text.
#[test]
fn earlier_findings_stay_fixed() {
    include_str!("../fixtures/findings.txt").split("// -----\n").for_each(exercise);
}

#[test]
fn atomic_arithmetic_too_wide_for_mlir_is_refused() {
    let text = "!i = !cir.int<s, 128>\ncir.func @f(%p: !cir.ptr<!i>, %v: !i) {\n\
                %0 = cir.atomic.fetch add seq_cst syncscope(system) %p, %v : (!cir.ptr<!i>, !i) -> !i\n\
                cir.return }";
    assert_has(&circlet("lower", text).failure(1), "more than 64 bits");
}

#[test]
fn an_argument_too_large_for_llvm_is_refused() {
    let text =
        "!S = !cir.struct<\"S\", !cir.array<!cir.bool x 4294967296>>\ncir.func private @f(!S)";
    assert_has(&circlet("lower", text).failure(1), "4 GiB or more by value");
}
