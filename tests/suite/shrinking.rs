//! `extract` and `reduce`.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use circlet::{Emit, ExtractOptions};
use rayon::prelude::*;

use crate::command::{Folder, assert_has, circlet};
use crate::support::fixtures;
use crate::support::lowering::{lowered, options, verified};

const MODULE: &str = r#"// The file.
!s32i = !cir.int<s, 32>
!s64i = !cir.int<s, 64>
// About a node.
!Node = !cir.struct<"Node", !s32i, !cir.ptr<!cir.self<"Far">>>
!Far = !cir.struct<"Far", !s32i, !cir.ptr<!cir.self<"Node">>>
// About what is wide.
!Wide = !cir.struct<"Wide", !s64i, !s32i, !s64i>
#loc1 = loc("a.c":1:1)
#loc2 = loc("a.c":2:1)
#loc3 = loc(fused[#loc1, #loc1])
module attributes {cir.global_ctors = [#cir.global_ctor<"wide", 101>]} {
  cir.global "private" internal @count = #cir.int<7> : !s32i
  // About the leaf.
  cir.func internal private @leaf() -> !s32i {
    // Inside the leaf.
    %at = cir.get_global @count : !cir.ptr<!s32i>
    %count = cir.load %at : !cir.ptr<!s32i>, !s32i loc(#loc2)
    cir.return %count : !s32i
  }
  // About the root.
  cir.func @root(%node: !cir.ptr<!Node>) -> !s32i {
    %result = cir.call @leaf() : () -> !s32i loc(#loc3)
    cir.return %result : !s32i
  }
  // About the wide one.
  cir.func @wide() {
    %wide = cir.alloca "wide" align(8) : !cir.ptr<!Wide>
    %flag = cir.const #cir.bool<true> : !cir.bool
    cir.if %flag {
      %middle = cir.get_member %wide[1] {name = "middle"} : !cir.ptr<!Wide> -> !cir.ptr<!s32i>
    }
    cir.return
  }
}
"#;

#[test]
fn extract_keeps_a_symbol_as_written_and_declares_what_it_uses() {
    let expected = r#"// The file.
!s32i = !cir.int<s, 32>
// About a node.
!Node = !cir.struct<"Node", !s32i, !cir.ptr<!cir.self<"Far">>>
!Far = !cir.struct<"Far", !s32i, !cir.ptr<!cir.self<"Node">>>
#loc1 = loc("a.c":1:1)
#loc3 = loc(fused[#loc1, #loc1])
module {
  // About the leaf.
  cir.func private @leaf() -> !s32i
  // About the root.
  cir.func @root(%node: !cir.ptr<!Node>) -> !s32i {
    %result = cir.call @leaf() : () -> !s32i loc(#loc3)
    cir.return %result : !s32i
  }
}
"#;
    assert_eq!(circlet("extract --symbol root", MODULE).output(), expected);
    assert_eq!(circlet("extract --symbol @root", MODULE.replace('\n', "\r\n")).output(), expected);
}

#[test]
fn recursive_extraction_keeps_bodies() {
    let text = circlet("extract --symbol root --recursive", MODULE).output();
    ["#cir.int<7>", "Inside the leaf", "#loc2 ="].iter().for_each(|it| assert_has(&text, it));
    assert!(!text.contains("!Wide") && !text.contains("wide"), "{text}");
    assert_has(&circlet("extract --symbol wide --symbol count", MODULE).output(), "global_ctor<");
    assert_has(&circlet("extract --symbol rooot", MODULE).failure(1), "`@root`");
}

#[test]
fn any_symbol_of_a_fixture_can_be_extracted() {
    fixtures::valid().par_iter().for_each(|fixture| {
        let whole = verified(&fixture.text);
        let names: Vec<_> = whole.module().items().filter_map(|it| it.symbol_name()).collect();
        for (index, name) in names.iter().rev().step_by(names.len() / 4 + 1).enumerate() {
            let wanted = ExtractOptions::default().with_symbols(vec![name.to_string()]);
            let part = circlet::extract(whole.clone(), &wanted.with_recursive(index % 2 == 1));
            let part =
                part.unwrap_or_else(|it| panic!("{name} of {}: {it}", fixture.name)).to_string();
            let kept = verified(&part);
            assert!(
                kept.module().symbol(name).unwrap().same_as(whole.module().symbol(name).unwrap())
            );
            lowered(&part, &options(Emit::LlvmIr));
        }
    });
}

fn reduced(text: &str, wanted: &str) -> String {
    let passes = |candidate: &str| {
        verified(candidate);
        candidate.contains(wanted)
    };
    circlet::reduce(text, &Default::default(), &passes).unwrap().unwrap()
}

#[test]
fn reduce_leaves_only_what_the_test_needs() {
    let small = reduced(MODULE, "cir.get_member");
    for gone in ["//", "loc", "cir.if", "!s64i", "Node", "attributes", "@root", "alloca"] {
        assert!(!small.contains(gone), "{gone} in\n{small}");
    }
    assert_has(&small, "[0]");
    let small = reduced(MODULE, "cir.call");
    assert!(
        small.contains("cir.call @leaf() : () -> ()") && small.contains("@root() {"),
        "{small}"
    );
}

#[test]
fn reduce_removes_blocks_and_their_arguments() {
    let text = "cir.func @f(%c: !cir.bool) {
        cir.brcond %c ^left(%c : !cir.bool), ^right
      ^left(%a: !cir.bool):
        cir.brcond %a ^left(%a : !cir.bool), ^end
      ^right:
        cir.return
      ^end:
        cir.trap
      }";
    assert_eq!(reduced(text, "cir.trap"), "cir.func @f() {\n  cir.trap\n}\n");
    assert!(!reduced(text, "cir.brcond").contains(": !cir.bool)"));
}

#[test]
fn reduce_gives_the_same_with_any_number_of_threads() {
    let fixtures = fixtures::valid();
    let text = &fixtures.iter().find(|it| it.name == "cleanups").unwrap().text;
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| reduced(text, "cir.cleanup.scope"))
    });
    assert!(one == three && one.lines().count() <= 12, "{one}\n{three}");
}

