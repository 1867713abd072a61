//! LLVM accepts what every fixture lowers to, and those with `// PRINTS:` lines print them.

use circlet::{Emit, LowerOptions, PrintOptions};
use rayon::prelude::*;

use crate::support::fixtures::{self, Fixture};
use crate::tools::Scratch;

fn expected_output(fixture: &Fixture) -> String {
    let lines =
        fixture.text.lines().filter_map(|line| line.trim_start().strip_prefix("// PRINTS: "));
    lines.flat_map(|line| [line, "\n"]).collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn fixtures_verify_and_run_in_both_forms() {
    fixtures::valid().par_iter().for_each(|fixture| {
        let (scratch, expected) = (Scratch::new(), expected_output(fixture));
        let name = &fixture.name;
        let translated = scratch.try_run(
            "mlir-translate-22",
            &["--mlir-to-llvmir"],
            &fixture.lower(Emit::Dialect),
        );
        let translated = translated.unwrap_or_else(|error| panic!("{name}: {error}"));
        let inlined = LowerOptions {
            emit: Emit::LlvmIr,
            inline: true,
            debug_info: true,
            file_name: name.clone(),
            ..Default::default()
        };
        for (ir, level) in [
            (translated, "-O2"),
            (fixture.lower(Emit::LlvmIr), "-O0"),
            (fixture.lower_with(&inlined), "-O1"),
        ] {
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
fn mlir_reads_the_generic_form() {
    fixtures::valid().par_iter().for_each(|fixture| {
        let module = circlet::parse(&fixture.text).unwrap();
        let options = PrintOptions { generic: true, ..Default::default() };
        let generic = circlet::print(&module, &options).to_string();
        let read =
            Scratch::new().try_run("mlir-opt-22", &["--allow-unregistered-dialect"], &generic);
        read.unwrap_or_else(|error| panic!("{}: {error}", fixture.name));
    });
}
