//! What a fixture prints, it prints in every era that it can be moved to.

use circlet::{Diagnostics, Emit, Era, PassManager, PrintOptions, ToEra};
use rayon::prelude::*;

use crate::programs::expected_output;
use crate::support::fixtures;
use crate::support::lowering::{options, try_lower, verified};
use crate::tools::Scratch;

#[test]
#[ignore = "needs LLVM 22"]
fn moved_fixtures_print_the_same() {
    fixtures::valid().par_iter().for_each(|fixture| {
        let (scratch, expected) = (Scratch::new(), expected_output(fixture));
        let mut seen = vec![fixture.lower(Emit::LlvmIr)];
        for era in ToEra::ERAS {
            let name = format!("{} in {}", fixture.name, era.name());
            let ir =
                as_far_as_it_goes(&fixture.text, era).unwrap_or_else(|it| panic!("{name}: {it}"));
            if seen.contains(&ir) {
                continue;
            }
            let verified = scratch.try_run("opt-22", &["-passes=verify", "-disable-output"], &ir);
            verified.unwrap_or_else(|error| panic!("{name}: {error}"));
            if !expected.is_empty() {
                scratch.write("fixture.ll", &ir);
                let printed = scratch.build_and_run(&["-O0", "fixture.ll", "-lm", "-lstdc++"]);
                assert_eq!(printed, expected, "{name}");
            }
            seen.push(ir);
        }
    });
}

/// Most fixtures hold some op that an era lacks. Their other rewrites are to be run all the same.
fn as_far_as_it_goes(cir: &str, era: Era) -> Result<String, Diagnostics> {
    let pass = ToEra::new(era).with_lenient(true);
    let output = PassManager::new().add(pass).run(verified(cir))?;
    let text = circlet::print(output.module(), &PrintOptions::default()).to_string();
    try_lower(&text, &Default::default(), &options(Emit::LlvmIr))
}
