//! Functions, globals and calls have one meaning, and are written from it as each era writes them.

use circlet::words::Linkage;
use circlet::{Era, Module, NewOp, OpRef, Opcode, key};

use crate::support::lowering::verified;

#[track_caller]
fn parsed(text: &str) -> Module {
    circlet::parse(text.to_owned()).unwrap_or_else(|errors| panic!("{text}: {errors}"))
}

/// Sets a property of each op to what it is, so that the op is written from its meaning.
fn rewritten(text: &str) -> (String, Era) {
    let mut module = parsed(text);
    for item in Vec::from_iter(module.items().map(OpRef::item_id)) {
        let mut editor = module.edit(item).unwrap();
        let first = |op: OpRef<'_>| Some((op.id(), op.properties().next()?));
        for (op, (key, value)) in Vec::from_iter(editor.root().walk().filter_map(first)) {
            editor.set_any(op, key, Some(value)).unwrap();
        }
    }
    (circlet::print(&module, &Default::default()).to_string(), module.era())
}

#[test]
fn each_way_to_say_it_means_the_same() {
    let function = |words: &str| format!("cir.func {}", words.replace('@', "@f(i32) -> i32"));
    let global = |words: &str| format!("cir.global external {words}");
    let call = |words: &str| {
        format!(
            "cir.func @f(%p: !cir.ptr<!cir.func<(i32, i32)>>, %n: i32) {{
               cir.call %p(%n, %n) {} cir.return
             }}",
            words.replace('P', "!cir.ptr<!cir.func<(i32, i32)>>")
        )
    };
    type Wrap<'w> = &'w dyn Fn(&str) -> String;
    let groups: [(Wrap<'_>, &[&str]); 13] = [
        (&function, &["no_inline @", "@ inline(never)", "@ extra({inline = #cir.inline<no>})"]),
        (&function, &["@ attributes {nothrow}", "@ extra(#cir<extra({nothrow = #cir.nothrow})>)"]),
        (&function, &["@ global_ctor", "@ global_ctor(65535)"]),
        (&function, &["comdat @", "comdat(\"f\") @", "@ attributes {comdat_key = \"f\"}"]),
        (&function, &["@ special_member<#cir.cxx_dtor<i8>>", "@ func_info<#cir.cxx_dtor<i8>>"]),
        (
            &function,
            &[
                "@",
                "@ cc(c)",
                "@ attributes {calling_conv = 1, arg_attrs = [{}]}",
                "@ extra(#cir<extra({})>)",
            ],
        ),
        (
            &function,
            &["@ cc(ptx_kernel)", "@ attributes {calling_conv = #cir.calling_conv<ptx_kernel>}"],
        ),
        (&global, &["static_local_guard<\"g\"> @x : i8", "dynamic_init_guard<\"g\"> @x : i8"]),
        (&global, &["@x = @x: !cir.ptr<i8>", "@x = #cir.global_view<@x> : !cir.ptr<i8>"]),
        (
            &global,
            &["@x : i8", "target_address_space(0) @x : i8", "lang_address_space(default) @x : i8"],
        ),
        (&global, &["@x = 1 : i8", "@x = 1 : i8 {sym_type = i8}"]),
        (
            &call,
            &[
                ": (P, i32, i32) -> ()",
                "{arg_attrs = [{}, {}], res_attrs = [{}]} : (P, i32, i32) -> () cc(c)",
            ],
        ),
        (
            &call,
            &[
                ": (P, i32 {llvm.noundef}, i32) -> ()",
                "{arg_attrs = [{llvm.noundef}]} : (P, i32, i32) -> ()",
            ],
        ),
    ];
    let mut seen = Vec::new();
    for (text, ways) in groups {
        let first = parsed(&text(ways[0]));
        for other in &ways[1..] {
            assert!(first == parsed(&text(other)), "`{}` and `{other}`", ways[0]);
        }
        assert!(!seen.contains(&first), "`{}` says nothing new", ways[0]);
        seen.push(first);
    }
}

