//! Signatures whose lowered form was measured with clang 22.

mod stated;
mod targets;

use circlet::{Code, Diagnostics, TbaaMode};

use crate::support::lowering::lower_to_ir;

const X86_64: &str = "x86_64-linux-gnu";
const AARCH64: &str = "aarch64-linux-gnu";
const APPLE: &str = "arm64-apple-macos";

const TYPES: &str = r#"
!u8 = !cir.int<u, 8>
!s16 = !cir.int<s, 16>
!s32 = !cir.int<s, 32>
!u32 = !cir.int<u, 32>
!s64 = !cir.int<s, 64>
!s128 = !cir.int<s, 128>
!f32 = !cir.float
!f64 = !cir.double
!Ints = !cir.struct<"Ints", !s32, !s32>
!Two = !cir.struct<"Two", !s64, !s64>
!Four = !cir.struct<"Four", !s64, !s64, !s64, !s64>
!Empty = !cir.struct<"Empty" padded {!u8}>
"#;

/// The result and parameters that `@f` is defined with. `setting` is the start of the module.
fn try_header(
    target: &str,
    setting: &str,
    params: &[&str],
    result: &str,
) -> Result<String, Diagnostics> {
    let params = params.iter().enumerate().map(|(at, ty)| format!("%a{at}: {ty}"));
    let params = params.collect::<Vec<_>>().join(", ");
    let function = format!("cir.func @f({params}) -> {result} {{ cir.unreachable }}");
    let ir = lower_to_ir(&format!("{TYPES}{setting}\n{function}\n}}"), target, TbaaMode::Off)?;
    let line = ir.lines().find(|line| line.starts_with("define") && line.contains("@f(")).unwrap();
    let line = &line["define ".len()..line.rfind(')').unwrap()];
    let (result, params) = line.split_once(" @f(").unwrap();
    let params = params.split(", ").map(|it| it.rsplit_once(" %").map_or(it, |(ty, _name)| ty));
    Ok(format!("{result} ({})", params.collect::<Vec<_>>().join(", ")))
}

/// Of a function that takes and returns `ty`.
fn identity(target: &str, setting: &str, ty: &str) -> String {
    try_header(target, setting, &[ty], ty).unwrap()
}

const C: &str = "module {";
const CXX: &str = "module attributes {cir.lang = #cir.lang<cxx>} {";

#[test]
fn records_travel_as_the_abi_says() {
    assert_eq!(identity(X86_64, C, "!Ints"), "i64 (i64)");
    assert_eq!(
        identity(X86_64, C, "!Four"),
        "void (ptr sret(%struct.Four) align 8, ptr byval(%struct.Four) align 8)"
    );
    let floats = r#"!cir.struct<"F", !f32, !f32, !f32>"#;
    assert_eq!(identity(X86_64, C, floats), "{ <2 x float>, float } (<2 x float>, float)");
    assert_eq!(identity(AARCH64, C, floats), "{ float, float, float } ([3 x float] alignstack(8))");
    assert_eq!(identity(APPLE, C, floats), "{ float, float, float } ([3 x float])");
    assert_eq!(identity(AARCH64, C, "!Two"), "[2 x i64] ([2 x i64])");
}

#[test]
fn a_record_that_does_not_fit_leaves_its_registers_to_later_arguments() {
    let params = ["!s64", "!s64", "!s64", "!s64", "!s64", "!Two", "!Ints"];
    assert_eq!(
        try_header(X86_64, C, &params, "!s32").unwrap(),
        "i32 (i64, i64, i64, i64, i64, ptr byval(%struct.Two) align 8, i64)"
    );
}

