//! Exceptions that flat code does not show by its paths alone are caught as they were before.

use circlet::{Emit, Era, PassManager, ToEra};
use rayon::prelude::*;

use crate::support::lowering::{lowered, options, verified};
use crate::support::passes::try_after;
use crate::tools::Scratch;

const HARNESS: &str = r#"#include <cstdio>
#include <cstdlib>
#include <exception>
struct Fragile { ~Fragile() noexcept(false) { throw 0; } };
extern "C" {
void f();
void risk() { throw 0; }
void fragile() { throw Fragile(); }
void mark() { std::printf("cleanup "); }
void quit() { std::puts("quit"); std::exit(0); }
}
int main() { std::set_terminate([] { std::puts("terminate"); std::exit(0); }); f(); }"#;

fn module(body: &str) -> String {
    format!(
        "!info = !cir.ptr<!cir.int<u, 8>>
        module attributes {{cir.lang = #cir.lang<cxx>}} {{
        cir.global \"private\" constant external @_ZTIi : !info
        cir.global \"private\" constant external @_ZTIl : !info
        cir.func private @risk()
        cir.func private @fragile()
        cir.func private @mark() attributes {{nothrow}}
        cir.func private @quit() attributes {{nothrow}}
        cir.func @stop() attributes {{nothrow}} {{ {} cir.unreachable }}
        cir.func @f() {{ {body} cir.return }} }}",
        call("quit")
    )
}

fn call(name: &str) -> String {
    format!("cir.call @{name}() : () -> ()\n")
}

/// A `cir.try` with one idle handler, for a type info or for `all`. Its values are named after `v`.
fn catching(v: &str, caught: &str, body: &str) -> String {
    let head = match caught {
        "all" => "all".into(),
        _ => format!("[type #cir.global_view<@{caught}> : !info]"),
    };
    format!(
        "cir.try {{ {body} cir.yield }} catch {head} (%{v}: !cir.eh_token) {{
           %{v}c, %{v}p = cir.begin_catch %{v} : !cir.eh_token -> (!cir.catch_token, !info)
           cir.end_catch %{v}c : !cir.catch_token
           cir.yield }}\n"
    )
}

/// `cleanup` ends its own region.
fn cleaning(body: &str, cleanup: &str) -> String {
    format!("cir.cleanup.scope {{ {body} cir.yield }} cleanup eh {{ {}{cleanup} }}\n", call("mark"))
}

fn prints_after_any_passes(cir: &str, expected: &str) {
    let (scratch, flat) = (Scratch::new(), "cir-flatten-cfg");
    scratch.write("harness.cpp", HARNESS);
    scratch.run("clang-22", &["-c", "harness.cpp"], "");
    let after = |cir: &str, passes| try_after(cir, passes).unwrap_or_else(|it| panic!("{it}"));
    let mut all = vec![cir.to_owned()];
    let pipelines: [&[_]; 3] = [&[flat], &[flat, "canonicalize"], &[flat, "inline", flat]];
    all.extend(pipelines.map(|passes| after(cir, passes)));
    // Without tokens, a pad lists its types, but not always a `catch (...)`.
    let to_older = ToEra::new(Era::Llvm22).with_lenient(true);
    let older = PassManager::new().add(to_older).run(verified(&all[1])).unwrap();
    let older = circlet::print(older.module(), &Default::default()).to_string();
    all.extend([after(&older, &["canonicalize"]), older]);
    all.dedup();
    for text in all {
        scratch.write("code.ll", &lowered(&text, &options(Emit::LlvmIr)));
        let flags = ["-fverify-intermediate-code", "code.ll", "harness.o", "-lstdc++"];
        assert_eq!(scratch.build_and_run(&flags), expected, "{text}");
    }
}

/// If the unwinder finds no handler, it terminates and runs no cleanup.
#[test]
#[ignore = "needs LLVM 22"]
fn a_cleanup_runs_though_no_path_leads_from_it_to_the_handler() {
    let quit = call("quit");
    let rethrows = "%e = cir.alloc.exception 4 -> !info cir.throw %e : !info, @_ZTIi
        cir.unreachable ^never:";
    let cleanups = [
        format!("{quit} cir.unreachable"),
        format!(
            "%t = cir.const #cir.bool<true> : !cir.bool
            cir.if %t {{ {quit} cir.unreachable }} cir.yield"
        ),
        format!("{} cir.yield", call("stop")),
        format!("{} {quit} cir.yield", catching("inner", "all", rethrows)),
    ];
    cleanups.par_iter().for_each(|cleanup| {
        let risk = call("risk");
        for body in [
            catching("a", "_ZTIi", &cleaning(&risk, cleanup)),
            catching("a", "all", &cleaning(&risk, cleanup)),
            catching("a", "all", &cleaning(&catching("b", "_ZTIl", &risk), cleanup)),
        ] {
            prints_after_any_passes(&module(&body), "cleanup quit\n");
        }
    });
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_destructor_of_another_modules_exception_may_throw() {
    let inner = cleaning(&catching("b", "all", &call("fragile")), "cir.yield");
    let body = catching("a", "_ZTIi", &inner) + &call("quit");
    prints_after_any_passes(&module(&body), "cleanup quit\n");
}
