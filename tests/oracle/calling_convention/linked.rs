//! Small modules that are linked with C, for what a signature's types alone do not decide.

use circlet::Emit;

use crate::support::lowering::{lowered, options};
use crate::tools::Scratch;

const TYPES: &str = "
!s8 = !cir.int<s, 8>
!s32 = !cir.int<s, 32>
!s64 = !cir.int<s, 64>
!f32 = !cir.float
!f64 = !cir.double
";

/// Builds the items with the C, from both forms and inlined, and checks what the program prints.
#[track_caller]
fn assert_prints(aliases: &str, items: &str, c: &str, expected: &str) {
    let triple = r#"cir.triple = "x86_64-unknown-linux-gnu""#;
    let cir = format!("{TYPES}{aliases}\nmodule attributes {{{triple}}} {{{items}}}");
    let scratch = Scratch::new();
    scratch.write("main.c", &format!("#include <stdio.h>\n{c}"));
    for (ir, level) in [
        (lowered(&cir, &options(Emit::LlvmIr)), "-O0"),
        (scratch.translate(&lowered(&cir, &options(Emit::Dialect))), "-O2"),
        (lowered(&cir, &options(Emit::LlvmIr).with_inline(true)), "-O2"),
    ] {
        scratch.write("lowered.ll", &ir);
        assert_eq!(scratch.build_and_run(&[level, "lowered.ll", "main.c"]), expected, "{ir}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn signatures_that_clang_has_lowered_link_with_their_source() {
    assert_prints(
        r#"!Big = !cir.struct<"Big" {data !s64, data !s64, data !s64}>
           !Halves = !cir.vector<2 x !cir.f16>
           !Mixed = !cir.struct<{data !f64, data !Halves}>
           !X87 = !cir.struct<{data !cir.f80, data !cir.f80}>"#,
        r#"cir.func @widen(%byte: !s8) -> !s32 {
             %0 = cir.cast integral %byte : !s8 -> !s32
             cir.return %0 : !s32
           }
           cir.func @second(%n: !s32, %halves: !Halves) -> !Halves { cir.return %halves : !Halves }
           cir.func private @mixed() -> !Mixed
           cir.func @tail() -> !Halves {
             %0 = cir.call @mixed() : () -> !Mixed
             %1 = cir.extract_member %0[1] : !Mixed -> !Halves
             cir.return %1 : !Halves
           }
           cir.func @imaginary(%make: !cir.ptr<!cir.func<() -> !X87>>) -> !cir.f80 {
             %0 = cir.call %make() : (!cir.ptr<!cir.func<() -> !X87>>) -> !X87
             %1 = cir.extract_member %0[1] : !X87 -> !cir.f80
             cir.return %1 : !cir.f80
           }
           cir.func private @last(!s32, ...) -> !s64
           cir.func @relay(%big: !cir.ptr<!Big> {llvm.align = 8 : i64, llvm.byval = !Big}) -> !s64 {
             %n = cir.const #cir.int<1> : !s32
             %0 = cir.call @last(%n, %big)
                 : (!s32, !cir.ptr<!Big> {llvm.align = 8 : i64, llvm.byval = !Big}) -> !s64
             cir.return %0 : !s64
           }"#,
        r#"#include <stdarg.h>
           typedef struct { long a, b, c; } Big;
           typedef struct { _Float16 a, b; } Halves;
           typedef struct { double d; Halves h; } Mixed;
           int widen(int); Halves second(int, Halves), tail(void); long relay(Big);
           long double imaginary(_Complex long double (*)(void));
           Mixed mixed(void) { return (Mixed){1, {2, 3}}; }
           static _Complex long double make(void) { return __builtin_complex(4.0L, 5.0L); }
           long last(int n, ...) { va_list l; va_start(l, n); return va_arg(l, Big).c; }
           int main(void) {
             printf("%d %g %g ", widen(0x1234ff), (double)second(0, (Halves){6, 7}).b, (double)tail().b);
             printf("%Lg %ld", imaginary(make), relay((Big){7, 8, 9}));
           }"#,
        "-1 7 3 5 9",
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_call_without_a_prototype_counts_its_vector_registers() {
    assert_prints(
        "!Open = !cir.ptr<!cir.func<(...) -> !s32>>
         !Two = !cir.ptr<!cir.func<(!f64, !f64) -> !s32>>",
        "cir.func no_proto private @count(...) -> !s32
         cir.func no_proto private @count_again(!f64) -> !s32
         cir.func @direct(%x: !f64) -> !s32 {
           %0 = cir.call @count(%x, %x, %x) : (!f64, !f64, !f64) -> !s32
           cir.return %0 : !s32
         }
         cir.func @as_declared(%x: !f64) -> !s32 {
           %0 = cir.call @count_again(%x) : (!f64) -> !s32
           cir.return %0 : !s32
         }
         cir.func @through(%f: !Open, %x: !f64) -> !s32 {
           %0 = cir.cast bitcast %f : !Open -> !Two
           %1 = cir.call %0(%x, %x) : (!Two, !f64, !f64) -> !s32
           cir.return %1 : !s32
         }",
        r#"asm(".globl count, count_again\ncount:\ncount_again: movzbl %al, %eax\nret");
           int count(), direct(double), as_declared(double), through(int (*)(), double);
           int main(void) { printf("%d %d %d", direct(0), as_declared(0), through(count, 0)); }"#,
        "3 1 2",
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_alignment_that_only_objects_show_is_kept() {
    assert_prints(
        r#"!Odd = !cir.struct<"Odd" {!s64, !s64, !s64}>
           !Page = !cir.struct<"Page" {!cir.array<!s64 x 32>}>
           !Line = !cir.struct<"Line" {!cir.array<!s64 x 8>}>"#,
        r#"cir.func private @make_page() -> !Page
           cir.func private @make_line() -> !Line
           cir.func private @take(!Odd, !Page)
           cir.func @pass_on(%odd: !Odd, %page: !Page) {
             %slot = cir.alloca "page" align(256) : !cir.ptr<!Page>
             cir.store %page, %slot : !Page, !cir.ptr<!Page>
             %0 = cir.call @make_page() : () -> !Page
             %1 = cir.call @make_line() : () -> !Line
             %2 = cir.load %slot : !cir.ptr<!Page>, !Page
             cir.call @take(%odd, %2) : (!Odd, !Page) -> ()
             cir.return
           }"#,
        r#"typedef struct { long a[3]; } Odd;
           typedef struct __attribute__((aligned(256))) { long a[32]; } Page;
           void *make_page(void *slot) { printf("%ld ", (long)slot % 256); return slot; }
           void *make_line(void *slot) { printf("%ld ", (long)slot % 64); return slot; }
           void take(Odd odd, Page page) { printf("%ld %ld", odd.a[2], page.a[31]); }
           void pass_on(Odd, Page);
           int main(void) { pass_on((Odd){{[2] = 1}}, (Page){{[31] = 2}}); }"#,
        "0 0 1 2",
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_tail_call_may_return_a_narrow_integer() {
    assert_prints(
        "",
        "cir.func private @inner(!s8) -> !s8
         cir.func @outer(%x: !s8) -> !s8 {
           %0 = cir.call @inner(%x) musttail : (!s8) -> !s8
           cir.return %0 : !s8
         }",
        r#"signed char outer(signed char);
           signed char inner(signed char x) { return -x; }
           int main(void) { printf("%d", outer(3)); }"#,
        "-3",
    );
}
