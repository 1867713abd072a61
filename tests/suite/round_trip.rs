//! What must hold of every valid fixture.

use circlet::{Emit, PrintOptions, TargetOptions};

use crate::exercise::comparable;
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
        let lowered = |fixture: &Fixture| comparable(&fixture.lower(Emit::LlvmIr));
        for (self_refs, generic) in [(true, false), (false, true), (true, true)] {
            let options = PrintOptions { self_refs, generic };
            let printed = print(&fixture, options);
            assert_eq!(
                print(&printed, PrintOptions::default()).text,
                printed.text,
                "{}",
                printed.name
            );
            assert_eq!(lowered(&printed), lowered(&fixture), "{}", printed.name);
        }
    }
}

#[test]
fn only_the_order_of_types_and_the_numbers_of_nodes_may_differ() {
    let ir = |types: [&str; 2], body: [&str; 2], nodes: &str| {
        comparable(&format!("{}\n{}\n{nodes}", types.join("\n"), body.join("\n")))
    };
    let [a, b] = ["; about A\n%A = type { ptr }", "%B = type { i8 }"];
    let [load, store] = ["  load !tbaa !0", "  store !tbaa !1"];
    let nodes = "!0 = !{!\"x!1\", !1}\n!1 = !{}\n";
    let original = ir([a, b], [load, store], nodes);

    let swapped = ["  load !tbaa !1", "  store !tbaa !0"];
    assert_eq!(ir([b, a], swapped, "!0 = !{}\n!1 = !{!\"x!1\", !0}\n"), original);
    assert_ne!(ir([a, b], [store, load], nodes), original);
    assert_ne!(ir([a, b], swapped, nodes), original);
    assert_ne!(ir([a, b], [load, store], &nodes.replace("x!1", "x!7")), original);
    assert_ne!(ir([a, "%B = type { i9 }"], [load, store], nodes), original);
}

#[test]
fn lowerings() {
    for fixture in fixtures::valid() {
        insta::assert_snapshot!(fixture.name.clone(), fixture.lower(Emit::Dialect), &fixture.name);
    }
}
