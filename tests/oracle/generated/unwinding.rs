//! Random functions of cleanups, handlers, loops and jumps do what a small interpreter says, as they
//! are and once flattened.

use std::fmt::Write;

use circlet::Emit;
use fastrand::Rng;
use rayon::prelude::*;

use super::seeds;
use crate::support::lowering::{lowered, options};
use crate::support::passes::try_after;
use crate::tools::Scratch;

const FUNCTIONS: usize = 30;
const RUNS: usize = 40;

type Block = Vec<Statement>;

enum Statement {
    Say(u32),
    /// Calls a function that may throw an `int` or a `long`.
    Risk,
    Leave(Exit),
    If(Block, Block),
    /// `do` if it is set, and else `while`.
    Loop(bool, Block),
    /// Its cases are 0, 1 and so on.
    Switch(Vec<Block>),
    /// A block, and the label after it.
    Labelled(Block, u32),
    Cleanup(&'static str, Block, Block),
    /// The body, the handler for `int`, and that for everything.
    Try(Block, Option<Block>, Option<Block>),
}

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Break,
    Continue,
    Goto(u32),
    /// Of a constant.
    Return(u32),
    /// Of the function's variable, which holds what was last said.
    ReturnLast,
    Throw {
        is_int: bool,
    },
}

/// What the code being made may do.
#[derive(Clone, Default)]
struct Allowed {
    exits: Vec<Exit>,
    throws: bool,
    cleanup_depth: usize,
}

struct Maker {
    rng: Rng,
    numbers: std::ops::RangeFrom<u32>,
}

impl Maker {
    fn block(&mut self, depth: usize, allowed: &Allowed) -> Block {
        (0..self.rng.usize(1..4)).map(|_| self.statement(depth, allowed)).collect()
    }

    fn statement(&mut self, depth: usize, allowed: &Allowed) -> Statement {
        let (number, inner) = (self.numbers.next().unwrap(), depth.saturating_sub(1));
        let with = |exits: &[Exit]| Allowed { exits: [&allowed.exits, exits].concat(), ..*allowed };
        let is_in_cleanup = allowed.cleanup_depth > 0;
        match self.rng.usize(..if depth == 0 { 4 } else { 13 }) {
            0 if allowed.throws => Statement::Risk,
            1 | 2 => {
                let returns = [Exit::Return(number), Exit::ReturnLast];
                let exits = with(if is_in_cleanup { &[] } else { &returns }).exits;
                let leave = self.rng.choice(exits).map_or(Statement::Say(number), Statement::Leave);
                if self.rng.u8(..8) == 0 { leave } else { Statement::If(vec![leave], vec![]) }
            }
            4 => Statement::If(self.block(inner, allowed), self.block(inner, allowed)),
            5 | 6 => {
                let body = self.block(inner, &with(&[Exit::Break, Exit::Continue]));
                Statement::Loop(self.rng.bool(), body)
            }
            7 => {
                Statement::Switch([(); 2].map(|()| self.block(inner, &with(&[Exit::Break]))).into())
            }
            8 if !is_in_cleanup => {
                Statement::Labelled(self.block(inner, &with(&[Exit::Goto(number)])), number)
            }
            9..=11 if allowed.cleanup_depth < 2 => {
                let kind = ["normal", "eh", "all", "all"][self.rng.usize(..4)];
                let throws = allowed.throws && kind == "normal";
                let apart =
                    Allowed { exits: vec![], throws, cleanup_depth: allowed.cleanup_depth + 1 };
                Statement::Cleanup(
                    kind,
                    self.block(inner, allowed),
                    self.block(inner / 2 + 1, &apart),
                )
            }
            12 => {
                let catches_all = self.rng.bool();
                let body = Allowed { throws: allowed.throws || catches_all, ..allowed.clone() };
                let mut body = self.block(inner, &body);
                body.extend((allowed.throws || catches_all).then_some(Statement::Risk));
                let of_int = (!catches_all || self.rng.bool()).then(|| self.block(inner, allowed));
                Statement::Try(body, of_int, catches_all.then(|| self.block(inner, allowed)))
            }
            _ => Statement::Say(number),
        }
    }
}

const HARNESS: &str = r#"extern "C" {
int printf(const char *, ...);
static unsigned state;
int pick() { state = state * 1103515245 + 12345; return state >> 16 & 3; }
bool coin() { return pick() < 2; }
void say(int n) { printf("%d ", n); }
void risk() { if (coin()) return; if (coin()) throw 0; throw 0L; }
static void run(int function(), int runs) {
  while (runs--) try { printf("= %d\n", function()); } catch (...) { printf("threw\n"); }
}
"#;

