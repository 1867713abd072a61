//! ARM, RISC-V, Windows, i386 and WebAssembly.

use circlet::{Code, Diagnostics, TbaaMode};

use super::{C, CXX, TYPES, identity, try_header};
use crate::support::lowering::lower_to_ir;

const SOFT: &str = "thumbv7m-none-eabi";
const HARD: &str = "armv7-linux-gnueabihf";
const RISCV: &str = "riscv64-linux-gnu";
const MSVC: &str = "x86_64-pc-windows-msvc";
const MINGW: &str = "x86_64-w64-mingw32";
const I386: &str = "i386-linux-gnu";
const WASM: &str = "wasm32-wasi";

const FLOATS: &str = r#"!cir.struct<"Floats" {!f32, !f32}>"#;
const MIXED: &str = r#"!cir.struct<"Mixed" {!f32, !s32}>"#;

fn try_lower(target: &str, items: &str) -> Result<String, Diagnostics> {
    lower_to_ir(&format!("{TYPES}module {{ {items} }}"), target, TbaaMode::Off)
}

#[track_caller]
fn assert_refused(lowered: Result<String, Diagnostics>, why: &str) {
    let refusal = lowered.unwrap_err();
    assert_eq!(refusal[0].code, Code::Unsupported);
    assert!(refusal[0].message.contains(why), "{refusal}");
}

#[test]
fn records_travel_as_each_abi_says() {
    let one = r#"!cir.struct<"One" {!f64}>"#;
    for (target, ty, expected) in [
        (SOFT, FLOATS, "void (ptr sret(%struct.Floats) align 4, [2 x i32])"),
        (HARD, FLOATS, "{ float, float } ([2 x float])"),
        (HARD, "!Two", "void (ptr sret(%struct.Two) align 8, [2 x i64])"),
        (RISCV, MIXED, "{ float, i32 } (float, i32)"),
        (RISCV, "!Ints", "i64 (i64)"),
        (RISCV, "!Four", "void (ptr sret(%struct.Four) align 8, ptr align 8)"),
        (MSVC, FLOATS, "i64 (i64)"),
        (MSVC, "!Two", "void (ptr sret(%struct.Two) align 8, ptr align 8)"),
        (I386, MIXED, "void (ptr sret(%struct.Mixed) align 4, float, i32)"),
        (I386, "!cir.f128", "fp128 (fp128)"),
        ("i386-unknown-freebsd", MIXED, "i64 (float, i32)"),
        (WASM, one, "double (double)"),
        (WASM, "!Ints", "void (ptr sret(%struct.Ints) align 4, ptr byval(%struct.Ints) align 4)"),
    ] {
        assert_eq!(identity(target, C, ty), expected, "{target}");
    }
}

#[test]
fn a_variadic_function_on_arm_uses_no_float_register() {
    let ir = try_lower(HARD, &format!("cir.func private @g({FLOATS}, ...)")).unwrap();
    assert!(ir.contains("@g([2 x i32], ...)"), "{ir}");
}

#[test]
fn a_short_triple_is_spelled_so_that_llvm_finds_its_convention() {
    for (short, full) in [
        ("armv7-unknown-eabihf", "armv7-unknown-unknown-eabihf"),
        (MINGW, "x86_64-w64-windows-gnu"),
    ] {
        let ir = try_lower(short, "").unwrap();
        assert!(ir.contains(&format!("\"{full}\"")), "{ir}");
    }
}

#[test]
fn risc_v_takes_its_float_abi_from_the_features_or_else_the_system() {
    let wide = r#"!cir.struct<"Wide" {!f64}>"#;
    for (target, features, expected) in [
        (RISCV, "+zba", "i32 (float, float, double)"),
        (RISCV, "+f,-d", "i32 (float, float, i64)"),
        (RISCV, "-d,-f", "i32 (i64, i64)"),
        ("riscv64-unknown-elf", "+m", "i32 (i64, i64)"),
        ("riscv64-unknown-elf", "+d,+f", "i32 (float, float, double)"),
    ] {
        let attribute = format!(r#""cir.target-features" = "{features}""#);
        let setting = format!("{C} cir.func @g() attributes {{{attribute}}} {{ cir.return }}");
        let header = try_header(target, &setting, &[FLOATS, wide], "!s32").unwrap();
        assert_eq!(header.replace("signext ", ""), expected, "{target} {features}");
    }
}

#[test]
fn only_the_itanium_abi_passes_classes_on_windows() {
    let class = r#"!cir.struct<"V" {!cir.vptr}>"#;
    assert_eq!(identity(MINGW, CXX, class), "void (ptr sret(%struct.V) align 8, ptr align 8)");
    assert_eq!(try_header(MSVC, CXX, &["!Ints"], "!s32").unwrap(), "i32 (i64)");
    assert_refused(try_header(MSVC, CXX, &[class], "!s32"), "Microsoft's C++ ABI");
    assert_refused(try_header(MSVC, CXX, &[], "!Ints"), "Microsoft's C++ ABI");
}

/// The start of a module that reads these bit-fields, each an offset and a width, from the byte
/// that is member `index` of `!R`.
fn reading(record: &str, index: usize, ty: &str, fields: &[(u32, u32)]) -> String {
    let read = |(offset, size): &(u32, u32)| {
        format!(
            r#"%at{offset} = cir.get_bitfield(#cir.bitfield_info<name = "b{offset}", storage_type = !u8,
                 size = {size}, offset = {offset}, is_signed = true>, %unit : !cir.ptr<!u8>) -> {ty}
            "#
        )
    };
    format!(
        r#"!R = !cir.struct<"R" {record}>
           {C} cir.func @g(%r: !cir.ptr<!R>) {{
             %unit = cir.get_member %r[{index}] {{name = "b"}} : !cir.ptr<!R> -> !cir.ptr<!u8>
             {} cir.return
           }}"#,
        fields.iter().map(read).collect::<String>()
    )
}

