//! Lowered C++ shares guards, thread-locals, array cookies and member pointers with clang's code.

use circlet::TbaaMode;

use crate::support::lowering::lower_to_ir;
use crate::tools::Scratch;

const CIR: &str = r#"
!s32i = !cir.int<s, 32>
!u64i = !cir.int<u, 64>
!any = !cir.ptr<!cir.void>
!ints = !cir.ptr<!s32i>
!Wide = !cir.struct<"Wide" {data !cir.array<!s32i x 8>}>
!Box = !cir.struct<"Box" {data !s32i}>
!Base = !cir.struct<"Base" {data !cir.vptr}>
!Both = !cir.struct<"Both" {data !cir.vptr, data !Base}>
!of_base = !cir.method<!cir.func<() -> !s32i> in !Base>
!of_both = !cir.method<!cir.func<() -> !s32i> in !Both>
!function = !cir.ptr<!cir.func<(!any) -> !s32i>>

cir.func private @next() -> !s32i
cir.func private @destroy(!any)
cir.func private @release(!any, !u64i, !u64i)

// It names no guard, as in the incubator.
cir.global linkonce_odr comdat @shared = ctor : !s32i {
  %0 = cir.get_global @shared : !ints
  %1 = cir.call @next() : () -> !s32i
  cir.store %1, %0 : !s32i, !ints
}
cir.global external tls_dyn tls_refs = <"_ZTW4ours", "_ZTH4ours"> @ours = ctor : !s32i {
  %0 = cir.get_global thread_local @ours : !ints
  %1 = cir.call @next() : () -> !s32i
  cir.store %1, %0 : !s32i, !ints
}
cir.global "private" external tls_dyn tls_refs = <"_ZTW6theirs", "_ZTH6theirs"> @theirs : !s32i
cir.func @read_theirs() -> !s32i {
  %0 = cir.get_global thread_local @theirs : !ints
  %1 = cir.load %0 : !ints, !s32i
  cir.return %1 : !s32i
}
cir.func @delete_all(%p: !cir.ptr<!Wide>) {
  cir.delete_array %p : !cir.ptr<!Wide> delete_fn(@release)
    delete_params<size = true, alignment = 32> element_dtor(@destroy) element_align(32)
  cir.return
}
cir.func @call(%object: !cir.ptr<!Both>, %method: !of_base) -> !s32i {
  %0 = cir.derived_method %method[8] : !of_base -> !of_both
  %callee, %this = cir.get_method %0, %object : (!of_both, !cir.ptr<!Both>) -> (!function, !any)
  %1 = cir.call %callee(%this) : (!function, !any) -> !s32i
  cir.return %1 : !s32i
}
// Box box = {}; Setter six(&box.n); return box;
cir.func @changed_by_a_destructor() -> !Box {
  %box = cir.alloca "__retval" align(4) : !cir.ptr<!Box>
  %n = cir.get_member %box[0] {name = "n"} : !cir.ptr<!Box> -> !ints
  %zero = cir.const #cir.int<0> : !s32i
  cir.store %zero, %n : !s32i, !ints
  cir.cleanup.scope {
    %0 = cir.load %box : !cir.ptr<!Box>, !Box
    cir.return %0 : !Box
  } cleanup normal {
    %six = cir.const #cir.int<6> : !s32i
    cir.store %six, %n : !s32i, !ints
    cir.yield
  }
  cir.trap
}
cir.global external @by_slot = #cir.method<vtable_index = 1> : !of_base
cir.func @type_of(%object: !cir.ptr<!cir.vptr>) -> !any {
  %0 = cir.load %object : !cir.ptr<!cir.vptr>, !cir.vptr
  %1 = cir.vtable.get_type_info %0 : !cir.vptr -> !any
  cir.return %1 : !any
}
"#;

const CXX: &str = r#"
#include <typeinfo>
struct Box { int n; };
struct alignas(32) Wide { int n[8]; ~Wide() {} };
struct First { virtual void first() {} };
struct Base { virtual int f() { return 0; } virtual int g() { return 1; } int h() { return g() + 1; } };
struct Both : First, Base { int g() override { return 7; } };
extern "C" {
  int printf(const char *, ...), read_theirs(), call(Both *, int (Base::*)());
  void delete_all(Wide *), free(void *);
  Box changed_by_a_destructor();
  const std::type_info *type_of(Both *);
  extern int (Base::*by_slot)();
  int next() { static int count; return ++count; }
  void destroy(Wide *one) { printf("~%d ", one->n[0]); }
  void release(void *memory, unsigned long size, unsigned long align) {
    printf("%lu %lu ", size, align);
    free(memory);
  }
}
inline int shared = next();
extern thread_local int ours;
thread_local int theirs = next();
int main() {
  printf("%d %d ", shared, ours);
  printf("%d ", read_theirs());
  delete_all(new Wide[2]{{4}, {5}});
  Both both;
  printf("%d %d", call(&both, &Base::g), call(&both, &Base::h));
  printf(" %d %d %s", changed_by_a_destructor().n, (both.*by_slot)(), type_of(&both)->name());
}
"#;

#[test]
#[ignore = "needs LLVM 22"]
fn lowered_code_links_with_clangs() {
    let scratch = Scratch::new();
    scratch
        .write("ours.ll", &lower_to_ir(CIR, "x86_64-unknown-linux-gnu", TbaaMode::Auto).unwrap());
    scratch.write("theirs.cpp", CXX);
    for files in [["ours.ll", "theirs.cpp"], ["theirs.cpp", "ours.ll"]] {
        let printed = scratch.build_and_run(&[files[0], files[1], "-lstdc++"]);
        assert_eq!(printed, "1 2 3 ~5 ~4 96 32 7 8 6 7 4Both");
    }
}