/// Runs statements, and chooses as the harness does.
#[derive(Default)]
struct Interpreter {
    state: u32,
    last: u32,
    printed: String,
}

impl Interpreter {
    fn pick(&mut self) -> usize {
        self.state = self.state.wrapping_mul(1103515245).wrapping_add(12345);
        self.state as usize >> 16 & 3
    }

    fn coin(&mut self) -> bool {
        self.pick() < 2
    }

    fn block(&mut self, block: &[Statement]) -> Result<(), Exit> {
        block.iter().try_for_each(|it| self.statement(it))
    }

    fn statement(&mut self, statement: &Statement) -> Result<(), Exit> {
        let up_to = |own, result| if result == Err(own) { Ok(()) } else { result };
        match statement {
            Statement::Say(number) => {
                self.last = *number;
                self.printed += &format!("{number} ");
                Ok(())
            }
            Statement::Risk if self.coin() => Ok(()),
            Statement::Risk => Err(Exit::Throw { is_int: self.coin() }),
            Statement::Leave(Exit::ReturnLast) => Err(Exit::Return(self.last)),
            Statement::Leave(exit) => Err(*exit),
            Statement::If(then, _) if self.coin() => self.block(then),
            Statement::If(_, otherwise) => self.block(otherwise),
            Statement::Loop(runs_first, body) => {
                let (mut is_free, mut result) = (*runs_first, Ok(()));
                while result.is_ok() && (std::mem::take(&mut is_free) || self.coin()) {
                    result = up_to(Exit::Continue, self.block(body));
                }
                up_to(Exit::Break, result)
            }
            Statement::Switch(cases) => {
                let mut from_here = cases.iter().skip(self.pick());
                up_to(Exit::Break, from_here.try_for_each(|case| self.block(case)))
            }
            Statement::Labelled(body, label) => up_to(Exit::Goto(*label), self.block(body)),
            Statement::Cleanup(kind, body, cleanup) => {
                let result = self.block(body);
                let unwinds = matches!(result, Err(Exit::Throw { .. }));
                if *kind == "all" || unwinds == (*kind == "eh") {
                    self.block(cleanup)?;
                }
                result
            }
            Statement::Try(body, of_int, of_all) => match (self.block(body), of_int, of_all) {
                (Err(Exit::Throw { is_int: true }), Some(handler), _)
                | (Err(Exit::Throw { .. }), _, Some(handler)) => self.block(handler),
                (result, ..) => result,
            },
        }
    }
}

const PRELUDE: &str = "!s32i = !cir.int<s, 32> !ints = !cir.ptr<!s32i>
cir.global \"private\" constant external @_ZTIi : !cir.ptr<!cir.int<u, 8>>
cir.func private @pick() -> !s32i attributes {nothrow}
cir.func private @coin() -> !cir.bool attributes {nothrow}
cir.func private @say(!s32i) attributes {nothrow}
cir.func private @risk()\n";

/// The ops of a block, each named after `place`, and the end of the region.
fn text(block: &[Statement], place: &str) -> String {
    let ops = block.iter().zip(0..).map(|(it, index)| text_of(it, &format!("{place}_{index}")));
    ops.chain(["cir.yield\n".into()]).collect()
}

