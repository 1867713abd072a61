//! MLIR's own syntax and other dialects' ops are kept, with no need to understand them.

use circlet::{Code, PrintOptions};

use crate::exercise::assert_same;
use crate::support::fixtures::{self, Fixture};
use crate::support::lowering::verified;

fn print(text: &str, options: PrintOptions) -> String {
    circlet::print(verified(text).module(), &options).to_string()
}

fn canonical(text: &str) -> String {
    print(text, PrintOptions::default().with_canonical(true))
}

#[test]
fn every_form_keeps_the_module() {
    for Fixture { name, text } in fixtures::mlir() {
        assert_eq!(print(&text, PrintOptions::default()), text, "{name} is not formatted");
        let generic = print(&text, PrintOptions::default().with_generic(true));
        assert_same(verified(&text).module(), verified(&generic).module(), &name);
        let once = canonical(&text);
        assert_eq!(canonical(&once), once, "{name}");
    }
}

#[test]
fn line_breaks_mean_nothing() {
    for Fixture { name, text } in fixtures::mlir().into_iter().filter(|it| !it.text.contains("{-#"))
    {
        let lines = text.lines().filter(|line| !line.starts_with("//"));
        assert_eq!(canonical(&lines.collect::<Vec<_>>().join(" ")), canonical(&text), "{name}");
    }
}

#[test]
fn an_unknown_entry_is_written_afresh_as_it_was() {
    let values = [
        "4 : index",
        "255 : ui8",
        "\"typed\" : i32",
        "f32",
        "(i32) -> i32",
        "array<i8: 1, 2>",
        "[dense<1> : tensor<2xi32>, {a = si8}]",
        "#x.y<a,b  c//d %0>",
    ];
    for value in values {
        let entries = format!("{{my.size = {value}, size = {value}}}");
        let text = format!(
            "module attributes {{my.size = {value}}} {{ cir.func @f() {{ cir.return {entries} }} }}"
        );
        let printed = canonical(&text);
        assert!(printed.contains(&entries), "{printed}");
        assert!(printed.contains(&format!("attributes {{my.size = {value}}}")), "{printed}");
    }
}

#[test]
fn builtin_types_are_not_cirs_beside_another_dialect() {
    let text = r#"cir.func @f(%a: !cir.float, %b: f32, %i: index) {
        "x.y"(%a, %b, %i) : (!cir.float, f32, index) -> ()
        cir.return
    }"#;
    let generic = print(text, PrintOptions::default().with_generic(true));
    assert!(generic.contains("(!cir.float, f32, index) -> ()"), "{generic}");
    assert!(generic.contains("!cir.func<(!cir.float, f32, index)>"), "{generic}");
}

#[test]
fn an_unknown_op_follows_its_values_and_blocks_when_they_are_renumbered() {
    let text = "cir.func @f() {
        cf.br ^define
      ^use:
        x.use %late
        cir.return
      ^define:
        %late = x.define
        cf.br ^use
    }";
    let printed = canonical(text);
    let lines: Vec<_> = printed.lines().filter_map(|it| it.split("  //").next()).collect();
    let expected = "cf.br ^bb2 ^bb1: x.use %0 cir.return ^bb2: %0 = x.define cf.br ^bb1";
    let words: Vec<_> = lines.iter().flat_map(|it| it.split_whitespace()).collect();
    assert!(words.join(" ").contains(expected), "{printed}");
}

#[test]
fn a_function_in_another_dialects_module_keeps_its_signature() {
    let text =
        "gpu.module @m { cir.func @f(%a: !cir.bool) -> !cir.bool { cir.return %a : !cir.bool } }";
    let generic = print(text, PrintOptions::default().with_generic(true));
    assert!(generic.contains("function_type = !cir.func<(!cir.bool) -> !cir.bool>"), "{generic}");
    assert!(canonical(&generic).contains("cir.func @f(%a: !cir.bool) -> !cir.bool {"));
}

#[test]
fn a_symbol_in_unknown_text_is_a_use() {
    let text = r#"cir.func @f() { x.y {a = #x.y<@g, "@no">, b = [@"h i", 1 : index]} }"#;
    let module = circlet::parse(text).unwrap();
    let mut symbols = module.symbol("f").unwrap().walk().next().unwrap().symbols();
    symbols.sort_unstable();
    assert_eq!(symbols, ["g", "h i"]);
}

#[test]
fn mistakes_beside_other_dialects_are_still_found() {
    let cases = [
        (r#"%a = "x.a"() : () -> i32 "x.b"(%b) : (i32) -> ()"#, Code::UndefinedValue),
        ("func.func @f() { cf.br ^nowhere }", Code::UndefinedBlock),
        ("func.func @f() { x.y (] }", Code::Syntax),
        ("cir.func @f() { return }", Code::Syntax),
        (r#""x.a"() : ((i32 ? i32) -> word) -> ()"#, Code::Syntax),
        (r#""x.a"() {k = #x.y<%a (>} : () -> ()"#, Code::Syntax),
    ];
    for (text, code) in cases {
        assert_eq!(circlet::parse(text).unwrap_err()[0].code, code, "{text}");
    }
}

#[test]
fn fmt_neither_adds_nor_drops_the_number_of_a_first_result() {
    let text = r#"cir.func @f(%c: !cir.bool) {
  %0:2 = "x.y"() : () -> (!cir.bool, !cir.bool)
  "x.z"(%0, %0#0, %0#1, %c#0) : (!cir.bool, !cir.bool, !cir.bool, !cir.bool) -> ()
  x.w %0, %0#1, %c#0
  cir.brcond %c#0 ^a(%0 : !cir.bool), ^a(%0#1 : !cir.bool)
^a(%d: !cir.bool):
  cir.return
}
"#;
    assert_eq!(print(text, PrintOptions::default()), text);
    assert!(canonical(text).contains(r#""x.z"(%0#0, %0#0, %0#1, %arg0)"#));
}
