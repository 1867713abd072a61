//! Debug info, as gdb and LLVM's DWARF tools read it from a built program.

use circlet::{Emit, LowerOptions};

use crate::support::fixtures::{CHAIN, LOCATIONS};
use crate::support::lowering::{lowered, with_debug_info, with_locations};
use crate::support::record_graphs::{chain, clique, doubling, pointing_records, ring};
use crate::tools::Scratch;

const FORMS: [Emit; 2] = [Emit::Dialect, Emit::LlvmIr];

/// `probe` prints an address inside the call to it. Inputs that have no `main` get this one.
const SUPPORT: &str = r#"#include <stdio.h>
void probe(void) { printf("%p\n", (char *)__builtin_return_address(0) - 1); }
__attribute__((weak)) int main(void) { return 0; }
"#;

/// A folder that holds `program`, whose DWARF is verified.
fn build(cir: &str, emit: Emit) -> Scratch {
    build_with(cir, &with_debug_info(emit))
}

fn build_with(cir: &str, options: &LowerOptions) -> Scratch {
    let scratch = Scratch::new();
    let text = lowered(cir, options);
    let ir = if options.emit == Emit::Dialect { scratch.translate(&text) } else { text };
    verify_ir(&scratch, &ir);
    scratch.write("input.ll", &ir);
    scratch.write("support.c", SUPPORT);
    scratch.run("clang-22", &["-w", "-no-pie", "-o", "program", "input.ll", "support.c"], "");
    assert!(scratch.run("llvm-dwarfdump-22", &["--verify", "program"], "").contains("No errors"));
    scratch
}

/// LLVM strips broken debug info with only a warning.
fn verify_ir(scratch: &Scratch, ir: &str) {
    assert!(scratch.run("opt-22", &["-S"], ir).contains("DICompileUnit"), "invalid debug info");
}

fn gdb(scratch: &Scratch, commands: &[&str]) -> String {
    let mut args =
        vec!["-batch", "-nx", "-iex", "set debuginfod enabled off", "-ex", "set width 0"];
    args.extend(commands.iter().flat_map(|command| ["-ex", command]).chain(["program"]));
    scratch.run("gdb", &args, "")
}

fn break_at(text: &str, op: &str) -> String {
    format!("break input.cir:{}", text.lines().position(|line| line.contains(op)).unwrap() + 1)
}

#[track_caller]
fn assert_in_order(mut text: &str, parts: &[&str]) {
    let whole = text;
    for part in parts {
        text = text.split_once(part).unwrap_or_else(|| panic!("no {part:?} in:\n{whole}")).1;
    }
}

