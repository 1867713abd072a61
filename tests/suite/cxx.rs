//! What C++ lowering refuses, and where a target departs from the generic Itanium ABI.

use circlet::TbaaMode;

use crate::support::lowering::lower_to_ir;

const X86_64: &str = "x86_64-unknown-linux-gnu";
const PRELUDE: &str = r#"
    !s32i = !cir.int<s, 32>
    !any = !cir.ptr<!cir.void>
    !A = !cir.struct<"A" {data !s32i}>
    !method = !cir.method<!cir.func<()> in !A>
    cir.func private @g(!any)
"#;

fn lower(body: &str, triple: &str) -> Result<String, String> {
    lower_to_ir(&format!("{PRELUDE}{body}"), triple, TbaaMode::Off).map_err(|it| it.to_string())
}

#[track_caller]
fn assert_refused(body: &str, triple: &str, reason: &str) {
    let error = lower(body, triple).expect_err("it was lowered");
    assert!(error.contains("cannot lower") && error.contains(reason), "{error}");
}

#[track_caller]
fn assert_shows(body: &str, triple: &str, fragments: &[&str]) {
    let ir = lower(body, triple).unwrap();
    for fragment in fragments {
        assert!(ir.contains(fragment), "no `{fragment}` in {ir}");
    }
}

#[test]
fn a_tail_call_that_llvm_would_reject_is_refused() {
    let call = "cir.call @g(%p) musttail : (!any) -> ()";
    for (params, body, reason) in [
        ("", format!("{call} cir.call @g(%p) : (!any) -> ()"), "the next op does not return it"),
        (", %n: !s32i", call.to_owned(), "signature is not the caller's"),
        ("", format!("cir.try {{ {call} cir.return }} catch all {{ cir.yield }}"), "a handler"),
        (
            "",
            format!("cir.cleanup.scope {{ {call} cir.return }} cleanup normal {{ cir.yield }}"),
            "a cleanup must run",
        ),
    ] {
        assert_refused(
            &format!("cir.func @f(%p: !any{params}) {{ {body} cir.return }}"),
            X86_64,
            reason,
        );
    }
}

#[test]
fn a_computed_jump_cannot_skip_a_cleanup() {
    let function = r#"cir.func @f() {
        %0 = cir.block_address <@f, "out"> : !any
        cir.cleanup.scope { cir.indirect_goto %0 : !any } cleanup normal { cir.yield }
        cir.label "out"
        cir.return
    }"#;
    assert_refused(function, X86_64, "would skip a cleanup");
}

#[test]
fn a_destructor_cannot_use_the_values_of_the_function_that_registers_it() {
    let module = r#"cir.global internal static_local_guard<"guard"> @x = #cir.int<0> : !s32i
        cir.func @f(%p: !any) {
            cir.local_init static_local @x dtor { cir.call @g(%p) : (!any) -> () }
            cir.return
        }"#;
    assert_refused(module, X86_64, "`%p`");
}

const DELETE: &str = "cir.func @f(%p: !cir.ptr<!A>) {
    cir.delete_array %p : !cir.ptr<!A> delete_fn(@g) element_dtor(@g) element_align(4)
    cir.return
}";

#[test]
fn microsofts_abi_is_refused() {
    assert_refused(DELETE, "x86_64-pc-windows-msvc", "Microsoft's C++ ABI");
}

#[test]
fn an_array_cookie_has_two_words_on_arm() {
    assert_shows(DELETE, "i386-unknown-linux-gnu", &["i32 -4"]);
    assert_shows(DELETE, "armv7-unknown-linux-gnueabihf", &["i32 -4", "i32 -8"]);
    assert_shows(DELETE, "arm64-apple-macosx", &["i64 -8", "i64 -16"]);
}

#[test]
fn a_methods_adjustment_is_doubled_on_arm() {
    let cast = "cir.func @f(%m: !method) {
        %0 = cir.derived_method %m[24] : !method -> !method
        cir.return
    }";
    assert_shows(cast, X86_64, &[", 24\n"]);
    assert_shows(cast, "aarch64-unknown-linux-gnu", &[", 48\n"]);
}

