//! What the attributes of modules, functions, calls and globals become.

use circlet::{Code, Emit};

use crate::support::lowering::{lowered, options, try_lower, verified};

/// The line of the LLVM IR that has `text`.
#[track_caller]
fn line(cir: &str, text: &str) -> String {
    let ir = lowered(cir, &options(Emit::LlvmIr));
    let found = ir.lines().find(|line| line.contains(text));
    found.unwrap_or_else(|| panic!("no `{text}` in\n{ir}")).to_owned()
}

fn in_module(attributes: &str, items: &str) -> String {
    format!("module attributes {{{attributes}}} {{ {items} }}")
}

#[test]
fn a_function_keeps_what_it_states() {
    for (stated, expected) in [
        ("attributes {uwtable = #cir.uwtable<async>}", " uwtable "),
        ("attributes {uwtable = #cir.uwtable<sync>}", " uwtable(sync) "),
        ("extra(#cir<extra({uwtable = #cir.uwtable<async>, hot = #cir.hot})>)", " hot uwtable "),
        (
            "attributes {frame_pointer = #cir.frame_pointer<non_leaf>}",
            r#""frame-pointer"="non-leaf""#,
        ),
        ("attributes {optsize, minsize}", " optsize minsize "),
        ("attributes {mustprogress, norecurse, willreturn}", " mustprogress norecurse willreturn "),
        ("attributes {nobuiltins = [\"strlen\"]}", r#""no-builtins""#),
    ] {
        let header = line(&format!("cir.func @f() {stated} {{ cir.return }}"), "@f");
        assert!(header.contains(expected), "{stated}: {header}");
    }
}

#[test]
fn unwind_tables_come_from_the_function_then_the_module_then_the_target() {
    let has_tables = |module: &str, function: &str| {
        let item = format!("cir.func @f() attributes {{{function}}} {{ cir.return }}");
        line(&in_module(module, &item), "@f").contains("uwtable")
    };
    assert!(has_tables("cir.uwtable = #cir.uwtable<async>", "nothrow"));
    assert!(!has_tables("cir.uwtable = #cir.uwtable<async>", "uwtable = #cir.uwtable<none>"));
    assert!(has_tables("cir.lang = #cir.lang<c>", "nothrow"));
    assert!(!has_tables("cir.lang = #cir.lang<c>, cir.uwtable = #cir.uwtable<none>", ""));
    assert!(!has_tables(r#"cir.lang = #cir.lang<c>, cir.triple = "wasm32-unknown-wasi""#, ""));
    assert!(!has_tables("", ""));

    let global = "cir.global external @x = ctor : i32 { cir.yield }";
    assert!(
        line(&in_module("cir.uwtable = #cir.uwtable<async>", global), "define").contains("uwtable")
    );
}

#[test]
fn some_functions_are_known_by_name() {
    for name in ["setjmp", "_setjmp", "__sigsetjmp", "vfork", "getcontext"] {
        assert!(line(&format!("cir.func private @{name}()"), "declare").ends_with("returns_twice"));
    }
    assert!(line("cir.func private @_Znwm(i64) -> !cir.ptr<i8>", "declare").ends_with("nobuiltin"));
    assert_eq!(line("cir.func private @setjmp2()", "declare"), "declare void @setjmp2()");
}

#[test]
fn a_method_leaves_the_lowest_bit_of_its_address_free() {
    assert!(line("cir.func @_ZN1A1fEv() { cir.return }", "define").contains("align 2"));
    assert!(!line("cir.func @_Z1fv() { cir.return }", "define").contains("align"));
}

#[test]
fn a_call_keeps_what_it_states_in_both_forms() {
    let calling = |callee: &str, stated: &str| {
        let pointer = if callee == "%p" { "!cir.ptr<!cir.func<()>>" } else { "" };
        format!(
            "cir.func private @g()
             cir.func @f(%p: !cir.ptr<!cir.func<()>>) {{
               cir.call {callee}() {{{stated}}} : ({pointer}) -> ()
               cir.return
             }}"
        )
    };
    let header = |cir: &str, name: &str| {
        let dialect = lowered(cir, &options(Emit::Dialect));
        dialect.lines().find(|it| it.contains(&format!("llvm.func {name}"))).unwrap().to_owned()
    };
    for name in ["nobuiltin", "returns_twice", "noduplicate"] {
        assert!(line(&calling("@g", name), "call").ends_with(name));
        assert!(header(&calling("@g", name), "@g").contains(name));
    }
    let no_inline = calling("@g", "inline_kind = #cir.inline<no_inline>");
    assert!(line(&no_inline, "call").ends_with("noinline"));
    assert!(header(&calling("%p", "nobuiltin"), "@f").contains("no-builtins"));
    let indirect = calling("%p", "returns_twice");
    let errors = try_lower(&indirect, &Default::default(), &options(Emit::Dialect)).unwrap_err();
    assert!(errors[0].message.contains("returns_twice"), "{errors}");
}

#[test]
fn linking_is_kept() {
    assert_eq!(line("cir.func weak private @f()", "@f"), "declare extern_weak void @f()");
    let private = r#"cir.global cir_private comdat("key") @x = #cir.int<0> : i32"#;
    assert!(line(private, "@x").contains("comdat($key)"));

    let items =
        "cir.global external @x = #cir.int<0> : i32  cir.func @f() global_ctor { cir.return }";
    let listed =
        r#"cir.global_ctors = [#cir.global_ctor<"f", 101, @x>, #cir.global_ctor<"f", 102>]"#;
    let entries = "[{ i32, ptr, ptr } { i32 101, ptr @f, ptr @x }, \
                   { i32, ptr, ptr } { i32 102, ptr @f, ptr null }]";
    assert!(line(&in_module(listed, items), "global_ctors").ends_with(entries));
    let dialect = lowered(&in_module(listed, items), &options(Emit::Dialect));
    assert!(dialect.contains("data = [@x, #llvm.zero]"), "{dialect}");

    let alias = "cir.func @f() { cir.return }  cir.func @g() alias(@f) global_dtor(7)";
    assert!(line(alias, "global_dtors").contains("i32 7, ptr @g"));
}

#[test]
fn a_module_uses_its_own_attributes_or_is_refused() {
    let (small, large) =
        (r#"cir.triple = "i386-linux-gnu""#, r#"cir.triple = "aarch64-linux-gnu""#);
    let function = "cir.func @f() { cir.return }";
    for nested in [
        in_module("", &in_module(small, function)),
        in_module(small, &format!("module {{ {function} }}")),
        in_module(small, &in_module(small, function)),
    ] {
        assert!(line(&nested, "triple").contains("i386"), "{nested}");
    }
    for (text, name) in [
        (in_module(large, &in_module(small, function)), "cir.triple"),
        (in_module(large, "") + &in_module(small, function), "cir.triple"),
        (in_module(small, "") + function, "cir.triple"),
        (in_module("", function) + &in_module(r#"cir.module_asm = ["nop"]"#, ""), "cir.module_asm"),
    ] {
        let verified = verified(&text);
        let errors = circlet::lower(&verified, &Default::default()).unwrap_err();
        assert!(
            errors[0].code == Code::Unsupported && errors[0].message.contains(name),
            "{errors}"
        );
        assert_eq!(verified.require_one_target().is_err(), name == "cir.triple");
        assert_eq!(verified.warnings().is_empty(), name != "cir.triple");
    }
}