/// The call stack of each call to `probe`.
fn stacks(scratch: &Scratch) -> Vec<String> {
    let addresses = scratch.run("sh", &["-c", "./program"], "");
    let args = ["--obj=program", "--basenames", "--pretty-print"];
    let text = scratch.run("llvm-symbolizer-22", &args, &addresses);
    text.trim().split("\n\n").map(|stack| stack.replace("\n (inlined by)", ",")).collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn gdb_walks_the_linked_list() {
    let text = include_str!("../../examples/list.cir");
    let stop = break_at(text, "%next = cir.load");
    for emit in FORMS {
        let scratch = build(text, emit);
        scratch.write("input.cir", text);
        let commands = [&*stop, "run", "print *node->next->next", "next", "up", "print first"];
        assert_in_order(
            &gdb(&scratch, &commands),
            &[
                "walk (",
                "%next = cir.load",
                "$1 = {value = 3, next = 0x0}",
                "cir.store %next, %node",
                "in main () at input.cir:",
                "$2 = {value = 1, next = 0x",
            ],
        );
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn gdb_shows_parameters_locals_and_globals() {
    let text = include_str!("../fixtures/debug/variables.cir");
    let until_call = break_at(text, "cir.call @show");
    for emit in FORMS {
        let scratch = build(text, emit);
        let locals = ["continue", "up", "info locals"];
        let start =
            ["break main", "run", &until_call, "continue", "step", "info args", "break probe"];
        let globals = ["print mixed", "print either", "print sizeof(struct Unused)"];
        // Only LLVM IR can mark a member as a bit-field.
        let last = if emit == Emit::LlvmIr { "'\\034', delta = -1}" } else { "'\\034'}" };
        assert_in_order(
            &gdb(&scratch, &[&start[..], &locals, &locals, &globals].concat()),
            &[
                "p = {field0 = 7, field1 = 2.5}\nn = 42\nb = {field0 = {1, 2, 3}}\nyes = true\n",
                "\ni = 1\none = 1\ncalls = 9\n",
                "\ni = 0.5\nhalf = 0.5\ncalls = 9\n",
                "$1 = {field0 = 65 'A', field1 = {{0, 0}, {0, 0}}, ratio = 1.5, field3 = 28 ",
                last,
                "$2 = {field0 = 258, field1 = 2 '\\002'}",
                "$3 = 16",
            ],
        );
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn gdb_shows_named_values_and_block_arguments() {
    let text = include_str!("../fixtures/debug/values.cir");
    let stops = ["%more = ", "First stop", "Second stop"].map(|it| break_at(text, it));
    let commands = [
        &[&*stops[0], "run", "continue", "print {n, sum, left}", "next", "next"][..],
        &["print more", "print grown", "delete", &stops[1], &stops[2], "continue", "info locals"],
        &["print {kept, limit, *count_addr}", "continue", "info locals", "up", "info locals"],
    ];
    for emit in FORMS {
        assert_in_order(
            &gdb(&build(text, emit), &commands.concat()),
            &[
                "$1 = {4, 4, 3}",
                "$2 = true\n$3 = 7\n",
                "clashes (kept=10, arg1=4)",
                "\ni = -10\ntwin = 0.5\nstart = 10\ncount = 5\ncount_addr = 0x",
                "$4 = {10, 3, 5}",
                "\ni = 3\ntwin = {field0 = 7, field1 = 2.5}\nyes = true\nchosen = 3\n",
                "\nten = 10\n",
            ],
        );
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_frame_of_a_chain_has_its_function_and_file() {
    for emit in FORMS {
        assert_eq!(
            stacks(&build(CHAIN, emit)),
            [
                "leaf at leaf.h:2:3, mid at mid.h:11:4, top at top.c:21:5, main at main.c:31:7",
                "leaf at leaf.h:2:3, mid at mid.h:12:4, top at top.c:21:5, main at main.c:31:7",
                "main at macros.h:40:2",
            ]
        );
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn inlined_calls_keep_their_frames_and_variables() {
    let text = include_str!("../fixtures/debug/calls.cir");
    for emit in FORMS {
        let scratch = build_with(text, &with_debug_info(emit).with_inline(true));
        assert_eq!(
            stacks(&scratch),
            [
                "leaf at leaf.h:2:3, mid at mid.h:11:4, top at top.c:21:5, main at main.c:31:7",
                "of_int at template.h:2:3, main at main.c:32:1",
                "of_double at template.h:2:3, main at main.c:33:1",
            ]
        );
        assert_in_order(
            &gdb(&scratch, &["break probe", "run", "bt", "frame 4", "info locals"]),
            &["leaf (z=3)", "mid (y=2)", "top (x=1)", "main ()", "w = 1"],
        );
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn forty_records_that_all_point_at_each_other() {
    for emit in FORMS {
        let scratch = build(&pointing_records(&clique(40), &[0]), emit);
        let dwarf = scratch.run("llvm-dwarfdump-22", &["--debug-info", "program"], "");
        assert_eq!(dwarf.matches("DW_TAG_member").count(), 1600);
        let commands = ["print sizeof(*g0.field39->field7)", "print &g0.field39->field7"];
        assert_in_order(&gdb(&scratch, &commands), &["$1 = 320", "$2 = (struct R7 **) 0x38"]);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_cycle_can_be_entered_at_each_record() {
    let graph = [vec![1, 0], vec![2, 0], vec![0, 1]];
    for entries in [&[0][..], &[1], &[2], &[2, 0, 1]] {
        let scratch = build(&pointing_records(&graph, entries), Emit::Dialect);
        let around = format!("whatis *g{}.field0->field0->field0->field0", entries[0]);
        assert_eq!(gdb(&scratch, &[&around]), format!("type = struct R{}\n", (entries[0] + 1) % 3));
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn mlir_translates_long_chains_and_deep_nests() {
    for graph in [chain(3000), ring(3000)] {
        let scratch = build(&pointing_records(&graph, &[0]), Emit::Dialect);
        let far = format!("whatis *g0{}", ".field0[0]".repeat(200) + ".field0");
        assert_eq!(gdb(&scratch, &[&far]), "type = struct R201\n");
    }
    let scratch = build(&doubling(16), Emit::Dialect);
    assert_eq!(gdb(&scratch, &["print sizeof(g.field1.field0)"]), "$1 = 16384\n");
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_form_of_location_is_accepted() {
    let scratch = Scratch::new();
    let dialect = lowered(LOCATIONS, &with_locations(Emit::Dialect));
    let args = ["--mlir-print-debuginfo", "--mlir-print-local-scope"];
    let chain = r#"loc(callsite("b.h":1:2 at callsite("c.h":3:4 at "a.c":5:6)))"#;
    assert!(scratch.run("mlir-opt-22", &args, &dialect).contains(chain));
    assert!(scratch.translate(&dialect).contains("define i32 @f("));
    verify_ir(&scratch, &lowered(LOCATIONS, &with_locations(Emit::LlvmIr)));
    FORMS.into_iter().for_each(|emit| _ = build(LOCATIONS, emit));
}