#[test]
fn the_incubators_setjmp_is_the_c_librarys_unless_it_says_builtin() {
    let module = |word| {
        format!(
            "!s32i = !cir.int<s, 32>
            module attributes {{cir.sob = #cir.signed_overflow_behavior<undefined>}} {{
                cir.func @f(%p: !cir.ptr<!s32i>) {{
                    %0 = cir.eh.setjmp {word} %p : (!cir.ptr<!s32i>) -> !s32i
                    cir.return
                }}
            }}"
        )
    };
    for (word, callee) in [("", "@_setjmp("), ("builtin", "@llvm.eh.sjlj.setjmp(")] {
        assert!(lower_to_ir(&module(word), X86_64, TbaaMode::Off).unwrap().contains(callee));
    }
}

#[test]
fn a_type_info_is_loaded_unless_the_result_is_its_slot() {
    let loads = |result: &str| {
        let function = format!(
            "cir.func @f(%table: !cir.vptr) {{
                %0 = cir.vtable.get_type_info %table : !cir.vptr -> {result}
                cir.return
            }}"
        );
        lower(&function, X86_64).unwrap().matches("load ptr").count()
    };
    assert_eq!((loads("!cir.ptr<!A>"), loads("!cir.ptr<!cir.ptr<!A>>")), (1, 0));
}

#[test]
fn a_weak_variable_is_constructed_once() {
    for linkage in ["weak", "linkonce", "weak_odr", "linkonce_odr"] {
        let global = format!("cir.global {linkage} @x = ctor : !s32i {{ cir.yield }}");
        assert_shows(&global, X86_64, &["@__cxa_guard_acquire(ptr @_ZGV1x)"]);
    }
}

#[test]
fn vtables_and_member_pointers_of_other_abis_are_refused() {
    let null = "cir.global external @m = #cir.method<null> : !method";
    assert_refused(null, "x86_64-pc-windows-msvc", "Microsoft's C++ ABI");
    let slot = "cir.func @f(%table: !cir.vptr) {
        %0 = cir.vtable.get_virtual_fn_addr %table[1] : !cir.vptr -> !cir.ptr<!any>
        cir.return
    }";
    assert_refused(slot, "x86_64-unknown-fuchsia", "relative vtables");
    let relative = r#"cir.global "private" external @table : !cir.struct<{data !cir.array<!s32i x 3>}>
        cir.func @f() {
            %0 = cir.vtable.address_point(@table, address_point = <index = 0, offset = 2>) : !cir.vptr
            cir.return
        }"#;
    assert_refused(relative, X86_64, "relative vtables");
}

#[test]
fn a_dynamic_cast_without_type_infos_passes_null() {
    let function = "cir.func @f(%p: !cir.ptr<!A>) {
        %0 = cir.dyn_cast ptr %p : !cir.ptr<!A> -> !cir.ptr<!A>
            #cir.dyn_cast_info<runtime_func = @g, bad_cast_func = @g, offset_hint = 7>
        cir.return
    }";
    assert_shows(function, X86_64, &["ptr null, ptr null, i64 7)"]);
}

#[test]
fn a_constant_with_an_unknown_parameter_is_kept_but_not_lowered() {
    let global = "cir.global external @m = #cir.method<vtable_slot = 1> : !method";
    assert_refused(global, X86_64, "`#cir.method`");
    let text = format!("{PRELUDE}{global}");
    let printed = circlet::print(&circlet::parse(&text).unwrap(), &Default::default()).to_string();
    assert!(printed.contains(global), "{printed}");
}

#[test]
fn an_address_is_extended_from_its_own_type() {
    let global = "cir.global external @p = #cir.ptr<4294967295 : i32> : !any";
    assert_shows(global, X86_64, &["inttoptr (i64 -1 to ptr)"]);
}

#[test]
fn a_union_constant_may_fill_a_flexible_array() {
    let global = r#"!U = !cir.union<"U" {data !s32i, data !cir.array<!s32i x 0>}>
        #two = #cir.const_array<[#cir.int<1> : !s32i, #cir.int<2> : !s32i]> : !cir.array<!s32i x 2>
        cir.global external @u = #cir.const_record<{#two}> : !U"#;
    assert_shows(global, X86_64, &["[2 x i32] [i32 1, i32 2]"]);
}

#[test]
fn a_virtual_method_is_given_by_slot_or_by_offset() {
    let global = |place| format!("cir.global external @m = #cir.method<{place}> : !method");
    assert_shows(&global("vtable_index = 2"), X86_64, &["{ i64 17, i64 0 }"]);
    assert_shows(&global("vtable_offset = 16"), X86_64, &["{ i64 17, i64 0 }"]);
    assert_shows(
        &global("vtable_index = 2"),
        "armv7-unknown-linux-gnueabihf",
        &["{ i32 8, i32 1 }"],
    );
}

