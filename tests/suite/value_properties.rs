//! The properties of ops on values: those with no bearing are passed over, the rest lowered or refused.

use circlet::{Emit, TbaaMode};

use crate::support::lowering::{lower_to_ir, lowered, options};

fn module(op: &str) -> String {
    format!(
        r#"!int = !cir.int<s, 32>
        !float = !cir.float
        !Z = !cir.complex<!float>
        !G = !cir.complex<!int>
        !M = !cir.data_member<!int in !cir.struct<"S" {{!int}}>>
        cir.func @f(%p: !cir.ptr<!int>, %n: !int, %x: !float, %zp: !cir.ptr<!Z>, %gp: !cir.ptr<!G>,
                    %mp: !cir.ptr<!M>) {{
          %z = cir.load %zp : !cir.ptr<!Z>, !Z
          %g = cir.load %gp : !cir.ptr<!G>, !G
          %m = cir.load %mp : !cir.ptr<!M>, !M
          {op}
          cir.return
        }}"#
    )
}

#[test]
fn a_property_with_no_bearing_changes_nothing() {
    for (op, property) in [
        ("%0 = cir.load syncscope(system) %p : !cir.ptr<!int>, !int", "syncscope(system)"),
        ("cir.store syncscope(system) %n, %p : !int, !cir.ptr<!int>", "syncscope(system)"),
        ("cir.atomic.fence syncscope(system) relaxed", "syncscope(system)"),
        ("%0 = cir.unary(inc, %x) nsw : !float, !float", "nsw"),
        ("%0 = cir.unary(minus, %x) nsw : !float, !float", "nsw"),
        ("%0 = cir.unary(minus, %g) nsw : !G, !G", "nsw"),
        ("%0 = cir.unary(plus, %n) nsw : !int, !int", "nsw"),
        ("%0 = cir.add sat %n, %n : !int {no_signed_wrap = false}", "{no_signed_wrap = false}"),
        ("%0 = cir.complex.mul %g, %g range(basic) : !G", "range(basic)"),
        ("%0 = cir.complex.div %g, %g range(promoted) : !G", "range(promoted)"),
        ("%0 = cir.complex.binop mul %z, %z range(basic) promoted : !Z", "promoted"),
        ("%0 = cir.complex.binop div %z, %z range(full) promoted : !Z", "promoted"),
    ] {
        let lower = |op: &str| lowered(&module(op), &options(Emit::LlvmIr));
        assert_eq!(lower(op), lower(&op.replace(property, "")), "{op}");
    }
}

#[track_caller]
fn assert_refused(op: &str, triple: &str, why: &str) {
    let errors = lower_to_ir(&module(op), triple, TbaaMode::Auto).expect_err(op).to_string();
    assert!(errors.contains(why), "{op}: {errors}");
}

#[test]
fn a_floating_point_environment_gives_constrained_intrinsics() {
    for (op, intrinsic) in [
        ("cir.fadd %x, %x : !float", "fadd"),
        ("cir.cmp lt %x, %x : !float", "fcmps"),
        ("cir.cmp eq %x, %x : !float", "fcmp("),
        ("cir.cast float_to_int %x : !float -> !int", "fptosi"),
        ("cir.complex.mul %z, %z : !Z", "fmul"),
    ] {
        let op = format!("%0 = {op} {{fenv = #cir.fenv<strict_except = true>}}");
        let text = lowered(&module(&op), &options(Emit::LlvmIr));
        assert!(text.contains(&format!("@llvm.experimental.constrained.{intrinsic}")), "{text}");
        assert!(text.contains("fpexcept.strict") && text.contains("strictfp"), "{text}");
    }
}

#[test]
fn a_scalable_vector_is_passed_only_on_aarch64() {
    let cir = "cir.func private @f(!cir.vector<[2] x !cir.double>)";
    let lower = |triple| lower_to_ir(cir, triple, TbaaMode::Auto);
    assert!(lower("aarch64-unknown-linux-gnu").unwrap().contains("@f(<vscale x 2 x double>)"));
    assert!(lower("x86_64-unknown-linux-gnu").unwrap_err().to_string().contains("only on AArch64"));
}

#[test]
fn microsofts_pointers_to_members_are_not_compared() {
    for op in
        ["%0 = cir.cmp eq %m, %m : !M", "%0 = cir.cast member_ptr_to_bool %m : !M -> !cir.bool"]
    {
        assert_refused(op, "x86_64-pc-windows-msvc", "Microsoft's C++ ABI");
    }
}

#[test]
fn a_module_of_an_unknown_target_can_be_checked_but_not_lowered() {
    let cir = r#"module attributes {cir.triple = "nvptx64-nvidia-cuda"} {}"#;
    let target = circlet::TargetOptions::default();
    assert!(circlet::check(cir, &target).is_err());
    let verified = circlet::check(cir, &target.with_may_be_unknown(true)).unwrap();
    let errors = circlet::lower(&verified, &options(Emit::LlvmIr)).unwrap_err();
    assert!(errors.to_string().contains("unknown target"), "{errors}");
}
