//! What an access claims when the input states no alignment.

use circlet::Emit;

use crate::support::lowering::{lowered, options};
use crate::support::numbers_after;

/// `%p` is the address of a packed record, and `%odd` that of a long at its offset 1.
const START: &str = r#"
!byte = !cir.int<u, 8>
!long = !cir.int<s, 64>
!L = !cir.ptr<!long>
!V = !cir.vector<2 x !long>
!Longs = !cir.array<!long x 4>
!Inner = !cir.struct<"Inner" {!long, !Longs, !cir.complex<!long>}>
!Packed = !cir.struct<"Packed" packed {!byte, !long, !Inner}>
!Tail = !cir.struct<"Tail" packed {!long, !long, !byte}>
!Loose = !cir.struct<"Loose" {!long}>
module attributes {cir.record_layouts = {
  Loose = #cir.record_layout<arg_passing_kind = can_pass_in_regs, has_trivial_dtor = true, record_align = 2>
}} {
cir.global external @low = #cir.int<0> : !long {alignment = 2 : i64}
cir.global external @packed = #cir.zero : !Packed {alignment = 16 : i64}
cir.func @f(%p: !cir.ptr<!Packed>, %tail: !cir.ptr<!Tail>, %loose: !cir.ptr<!Loose>, %even: !L,
            %bytes: !cir.ptr<!byte>, %any: !cir.ptr<!cir.void>, %c: !cir.bool, %n: !long, %v: !V) {
  %odd = cir.get_member %p[1] {name = "odd"} : !cir.ptr<!Packed> -> !L
  %inner = cir.get_member %p[2] {name = "inner"} : !cir.ptr<!Packed> -> !cir.ptr<!Inner>
"#;

#[track_caller]
fn lower(body: &str) -> String {
    lowered(&format!("{START}{body}\ncir.return\n}}}}"), &options(Emit::LlvmIr))
}

/// The alignment on the one line of the lowered `body` that has `instruction`.
#[track_caller]
fn claim(body: &str, instruction: &str) -> u64 {
    let ir = lower(body);
    let lines = ir.lines().filter(|line| line.contains(instruction));
    let claims: Vec<_> = lines.flat_map(|line| numbers_after(line, "align ")).collect();
    assert_eq!(claims.len(), 1, "{ir}");
    claims[0]
}

/// Each way to compute `%a`, with what a plain, a volatile and an atomic access then claim.
const PATHS: &[(&str, [u64; 3])] = &[
    ("%a = cir.ptr_stride %even, %n : (!L, !long) -> !L", [8, 8, 8]),
    ("%a = cir.ptr_stride %odd, %n : (!L, !long) -> !L", [1, 1, 1]),
    (r#"%a = cir.get_member %inner[0] {name = "a"} : !cir.ptr<!Inner> -> !L"#, [1, 1, 1]),
    (
        r#"%0 = cir.get_member %inner[1] {name = "a"} : !cir.ptr<!Inner> -> !cir.ptr<!Longs>
        %a = cir.get_element %0[%n : !long] : !cir.ptr<!Longs> -> !L"#,
        [1, 1, 1],
    ),
    (
        r#"%0 = cir.get_member %inner[2] {name = "z"} : !cir.ptr<!Inner> -> !cir.ptr<!cir.complex<!long>>
        %a = cir.complex.imag_ptr %0 : !cir.ptr<!cir.complex<!long>> -> !L"#,
        [1, 1, 1],
    ),
    (r#"%a = cir.get_member %tail[1] {name = "a"} : !cir.ptr<!Tail> -> !L"#, [1, 1, 8]),
    (
        r#"%0 = cir.ptr_stride %tail, %n : (!cir.ptr<!Tail>, !long) -> !cir.ptr<!Tail>
        %a = cir.get_member %0[1] {name = "a"} : !cir.ptr<!Tail> -> !L"#,
        [1, 1, 1],
    ),
    (r#"%a = cir.get_member %loose[0] {name = "a"} : !cir.ptr<!Loose> -> !L"#, [2, 1, 8]),
    ("%a = cir.base_class_addr nonnull %even [4] : !L -> !L", [4, 8, 8]),
    (r#"%a = cir.alloca "a" align(4) : !L"#, [4, 4, 4]),
    (r#"%a = cir.alloca "a" align(64) : !L"#, [8, 8, 8]),
    ("%a = cir.get_global @low : !L", [2, 2, 2]),
    ("%a = cir.const #cir.global_view<@packed, [1 : i32]> : !L", [1, 1, 1]),
    ("%a = cir.cast bitcast %any : !cir.ptr<!cir.void> -> !L", [8, 8, 8]),
    ("%a = cir.cast bitcast %bytes : !cir.ptr<!byte> -> !L", [1, 8, 8]),
    ("%a = cir.cast int_to_ptr %n : !long -> !L", [1, 8, 8]),
    (
        "%0 = cir.cast bitcast %odd : !L -> !cir.ptr<!cir.void>
        %a = cir.cast bitcast %0 : !cir.ptr<!cir.void> -> !L",
        [1, 1, 1],
    ),
    ("%a = cir.select if %c then %even else %odd : (!cir.bool, !L, !L) -> !L", [1, 1, 1]),
    (
        "%a = cir.ternary(%c, true { cir.yield %even : !L }, false { cir.yield %odd : !L })
          : (!cir.bool) -> !L",
        [1, 1, 1],
    ),
    (
        "cir.br ^turn(%even, %even : !L, !L)
        ^turn(%a: !L, %next: !L):
        cir.brcond %c ^turn(%next, %odd : !L, !L), ^done
        ^done:",
        [1, 1, 1],
    ),
    (
        "cir.br ^turn(%even : !L)
        ^turn(%a: !L):
        %next = cir.ptr_stride %a, %n : (!L, !long) -> !L
        cir.brcond %c ^turn(%next : !L), ^done
        ^done:",
        [8, 8, 8],
    ),
];

const MASKED_LOAD: &str = "%lanes = cir.cast bitcast %a : !L -> !cir.ptr<!V>
    %x = cir.vec.masked_load %lanes, %v, %v : !cir.ptr<!V>, !V, !V -> !V";

#[test]
fn an_access_claims_what_the_path_to_its_address_gives() {
    for &(path, [plain, volatile, atomic]) in PATHS {
        for (access, instruction, expected) in [
            ("%x = cir.load %a : !L, !long", "= load", plain),
            ("cir.store %n, %a : !long, !L", "store", plain),
            (MASKED_LOAD, "masked.load", plain),
            ("%x = cir.load volatile %a : !L, !long", "= load", volatile),
            ("cir.store atomic(seq_cst) %n, %a : !long, !L", "store", atomic),
            ("%x = cir.atomic.xchg seq_cst %a, %n : (!L, !long) -> !long", "atomicrmw", atomic),
        ] {
            let body = format!("{path}\n{access}");
            assert_eq!(claim(&body, instruction), expected, "{body}");
        }
    }
}

#[test]
fn a_record_is_read_as_the_source_aligns_it() {
    let ir = lower("%x = cir.load volatile %loose : !cir.ptr<!Loose>, !Loose");
    assert!(ir.contains("ptr align 2 %v2, i64 8, i1 1)"), "{ir}");
}

#[test]
fn a_stated_alignment_is_kept() {
    assert_eq!(claim("%x = cir.load align(16) %odd : !L, !long", "= load"), 16);
}