#[test]
fn a_landing_pad_that_no_call_unwinds_to_is_left_out() {
    let function = r#"cir.global "private" external @_ZTIi : !any
        cir.func @f() {
            cir.return
        ^unused:
            %0, %1 = cir.eh.inflight_exception catch_all [@_ZTIi] filter [@_ZTIi]
            cir.resume.flat %0, %1
        }"#;
    assert!(!lower(function, X86_64).unwrap().contains("landingpad"));
}

#[test]
fn a_call_cannot_unwind_to_a_block_that_ignores_the_exception() {
    let function = "cir.func @f(%p: !any) {
        cir.try_call @g(%p) ^end, ^end : (!any) -> ()
    ^end:
        cir.return
    }";
    assert_refused(function, X86_64, "takes no exception");
}

#[test]
fn a_step_from_null_in_a_constructor_leaves_the_steps_of_the_destructor_in_bounds() {
    let text = r#"
        !i = !cir.int<s, 32>
        !Inner = !cir.struct<"Inner", !i, !i>
        !Outer = !cir.struct<"Outer", !i, !Inner>
        cir.global external @g = ctor : !Outer {
          %0 = cir.const #cir.ptr<null> : !cir.ptr<!Outer>
          %1 = cir.get_member %0[1] {name = "a"} : !cir.ptr<!Outer> -> !cir.ptr<!Inner>
          %2 = cir.get_member %0[1] {name = "a"} : !cir.ptr<!Outer> -> !cir.ptr<!Inner>
        } dtor {
          %0 = cir.get_global @g : !cir.ptr<!Outer>
          %1 = cir.get_member %0[1] {name = "a"} : !cir.ptr<!Outer> -> !cir.ptr<!Inner>
          %2 = cir.get_member %1[1] {name = "b"} : !cir.ptr<!Inner> -> !cir.ptr<!i>
        }
    "#;
    let verified = circlet::check(text, &Default::default()).unwrap();
    let lowered = circlet::lower(&verified, &Default::default()).unwrap().to_string();
    assert_eq!(lowered.matches("getelementptr inbounds").count(), 2, "{lowered}");
}

#[test]
fn an_object_that_must_not_move_is_made_where_a_ternary_stores_it() {
    let arm = "{ %made = cir.call @make() : () -> !P  cir.yield %made : !P }";
    let body = format!(
        r#"!P = !cir.struct<"P" {{data !cir.vptr}}>
        cir.func private @make() -> !P
        cir.func @f(%c: !cir.bool, %to: !cir.ptr<!P>) {{
          %0 = cir.ternary(%c, true {arm}, false {arm}) : (!cir.bool) -> !P
          cir.store %0, %to : !P, !cir.ptr<!P>
          cir.return
        }}"#
    );
    let ir = lower(&body, X86_64).unwrap();
    assert_eq!(ir.matches("@make(ptr sret(%struct.P) align 8 %v1)").count(), 2, "{ir}");
}

#[test]
fn a_result_is_not_used_on_the_way_through_its_own_landing_pad() {
    let body = r#"cir.func private @get() -> !any
        cir.func @f() {
          cir.cleanup.scope {
            %0 = cir.call @get() : () -> !any
            cir.label "later"
            cir.call @g(%0) nothrow : (!any) -> ()
            cir.yield
          } cleanup eh { cir.goto "later" }
          cir.return
        }"#;
    let ir = lower(body, X86_64).unwrap();
    let result = ir.split(" = invoke").next().unwrap().rsplit(' ').next().unwrap();
    assert!(ir.contains(&format!("store ptr {result},")), "{ir}");
    assert!(!ir.contains(&format!("@g(ptr {result})")), "{ir}");
}

#[test]
fn an_ordering_that_does_not_suit_its_access_is_refused() {
    let accesses = [
        "%0 = cir.load atomic(release) %p : !cir.ptr<!s32i>, !s32i",
        "%0 = cir.load atomic(acq_rel) %p : !cir.ptr<!s32i>, !s32i",
        "cir.store atomic(acquire) %x, %p : !s32i, !cir.ptr<!s32i>",
    ];
    for access in accesses {
        let body = format!("cir.func @f(%p: !cir.ptr<!s32i>, %x: !s32i) {{ {access} cir.return }}");
        assert_refused(&body, X86_64, "cannot release");
    }
}
