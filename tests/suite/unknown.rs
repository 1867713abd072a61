//! What circlet does not know survives `fmt`, is warned of by `check` and is refused by `lower`.

use circlet::Code;

use crate::support::lowering::verified;

#[test]
fn unknown_things_are_kept_warned_of_and_refused_by_name() {
    let bodies = [
        (
            "%0 = other.op [1, 2] %x {a = 1} : !s32i -> !s32i loc(\"a.c\":1:2)\n  cir.return",
            "other.op",
        ),
        (
            "other.for %i = %x to %x {\n    other.use(%i)\n    cir.yield\n  } else {}\n  cir.return",
            "other.for",
        ),
        (
            "%0:2 = \"other.pair\"(%x) <{p}> : (!s32i) -> (!s32i, !s32i)\n  %1 = cir.add %0#0, %0#1 : !s32i\n  other.stop",
            "other.pair",
        ),
        (
            "%0 = cir.alloca \"m\" : !cir.ptr<!cir.matrix<2 x 2 x (a) -> b>>\n  cir.return",
            "cir.matrix",
        ),
        ("%0 = cir.add %x, %x : !s32i {cir.flag}\n  cir.return", "cir.flag"),
        (
            "cir.call @f(%x) : (!s32i) -> () extra(#cir<extra({naked = #cir.hot})>)\n  cir.return",
            "naked",
        ),
        (
            "cir.call @f(%x) {nobuiltins = [#other.name]} : (!s32i) -> ()\n  cir.return",
            "other.name",
        ),
        ("%0 = cir.const #other.value<1> : !s32i\n  cir.return", "other.value"),
    ];
    for (body, name) in bodies {
        let text = format!("!s32i = !cir.int<s, 32>\ncir.func @f(%x: !s32i) {{\n  {body}\n}}\n");
        let verified = verified(&text);
        assert_eq!(circlet::print(verified.module(), &Default::default()).to_string(), text);
        assert!(verified.warnings()[0].message.contains(name), "{}", verified.warnings());
        let errors = circlet::lower(&verified, &Default::default()).unwrap_err();
        assert!(
            errors[0].code == Code::Unsupported && errors[0].message.contains(name),
            "{errors}"
        );
    }
}

#[test]
fn a_stray_parameter_of_a_known_attribute_is_warned_of_and_refused() {
    let info = |more: &str| {
        format!(
            "#bits = #cir.bitfield_info<name = \"b\", storage_type = i8, size = 1, offset = 0, \
                     is_signed = false{more}>
             cir.func @f(%p: !cir.ptr<i8>) {{
               %0 = cir.get_bitfield (#bits, %p : !cir.ptr<i8>) -> i8
               cir.return
             }}"
        )
    };
    let files = [
        (info(", reversed = true"), "`reversed` in `#cir.bitfield_info`"),
        (info(", size = 2"), "a second `size`"),
        (info(", 7"), "parameter 6 of"),
        (
            "module attributes {cir.type_size_info = #cir.type_size_info<long = 32>} {}".into(),
            "`long`",
        ),
        (
            "cir.global external static_local_guard<\"g\", weak = true> @x = #cir.zero : !cir.array<i8 x 1>"
                .into(),
            "`weak` in `#cir.static_local_guard`",
        ),
    ];
    for (text, name) in files {
        let verified = verified(&text);
        assert!(verified.warnings().to_string().contains(name), "{text}");
        let errors = circlet::lower(&verified, &Default::default()).unwrap_err();
        assert!(errors[0].message.contains(name), "{errors}");
    }
}

#[test]
fn a_property_that_lowering_does_not_honour_is_refused_by_name() {
    let files = [
        ("cir.func coroutine @f() { cir.return }", "`coroutine`"),
        ("module attributes {cir.sob = #cir.sob<trapping>} {}", "`cir.sob`"),
        ("module attributes {cir.int_type_width = 16} {}", "`int`"),
        (
            "module attributes {cir.type_size_info = #cir.type_size_info<size_t = 32>} {}",
            "`size_t`",
        ),
        (
            "module attributes {cir.lowering_options = #cir.lowering_options<cuda = true>} {}",
            "`cuda`",
        ),
    ];
    for (text, name) in files {
        let errors = circlet::lower(&verified(text), &Default::default()).unwrap_err();
        assert!(
            errors[0].code == Code::Unsupported && errors[0].message.contains(name),
            "{errors}"
        );
    }
}

#[test]
fn comments_and_every_form_of_location_stay_in_place() {
    let text = r#"// RUN: circlet check %s
!Pair = !cir.struct<"Pair",
   i32, // first: 100% "sure
   i32>

module @"m" {
  // CHECK: loc(here)
  cir.func @f(%p: !cir.ptr<!Pair> loc("name"("a.c":1:2))) { // opens
    cir.br ^next loc(callsite(unknown at fused<"why">[#early, "a.c":1:2 to 3:4]))

  ^next:  // pred: ^bb0
    cir.return loc(#late)
    // closes
  } loc("just a name")
} loc("a.c":7)
#early = loc("a.c":1:2 to :9)
#late = loc(fused[#early, #early])
"#;
    let verified = verified(text);
    assert_eq!(circlet::print(verified.module(), &Default::default()).to_string(), text);
}

#[test]
fn an_attribute_of_another_dialect_is_warned_of_and_dropped() {
    let lower = |of_module: &str, of_op: &str| {
        let verified = verified(&format!(
            "module attributes {{{of_module}}} {{
               cir.func @f(%x: i32) {{ %0 = \"cir.add\"(%x, %x) {of_op} : (i32, i32) -> i32 cir.return }}
             }}"
        ));
        let lowered = circlet::lower(&verified, &Default::default()).ok().map(|it| it.to_string());
        (lowered, verified.warnings().len())
    };
    let plain = lower("", "").0;
    assert!(plain.is_some());
    assert_eq!(lower("my.a", "{my.b = 1}"), (plain, 2));
    for (of_module, of_op) in [("cir.a", ""), ("", "<{my.b}>"), ("", "{b}"), ("", "{llvm.b, my.b}")]
    {
        assert_eq!(lower(of_module, of_op).0, None, "{of_module} {of_op}");
    }
}