#[test]
fn an_empty_class_takes_a_register_only_on_aapcs64() {
    assert_eq!(identity(X86_64, CXX, "!Empty"), "void ()");
    assert_eq!(identity(AARCH64, CXX, "!Empty"), "void (i64)");
    assert_eq!(identity(APPLE, CXX, "!Empty"), "void ()");
    let holder = r#"!cir.struct<"H", !Empty, !f64>"#;
    assert_eq!(identity(X86_64, CXX, holder), "double (double)");
    assert_eq!(identity(APPLE, CXX, r#"!cir.struct<"H", !Empty>"#), "i8 (i64)");
    let method = "!cir.method<!cir.func<()> in !Ints>";
    assert_eq!(identity(X86_64, CXX, method), "{ i64, i64 } (i64, i64)");
}

#[test]
fn a_flexible_array_puts_even_a_record_of_no_size_in_memory() {
    for first in ["!s32", r#"!cir.struct<"Nothing" {}>"#] {
        let ty = format!(r#"!cir.struct<"F", {first}, !cir.array<!s32 x 0>>"#);
        assert!(identity(X86_64, C, &ty).contains("sret"), "{first}");
    }
}

#[test]
fn padding_is_not_data() {
    let aligned = r#"!cir.struct<"A" padded {!f64, !cir.array<!u8 x 8>}>"#;
    assert_eq!(identity(X86_64, C, aligned), "double (double)");
    assert_eq!(identity(APPLE, C, aligned), "i128 (i128)");
    assert_eq!(identity(AARCH64, C, aligned), "i128 ([2 x i64])");
    let bytes = r#"!cir.struct<"B" {!f64, !cir.array<!u8 x 8>}>"#;
    assert_eq!(identity(X86_64, C, bytes), "{ double, i64 } (double, i64)");
}

#[test]
fn bytes_that_may_be_padding_or_data_are_not_guessed_at() {
    let ty = r#"!cir.struct<"A" padded {!f32, !cir.array<!u8 x 4>, !f32, !cir.array<!u8 x 4>}>"#;
    let refusal = try_header(X86_64, C, &[ty], "!s32").unwrap_err();
    assert_eq!(refusal[0].code, Code::Unsupported);
    assert!(refusal[0].message.contains("padding"), "{refusal}");

    let bytes = "!cir.ptr<!cir.array<!u8 x 4>>";
    let uses_first = format!(
        r#"module {{ cir.func @g(%p: !cir.ptr<{ty}>) {{
             %q = cir.get_member %p[1] {{name = "b"}} : !cir.ptr<{ty}> -> {bytes}
             cir.return
           }}"#
    );
    assert_eq!(identity(X86_64, &uses_first, ty), "{ i64, float } (i64, float)");
}

#[test]
fn only_a_bit_field_unit_may_be_misaligned_in_a_register() {
    let plain = r#"!cir.struct<"P" packed {data !u8, data !s16, data !u8}>"#;
    assert!(identity(X86_64, C, plain).contains("byval"));
    let bits = r#"!cir.struct<"P" packed {data !u8, bitfield !s16, data !u8}>"#;
    assert_eq!(identity(X86_64, C, bits), "i32 (i32)");
}

#[test]
fn a_class_that_cannot_be_copied_bytewise_goes_by_address() {
    const BY_ADDRESS: &str = "void (ptr sret(%struct.Ints) align 4, ptr align 4)";
    let stated = |kind| {
        format!(
            "module attributes {{cir.record_layouts = {{Ints = #cir.record_layout<\
             arg_passing_kind = {kind}, has_trivial_dtor = true, record_align = 4>}}}} {{"
        )
    };
    assert_eq!(identity(X86_64, &stated("cannot_pass_in_regs"), "!Ints"), BY_ADDRESS);
    assert_eq!(identity(AARCH64, &stated("cannot_pass_in_regs"), "!Ints"), BY_ADDRESS);
    assert_eq!(identity(X86_64, &stated("can_pass_in_regs"), "!Ints"), "i64 (i64)");

    let copier = |source: &str, mark: &str| {
        format!(
            r#"cir.func @copy(%a: !cir.ptr<!Ints>, %b: !cir.ptr<!Ints>)
                   special_member<#cir.cxx_ctor<!Ints, copy{mark}>> {{
                 %0 = cir.alloca "{source}" align(8) : !cir.ptr<!cir.ptr<!Ints>>
                 cir.return
               }}"#
        )
    };
    let declared = |rest: &str| format!("cir.func private @{rest}");
    for (evidence, has_identity) in [
        (declared("d(!cir.ptr<!Ints>) special_member<#cir.cxx_dtor<!Ints>>"), true),
        (declared("_ZN4IntsD1Ev(!cir.ptr<!Ints>)"), true),
        (declared("_ZN4Ints5getD1Ev(!cir.ptr<!Ints>)"), false),
        (declared("_ZN4IntsC1ERKS_(!cir.ptr<!Ints>, !cir.ptr<!Ints>)"), true),
        (declared("_ZN4IntsC1EPKS_(!cir.ptr<!Ints>, !cir.ptr<!Ints>)"), false),
        (declared("_ZN4Ints5setC1ERKS_(!cir.ptr<!Ints>, !cir.ptr<!Ints>)"), false),
        (copier("other", ""), true),
        (copier("", ""), false),
        (copier("other", ", trivial true"), false),
    ] {
        let setting = format!("{CXX} {evidence}");
        let expected = if has_identity { BY_ADDRESS } else { "i64 (i64)" };
        assert_eq!(identity(X86_64, &setting, "!Ints"), expected, "{evidence}");
        let outer = identity(X86_64, &setting, r#"!cir.struct<"O", !cir.array<!Ints x 1>>"#);
        assert_eq!(outer.contains("sret"), has_identity, "{evidence}");
        let derived = r#"!cir.struct<"D", !cir.struct<"Ints.base", !s32>>"#;
        assert_eq!(
            identity(X86_64, &setting, derived).contains("sret"),
            has_identity,
            "{evidence}"
        );
    }
    assert!(identity(X86_64, CXX, r#"!cir.struct<"V" {!cir.vptr}>"#).contains("sret"));
}

#[test]
fn narrow_integers_are_widened_where_the_target_says() {
    for (target, expected) in [
        (X86_64, "signext i16 (i1, i8, i32)"),
        (AARCH64, "i16 (i1, i8, i32)"),
        (APPLE, "signext i16 (i1 zeroext, i8 zeroext, i32)"),
        ("x86_64-pc-windows-msvc", "i16 (i1 zeroext, i8, i32)"),
        ("riscv64-linux-gnu", "signext i16 (i1 zeroext, i8 zeroext, i32 signext)"),
        ("powerpc64-linux-gnu", "signext i16 (i1 zeroext, i8 zeroext, i32 zeroext)"),
        ("wasm32", "signext i16 (i1 zeroext, i8 zeroext, i32)"),
    ] {
        let header = try_header(target, C, &["!cir.bool", "!u8", "!u32"], "!s16");
        assert_eq!(header.unwrap(), expected, "{target}");
    }
    assert_eq!(identity("x86_64-pc-windows-msvc", C, "!s128"), "<2 x i64> (ptr align 16)");
}

#[test]
fn a_record_by_value_is_refused_on_other_targets() {
    for target in ["i686-pc-windows-msvc", "riscv32-unknown-elf", "powerpc64-linux-gnu"] {
        let refusal = try_header(target, C, &["!Ints"], "!s32").unwrap_err();
        assert_eq!(refusal[0].code, Code::Unsupported);
        assert!(refusal[0].message.contains("`!Ints` by value"), "{refusal}");
    }
}

#[test]
fn a_declaration_may_take_an_incomplete_record() {
    let setting = r#"module { cir.func private @g(!cir.struct<"Opaque", incomplete>)"#;
    assert_eq!(identity(X86_64, setting, "!s32"), "i32 (i32)");
}

#[test]
fn unions_that_double_at_each_level_are_classified_in_linear_time() {
    let mut setting = String::from("!U0 = !cir.union<\"U0\" {data !f32}>\n");
    for n in 1..=100 {
        setting += &format!("!U{n} = !cir.union<\"U{n}\" {{data !U{0}, data !U{0}}}>\n", n - 1);
    }
    assert_eq!(identity(X86_64, &(setting + C), "!U100"), "float (float)");
}
