//! LLVM accepts what every fixture lowers to, and those with `// PRINTS:` lines print them.

use std::collections::HashSet;

use circlet::Emit;
use rayon::prelude::*;

use crate::support::fixtures::{self, Fixture};
use crate::support::lowering::{options, try_lower, with_debug_info};
use crate::support::manual;
use crate::support::passes::{pipelines, try_after};
use crate::tools::Scratch;

pub fn expected_output(fixture: &Fixture) -> String {
    let lines =
        fixture.text.lines().filter_map(|line| line.trim_start().strip_prefix("// PRINTS: "));
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// The fixtures that call small functions of their own, through each kind of control flow.
const WITH_CALLS_TO_INLINE: &[&str] =
    &["classes", "cleanups", "control_flow", "exceptions", "inlining", "list", "tree"];

#[test]
#[ignore = "needs LLVM 22"]
fn fixtures_verify_and_run_in_both_forms() {
    let fixtures = fixtures::valid();
    assert!(WITH_CALLS_TO_INLINE.iter().all(|name| fixtures.iter().any(|it| it.name == *name)));
    fixtures.par_iter().for_each(|fixture| {
        let (scratch, expected) = (Scratch::new(), expected_output(fixture));
        let name = &fixture.name;
        let translated = scratch.try_run(
            "mlir-translate-22",
            &["--mlir-to-llvmir"],
            &fixture.lower(Emit::Dialect),
        );
        let translated = translated.unwrap_or_else(|error| panic!("{name}: {error}"));
        let debug = with_debug_info(Emit::LlvmIr);
        let inlined = fixture.lower_with(&debug.clone().with_inline(true));
        if WITH_CALLS_TO_INLINE.contains(&name.as_str()) {
            let frames = |ir: &str| ir.matches("inlinedAt:").count();
            let before = frames(&fixture.lower_with(&debug));
            assert!(frames(&inlined) > before, "nothing was inlined in {name}");
        }
        for (ir, level) in
            [(translated, "-O2"), (fixture.lower(Emit::LlvmIr), "-O0"), (inlined, "-O1")]
        {
            let verified = scratch.try_run("opt-22", &["-passes=verify", "-disable-output"], &ir);
            verified.unwrap_or_else(|error| panic!("{name}: {error}"));
            if !expected.is_empty() {
                scratch.write("fixture.ll", &ir);
                let printed = scratch.build_and_run(&[level, "fixture.ll", "-lm", "-lstdc++"]);
                assert_eq!(printed, expected, "{name} at {level}");
            }
        }
    });
}

#[test]
#[ignore = "needs LLVM 22"]
fn fixtures_print_the_same_after_passes() {
    let runnable = |it: &&Fixture| !expected_output(it).is_empty();
    fixtures::valid().par_iter().filter(runnable).for_each(|fixture| {
        let scratch = Scratch::new();
        // Most passes leave most fixtures alone, and what has been run need not be run again.
        let mut seen = HashSet::from([fixture.lower(Emit::LlvmIr)]);
        for pipeline in pipelines(fixture.text.len() as u64, 2) {
            let name = format!("{} after {pipeline:?}", fixture.name);
            let ir = try_after(&fixture.text, &pipeline)
                .and_then(|cir| try_lower(&cir, &Default::default(), &options(Emit::LlvmIr)));
            let ir = ir.unwrap_or_else(|errors| panic!("{name}: {errors}"));
            scratch.write("fixture.ll", &ir);
            if seen.insert(ir) {
                let flags = ["-fverify-intermediate-code", "fixture.ll", "-lm", "-lstdc++"];
                assert_eq!(scratch.build_and_run(&flags), expected_output(fixture), "{name}");
            }
        }
    });
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_command_prints_what_the_manual_shows() {
    let count: usize = manual::pages().par_iter().map(|page| page.follow(|_| true)).sum();
    assert!(count > 50, "only {count} commands were found");
}
