//! What `cir-flatten-cfg`, `cir-goto-solver` and `cir-hoist-allocas` leave, and what they refuse.

use circlet::{Code, Emit, FlattenCfg, GotoSolver, OpRef, Opcode, PassManager, Verified};

use crate::support::fixtures;
use crate::support::lowering::{lowered, options, verified};
use crate::support::passes::try_after;

const PRELUDE: &str = "!s32i = !cir.int<s, 32> !u8i = !cir.int<u, 8> !ints = !cir.ptr<!s32i>
    cir.func private @work() cir.func private @use(!ints)\n";

const FLAT: &[&str] = &["cir-flatten-cfg", "cir-goto-solver"];

fn after(passes: &[&str], text: &str) -> String {
    try_after(&format!("{PRELUDE}{text}"), passes).unwrap_or_else(|errors| panic!("{errors}"))
}

fn refusal(text: &str) -> String {
    let errors = try_after(&format!("{PRELUDE}{text}"), FLAT).unwrap_err();
    let error = errors.iter().find(|it| it.is_error()).unwrap();
    assert_eq!(error.code, Code::Unsupported, "{errors}");
    error.message.clone()
}

fn ops(verified: &Verified) -> impl Iterator<Item = OpRef<'_>> {
    let functions = verified.module().items().filter(|item| item.is(Opcode::Func));
    functions.flat_map(OpRef::walk).filter(|op| !op.is(Opcode::Func))
}

#[test]
fn every_fixture_becomes_flat_and_stays_so() {
    for fixture in fixtures::valid() {
        let name = &fixture.name;
        let flat = try_after(&fixture.text, FLAT).unwrap_or_else(|it| panic!("{name}: {it}"));
        for op in ops(&verified(&flat)) {
            let is_jump = op.is(Opcode::Goto) || op.is(Opcode::IndirectGoto);
            assert!(op.regions().all(|it| it.is_empty()) && !is_jump, "{name} has {}", op.name());
        }
        assert_eq!(try_after(&flat, FLAT).unwrap(), flat, "{name}");
        lowered(&flat, &options(Emit::LlvmIr));
    }
}

#[test]
fn hoisting_leaves_only_allocas_of_variable_size_behind() {
    for fixture in fixtures::valid() {
        let hoisted = verified(&try_after(&fixture.text, &["cir-hoist-allocas"]).unwrap());
        for alloca in ops(&hoisted).filter(|op| op.is(Opcode::Alloca) && op.operands().len() == 0) {
            let region = alloca.block().unwrap().region().unwrap();
            let is_own_function = region.op().is(Opcode::Func) || region.name() == "dtor";
            assert!(is_own_function && region.entry() == alloca.block(), "{}", fixture.name);
        }
    }
    let text = r#"cir.func @f(%n: !cir.int<u, 64>) {
        cir.scope {
          %v = cir.alloca "v" align(4) size(%n) : !ints
          "other.parallel"() ({
            cir.scope { %own = cir.alloca "own" align(4) const : !ints }
            "other.end"() : () -> ()
          }) : () -> ()
        }
        cir.return }"#;
    let hoisted = after(&["cir-hoist-allocas"], text);
    let order = ["cir.scope", "alloca \"v\"", "other.parallel", "alloca \"own\" align(4) :"];
    assert!(order.map(|it| hoisted.find(it).unwrap()).is_sorted(), "{hoisted}");
    assert!(hoisted.find("\"own\"") < hoisted.rfind("cir.scope"), "{hoisted}");
}

#[test]
fn a_returned_record_is_read_after_its_cleanups_and_never_copied() {
    let text = r#"!S = !cir.struct<"S", !s32i> !at = !cir.ptr<!S>
        cir.func private @_ZN1SD1Ev(!at)
        cir.func private @make() -> !S
        cir.func @f(%early: !cir.bool) -> !S {
          %result = cir.alloca "__retval" align(4) : !at
          cir.cleanup.scope {
            cir.if %early {
              %made = cir.call @make() : () -> !S
              cir.return %made : !S
            }
            %0 = cir.load %result : !at, !S
            cir.return %0 : !S
          } cleanup normal {
            cir.call @work() : () -> ()
            cir.yield
          }
          cir.unreachable }"#;
    let flat = after(FLAT, text);
    assert!(flat.find("cir.call @work") < flat.find("cir.load"), "{flat}");
    let ir = lowered(&flat, &options(Emit::LlvmIr));
    assert!(ir.contains("sret") && !ir.contains("memcpy") && !ir.contains("alloca"), "{ir}");
}