#[test]
fn each_era_gets_its_own_words_in_its_own_order() {
    let files = [
        (
            Era::Incubator,
            r#"cir.global "private" constant cir_private dso_local @s = 1 : i8 {alignment = 1 : i64}
cir.func private @g(i8) attributes {noreturn} extra(#cir<extra({nothrow = #cir.nothrow})>)
cir.func no_inline optnone cold comdat linkonce_odr dso_local @f(%a: i8) global_ctor extra(#cir<extra({nothrow = #cir.nothrow, uwtable = #cir.uwtable<async>})>) {
  cir.call exception @g(%a) : (i8) -> () side_effect(pure) extra(#cir<extra({nothrow = #cir.nothrow})>)
  cir.return
}
"#,
        ),
        (
            Era::June2026,
            r#"cir.global "private" hidden external dso_local static_local_guard<"g"> @x : i8 {alignment = 1 : i64}
cir.func no_inline lambda comdat linkonce_odr hidden dso_local @f(%p: !cir.ptr<!cir.func<(i8)>>, %a: i8 {llvm.noundef}) special_member<#cir.cxx_dtor<i8>> side_effect(pure) attributes {cold, nothrow} {
  cir.call %p(%a) nothrow side_effect(pure) {builtin} : (!cir.ptr<!cir.func<(i8)>>, i8 {llvm.noundef}) -> ()
  cir.return
}
"#,
        ),
        (
            Era::Latest,
            r#"cir.global external comdat("k") tls_model = tls_dyn @x = 1 : i8 align(1) section("s")
cir.func private @f() func_info<#cir.cxx_dtor<i8>> global_dtor(7) attributes {nothrow}
"#,
        ),
    ];
    for (era, text) in files {
        assert_eq!(rewritten(text), (text.to_owned(), era));
    }
}

#[test]
fn an_unknown_entry_of_extra_stays_unknown() {
    let text = "cir.func private @f() extra(#cir<extra({hot = #cir.hot, section = \"s\"})>)";
    let (again, era) = rewritten(text);
    assert_eq!((again.trim_end(), era), (text, Era::Incubator));
    let module = verified(&again);
    let function = module.module().items().next().unwrap();
    assert!(function.has(key::HOT) && !function.has(key::SECTION));
    assert!(
        circlet::lower(&module, &Default::default()).unwrap_err().to_string().contains("`section`")
    );
}

#[test]
fn what_cannot_have_one_meaning_is_an_error() {
    for (text, message) in [
        (
            "cir.func no_inline @f() extra({inline = #cir.inline<always>})",
            "contradicts `no_inline`",
        ),
        ("cir.func @f() extra({inline = #cir.inline<often>})", "`inline` must be one of"),
        ("cir.func @f() extra(7)", "must hold a dictionary"),
        ("cir.func @f() attributes {arg_attrs = [{llvm.noundef}]}", "for each argument"),
        ("cir.func @f(i8) attributes {arg_attrs = [7]}", "for each argument"),
        ("cir.func @f() attributes {res_attrs = [{llvm.noundef}]}", "for each result"),
        ("cir.global external @x = @missing: !cir.ptr<i8>", "'missing' does not reference"),
        ("cir.global external @x = @x: !cir.ptr<i8> {initial_value = 1 : i8}", "given twice"),
        (r#"cir.global static_local_guard<"a"> dynamic_init_guard<"b"> @x : i8"#, "given twice"),
    ] {
        let errors = circlet::check(text, &Default::default()).map(drop).expect_err(text);
        assert!(errors.len() == 1 && errors[0].message.contains(message), "{text}: {errors}");
    }
}

#[test]
fn a_built_function_needs_a_signature() {
    let mut module = Module::default();
    module.add(NewOp::new(Opcode::Func).with(key::SYM_NAME, "f")).unwrap();
    let errors = circlet::verify(module, &Default::default()).map(drop).unwrap_err();
    assert!(errors[0].message.contains("requires a `function_type`"), "{errors}");
}

#[test]
fn a_symbol_says_whether_it_is_defined_and_how_it_links() {
    let module = parsed(
        "cir.func private @declared()
         cir.func weak @defined() { cir.return }
         cir.func linkonce_odr @other() alias(@defined)
         cir.global external @elsewhere : i8
         cir.global internal @zero : i8",
    );
    let facts = |op: OpRef<'_>| {
        let linkage: Linkage = op.linkage();
        (op.is_definition(), linkage.can_be_interposed(), linkage.can_be_discarded())
    };
    let (only_declared, discardable) = ((false, false, false), (true, false, true));
    assert_eq!(
        Vec::from_iter(module.items().map(facts)),
        [only_declared, (true, true, false), discardable, only_declared, discardable]
    );
}