#[test]
fn a_judge_can_end_the_search() {
    struct Impatient(AtomicUsize);
    impl circlet::Judge for Impatient {
        fn passes(&self, _: &str) -> bool {
            true
        }
        fn goes_on(&self, _: &str, _: &str) -> bool {
            self.0.fetch_add(1, Relaxed) == 0
        }
    }
    let best = circlet::reduce(MODULE, &Default::default(), &Impatient(0.into())).unwrap().unwrap();
    assert!(!best.contains("#loc") && best.contains("@wide"), "{best}");
}

#[cfg(unix)]
mod command_line {
    use super::*;

    fn folder_with_test(script: &str) -> Folder {
        let folder = Folder::new();
        folder.write("in.cir", MODULE);
        folder.write("script", script);
        folder
    }

    const REDUCE: &str = "reduce in.cir -o out.cir --test sh --test-arg script";

    #[test]
    fn the_test_is_given_each_candidate_under_the_inputs_name() {
        let folder = folder_with_test("case $1 in */in.cir) grep -q cir.load $1;; *) false;; esac");
        folder.run(REDUCE).output();
        assert_eq!(folder.read("out.cir"), reduced(MODULE, "cir.load"));
    }

    #[test]
    fn an_input_that_does_not_pass_is_said_to() {
        let folder = folder_with_test("exit 3");
        assert_has(&folder.run(REDUCE).failure(1), "to begin with: sh ended with exit status: 3");
        assert_has(&folder.run("reduce in.cir --test ./absent").failure(2), "cannot run ./absent");
        folder.write("script", "sleep 600");
        assert_has(&folder.run(&format!("{REDUCE} --timeout 0.05")).failure(1), "--timeout");
        assert!(!folder.path("out.cir").exists());
    }

    #[test]
    fn a_result_that_has_no_place_is_not_searched_for() {
        let folder = folder_with_test("touch ran");
        let run = folder.run(&REDUCE.replace("out.cir", "absent/out.cir"));
        assert_has(&run.failure(2), "cannot write absent/out.cir");
        assert!(!folder.path("ran").exists());
    }

    #[test]
    fn an_interrupt_leaves_the_best_result_so_far() {
        let folder = folder_with_test("grep -q About $1 || { kill -INT $PPID; sleep 600; }");
        let run = folder.run(REDUCE);
        assert_eq!(run.status, Some(0));
        assert_has(&run.stderr, "interrupted");
        let best = folder.read("out.cir");
        assert!(best.contains("About") && !best.contains("#loc"), "{best}");
    }
}

#[test]
fn extract_keeps_the_function_whose_labels_a_table_measures() {
    let text = r#"cir.global external @step = #cir.block_addr_diff<@pick, "far", "near"> : !cir.int<s, 32>
        cir.func @pick() { cir.label "near" cir.br ^far ^far: cir.label "far" cir.return }"#;
    let wanted = ExtractOptions::default().with_symbols(vec!["step".into()]);
    let text = circlet::extract(verified(text), &wanted).unwrap().to_string();
    assert!(text.contains("cir.label \"far\""), "{text}");
    verified(&text);
}

#[test]
fn extract_keeps_the_comment_of_a_symbol_that_shares_its_line() {
    let text = "// About f.\ncir.func private @f() cir.func private @g()\n";
    let wanted = ExtractOptions::default().with_symbols(vec!["f".into()]);
    let text = circlet::extract(verified(text), &wanted).unwrap().to_string();
    assert_eq!(text, "// About f.\ncir.func private @f()\n");
}
