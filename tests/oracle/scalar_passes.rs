//! Runs programs before and after the passes that work on values.

#[path = "../support/tangles.rs"]
mod tangles;

use std::fmt::Write;

use circlet::Emit;

use crate::support::lowering::{lowered, options};
use crate::support::passes::try_after;
use crate::support::size_from_env;
use crate::tools::Scratch;

fn run(cir: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("program.ll", &lowered(cir, &options(Emit::LlvmIr)));
    scratch.build_and_run(&["program.ll", "-lm"])
}

#[test]
#[ignore = "needs LLVM 22"]
fn tangled_control_flow_computes_the_same_after_passes() {
    let seeds = size_from_env("CIRCLET_TANGLES", 2);
    for seed in 0..seeds {
        let program = tangles::program(seed, 60);
        let expected = run(&program);
        for passes in tangles::PIPELINES {
            let after =
                try_after(&program, passes).unwrap_or_else(|it| panic!("{seed} {passes:?}: {it}"));
            let differs = run(&after).lines().zip(expected.lines()).position(|it| it.0 != it.1);
            assert_eq!(differs, None, "seed {seed}, {passes:?}: that function differs");
        }
    }
}

/// A function that prints the bytes of each result.
#[derive(Default)]
struct Computations {
    body: String,
    /// The op of each line that it prints.
    lines: Vec<String>,
}

impl Computations {
    /// In `op`, `%a` and `%b` stand for the constants.
    fn add(&mut self, op: &str, constants: &[&str], result: &str) {
        let n = self.lines.len();
        self.lines.push(format!("{op} of {constants:?}"));
        for (name, constant) in ["a", "b"].iter().zip(constants) {
            writeln!(self.body, "%{name}{n} = cir.const {constant}").unwrap();
        }
        let op = op.replace("%a", &format!("%a{n}")).replace("%b", &format!("%b{n}"));
        writeln!(
            self.body,
            "%r{n} = {op}\n%p{n} = cir.cast bitcast %bytes : !cir.ptr<!u128i> -> !cir.ptr<{result}>
            cir.store %r{n}, %p{n} : {result}, !cir.ptr<{result}>\ncir.call @show() : () -> ()"
        )
        .unwrap();
    }

    fn module(&self) -> String {
        format!(
            "!u128i = !cir.int<u, 128>
            cir.global external @bytes = #cir.int<0> : !u128i {{alignment = 16 : i64}}
            cir.func private @show()
            cir.func @compute() {{\n%bytes = cir.get_global @bytes : !cir.ptr<!u128i>\n{}cir.return\n}}",
            self.body
        )
    }
}

const SHOW: &str = r#"#include <stdio.h>
    extern unsigned long long bytes[2];
    void compute(void);
    void show(void) { printf("%016llx%016llx\n", bytes[1], bytes[0]); bytes[0] = bytes[1] = 0; }
    int main(void) { compute(); }"#;

const PREDICATES: [&str; 6] = ["lt", "le", "gt", "ge", "eq", "ne"];
const FLOATS: [&str; 4] = ["!cir.float", "!cir.double", "!cir.f80", "!cir.f128"];

fn integers(all: &mut Computations, bits: u32, signed: bool) {
    let ty = &format!("!cir.int<{}, {bits}>", if signed { 's' } else { 'u' });
    let (high, mask) = (i128::MAX >> (128 - bits), u128::MAX >> (128 - bits));
    let edges: Vec<_> = match signed {
        true => [0, 1, -1, 6, -77, high, -high - 1].map(|it| it.to_string()).into(),
        false => [0, 1, 6, mask / 7, mask / 2 + 1, mask].map(|it| it.to_string()).into(),
    };
    let constant = |value: &str| format!("#cir.int<{value}> : {ty}");
    for x in &edges {
        let a = &*constant(x);
        let counts = if signed {
            &["ffs", "clrsb", "abs"][..]
        } else {
            &["clz", "ctz", "popcount", "parity", "bitreverse"]
        };
        let swaps = (!signed && bits.is_multiple_of(16)).then_some(&"byte_swap");
        for op in ["inc", "dec", "minus", "not"].iter().chain(counts).chain(swaps) {
            all.add(&format!("cir.{op} %a : {ty}"), &[a], ty);
        }
        let casts =
            ["!cir.int<s, 8>", "!cir.int<u, 64>", "!cir.int<s, 128>"].map(|it| ("integral", it));
        let casts = casts.into_iter().chain(FLOATS.map(|it| ("int_to_float", it)));
        for (kind, to) in casts.chain([("int_to_bool", "!cir.bool")]) {
            all.add(&format!("cir.cast {kind} %a : {ty} -> {to}"), &[a], to);
        }
        for y in &edges {
            let pair = [a, &constant(y)];
            let traps = y == "0" || y == "-1" && *x == (-high - 1).to_string();
            let divisions = ["div", "rem"].into_iter().filter(|_| !traps);
            let others =
                ["add", "sub", "mul", "and", "or", "xor", "max", "min", "add.sat", "sub.sat"];
            for op in others.into_iter().chain(["rotate left", "rotate right"]).chain(divisions) {
                all.add(&format!("cir.{op} %a, %b : {ty}"), &pair, ty);
            }
            for side in ["left", "right"].iter().filter(|_| y == "1" || y == "6") {
                all.add(&format!("cir.shift({side}, %a : {ty}, %b : {ty}) -> {ty}"), &pair, ty);
            }
            for kind in PREDICATES {
                all.add(&format!("cir.cmp {kind} %a, %b : {ty}"), &pair, "!cir.bool");
            }
        }
    }
}

