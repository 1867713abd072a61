//! `mlir-opt` reads what circlet prints as the same module, and circlet what `mlir-opt` prints.

use circlet::PrintOptions;
use rayon::prelude::*;

use crate::support::fixtures::{self, Fixture};
use crate::support::lowering::verified;
use crate::tools::Scratch;

fn mlir_opt(name: &str, flags: &[&str], text: &str) -> String {
    let flags = [&["--allow-unregistered-dialect"], flags].concat();
    let printed = Scratch::new().try_run("mlir-opt-22", &flags, text);
    printed.unwrap_or_else(|error| panic!("{name}: {error}"))
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_generic_form_survives_mlir_opt() {
    let generic = PrintOptions::default().with_generic(true);
    let ways: [(_, &[&str]); 2] = [
        (generic, &[]),
        (generic.with_canonical(true), &["--mlir-print-op-generic", "--mlir-print-debuginfo"]),
    ];
    fixtures::valid().par_iter().for_each(|Fixture { name, text }| {
        let module = verified(text).into_module();
        for (options, flags) in ways {
            let reprinted = mlir_opt(name, flags, &circlet::print(&module, &options).to_string());
            let again = verified(&reprinted).into_module();
            let difference = module.first_difference(&again);
            assert!(difference.is_none(), "{name}: {difference:#?}");
            assert_eq!(again.era(), module.era(), "{name}");
        }
    });
}

#[test]
#[ignore = "needs LLVM 22"]
fn other_dialects_are_the_same_to_mlir_opt_in_every_form() {
    let carried = regex_lite::Regex::new(r#"circlet\.(aliases = .*|era = "[^"]*")"#).unwrap();
    let generic = PrintOptions::default().with_generic(true);
    fixtures::mlir().par_iter().for_each(|Fixture { name, text }| {
        let seen = |text: &str| {
            let printed =
                mlir_opt(name, &["--mlir-print-op-generic", "--mlir-print-local-scope"], text);
            // circlet also writes the cleanup region that a call may have.
            let printed =
                carried.replace_all(&printed, "").replace(" ({\n    }) : (i32)", " : (i32)");
            printed.lines().filter(|it| !it.starts_with("})")).collect::<Vec<_>>().join("\n")
        };
        let (module, expected) = (verified(text).into_module(), seen(text));
        for options in [PrintOptions::default(), generic, generic.with_canonical(true)] {
            let printed = circlet::print(&module, &options).to_string();
            assert_eq!(seen(&printed), expected, "{name} as {options:?}");
        }
        for flags in [&[][..], &["--mlir-print-op-generic"]] {
            let reprinted =
                verified(&mlir_opt(name, flags, &circlet::print(&module, &generic).to_string()));
            assert_eq!(
                seen(&circlet::print(reprinted.module(), &generic).to_string()),
                expected,
                "{name}"
            );
        }
    });
}
