//! What is inlined, what is left alone, and the locations that result.

use circlet::{Code, Emit, Inline, PassManager};

use crate::support::lowering::{lowered, options, verified};

const TYPES: &str = "!s32i = !cir.int<s, 32>\n";

fn inline(functions: &str) -> String {
    let text = format!("{TYPES}{functions}");
    let inlined = circlet::inline(&verified(&text)).unwrap().to_string();
    verified(&inlined);
    inlined
}

#[test]
fn the_caller_goes_at_the_outer_end_of_one_flat_chain() {
    let inlined = inline(
        r#"
        cir.func private @leaf()
        cir.func @callee() {
          cir.call @leaf() : () -> () loc(callsite("A":1:1 at "B":2:2))
          cir.return
        }
        cir.func @caller() {
          cir.call @callee() : () -> () loc(#outer)
          cir.return
        }
        #d = loc("D":4:4)
        #outer = loc(callsite(callsite("C":3:3 at #d) at "E":5:5))"#,
    );
    let chain = r#"callsite("A":1:1 at callsite("B":2:2 at callsite("C":3:3 at callsite("D":4:4 at "E":5:5))))"#;
    assert!(inlined.contains(&format!("cir.call @leaf() : () -> () loc({chain})")), "{inlined}");
}

#[test]
fn some_callees_are_left_alone() {
    let body = "{ cir.return }";
    let callees = [
        format!("cir.func no_inline @f() {body}"),
        format!("cir.func @f() extra(#cir<extra({{inline = #cir.inline<no>}})>) {body}"),
        format!("cir.func weak @f() {body}"),
        format!("cir.func linkonce @f() {body}"),
        format!("cir.func @f(...) {body}"),
        "cir.func always_inline @f() { cir.call @f() : () -> () cir.return }".into(),
        "cir.func @f() { cir.call @g() : () -> () cir.return } cir.func @g() { cir.call @f() : () -> () cir.return }".into(),
        "cir.func @f() { %n = cir.const #cir.int<4> : !s32i %a = cir.alloca \"a\" size(%n) : !cir.ptr<!s32i> cir.return }".into(),
        "cir.func private @setjmp() cir.func @f() { cir.call @setjmp() : () -> () cir.return }".into(),
        "cir.func private @vfork() cir.func @f() { %p = cir.get_global @vfork : !cir.ptr<!cir.func<()>> \
         cir.call %p() : (!cir.ptr<!cir.func<()>>) -> () cir.return }".into(),
        "cir.func private @g() attributes {noduplicate} cir.func @f() { cir.call @g() : () -> () cir.return }".into(),
        format!("cir.func @f() attributes {{nobuiltins = []}} {body}"),
        format!("cir.func @f() attributes {{\"cir.target-cpu\" = \"haswell\"}} {body}"),
        format!("cir.func @f() extra(#cir<extra({{naked = #cir.hot}})>) {body}"),
        format!("cir.func private @p() cir.func @f() personality(@p) {body}"),
        "cir.func @f() { other.op cir.return }".into(),
        format!("cir.func @f() {{ {} cir.return }}", "cir.scope {} ".repeat(100)),
    ];
    for callee in callees {
        let inlined = inline(&format!(
            "{callee}\ncir.func @main() {{ cir.call @f() : () -> () cir.return }}"
        ));
        let (_, main) = inlined.split_once("@main").unwrap();
        assert!(main.contains("cir.call @f()"), "{inlined}");
    }
}

#[test]
fn the_call_and_the_caller_have_a_say() {
    let is_inlined = |callee: &str, caller: &str, call: &str| {
        let text = format!(
            "cir.func {callee} @f() {{ cir.return }}
             cir.func {caller} @main() {{ cir.call @f() {call} : () -> () cir.return }}"
        );
        !inline(&text).contains("cir.call")
    };
    assert!(is_inlined("", "", ""));
    assert!(!is_inlined("", "", "{inline_kind = #cir.inline<no_inline>}"));
    assert!(!is_inlined("", "no_inline optnone", ""));
    assert!(is_inlined("always_inline", "no_inline optnone", ""));
    assert!(is_inlined("", "no_inline optnone", "{inline_kind = #cir.inline<always_inline>}"));
}

/// Each of these regions becomes a function, which cannot reach the allocas of one around it.
#[test]
fn a_callee_keeps_its_allocas_in_an_initialiser_or_destructor_region() {
    let inlined = inline(
        r#"
        cir.global "private" internal static_local_guard<"guard"> @x = #cir.int<0> : i32
        cir.global internal @y = ctor : i32 { cir.call @touch() : () -> () }
          dtor { cir.call @touch() : () -> () }
        cir.func @touch() { %slot = cir.alloca "slot" : !cir.ptr<i32>
          %0 = cir.load %slot : !cir.ptr<i32>, i32  cir.return }
        cir.func @main() {
          cir.local_init static_local @x dtor { cir.call @touch() : () -> () }
          cir.call @touch() : () -> ()
          cir.return
        }"#,
    );
    let ir = lowered(&inlined, &options(Emit::LlvmIr));
    let with_slot = ir.split("\ndefine ").filter(|function| function.contains("alloca i32"));
    assert_eq!((ir.matches("call void @touch").count(), with_slot.count()), (0, 5), "{ir}");
}

#[test]
fn an_always_inline_call_that_stays_gets_a_warning_that_says_why() {
    let early = "{ cir.scope { cir.return } cir.return }";
    let call = r#"cir.call @f() : () -> () loc("a.c":3:4)"#;
    let in_main = format!("cir.func @main() {{ {call} cir.return }}");
    let array = "!cir.ptr<!cir.array<i32 x 2>>";
    let on_array =
        |op: &str| format!("cir.func @main(%a: {array}) {{ cir.array.{op} cir.return }}");
    let each = |body: &str| format!("{{ ^bb0(%element: !cir.ptr<i32>): {body} }}");
    let cases = [
        ("private @f()".to_owned(), in_main.clone(), "it has no body"),
        ("@f(...) { cir.return }".into(), in_main.clone(), "it is variadic"),
        (format!("@f() {{ {call} cir.return }}"), String::new(), "it is recursive"),
        (
            format!("@f() {early}"),
            format!("cir.global internal @y = ctor : i32 {{ {call} }}"),
            "the call is in an initialiser or destructor",
        ),
        (
            format!("@f() {early}"),
            on_array(&format!("ctor %a : {array} {} partial_dtor {}", each(""), each(call))),
            "the call is in a cleanup",
        ),
        (
            format!("@f() {early}"),
            on_array(&format!("dtor %a : {array} dtor_may_throw {}", each(call))),
            "the call is in a cleanup",
        ),
        (
            "@f() { cir.try_call @g() ^ok, ^pad : () -> () ^ok: cir.return
             ^pad: %e, %t = cir.eh.inflight_exception cleanup  cir.resume.flat %e, %t }
             cir.func private @g()"
                .into(),
            format!(
                "cir.func @main() {{ cir.try {{ {call} cir.yield }} catch all {{ cir.yield }} cir.return }}"
            ),
            "the call is under a cleanup or handler",
        ),
    ];
    let warnings = |text: String| {
        let output = PassManager::new().add(Inline::default()).run(verified(&text)).unwrap();
        output.warnings().to_vec()
    };
    for (callee, caller, why) in cases {
        let found = warnings(format!("cir.func always_inline {callee}\n{caller}"));
        let [warning] = &found[..] else { panic!("{found:?}") };
        assert!(warning.code == Code::Missed && warning.message.ends_with(why), "{warning}");
        assert_eq!(warning.notes, ["the op comes from a.c:3:4"]);
        assert_eq!(warnings(format!("cir.func {callee}\n{caller}")), []);
    }
    assert_eq!(warnings(format!("cir.func always_inline @f() {early}\n{in_main}")), []);
}