#[test]
fn the_branch_that_repeats_a_loop_takes_its_hints() {
    let text = "cir.func @f(%c: !cir.bool) {
        cir.while { cir.condition(%c) } do { cir.if %c { cir.continue } cir.yield }
          loop_hints <unroll_count = 2>
        cir.do { cir.yield } while { cir.condition(%c) } loop_hints <unroll_count = 3>
        cir.return }";
    let flat = after(FLAT, text);
    let hinted: Vec<_> =
        flat.lines().filter(|it| it.contains("loop_hints")).map(str::trim).collect();
    let expected = [
        "cir.br ^bb1 loop_hints <unroll_count = 2>",
        "cir.brcond %arg0 ^bb8, ^bb9 loop_hints <unroll_count = 3>",
    ];
    assert_eq!(hinted, expected);
}

#[test]
fn an_unexpected_exception_unwinds_to_the_handler_around_it() {
    let text = "cir.func @f() {
        cir.try {
          cir.try { cir.call @work() : () -> () cir.yield }
          filter [] (%0: !cir.eh_token) { cir.resume %0 : !cir.eh_token }
          unexpected (%0: !cir.eh_token) { cir.eh.unexpected %0 : !cir.eh_token }
          cir.yield
        } catch all { cir.yield }
        cir.return }";
    let ir = lowered(&after(FLAT, text), &options(Emit::LlvmIr));
    assert!(ir.contains("invoke void @__cxa_call_unexpected"), "{ir}");
}

#[test]
fn a_branch_has_the_location_of_what_it_stands_for() {
    let text = r#"cir.func @f(%c: !cir.bool) {
        cir.while { cir.condition(%c) loc("a.c":1:2) } do {
          cir.if %c { cir.break loc("a.c":3:4) } loc("a.c":2:3)
          cir.yield loc("a.c":4:5)
        } loc("a.c":1:1)
        cir.return }"#;
    let flat = PassManager::new().add(FlattenCfg).run(verified(text)).unwrap();
    let lines = ops(&flat).filter_map(|op| Some(op.location().frames().first()?.line));
    assert_eq!(lines.collect::<Vec<_>>(), [1, 1, 2, 3, 4]);
}

#[test]
fn returns_under_nested_cleanups_share_their_way_out() {
    let size = |depth: usize| {
        let level = |n| {
            format!(
                "cir.cleanup.scope {{ cir.call @work() : () -> ()
                 cir.if %c {{ %k = cir.const #cir.int<{n}> : !s32i cir.return %k : !s32i }}\n"
            )
        };
        let end = "cir.yield } cleanup all { cir.call @work() : () -> () cir.yield }\n";
        let (levels, ends) = ((0..depth).map(level).collect::<String>(), end.repeat(depth));
        let text = format!("cir.func @f(%c: !cir.bool) -> !s32i {{ {levels} {ends} cir.trap }}");
        after(FLAT, &text).lines().count()
    };
    let (small, large) = (size(40), size(160));
    assert!(large < small * 5, "{small} lines, and then {large}");
}

#[test]
fn a_goto_into_another_region_stays_with_a_warning() {
    let text = r#"cir.func @f(%c: !cir.bool) {
        cir.if %c { cir.goto "out" }
        cir.label "unused"
        cir.goto "out"
      ^out:
        cir.label "out"
        cir.return }"#;
    let solved = PassManager::new().add(GotoSolver).run(verified(text)).unwrap();
    let count = |opcode| ops(&solved).filter(|op| op.is(opcode)).count();
    assert_eq!([Opcode::Goto, Opcode::Label, Opcode::Br].map(count), [1, 1, 1]);
    assert!(matches!(&solved.warnings()[..], [one] if one.code == Code::Missed));
}

#[test]
fn a_label_that_a_constant_names_outlives_its_handler() {
    let text = r#"cir.global "private" internal @table =
            #cir.block_addr_info<@f, "caught"> : !cir.ptr<!cir.void>
        cir.func @f() {
          cir.try { cir.yield } catch all { cir.label "caught" cir.yield }
          cir.return }"#;
    assert!(after(FLAT, text).contains("cir.label \"caught\""));
}

#[test]
fn an_unknown_op_stays_unless_the_structure_around_it_matters() {
    let with = |inner: &str| {
        format!(
            r#"cir.func @f(%c: !cir.bool) {{
              cir.while {{ cir.condition(%c) }} do {{
                %0 = cir.scope {{ cir.yield %c : !cir.bool }} : !cir.bool
                "other.region"() ({{ cir.if %0 {{ {inner} }} "other.end"() : () -> () }}) : () -> ()
                cir.yield
              }}
              cir.return }}"#
        )
    };
    let flat = after(FLAT, &with("cir.call @work() : () -> ()"));
    assert!(flat.contains("other.region") && !flat.contains("cir.while"), "{flat}");
    assert!(refusal(&with("cir.break")).starts_with("cannot flatten `other.region`"));
    let ending = r#"cir.func @f() { cir.scope { "other.jump"()[^a] : () -> ()
        ^a: "other.leave"() : () -> () ^b: cir.yield } cir.return }"#;
    assert!(refusal(ending).starts_with("cannot flatten `other.leave`"));
}

