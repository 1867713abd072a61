//! What is inlined, what is left alone, and the locations that result.

use crate::support::lowering::verified;

const TYPES: &str = "!s32i = !cir.int<s, 32>\n";

fn inline(functions: &str) -> String {
    let text = format!("{TYPES}{functions}");
    let inlined = circlet::inline(&verified(&text)).to_string();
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
    assert!(twice.contains("%ii1.slot") && !twice.contains("cir.call @sign"), "{twice}");
}

#[test]
fn generic_input_stays_generic() {
    let text = format!(
        "{TYPES}cir.func @f() {{ cir.return }} cir.func @g() {{ cir.call @f() : () -> () cir.return }}"
    );
    let generic = circlet::PrintOptions { generic: true, ..Default::default() };
    let inlined = inline(
        &circlet::print(&circlet::parse(&text).unwrap(), &generic)
            .to_string()
            .replacen(TYPES, "", 1),
    );
    assert!(inlined.contains("\"cir.scope\"") && !inlined.contains("cir.call"), "{inlined}");
}
