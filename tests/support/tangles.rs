//! Seeded programs whose control flow no front end would write: blocks inside regions, loops with
//! several entries, jumps into anything and constant conditions. Each prints a hash of its variables.

use std::fmt::Write;

const PRELUDE: &str = r#"!s8i = !cir.int<s, 8>
!s32i = !cir.int<s, 32>
!u32i = !cir.int<u, 32>
!Pair = !cir.struct<"Pair" {!u32i, !u32i}>
cir.func private @printf(!cir.ptr<!s8i>, ...) -> !s32i
cir.global constant external @format = #cir.const_array<"%u\0A\00" : !cir.array<!s8i x 4>> : !cir.array<!s8i x 4>
cir.global external @hash = #cir.int<0> : !u32i
cir.global external @fuel = #cir.int<0> : !u32i
cir.func no_inline @note(%x: !u32i) {
  %p = cir.get_global @hash : !cir.ptr<!u32i>
  %old = cir.load %p : !cir.ptr<!u32i>, !u32i
  %k = cir.const #cir.int<1000003> : !u32i
  %high = cir.mul %old, %k : !u32i
  %new = cir.add %high, %x : !u32i
  cir.store %new, %p : !u32i, !cir.ptr<!u32i>
  cir.return
}
cir.func no_inline @again() -> !cir.bool {
  %p = cir.get_global @fuel : !cir.ptr<!u32i>
  %old = cir.load %p : !cir.ptr<!u32i>, !u32i
  %new = cir.inc %old : !u32i
  cir.store %new, %p : !u32i, !cir.ptr<!u32i>
  %k = cir.const #cir.int<3> : !u32i
  %rest = cir.rem %new, %k : !u32i
  %some = cir.cast int_to_bool %rest : !u32i -> !cir.bool
  %limit = cir.const #cir.int<40> : !u32i
  %early = cir.cmp lt %new, %limit : !u32i
  %both = cir.and %some, %early : !cir.bool
  cir.return %both : !cir.bool
}
"#;

/// The passes that these programs are a test of.
pub const PIPELINES: &[&[&str]] = &[
    &["mem2reg"],
    &["cse", "canonicalize"],
    &["sroa", "mem2reg", "canonicalize", "cir-simplify", "cse", "canonicalize"],
    &["canonicalize", "cse", "mem2reg", "sroa", "mem2reg"],
    &[
        "mem2reg",
        "cse",
        "cir-flatten-cfg",
        "cir-goto-solver",
        "sroa",
        "mem2reg",
        "canonicalize",
        "cse",
    ],
];

const INT: &str = "!cir.ptr<!u32i>";
const PAIR: &str = "!cir.ptr<!Pair>";
const VARIABLES: usize = 5;

/// A module whose `main` prints one line for each of its functions.
pub fn program(seed: u64, functions: usize) -> String {
    let (mut text, mut main) = (PRELUDE.to_owned(), String::new());
    let mut rng = fastrand::Rng::with_seed(seed);
    for n in 0..functions {
        text += &Tangle { rng: rng.fork(), ..Tangle::default() }.function(n);
        writeln!(main, "cir.store %zero, %fuel : !u32i, {INT}\ncir.call @f{n}() : () -> ()")
            .unwrap();
        writeln!(main, "%h{n} = cir.load %hash : {INT}, !u32i").unwrap();
        writeln!(
            main,
            "%r{n} = cir.call @printf(%format, %h{n}) : (!cir.ptr<!s8i>, !u32i) -> !s32i"
        )
        .unwrap();
    }
    text + &format!(
        "cir.func @main() -> !s32i {{
        %text = cir.get_global @format : !cir.ptr<!cir.array<!s8i x 4>>
        %format = cir.cast array_to_ptrdecay %text : !cir.ptr<!cir.array<!s8i x 4>> -> !cir.ptr<!s8i>
        %hash = cir.get_global @hash : {INT}
        %fuel = cir.get_global @fuel : {INT}
        %zero = cir.const #cir.int<0> : !u32i
        {main}%status = cir.const #cir.int<0> : !s32i
        cir.return %status : !s32i\n}}\n"
    )
}

#[derive(Default)]
struct Tangle {
    rng: fastrand::Rng,
    text: String,
    names: usize,
    labels: usize,
}

/// What a statement stands in.
#[derive(Clone, Copy, Default)]
struct Around {
    depth: usize,
    is_loop: bool,
    /// Nothing may jump in.
    is_closed: bool,
    /// Nothing may jump out either.
    is_cleanup: bool,
}

