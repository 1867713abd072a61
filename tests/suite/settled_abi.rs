//! A pass that removes what showed how a record is passed changes no signature.

use circlet::Emit;

use crate::support::lowering::{lowered, options};
use crate::support::passes::try_after;

const TYPES: &str = r#"!s32i = !cir.int<s, 32>
    !s64i = !cir.int<s, 64>
    !S = !cir.struct<"S", !s64i, !s64i>
    !Big = !cir.struct<"Big", !s64i, !s64i, !s64i, !s64i>
    !u8i = !cir.int<u, 8>
    !Bits = !cir.struct<"Bits", !u8i>
    !Outer = !cir.struct<"Outer", !S>"#;

/// How LLVM IR declares `@take`.
fn declaration(cir: &str) -> String {
    let ir = lowered(cir, &options(Emit::LlvmIr));
    ir.lines().find(|line| line.starts_with("declare") && line.contains("@take(")).unwrap().into()
}

/// `evidence` is a function that symbol-dce removes.
#[track_caller]
fn holds(ty: &str, evidence: &str, expected: &str) {
    holds_on("x86_64-unknown-linux-gnu", ty, evidence, expected)
}

#[track_caller]
fn holds_on(triple: &str, ty: &str, evidence: &str, expected: &str) {
    let user = format!(
        "cir.func private @take({ty})
         cir.func @user(%p: !cir.ptr<{ty}>) {{
           %0 = cir.load %p : !cir.ptr<{ty}>, {ty}
           cir.call @take(%0) : ({ty}) -> ()
           cir.return
         }}"
    );
    let module = |items: &str| {
        format!("{TYPES} module attributes {{cir.triple = \"{triple}\"}} {{ {items} }}")
    };
    let before = module(&format!("{evidence}\n{user}"));
    assert!(declaration(&before).contains(expected), "{}", declaration(&before));
    assert!(!declaration(&module(&user)).contains(expected));

    let after = try_after(&before, &["symbol-dce"]).unwrap();
    assert_eq!(after.matches("cir.func").count(), 2, "{after}");
    assert_eq!(declaration(&after), declaration(&before));
    assert_eq!(try_after(&after, &["symbol-dce", "inline"]).unwrap(), after);
}

#[test]
fn a_class_keeps_its_place_without_its_destructor() {
    let destructor = "cir.func private @_ZN1SD2Ev(!cir.ptr<!S>)";
    holds("!S", destructor, "@take(ptr");
    holds("!Outer", destructor, "@take(ptr");
}

#[test]
fn a_record_keeps_its_alignment_without_its_slots() {
    let evidence = r#"cir.func internal @make() {
        %0 = cir.alloca "__retval" align(32) : !cir.ptr<!Big>
        cir.return
    }"#;
    holds("!Big", evidence, "align 32");
}

/// WebAssembly passes a record of one scalar as that, and a bit-field has its declared type.
#[test]
fn a_unit_keeps_its_bit_fields_without_their_ops() {
    let evidence = r#"cir.func internal @read(%p: !cir.ptr<!Bits>) {
        %0 = cir.get_member %p[0] {name = "b"} : !cir.ptr<!Bits> -> !cir.ptr<!u8i>
        %1 = cir.get_bitfield(#cir.bitfield_info<name = "b", storage_type = !u8i, size = 3, offset = 2, is_signed = false>, %0 : !cir.ptr<!u8i>) -> !u8i
        %2 = cir.get_bitfield(#cir.bitfield_info<name = "a", storage_type = !u8i, size = 2, offset = 0, is_signed = false>, %0 : !cir.ptr<!u8i>) -> !u8i
        cir.return
    }"#;
    holds_on("wasm32-unknown-unknown", "!Bits", evidence, "byval");
}

#[test]
fn nothing_is_stated_where_nothing_is_passed() {
    let text = format!(
        "{TYPES} cir.func private @_ZN1SD2Ev(!cir.ptr<!S>) cir.func @f(%p: !cir.ptr<!S>) {{ cir.return }}"
    );
    let after = try_after(&text, &["symbol-dce"]).unwrap();
    assert!(!after.contains("_ZN1SD2Ev") && !after.contains("circlet.abi"), "{after}");
}