fn floats(all: &mut Computations, ty: &str) {
    let edges = ["0.0", "-0.0", "0.1", "-3.0", "100.75", "16777217.0"];
    let constant = |value: &str| format!("#cir.fp<{value}> : {ty}");
    for x in edges {
        let a = &*constant(x);
        all.add(&format!("cir.fneg %a : {ty}"), &[a], ty);
        let casts = FLOATS.map(|it| ("floating", it)).into_iter();
        for (kind, to) in
            casts.chain([("float_to_int", "!cir.int<s, 32>"), ("float_to_bool", "!cir.bool")])
        {
            all.add(&format!("cir.cast {kind} %a : {ty} -> {to}"), &[a], to);
        }
        for y in edges {
            let pair = [a, &constant(y)];
            // A NaN is not folded, and LLVM takes the remainder of a quad as a `long double`.
            let quotient = (!x.ends_with("0.0") || !y.ends_with("0.0")).then_some("fdiv");
            let remainder = (!y.ends_with("0.0") && ty != "!cir.f128").then_some("frem");
            for op in ["fadd", "fsub", "fmul"].into_iter().chain(quotient).chain(remainder) {
                all.add(&format!("cir.{op} %a, %b : {ty}"), &pair, ty);
            }
            for kind in PREDICATES {
                all.add(&format!("cir.cmp {kind} %a, %b : {ty}"), &pair, "!cir.bool");
            }
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn folds_give_what_the_ops_compute_on_edge_values() {
    let mut all = Computations::default();
    for (bits, signed) in
        [(8, true), (8, false), (32, true), (64, false), (128, true), (128, false)]
    {
        integers(&mut all, bits, signed);
    }
    FLOATS.iter().for_each(|ty| floats(&mut all, ty));
    let nan = "#cir.fp<0x7FC00000> : !cir.float";
    let others = "one uno".split(' ').chain(PREDICATES).map(|it| format!("cmp {it}"));
    for op in
        others.chain("ord ueq ugt uge ult ule true false".split(' ').map(|it| format!("fcmp {it}")))
    {
        for a in [
            nan,
            "#cir.fp<1.0> : !cir.float",
            "#cir.fp<2.0> : !cir.float",
            "#cir.fp<3.0> : !cir.float",
        ] {
            all.add(
                &format!("cir.{op} %a, %b : !cir.float"),
                &[a, "#cir.fp<2.0> : !cir.float"],
                "!cir.bool",
            );
        }
    }
    let folded = try_after(&all.module(), &["canonicalize"]).unwrap();
    let is_left = |line: &&str| {
        line.contains(" = cir.")
            && !["cir.const", "bitcast", "get_global"].iter().any(|it| line.contains(it))
    };
    assert_eq!(folded.lines().find(is_left), None);
    let [expected, found] = [all.module(), folded].map(|cir| {
        let scratch = Scratch::new();
        scratch.write("program.ll", &lowered(&cir, &options(Emit::LlvmIr)));
        scratch.write("show.c", SHOW);
        scratch.build_and_run(&["program.ll", "show.c", "-lm"])
    });
    assert_eq!(found.lines().count(), all.lines.len());
    for ((expected, found), op) in expected.lines().zip(found.lines()).zip(&all.lines) {
        assert_eq!(found, expected, "{op}");
    }
}