impl Tangle {
    fn function(mut self, number: usize) -> String {
        self.line(format!("cir.func no_inline @f{number}() {{"));
        (0..VARIABLES)
            .for_each(|it| self.line(format!("%v{it} = cir.alloca \"v\" align(4) : {INT}")));
        (0..2).for_each(|it| self.line(format!("%p{it} = cir.alloca \"p\" align(4) : {PAIR}")));
        self.line(format!("%ref = cir.alloca \"ref\" align(8) : !cir.ptr<{PAIR}>"));
        self.line(format!("cir.store %p1, %ref : {PAIR}, !cir.ptr<{PAIR}>"));
        for place in 0..VARIABLES + 4 {
            let (value, address) = (self.constant(), self.address(place));
            self.line(format!("cir.store {value}, {address} : !u32i, {INT}"));
        }
        self.blocks(Around::default());
        (0..self.rng.usize(1..5)).for_each(|_| self.note());
        self.line("cir.br ^end\n^end:\ncir.label \"0\"\ncir.return\n}".into());
        let mut parts = self.text.split("LABEL");
        let first = parts.next().unwrap().to_owned();
        parts.fold(first, |text, part| text + &self.rng.usize(..=self.labels).to_string() + part)
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn name(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    fn define(&mut self, op: String) -> String {
        let name = format!("%{}", self.name());
        self.line(format!("{name} = {op}"));
        name
    }

    fn constant(&mut self) -> String {
        let number = self.rng.u32(..5);
        self.define(format!("cir.const #cir.int<{number}> : !u32i"))
    }

    fn address(&mut self, place: usize) -> String {
        let pair = match place.checked_sub(VARIABLES) {
            None => return format!("%v{place}"),
            Some(0 | 1) => "%p0".into(),
            Some(2 | 3) => self.define(format!("cir.load %ref : !cir.ptr<{PAIR}>, {PAIR}")),
            Some(_) => return self.define(format!("cir.get_global @hash : {INT}")),
        };
        self.define(format!(
            "cir.get_member {pair}[{}] {{name = \"m\"}} : {PAIR} -> {INT}",
            place % 2
        ))
    }

    fn any_address(&mut self) -> String {
        let place = self.rng.usize(..VARIABLES + 5);
        self.address(place)
    }

    fn value(&mut self) -> String {
        match self.rng.usize(..6) {
            0 | 1 => self.constant(),
            2 => {
                let (op, lhs, rhs) =
                    (["add", "xor", "mul", "sub"][self.rng.usize(..4)], self.value(), self.value());
                self.define(format!("cir.{op} {lhs}, {rhs} : !u32i"))
            }
            _ => {
                let address = self.any_address();
                self.define(format!("cir.load {address} : {INT}, !u32i"))
            }
        }
    }

    fn condition(&mut self) -> String {
        let (lhs, rhs) = (self.value(), self.value());
        self.define(format!("cir.cmp lt {lhs}, {rhs} : !u32i"))
    }

    /// A condition that is false in the end, for whatever could repeat.
    fn again(&mut self) -> String {
        self.define("cir.call @again() : () -> !cir.bool".into())
    }

    fn note(&mut self) {
        let value = self.value();
        self.line(format!("cir.call @note({value}) : (!u32i) -> ()"));
    }

    /// Some blocks, of which the last is left open.
    fn blocks(&mut self, around: Around) {
        let count = if self.rng.usize(..=2 * around.depth) == 0 { self.rng.usize(..7) } else { 0 };
        let names: Vec<_> = (0..count).map(|_| self.name()).collect();
        self.statements(around);
        for (index, next) in names.iter().enumerate() {
            let (earlier, later) =
                (names[self.rng.usize(..=index)], names[self.rng.usize(index..count)]);
            let branch = match self.rng.usize(..5) {
                0 => format!("cir.br ^b{later}"),
                1 => format!("cir.brcond {} ^b{earlier}, ^b{next}", self.again()),
                2 => format!(
                    "cir.switch.flat {} : !u32i, ^b{next} [1: ^b{later}, 2: ^b{later}]",
                    self.value()
                ),
                _ => format!("cir.brcond {} ^b{later}, ^b{next}", self.condition()),
            };
            self.line(format!("{branch}\n^b{next}:"));
            if !around.is_closed && self.rng.usize(..6) == 0 {
                self.labels += 1;
                self.line(format!("cir.label \"{}\"", self.labels));
            }
            self.statements(around);
        }
    }

    fn region(&mut self, around: Around) {
        self.line("{".into());
        self.blocks(Around { depth: around.depth + 1, ..around });
        let ending = match self.rng.usize(..16) {
            _ if around.is_cleanup => "yield",
            0 => "return",
            1 | 2 if around.is_loop => "break",
            3 if around.is_loop => "continue",
            _ => "yield",
        };
        self.line(format!("cir.{ending}\n}}"));
    }

    fn statements(&mut self, around: Around) {
        for _ in 0..self.rng.usize(..4) {
            let kind = self.rng.usize(..if around.depth < 3 { 16 } else { 9 });
            self.statement(kind, around);
        }
    }

    fn statement(&mut self, kind: usize, around: Around) {
        match kind {
            0..4 => {
                let (value, address) = (self.value(), self.any_address());
                self.line(format!("cir.store {value}, {address} : !u32i, {INT}"));
            }
            4 => self.line(format!("cir.copy %p0 to %p1 : {PAIR}")),
            5 => {
                let pair = self.define(format!("cir.load %p1 : {PAIR}, !Pair"));
                self.statement(0, around);
                self.line(format!("cir.store {pair}, %p0 : !Pair, {PAIR}"));
            }
            9 | 10 => {
                let condition = self.condition();
                self.line(format!("cir.if {condition}"));
                self.region(around);
                if kind == 10 {
                    self.line("else".into());
                    self.region(around);
                }
            }
            11 => {
                self.line("cir.scope".into());
                self.region(around);
            }
            12 => {
                self.line("cir.while {".into());
                let condition = self.again();
                self.line(format!("cir.condition({condition})\n}} do"));
                self.region(Around { is_loop: true, ..around });
            }
            13 => {
                let value = self.value();
                self.line(format!("cir.switch({value} : !u32i) {{"));
                for case in 0..self.rng.usize(..4) {
                    self.line(format!("cir.case(equal, [#cir.int<{case}> : !u32i])"));
                    self.region(around);
                }
                self.line("cir.yield\n}".into());
            }
            14 if !around.is_cleanup => {
                self.line("cir.cleanup.scope".into());
                self.region(Around { is_closed: true, ..around });
                self.line("cleanup normal".into());
                self.region(Around { is_closed: true, is_cleanup: true, ..around });
            }
            15 if !around.is_cleanup => {
                let condition = self.again();
                self.line(format!("cir.if {condition} {{\ncir.goto \"LABEL\"\n}}"));
            }
            _ => self.note(),
        }
    }
}