fn text_of(statement: &Statement, v: &str) -> String {
    let inner = |block: &Block| text(block, v);
    let coin = format!("%{v} = cir.call @coin() : () -> !cir.bool\n");
    let handler = |head: &str, block: &Option<Block>| {
        let Some(block) = block.as_ref().map(inner) else { return String::new() };
        format!(
            "catch {head} (%{v}: !cir.eh_token) {{
             %{v}c, %{v}p = cir.begin_catch %{v} : !cir.eh_token -> (!cir.catch_token, !ints)
             cir.cleanup.scope {{ {block} }} cleanup all {{
               cir.end_catch %{v}c : !cir.catch_token cir.yield }}
             cir.yield }}\n"
        )
    };
    match statement {
        Statement::Say(number) => format!(
            "%{v} = cir.const #cir.int<{number}> : !s32i cir.store %{v}, %last : !s32i, !ints
             cir.call @say(%{v}) : (!s32i) -> ()\n"
        ),
        Statement::Risk => "cir.call @risk() : () -> ()\n".into(),
        Statement::Leave(exit) => {
            let give = |value| format!("%{v} = {value} cir.return %{v} : !s32i");
            let jump = match exit {
                Exit::Break => "cir.break".into(),
                Exit::Continue => "cir.continue".into(),
                Exit::Goto(label) => format!("cir.goto \"l{label}\""),
                Exit::Return(number) => give(format!("cir.const #cir.int<{number}> : !s32i")),
                _ => give("cir.load %last : !ints, !s32i".into()),
            };
            format!("{jump}\n^{v}:\n")
        }
        Statement::If(then, otherwise) => {
            format!("{coin} cir.if %{v} {{ {} }} else {{ {} }}\n", inner(then), inner(otherwise))
        }
        Statement::Loop(true, body) => {
            format!("cir.do {{ {} }} while {{ {coin} cir.condition(%{v}) }}\n", inner(body))
        }
        Statement::Loop(false, body) => {
            format!("cir.while {{ {coin} cir.condition(%{v}) }} do {{ {} }}\n", inner(body))
        }
        Statement::Switch(cases) => {
            let case =
                |(n, it)| format!("cir.case(equal, [#cir.int<{n}> : !s32i]) {{ {} }}", inner(it));
            let cases: String = cases.iter().enumerate().map(case).collect();
            format!(
                "%{v} = cir.call @pick() : () -> !s32i cir.switch(%{v} : !s32i) {{ {cases} cir.yield }}\n"
            )
        }
        Statement::Labelled(body, label) => {
            format!("cir.scope {{ {} }} cir.br ^{v}\n^{v}: cir.label \"l{label}\"\n", inner(body))
        }
        Statement::Cleanup(kind, body, cleanup) => {
            format!(
                "cir.cleanup.scope {{ {} }} cleanup {kind} {{ {} }}\n",
                inner(body),
                inner(cleanup)
            )
        }
        Statement::Try(body, of_int, of_all) => {
            let int = "[type #cir.global_view<@_ZTIi> : !cir.ptr<!cir.int<u, 8>>]";
            format!(
                "cir.try {{ {} }} {}{}\n",
                inner(body),
                handler(int, of_int),
                handler("all", of_all)
            )
        }
    }
}

/// The module, the C++ that runs it, and what that must print.
fn program(seed: u64) -> (String, String, String) {
    let mut maker = Maker { rng: Rng::with_seed(seed), numbers: 1.. };
    let (mut cir, mut harness) = (PRELUDE.to_owned(), format!("{HARNESS}int main() {{\n"));
    let mut interpreter = Interpreter::default();
    for index in 0..FUNCTIONS {
        let mut body = vec![Statement::Say(0)];
        body.extend(maker.block(4, &Allowed { throws: true, ..Allowed::default() }));
        body.push(Statement::Leave(Exit::ReturnLast));
        let (head, ops) = (format!("cir.func @f{index}() -> !s32i"), text(&body, "v"));
        let last = "%last = cir.alloca \"last\" align(4) : !ints";
        writeln!(cir, "{head} {{ {last} cir.scope {{ {ops} }} cir.unreachable }}").unwrap();
        writeln!(harness, "int f{index}(); run(f{index}, {RUNS});").unwrap();
        for _ in 0..RUNS {
            let ending = match interpreter.block(&body) {
                Err(Exit::Return(number)) => format!("= {number}\n"),
                _ => "threw\n".into(),
            };
            interpreter.printed += &ending;
        }
    }
    (cir, harness + "}}\n", interpreter.printed)
}

#[test]
#[ignore = "needs LLVM 22"]
fn cleanups_and_handlers_run_as_written_and_flattened() {
    let flat = ["cir-flatten-cfg", "cir-goto-solver"];
    let in_registers = [&flat[..], &["mem2reg", "canonicalize", "cse"]].concat();
    seeds(16).into_par_iter().for_each(|seed| {
        let ((cir, harness, expected), scratch) = (program(seed), Scratch::new());
        scratch.write("harness.cpp", &harness);
        for passes in [&[], &flat[..1], &flat[..], &in_registers[..]] {
            let after =
                try_after(&cir, passes).unwrap_or_else(|it| panic!("{seed}, {passes:?}: {it}"));
            scratch.write("code.ll", &lowered(&after, &options(Emit::LlvmIr)));
            let flags = ["-fverify-intermediate-code", "code.ll", "harness.cpp", "-lstdc++"];
            let printed = scratch.build_and_run(&flags);
            let same = printed.lines().zip(expected.lines()).take_while(|(a, b)| a == b).count();
            assert!(printed == expected, "seed {seed}, {passes:?}: `@f{}` differs", same / RUNS);
        }
    });
}