#[test]
fn the_caller_must_progress_only_if_the_callee_must() {
    for (attributes, count) in [("", 0), ("attributes {mustprogress}", 2)] {
        let inlined = inline(&format!(
            "cir.func @f() {attributes} {{ cir.return }}
             cir.func @main() attributes {{mustprogress}} {{ cir.call @f() : () -> () cir.return }}"
        ));
        assert_eq!(inlined.matches("mustprogress").count(), count, "{inlined}");
    }
}

#[test]
fn the_calls_that_stand_for_a_marked_one_are_marked_if_they_may_throw() {
    let inlined = inline(
        "cir.func private @boom()
        cir.func private @safe() extra(#cir<extra({nothrow = #cir.nothrow})>)
        cir.func @f() { cir.call @safe() : () -> () cir.call @boom() : () -> () cir.return }
        cir.func @main() {
          cir.try { cir.call exception @f() : () -> () cir.yield }
          catch [type #cir.all { cir.yield }]
          cir.return
        }",
    );
    let (_, main) = inlined.split_once("@main").unwrap();
    assert!(main.contains("cir.call @safe") && main.contains("cir.call exception @boom"), "{main}");
}

#[test]
fn a_caller_gains_only_so_much_stack() {
    let calls_left = |bytes: u32, recursion: &str| {
        let calls = "cir.call @f() : () -> () ".repeat(3);
        let inlined = inline(&format!(
            r#"cir.func @f() {{ %0 = cir.alloca "a" : !cir.ptr<!cir.array<i8 x {bytes}>> cir.return }}
               cir.func @main() {{ {calls} {recursion} cir.return }}"#
        ));
        inlined.matches("cir.call @f").count()
    };
    let again = "cir.call @main() : () -> ()";
    assert_eq!([400, 100_000, 1_000_000].map(|it| calls_left(it, "")), [0, 1, 3]);
    assert_eq!([4, 400, 100_000].map(|it| calls_left(it, again)), [0, 1, 3]);
}

#[test]
fn an_alias_may_be_defined_between_the_caller_and_the_callee() {
    let inlined = inline(
        "cir.func @main() { cir.call @f() : () -> () cir.return }
         !late = !cir.int<u, 16>
         #one = #cir.int<1> : !late
         cir.func @f() { %0 = cir.const #one  cir.return }",
    );
    assert!(!inlined.contains("cir.call"), "{inlined}");
}

#[test]
fn an_inlined_op_with_no_location_has_a_frame_for_each_position_in_the_file() {
    let text = "cir.func private @leaf()
cir.func @f() {
  cir.call @leaf() : () -> ()
  cir.return
}
cir.func @main() {
    cir.call @f() : () -> ()
  cir.return
}";
    let options = options(Emit::Dialect).with_inline(true).with_locations(true);
    let dialect = lowered(text, &options);
    assert!(dialect.contains(r#"loc(callsite("input.cir":3:3 at "input.cir":7:5))"#), "{dialect}");
}

/// A destructor may still change the variable, and the caller must see that.
#[test]
fn a_record_returned_through_a_cleanup_stays_out_of_line() {
    let inlined = inline(
        r#"!R = !cir.struct<"R", !s32i>
        cir.func private @touch(!cir.ptr<!R>)
        cir.func @f() -> !R {
          %r = cir.alloca "__retval" : !cir.ptr<!R>
          cir.cleanup.scope {
            %v = cir.load %r : !cir.ptr<!R>, !R
            cir.return %v : !R
          } cleanup all { cir.call @touch(%r) : (!cir.ptr<!R>) -> () }
          cir.unreachable
        }
        cir.func @main() { %0 = cir.call @f() : () -> !R  cir.return }"#,
    );
    assert!(inlined.contains("cir.call @f()"), "{inlined}");
}

#[test]
fn a_call_stack_too_long_to_extend_is_refused() {
    let link = |n: usize| format!("#l{} = loc(callsite(#l{n} at #l{n}))\n", n + 1);
    let text = format!(
        "#l0 = loc(unknown)\n{}cir.func @f() {{ cir.return loc(#l40) }}",
        (0..40).map(link).collect::<String>()
    );
    assert_eq!(circlet::inline(&verified(&text)).unwrap_err()[0].code, Code::TooDeep);
}

#[test]
fn growth_is_bounded() {
    let level = |n: usize| {
        let call = format!("cir.call @f{}() : () -> ()\n", n + 1);
        format!("cir.func always_inline @f{n}() {{\n{call}{call}cir.return\n}}\n")
    };
    let inlined =
        inline(&((0..60).map(level).collect::<String>() + "cir.func @f60() { cir.return }"));
    assert!((1_000..40_000).contains(&inlined.lines().count()));
}

#[test]
fn inlining_twice_reuses_no_name() {
    let once =
        inline(include_str!("../fixtures/valid/inlining.cir").replacen(TYPES, "", 1).as_str());
    insta::assert_snapshot!(once);
    let calls_it =
        "cir.func @again(%x: !s32i) { %0 = cir.call @sign(%x) : (!s32i) -> !s32i cir.return }";
    let twice = inline(&(once.replacen(TYPES, "", 1) + calls_it));
    assert!(twice.contains(r#"cir.label "i1""#) && !twice.contains("cir.call @sign"), "{twice}");
}

#[test]
fn generic_input_stays_generic() {
    let text = include_str!("../fixtures/valid/inlining.cir");
    let generic = circlet::PrintOptions::default().with_generic(true);
    let inlined = inline(
        &circlet::print(&circlet::parse(text).unwrap(), &generic)
            .to_string()
            .replacen(TYPES, "", 1),
    );
    let is_custom = |line: &str| line.trim_start().starts_with("cir.") || line.contains(" = cir.");
    assert!(
        !inlined.lines().any(is_custom) && !inlined.contains("callee = @count_down"),
        "{inlined}"
    );
}
