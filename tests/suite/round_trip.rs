//! What must hold of every valid fixture.

use circlet::{Emit, PrintOptions, TargetOptions};

use crate::support::fixtures::{self, Fixture};

fn print(fixture: &Fixture, options: PrintOptions) -> Fixture {
    let name = format!("{} as {options:?}", fixture.name);
    let verified = circlet::check(&fixture.text, &TargetOptions::default())
        .unwrap_or_else(|errors| panic!("{name}: {errors}"));
    assert!(verified.warnings().is_empty(), "{name}: {}", verified.warnings());
    Fixture { name, text: circlet::print(verified.module(), &options).to_string() }
}

#[test]
fn fixtures_are_formatted() {
    for fixture in fixtures::valid() {
        let printed = print(&fixture, PrintOptions::default());
        assert!(printed.text == fixture.text, "run `circlet fmt --write` on {}", fixture.name);
    }
}

#[test]
fn every_form_is_a_fixed_point_and_lowers_alike() {
    for fixture in fixtures::valid() {
        // Records may come in another order, and metadata is numbered in that order.
        let lines = |fixture: &Fixture| {
            let text = regex_lite::Regex::new(r"!\d+")
                .unwrap()
                .replace_all(&fixture.lower(Emit::LlvmIr), "!")
                .into_owned();
            let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
            lines.sort();
            lines
        };
        for (self_refs, generic) in [(true, false), (false, true), (true, true)] {
            let options = PrintOptions { self_refs, generic };
            let printed = print(&fixture, options);
            assert_eq!(
                print(&printed, PrintOptions::default()).text,
                printed.text,
                "{}",
                printed.name
            );
            assert_eq!(lines(&printed), lines(&fixture), "{}", printed.name);
        }
    }
}

#[test]
fn lowerings() {
    for fixture in fixtures::valid() {
        insta::assert_snapshot!(fixture.name.clone(), fixture.lower(Emit::Dialect), &fixture.name);
    }
}
