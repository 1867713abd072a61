//! A mistake in a function is reported once, and hides nothing else in it.

use circlet::{Code, Diagnostics};

/// Each `cir.add` of a pointer is a mistake that must still be found.
const TEXT: &str = r#"!s32i = !cir.int<s, 32>
module {
cir.func @f(%p: !cir.ptr<!s32i>, %c: !cir.bool) -> !s32i {
  %first = cir.add %p, %p : !cir.ptr<!s32i>
  %slot = cir.alloca "x" : !cir.ptr<!s32i>
  %x = cir.load %p : !cir.ptr<!s32i>, !s32i
  %y = cir.mul %x, %x : !s32i
  cir.store %y, %slot : !s32i, !cir.ptr<!s32i>
  %r = cir.call @g(%x) : (!s32i) -> !s32i
  cir.if %c {
    %inner = cir.add %p, %p : !cir.ptr<!s32i>
    cir.yield
  } else {
    %inner = cir.sub %r, %x : !s32i
  }
  cir.while {
    cir.condition(%c)
  } do {
    cir.break
  }
  cir.brcond %c ^next(%y : !s32i), ^other
^other:
  cir.goto "out"
^next(%a: !s32i):
  cir.label "out"
  %last = cir.add %p, %p : !cir.ptr<!s32i>
  cir.return %x : !s32i
} // f
cir.func @g(%n: !s32i) -> !s32i {
  %p = cir.alloca "p" : !cir.ptr<!s32i>
  %v = cir.call @g(%n) : (!s32i) -> !s32i
  cir.return %v : !s32i
}
}
"#;

fn errors(text: &str) -> Diagnostics {
    circlet::check(text, &Default::default()).unwrap_err()
}

/// What is found besides the mistakes that the text always has.
fn others(text: &str) -> Result<Vec<Code>, String> {
    let all = errors(text);
    let (own, others): (Vec<_>, Vec<_>) =
        all.iter().partition(|it| it.message.contains("`cir.add`"));
    if own.len() != 3 || others.len() > 1 {
        return Err(all.to_string());
    }
    Ok(others.iter().map(|it| it.code).collect())
}

#[test]
fn one_mistake_gives_one_more_error() {
    use Code::{Redefinition, Syntax, UndefinedBlock};
    assert_eq!(others(TEXT), Ok(Vec::new()));
    let mut failures = String::new();
    for (right, wrong, code) in [
        ("load %p :", "load %p", Syntax),
        ("%x = cir.load", "%x cir.load", Syntax),
        ("%x = cir.load", "x = cir.load", Syntax),
        ("%x = cir.load", "%x = load", Syntax),
        ("%x = cir.load", "%x = = cir.load", Syntax),
        ("!cir.ptr<!s32i>, !s32i", "!cir.ptr<!s32i, !s32i", Syntax),
        ("cir.mul %x, %x : !s32i", "%x * %x", Syntax),
        ("cir.mul %x, %x", "cir.mul %x, 2", Syntax),
        ("cir.mul %x, %x :", "my.op(%x, %x :", Syntax),
        ("@g(%x)", "@g(cir.const #cir.int<1> : !s32i)", Syntax),
        ("cir.store", "store", Syntax),
        ("alloca \"x\"", "alloca \"x", Syntax),
        ("%x : !s32i\n  cir.store", "%x : cir.bool\n  cir.store", Syntax),
        ("cir.if %c", "cir.if (%c)", Syntax),
        ("cir.if %c {", "cir.if %c", Syntax),
        ("cir.if %c", "if %c", Syntax),
        ("} else {", "} els {", Syntax),
        ("} else {", "else {", Syntax),
        ("} else {", "} else", Syntax),
        ("} do {", "} {", Syntax),
        ("condition(%c)", "condition %c", Syntax),
        ("cir.break\n  }", "cir.break\n", Syntax),
        ("} // f", "", Syntax),
        ("!s32i), ^other", "!s32i) ^other", Syntax),
        ("^other:", "^other", Syntax),
        ("^next(%a: !s32i):", "^next(%a):", Syntax),
        ("label \"out\"", "label out", Syntax),
        ("@f(%p:", "@f(%p", Syntax),
        (", %c:", ", c:", Syntax),
        ("!cir.bool) -> !s32i {", "!cir.bool) !s32i {", Syntax),
        ("!cir.bool) -> !s32i {", "!cir.bool) -> !cir.ptr<!s32i {", Syntax),
        ("@g(%n: !s32i) -> !s32i {", "@g(%n: !s32i -> !s32i", Syntax),
        (", ^other", ", ^gone", UndefinedBlock),
        ("  cir.goto", "  cir.br ^other\n^other:\n  cir.goto", Redefinition),
    ] {
        let found = others(&TEXT.replacen(right, wrong, 1));
        if found != Ok(vec![code]) {
            failures += &format!("{wrong}: {found:?}\n");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn an_op_that_is_cut_short_anywhere_gives_one_error() {
    let mut failures = String::new();
    let is_plain = |line: &&str| line.contains("cir.") && !line.contains(['{', '^']);
    for line in TEXT.lines().skip(4).filter(is_plain).filter(|it| !it.contains("cir.add")) {
        let name = line.find("cir.").unwrap();
        for (end, _) in line.match_indices([' ', ',', '(']).filter(|it| it.0 > name) {
            let text = TEXT.replacen(line, &line[..end], 1);
            // Line breaks mean nothing.
            for text in [text.replace("// f", "").replace('\n', " "), text] {
                if let Err(found) = others(&text) {
                    failures += &format!("{}: {found}\n", &line[..end]);
                }
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

/// Any of these would take hours if a region or the rest of a function were read twice.
#[test]
fn many_mistakes_take_linear_time() {
    let function = |body: String| format!("cir.func @f(%c: !cir.bool) {{ {body} cir.return }}");
    let nested = "cir.if %c { ".repeat(500) + &"} els ".repeat(500);
    assert_eq!(errors(&function(nested)).len(), 500);
    let unknown = "my.op ( { cir.label \"a\" ".repeat(500) + &"} ] ".repeat(500);
    assert!(errors(&function(unknown)).has_errors());
    for op in ["cir.if %c ", "my.op ( %c cir.load ", "cir.store %c, %d, %e, "] {
        assert!(errors(&function(op.repeat(10_000))).len() >= 10_000, "{op}");
    }
}
