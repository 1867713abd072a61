//! What must hold of every valid module: of the fixtures, and of generated programs.

#[path = "../oracle/generated/source/mod.rs"]
mod source;

use circlet::{Emit, Opcode, PrintOptions, TargetOptions};

use source::{Era, Habits, Program, c_text, cir_text};

use crate::command::Folder;
use crate::exercise::{assert_same, comparable, exercise};
use crate::support::fixtures::{self, Fixture};
use crate::support::lowering::verified;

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
            let options = PrintOptions::default().with_self_refs(self_refs).with_generic(generic);
            let printed = print(&fixture, options);
            assert_eq!(
                print(&printed, PrintOptions::default()).text,
                printed.text,
                "{}",
                printed.name
            );
            assert_same(
                verified(&fixture.text).module(),
                verified(&printed.text).module(),
                &printed.name,
            );
            assert_eq!(lowered(&printed), lowered(&fixture), "{}", printed.name);
        }
    }
}

/// These files must never be edited.
#[test]
fn what_a_released_fmt_wrote_keeps_its_text_and_its_meaning() {
    let all = fixtures::in_folders(&["tests/fixtures/released"]);
    assert!(!all.is_empty());
    // Each file comes just before its generic form.
    for [custom, generic] in all.as_chunks().0 {
        for stored in [custom, generic] {
            assert!(print(stored, PrintOptions::default()).text == stored.text, "{}", stored.name);
        }
        let [a, b] = [custom, generic].map(|it| verified(&it.text));
        // That generic form left out how inline assembly's operands are grouped, which is only a hint.
        for (a, b) in a.module().items().zip(b.module().items()) {
            assert!(a.same_as(b) || a.walk().any(|op| op.is(Opcode::Asm)), "{a}\n{b}");
        }
        let [a, b] = [custom, generic].map(|it| comparable(&it.lower(Emit::LlvmIr)));
        assert_eq!(a, b, "{}", generic.name);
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

fn programs(seeds: std::ops::Range<u64>, era: Era) -> Vec<Program> {
    seeds.map(Program::new).filter(|it| era.can_say(it)).collect()
}

#[test]
fn generated_programs_of_each_era_pass_every_phase() {
    for (era, seed) in Era::ALL.into_iter().zip(0..) {
        let text = cir_text(&[Program::new(seed)], era);
        let generated = Fixture { name: format!("seed {seed}, {era:?}"), text };
        print(&generated, PrintOptions::default()).lower(Emit::Dialect);
        exercise(&generated.text);
    }
}

/// Each spelling, with the first and the last era that has it.
const SPELLINGS: &[(&str, Era, Era)] = {
    use Era::{Incubator, June2026, Latest, Llvm22, Year2023, Year2024};
    &[
        ("cir.ptr <", Year2023, Year2023),
        ("cir.const(", Year2023, Year2023),
        ("cir.struct_element_addr", Year2023, Year2023),
        ("cir.loop dowhile", Year2023, Year2023),
        ("cir.yield fallthrough", Year2023, Year2023),
        ("cir.yield break", Year2023, Year2023),
        ("cir.cast(", Year2023, Year2024),
        ("cir.ptr_stride(", Year2023, Year2024),
        ("#cir.const_struct", Year2023, Year2024),
        ("cir.va.arg", Year2023, Incubator),
        ("cir.binop(", Year2023, Llvm22),
        ("cir.unary(minus", Year2023, Llvm22),
        ("cir.ternary", Year2023, Latest),
        ("cir.call %", Year2023, Latest),
        ("!cir.struct<union", Year2024, Year2024),
        (" padded {", Year2024, June2026),
        ("\" packed ", Year2024, Latest),
        ("cir.get_member", Year2024, Latest),
        ("cir.set_bitfield", Year2024, Latest),
        ("cir.copy", Year2024, Latest),
        ("cir.do ", Year2024, Latest),
        ("cir.while", Year2024, Latest),
        ("cir.for", Year2024, Latest),
        ("cir.continue", Year2024, Latest),
        ("cir.case(range", Year2024, Latest),
        ("cir.goto \"inside", Year2024, Latest),
        ("!cir.record<union", Incubator, Llvm22),
        ("cir.load align(", Incubator, Latest),
        ("cir.get_element", Incubator, Latest),
        ("cir.va_copy", Llvm22, Latest),
        ("cir.minus", June2026, Latest),
        ("!cir.union<", June2026, Latest),
        ("record_align = 32", June2026, Latest),
        ("{data ", Latest, Latest),
        ("!cir.bitfield<", Latest, Latest),
    ]
};

#[test]
fn the_first_generated_programs_use_the_spellings_of_their_era_and_no_other() {
    for era in Era::ALL {
        let text = cir_text(&programs(0..40, era), era);
        for (spelling, first, last) in SPELLINGS {
            let is_due = (*first..=*last).contains(&era);
            assert_eq!(text.contains(spelling), is_due, "`{spelling}` in {era:?}");
        }
    }
}

#[test]
fn a_seed_always_gives_the_same_program() {
    let texts = |seed| {
        let programs = [Program::new(seed)];
        [c_text(&programs), cir_text(&programs, Era::Latest)]
    };
    assert!(texts(7) == texts(7));
}

#[test]
fn output_is_the_same_at_any_thread_count() {
    let text = cir_text(&programs(0..8, Era::Incubator), Era::Incubator);
    // The parser's batches are 128 KB, and the printers take 32 functions at a time.
    assert!(text.len() > 512 << 10 && text.matches("cir.func ").count() > 64);
    let folder = Folder::new();
    folder.write("input.cir", text);
    for command in [
        "fmt",
        "fmt --generic --self-refs",
        "lower --locations",
        "lower --emit llvm-ir --tbaa derive -g --inline",
    ] {
        let run = |threads| folder.run(&format!("{command} --threads {threads} input.cir"));
        let alone = run(1);
        assert!(alone.status == Some(0) && alone.stdout.contains("p7_run"), "{}", alone.stderr);
        for threads in [2, 7] {
            assert!(run(threads) == alone, "`{command}` differs on {threads} threads");
        }
    }
}