#[test]
fn what_has_no_flat_form_is_refused_by_name() {
    let under_cleanup = |code: &str, cleanup: &str| {
        format!(
            r#"cir.func @f() {{
              %out = cir.block_address <@f, "out"> : !cir.ptr<!cir.void>
              cir.cleanup.scope {{ {code} }} cleanup all {{ {cleanup} cir.yield }}
              cir.label "out"
              cir.return }}"#
        )
    };
    for (code, cleanup, name) in [
        ("cir.call @work() musttail : () -> () cir.return", "", "cir.call"),
        ("cir.indirect_goto %out : !cir.ptr<!cir.void>", "", "cir.indirect_goto"),
        ("cir.yield", "cir.label \"twice\"", "cir.label"),
        ("%p, %n = cir.eh.inflight_exception cir.yield", "", "cir.eh.inflight_exception"),
    ] {
        let message = refusal(&under_cleanup(code, cleanup));
        assert!(message.starts_with(&format!("cannot flatten `{name}`")), "{message}");
    }
}

#[test]
fn a_pad_says_what_it_catches_if_its_cleanup_never_ends() {
    let text = |ending: &str| {
        format!(
            "cir.func @f() {{
               cir.try {{
                 cir.cleanup.scope {{ cir.call @work() : () -> () cir.yield }} cleanup eh {{ {ending} }}
                 cir.yield
               }} catch all (%e: !cir.eh_token) {{ cir.unreachable }}
               cir.return
             }}"
        )
    };
    let always = "%t = cir.const #cir.bool<true> : !cir.bool cir.if %t { cir.trap } cir.yield";
    assert_eq!(after(FLAT, &text(always)).matches("cir.eh.dispatch").count(), 1);
    for ending in ["cir.trap", always] {
        let flat = after(&["cir-flatten-cfg", "canonicalize"], &text(ending));
        assert!(lowered(&flat, &options(Emit::LlvmIr)).contains("catch ptr null"), "{flat}");
    }
}

#[test]
fn an_unknown_op_that_a_cleanup_would_miss_gets_one_warning() {
    let text = r#"cir.func @f() {
        cir.cleanup.scope { "other.op"() : () -> () cir.yield } cleanup all { cir.yield }
        cir.return }"#;
    let (_, warnings) = PassManager::new().add(FlattenCfg).run_unverified(verified(text)).unwrap();
    let missed: Vec<_> = warnings.iter().filter(|it| it.code == Code::Missed).collect();
    assert!(matches!(missed[..], [only] if only.message.contains("taken not to throw")));
}

#[test]
fn a_switch_with_only_a_default_becomes_a_branch() {
    let text = "cir.func @f(%x: !cir.int<s, 32>) {
        cir.switch(%x : !cir.int<s, 32>) {
          cir.case(default, []) { cir.return }
          cir.yield
        }
        cir.return
    }";
    let flat = after(&["cir-flatten-cfg"], text);
    assert!(flat.contains("cir.br") && !flat.contains("cir.switch"), "{flat}");
}