#[test]
fn bit_fields_that_the_type_does_not_list_are_read_from_the_ops() {
    let header = |target, record, index, ty, fields: &[_]| {
        try_header(target, &reading(record, index, ty, fields), &["!R"], "!f32")
    };
    let after_float = |fields| header(RISCV, "{!f32, !u8}", 1, "!s32", fields);
    assert_eq!(after_float(&[(0, 8)]).unwrap(), "float (float, i32)");
    assert_eq!(after_float(&[(3, 2)]).unwrap(), "float (i64)");
    assert_refused(after_float(&[(0, 3)]), "how its bit-fields were declared");

    let alone = |fields| header(WASM, "padded {!u8, !cir.array<!u8 x 3>}", 0, "!s32", fields);
    assert_eq!(alone(&[(0, 8)]).unwrap(), "float (i32)");
    assert_eq!(alone(&[(0, 3), (3, 2)]).unwrap(), "float (ptr byval(%struct.R) align 4)");
    assert_refused(alone(&[(0, 3)]), "how its bit-fields were declared");

    let long = header(SOFT, "padded {!u8, !cir.array<!u8 x 7>}", 0, "!s64", &[(0, 3)]);
    assert_eq!(long.unwrap(), "float ([1 x i64])");
}

#[test]
fn risc_v_carries_a_float_in_the_bit_field_whose_type_covers_it() {
    let unit = "!cir.bitfield<!u8, [#cir.bitfield_decl<!s64, 3>]>";
    let record = format!(r#"!cir.struct<"B" {{bitfield {unit}, data !f32}}>"#);
    let ir = try_lower(RISCV, &format!("cir.func @f(%b: {record}) {{ cir.return }}")).unwrap();
    assert!(ir.contains("@f(i64 ") && ir.contains(", i64 8\n"), "{ir}");
}

#[test]
fn padding_that_may_show_a_members_alignment_is_not_guessed_on_arm() {
    let record =
        r#"!cir.struct<"P" padded {!f32, !cir.array<!u8 x 4>, !f32, !cir.array<!u8 x 4>}>"#;
    assert_refused(try_header(SOFT, C, &[record], "!s32"), "padding");
}

#[test]
fn va_arg_looks_where_a_call_puts_the_value() {
    let read = |target, ty: &str| {
        let items = format!(
            r#"cir.func @f(%list: !cir.ptr<!cir.ptr<!u8>>) {{
                 %0 = cir.va_arg %list : (!cir.ptr<!cir.ptr<!u8>>) -> {ty}
                 cir.return
               }}"#
        );
        try_lower(target, &items)
    };
    let wide = "!cir.int<s, 100, bitint>";
    for (target, ty, sign) in
        [(I386, wide, "i32 4\n"), (I386, "!cir.f128", ", -16\n"), (RISCV, wide, ", -16\n")]
    {
        let ir = read(target, ty).unwrap();
        assert!(ir.contains(sign), "{target} {ty}: {ir}");
    }
    for target in [I386, MSVC, WASM] {
        assert_refused(read(target, "!cir.vector<2 x !f32>"), "reading a variadic");
    }
}

#[test]
fn webassembly_learns_a_missing_prototype_from_the_calls() {
    let items = "cir.func no_proto private @g(...) -> !s32";
    assert!(try_lower(WASM, items).unwrap().contains("\"no-prototype\""));
    assert!(!try_lower(I386, items).unwrap().contains("no-prototype"));
}
