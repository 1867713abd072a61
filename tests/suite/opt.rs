//! `circlet opt`'s command line, and the passes that work on whole symbols.

use crate::command::{Folder, assert_has, circlet};
use crate::support::passes::try_after;

const CALL: &str = r#"cir.func internal private @inner() { cir.return loc("a.c":1:1) }
    cir.func @outer() { cir.call @inner() : () -> () cir.return }"#;

#[test]
fn passes_run_in_the_order_of_their_flags_however_those_are_spelt() {
    let opt = |flags: &str| circlet(&format!("opt {flags}"), CALL).output();
    let both = opt("--inline --symbol-dce");
    assert!(!both.contains("@inner") && opt("--symbol-dce --inline").contains("@inner"));
    for flags in [
        "-inline -symbol-dce",
        "--symbol-dce -inline --symbol-dce",
        "--pass-pipeline=builtin.module(inline,symbol-dce)",
        "-pass-pipeline=builtin.module(cir.func(inline)) - -symbol-dce -o - -mlir-print-debuginfo",
    ] {
        assert_eq!(opt(flags), both, "{flags}");
    }
}

#[test]
fn a_wrong_pipeline_is_a_usage_error_that_says_why() {
    for (flags, why) in [
        ("-cir-lowering-prepare", "circlet does not have"),
        ("--cir-call-conv-lowering=target=test", "circlet does not have"),
        ("--pass-pipeline=builtin.module(sccp)", "circlet does not have"),
        ("--pass-pipeline=builtin.module(inlin)", "no pass `inlin`"),
        ("--pass-pipeline=builtin.module(inline", "lacks a `)`"),
        ("--pass-pipeline=builtin.module(inline))", "too many"),
        ("--pass-pipeline=builtin.module(inline{a=1})", "no options"),
        ("--pass-pipeline=gpu.module(inline)", "`gpu.module`"),
        ("--cir-to-llvm --inline", "cannot follow"),
    ] {
        let refusal = circlet(&format!("opt {flags}"), CALL).failure(2);
        assert_has(&refusal, why);
        assert_has(&refusal, "Usage: circlet opt ");
    }
}

#[test]
fn the_last_pass_may_lower() {
    assert_eq!(circlet("opt --cir-to-llvm", CALL).output(), circlet("lower", CALL).output());
    let folder = Folder::new();
    folder.write("a.cir", CALL);
    assert_has(&folder.run("opt a.cir --cir-to-llvm -o a.cir").failure(2), "overwrite");
    folder.run("opt a.cir --inline --symbol-dce -o a.cir").output();
    assert!(!folder.read("a.cir").contains("@inner"));
}

#[test]
fn dumps_and_times_go_to_stderr() {
    let run = circlet("opt --inline --symbol-dce --mlir-print-ir-after-all --mlir-timing", CALL);
    assert_eq!(run.stdout, circlet("opt --inline --symbol-dce --verify-roundtrip", CALL).output());
    let dumps: Vec<_> = run.stderr.split("// -----// IR Dump After ").skip(1).collect();
    assert!(dumps[0].starts_with("inline") && dumps[0].contains("@inner"), "{dumps:?}");
    assert!(dumps[1].starts_with("symbol-dce") && dumps[1].contains(&run.stdout), "{dumps:?}");
    assert_has(dumps[1], " s  symbol-dce\n");
}

#[test]
fn an_unknown_op_is_warned_of_unless_it_is_allowed() {
    let text = r#"cir.func @f() { "other.op"() : () -> () cir.return }"#;
    assert_has(&circlet("opt", text).stderr, "other.op");
    assert_has(&circlet("opt -allow-unregistered-dialect", text).output(), "other.op");
}

#[test]
fn symbol_dce_keeps_what_runs_or_links() {
    let text = r#"!s32i = !cir.int<s, 32>
    module attributes {cir.global_ctors = [#cir.global_ctor<"keep_listed", 101>]} {
      cir.func internal private @keep_listed() { cir.return }
      cir.func internal private @keep_marked() global_dtor { cir.return }
      cir.func weak_odr @keep_weak() { cir.return }
      cir.func linkonce_odr @drop_inline() { cir.call @drop_callee() : () -> () cir.return }
      cir.func private @drop_callee()
      cir.func comdat("pair") linkonce_odr @keep_used() { cir.return }
      cir.func comdat("pair") linkonce_odr @keep_twin() { cir.return }
      cir.func @keep_user() { cir.call @keep_used() : () -> () cir.return }
      cir.global "private" internal @keep_target = #cir.int<1> : !s32i
      cir.global external @keep_pointer = #cir.global_view<@keep_target> : !cir.ptr<!s32i>
      cir.global "private" internal @keep_placed = #cir.int<1> : !s32i {section = "mine"}
      cir.global "private" internal @keep_built = ctor : !s32i { cir.yield }
      cir.global "private" internal @drop_self = #cir.global_view<@drop_self> : !cir.ptr<!s32i>
      cir.func internal private @keep_mentioned() { cir.return }
      "other.op"() {uses = [@keep_mentioned]} : () -> ()
    }"#;
    let after = try_after(text, &["symbol-dce"]).unwrap();
    assert!(!after.contains("drop_"), "{after}");
    assert_eq!(after.matches("@keep_").count(), text.matches("@keep_").count(), "{after}");
}
