//! Generated signatures must call, and be called by, clang's code.

mod linked;

use std::fmt::Write;

use circlet::TbaaMode;
use fastrand::Rng;

use crate::random_records::{CType, Class, Field, Machine, Record, Records, Scalar, Shapes};
use crate::support::lowering::lower_to_ir;
use crate::support::size_from_env;
use crate::tools::Scratch;

const SIGNATURES_PER_BATCH: usize = 100;

fn batches() -> u64 {
    size_from_env("CIRCLET_SIGNATURES", 100_usize).div_ceil(SIGNATURES_PER_BATCH) as u64
}

#[test]
#[ignore = "needs LLVM 22"]
fn x86_64_calls_carry_every_value_both_ways() {
    let machine = Machine::new("x86_64-linux-gnu");
    for seed in 0..batches() {
        let batch = Batch::generate(seed, &machine);
        let scratch = batch.files();
        let report = scratch.build_and_run(&["lowered.ll", "main.c"]);
        batch.assert_all_arrived(&report, seed);
    }
}

/// The same values must take the wide registers, and on a processor that has them, arrive.
#[test]
#[ignore = "needs LLVM 22"]
fn avx_calls_carry_every_value_both_ways() {
    let machine = Machine::new("x86_64-linux-gnu");
    let native = Scratch::new().run("clang-22", &["-march=native", "-dM", "-E", "-"], "");
    for (feature, seed) in (0..batches()).flat_map(|seed| [("avx", seed), ("avx512f", seed)]) {
        let batch = Batch { feature: Some(feature), ..Batch::generate(seed, &machine) };
        let flag = format!("-m{feature}");
        let mut wide = 0;
        for (signature, declarations) in batch.declarations(&flag) {
            let [ours, clangs] = declarations.map(|(result, params)| {
                let params = params.iter().filter(|it| it.starts_with('<') && it.ends_with('>'));
                let vectors = params.flat_map(|it| scalars("", it)).chain(result);
                vectors.filter(|it| it == "vector 256" || it == "vector 512").collect::<Vec<_>>()
            });
            assert_eq!(ours, clangs, "{feature}, seed {seed}: {}", batch.describe(signature));
            wide += ours.len();
        }
        assert!(wide > 0, "{feature}, seed {seed}");
        if native.contains(&format!("#define __{}__ ", feature.to_uppercase())) {
            let report = batch.files().build_and_run(&[&flag, "lowered.ll", "main.c"]);
            batch.assert_all_arrived(&report, seed);
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn aarch64_signatures_equal_clangs() {
    for triple in ["aarch64-linux-gnu", "arm64-apple-macos", "aarch64_be-linux-gnu"] {
        let machine = Machine::new(triple);
        for seed in 0..batches() {
            let batch = Batch::generate(seed, &machine);
            for (signature, [ours, clangs]) in batch.declarations("-O0") {
                assert_eq!(ours, clangs, "{triple}, seed {seed}: {}", batch.describe(signature));
            }
        }
    }
}

#[test]
#[ignore = "needs LLVM 22 with lld, QEMU's user mode and a C library for AArch64"]
fn aarch64_calls_carry_every_value_both_ways() {
    let machine = Machine::new("aarch64-linux-gnu");
    for seed in 0..batches() {
        let batch = Batch::generate(seed, &machine);
        let scratch = batch.files();
        let flags = ["-target", &machine.triple, "-w", "-static", "-fuse-ld=lld", "-oprogram"];
        scratch.run("clang-22", &[&flags[..], &["lowered.ll", "main.c"]].concat(), "");
        batch.assert_all_arrived(&scratch.run("qemu-aarch64", &["program"], ""), seed);
    }
}

/// A type that can be passed.
struct Value {
    /// Declares `T`.
    c: String,
    cir: String,
    /// Statements that set each byte of `v` that holds data.
    mask: String,
    /// Its padding bits must follow from its value.
    is_narrow: bool,
    /// C widens it when it is a variadic argument.
    is_promoted: bool,
}

/// Records that only a front end can lay out: C, the fields, and what ClangIR makes of it.
const LAID_OUT: &[(&str, &str, &str)] = &[
    ("float a; _Alignas(8) float b, c;", "a b c", "padded {!f32, !pad4, !f32, !pad4, !f32, !pad4}"),
    ("float a; _Alignas(8) float b;", "a b", "{data !f32, pad !pad4, data !f32, pad !pad4}"),
    (
        "char a; _Alignas(8) double b; _Alignas(16) int c;",
        "a b c",
        "padded {!u8, !f64, !u32, !pad12}",
    ),
    ("double a; unsigned char b[8];", "a b", "{!f64, !cir.array<!u8 x 8>}"),
    ("float a; int : 0; float b;", "a b", "{!f32, !f32}"),
    ("float a; int : 7;", "a", "{data !f32, empty !u8}"),
];

/// Records with more to them than their type shows, or that one AVX register may hold: C, the
/// field to check, the type with `@` for its name, and the end of its `#cir.record_layout`.
const SPECIAL: &[(&str, &str, &str, &str)] = &[
    (
        "struct ALIGNED(16) { long a[2]; }",
        "a",
        "struct<@ {!u64, !u64}>",
        "16, unadjusted_align = 8",
    ),
    (
        "struct { _Alignas(16) long a[2]; }",
        "a",
        "struct<@ {!u64, !u64}>",
        "16, unadjusted_align = 16",
    ),
    (
        "struct ALIGNED(32) { int a[8]; }",
        "a",
        "struct<@ {!cir.array<!u32 x 8>}>",
        "32, unadjusted_align = 4",
    ),
    (
        "struct ALIGNED(64) { int a[32]; }",
        "a",
        "struct<@ {!cir.array<!u32 x 32>}>",
        "64, unadjusted_align = 4",
    ),
    (
        "struct { _Alignas(16) float a[4]; }",
        "a",
        "struct<@ {!cir.array<!f32 x 4>}>",
        "16, unadjusted_align = 16",
    ),
    (
        "union TRANSPARENT { struct { float x, y; } a; int b[2]; }",
        "a",
        "union<@ {data !cir.array<!f32 x 2>, data !cir.array<!u32 x 2>}>",
        "4, transparent_union = true",
    ),
    (
        "union TRANSPARENT { unsigned char a; signed char b; }",
        "a",
        "union<@ {data !u8, data !cir.int<s, 8>}>",
        "1, transparent_union = true",
    ),
    ("struct { VECTOR(8) a; }", "a", "struct<@ {!v8}>", ""),
    (
        "struct { struct { VECTOR(16) v[1]; } a; }",
        "a",
        "struct<@ {!cir.struct<{!cir.array<!v16 x 1>}>}>",
        "",
    ),
    ("struct { VECTOR(8) a[2]; }", "a", "struct<@ {!cir.array<!v8 x 2>}>", ""),
    (
        "union { VECTOR(16) a; VECTOR(8) b; float c; }",
        "a",
        "union<@ {data !v16, data !v8, data !f32}>",
        "",
    ),
    ("union { VECTOR(8) a; int b; }", "a", "union<@ {data !v8, data !u32}>", ""),
    (
        "union { VECTOR(8) a; double b[2]; }",
        "a",
        "union<@ {data !v8, data !cir.array<!f64 x 2>}>",
        "",
    ),
];

/// A result, and the parameters.
type Declaration = (Vec<String>, Vec<String>);

struct Signature {
    /// Each indexes [`Batch::values`]. The last is the result.
    types: Vec<usize>,
    /// How many arguments come before the `...`, if there is one.
    fixed: Option<usize>,
}

impl Signature {
    fn args(&self) -> &[usize] {
        &self.types[..self.types.len() - 1]
    }

    fn params(&self) -> &[usize] {
        &self.args()[..self.fixed.unwrap_or(self.args().len())]
    }

    fn result(&self) -> usize {
        self.types[self.types.len() - 1]
    }

    fn param_list(&self, param: impl Fn(usize, usize) -> String) -> String {
        let params = self.params().iter().enumerate().map(|(at, ty)| param(at, *ty));
        params.chain(self.fixed.map(|_| "...".into())).collect::<Vec<_>>().join(", ")
    }
}

/// For signature `n`, C defines `cn` and CIR defines `cirn`. Each stores its arguments and returns
/// a stored value, and the other language calls it. Slot `k` of `sent` and `got` is for argument
/// `k`, and the next slot for the result.
struct Batch {
    records: Records,
    values: Vec<Value>,
    signatures: Vec<Signature>,
    /// The target feature that every function has.
    feature: Option<&'static str>,
}

impl Batch {
    fn generate(seed: u64, machine: &Machine) -> Self {
        // Small records, often of floats, are where the conventions have most to say.
        let mut machine = machine.clone();
        let floats = machine.scalars.iter().filter(|it| it.class == Class::Float).cloned();
        let floats: Vec<_> = floats.collect();
        (0..[4, 1, 20][seed as usize % 3]).for_each(|_| machine.scalars.extend(floats.clone()));
        let shapes = Shapes { most_fields: 2 + seed as usize % 2, ..Shapes::DIRECT };
        let records = Records::generate(seed, 150, shapes, &machine);

        let fields = records.all.iter().flat_map(|record| &record.fields);
        let bare = fields.filter_map(|field| match field {
            Field::Plain { ty: CType::Array(..) | CType::Record(_), .. } => None,
            Field::Plain { ty, .. } => Some(ty.clone()),
            _ => None,
        });
        let types = (0..records.all.len()).map(CType::Record).chain(bare.take(100));
        let mut values: Vec<_> = types.map(|ty| value(&records, &ty)).collect();
        values.extend(LAID_OUT.iter().enumerate().map(|(index, (c, fields, cir))| Value {
            c: format!("struct {{ {c} }} T"),
            cir: format!("!cir.struct<\"L{index}\" {cir}>"),
            mask:
                fields.split(' ').map(|name| format!("FILL(v.{name}, sizeof v.{name});")).collect(),
            is_narrow: false,
            is_promoted: false,
        }));
        let special = SPECIAL.iter().enumerate().cycle().take(4 * SPECIAL.len());
        values.extend(special.map(|(index, (c, field, cir, _))| Value {
            c: format!("{c} T"),
            cir: format!("!cir.{}", cir.replace('@', &format!("\"S{index}\""))),
            mask: format!("FILL(v.{field}, sizeof v.{field});"),
            is_narrow: false,
            is_promoted: c.contains("TRANSPARENT"),
        }));

        let mut rng = Rng::with_seed(seed);
        let signature = |_| {
            let count = rng.usize(1..=14);
            let fixed = (rng.u32(..3) == 0).then(|| rng.usize(1..=count));
            let pick = |at: usize| loop {
                let ty = rng.usize(..values.len());
                if !(values[ty].is_promoted && fixed.is_some_and(|it| (it..count).contains(&at))) {
                    break ty;
                }
            };
            Signature { types: (0..=count).map(pick).collect(), fixed }
        };
        let signatures = (0..SIGNATURES_PER_BATCH).map(signature).collect();
        Self { records, values, signatures, feature: None }
    }

    fn each(&self, text: fn(&Self, usize, &Signature) -> String) -> String {
        self.signatures.iter().enumerate().map(|(n, signature)| text(self, n, signature)).collect()
    }

    fn describe(&self, signature: &Signature) -> String {
        let types = signature.types.iter().map(|ty| format!("\n  {}", self.values[*ty].c));
        format!("fixed: {:?}{}\n{}", signature.fixed, types.collect::<String>(), self.records.c())
    }

    /// How each function that C defines is declared: by us, and by clang with `flag`.
    fn declarations(&self, flag: &str) -> impl Iterator<Item = (&Signature, [Declaration; 2])> {
        let (triple, source) =
            (&self.records.machine.triple, self.c_types() + &self.each(Self::c_use));
        let flags = ["-target", triple, flag, "-w", "-S", "-emit-llvm", "-o-", "-xc", "-"];
        let clangs = Scratch::new().run("clang-22", &flags, &source);
        let ours = lower_to_ir(&self.cir(), triple, TbaaMode::Auto).unwrap();
        self.signatures.iter().enumerate().map(move |(index, signature)| {
            (signature, [&ours, &clangs].map(|ir| declaration(ir, &format!("c{index}"))))
        })
    }

    fn files(&self) -> Scratch {
        let scratch = Scratch::new();
        let triple = &self.records.machine.triple;
        scratch.write("lowered.ll", &lower_to_ir(&self.cir(), triple, TbaaMode::Auto).unwrap());
        scratch.write("main.c", &self.c_program());
        scratch
    }

    fn assert_all_arrived(&self, report: &str, seed: u64) {
        let first = report.lines().next().unwrap_or_default();
        if let Some(index) = first.split(' ').next().and_then(|it| it.parse::<usize>().ok()) {
            panic!("seed {seed}: {report}{}", self.describe(&self.signatures[index]));
        }
        let values: usize = self.signatures.iter().map(|it| 2 * it.types.len()).sum();
        assert_eq!(report, format!("checked {values}\n"));
    }

    fn c_types(&self) -> String {
        let define = |(ty, value): (usize, &Value)| {
            format!("#define T T{ty}\ntypedef {};\n#undef T\n", value.c)
        };
        C_MACROS.to_owned()
            + &self.records.c()
            + &self.values.iter().enumerate().map(define).collect::<String>()
    }

    fn c_header(name: &str, signature: &Signature) -> String {
        let params = signature.param_list(|at, ty| format!("T{ty} a{at}"));
        format!("T{} {name}({params})", signature.result())
    }

    fn c_use(&self, n: usize, signature: &Signature) -> String {
        format!("{}; void *use{n} = c{n};\n", Self::c_header(&format!("c{n}"), signature))
    }

    fn c_program(&self) -> String {
        let mut text = String::from(C_PRELUDE) + &self.c_types();
        for (ty, Value { mask, is_narrow, .. }) in self.values.iter().enumerate() {
            let narrow = if *is_narrow { format!("*(T{ty} *)value |= 0;") } else { String::new() };
            _ = writeln!(
                text,
                "static void prepare{ty}(void *value, void *mask) {{ \
                   static T{ty} v; {mask} memcpy(mask, &v, sizeof v); {narrow} }}"
            );
        }
        let calls = (0..self.signatures.len()).map(|n| format!("test{n}(); "));
        let main = format!("{} printf(\"checked %d\\n\", checked);", calls.collect::<String>());
        format!("{text}{}int main(void) {{ {main} }}\n", self.each(Self::c_functions))
    }

    fn c_functions(&self, n: usize, signature: &Signature) -> String {
        let (last, result) = (signature.args().len(), signature.result());
        let (mut receive, mut send, mut prepare) = (String::new(), Vec::new(), String::new());
        for (at, ty) in signature.types.iter().enumerate() {
            _ = write!(prepare, "prepare{ty}(sent[{at}], masks[{at}]); ");
        }
        for (at, ty) in signature.args().iter().enumerate() {
            if signature.fixed == Some(at) {
                _ = write!(receive, "va_list list; va_start(list, a{}); ", at - 1);
            }
            if at >= signature.params().len() {
                _ = write!(receive, "T{ty} a{at} = va_arg(list, T{ty}); ");
            }
            _ = write!(receive, "*(T{ty} *)got[{at}] = a{at}; ");
            send.push(format!("*(T{ty} *)sent[{at}]"));
        }
        let [ours, clangs] =
            ["cir", "c"].map(|side| Self::c_header(&format!("{side}{n}"), signature));
        let send = send.join(", ");
        format!(
            "{ours}; void call{n}(void);
             {clangs} {{ {receive} return *(T{result} *)sent[{last}]; }}
             static void test{n}(void) {{
               scramble({last}); {prepare}
               *(T{result} *)got[{last}] = cir{n}({send}); compare({n}, {last}, \"C calls CIR\");
               call{n}(); compare({n}, {last}, \"CIR calls C\");
             }}\n"
        )
    }

    fn cir(&self) -> String {
        let define = |(ty, value): (usize, &Value)| format!("!T{ty} = {}\n", value.cir);
        let types: String = self.values.iter().enumerate().map(define).collect();
        let (records, functions) = (self.records.cir(), self.each(Self::cir_functions));
        let stated = SPECIAL.iter().enumerate().filter(|(_, it)| !it.3.is_empty());
        let layouts =
            stated.map(|(n, it)| format!("S{n} = #cir.record_layout<record_align = {}>", it.3));
        let layouts = layouts.collect::<Vec<_>>().join(", ");
        let header = format!("module attributes {{cir.record_layouts = {{{layouts}}}}}");
        format!("{CIR_TYPES}{records}{types}{header} {{\n{CIR_PRELUDE}{functions}}}\n")
    }

    fn cir_functions(&self, n: usize, signature: &Signature) -> String {
        let (last, result) = (signature.args().len(), signature.result());
        let slot = |array: &str, at: usize, ty: usize| {
            format!(
                "%{array}_index{at} = cir.const #cir.int<{at}> : !u32
                 %{array}_raw{at} = cir.call @{array}_slot(%{array}_index{at}) : (!u32) -> !cir.ptr<!u8>
                 %{array}{at} = cir.cast bitcast %{array}_raw{at} : !cir.ptr<!u8> -> !cir.ptr<!T{ty}>\n"
            )
        };
        let load = |at, ty| {
            slot("sent", at, ty)
                + &format!("%a{at} = cir.load %sent{at} : !cir.ptr<!T{ty}>, !T{ty}\n")
        };
        let store = |at, ty| {
            slot("got", at, ty)
                + &format!("cir.store %a{at}, %got{at} : !T{ty}, !cir.ptr<!T{ty}>\n")
        };
        let (mut receive, mut send) = (String::new(), String::new());
        for (at, &ty) in signature.args().iter().enumerate() {
            if signature.fixed == Some(at) {
                receive += "%list = cir.alloca \"list\" align(8) : !cir.ptr<!va_list>
                            cir.va_start %list : !cir.ptr<!va_list>\n";
            }
            if at >= signature.params().len() {
                _ = writeln!(receive, "%a{at} = cir.va_arg %list : (!cir.ptr<!va_list>) -> !T{ty}");
            }
            receive += &store(at, ty);
            send += &load(at, ty);
        }
        let list = |each: fn((usize, &usize)) -> String| {
            signature.args().iter().enumerate().map(each).collect::<Vec<_>>().join(", ")
        };
        let (args, types) = (list(|(at, _)| format!("%a{at}")), list(|(_, ty)| format!("!T{ty}")));
        let declared = signature.param_list(|_, ty| format!("!T{ty}"));
        let params = signature.param_list(|at, ty| format!("%a{at}: !T{ty}"));
        let (load_result, store_result) = (load(last, result), store(last, result));
        let feature =
            self.feature.map(|it| format!("attributes {{\"cir.target-features\" = \"+{it}\"}}"));
        let feature = feature.unwrap_or_default();
        format!(
            "cir.func private @c{n}({declared}) -> !T{result}
             cir.func @cir{n}({params}) -> !T{result} {feature} {{
               {receive}{load_result}cir.return %a{last} : !T{result}
             }}
             cir.func @call{n}() {feature} {{
               {send}%a{last} = cir.call @c{n}({args}) : ({types}) -> !T{result}
               {store_result}cir.return
             }}\n"
        )
    }
}

const CIR_TYPES: &str = r#"
!u8 = !cir.int<u, 8>
!u32 = !cir.int<u, 32>
!u64 = !cir.int<u, 64>
!f32 = !cir.float
!v8 = !cir.vector<8 x !f32>
!v16 = !cir.vector<16 x !f32>
!f64 = !cir.double
!pad4 = !cir.array<!u8 x 4>
!pad12 = !cir.array<!u8 x 12>
!va_list = !cir.struct<"va_list" {!cir.array<!cir.ptr<!u8> x 4>}>
"#;

const CIR_PRELUDE: &str = "
cir.func private @sent_slot(!u32) -> !cir.ptr<!u8>
cir.func private @got_slot(!u32) -> !cir.ptr<!u8>
";

const C_MACROS: &str = "
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#define TRANSPARENT __attribute__((transparent_union))
#define VECTOR(floats) __typeof__(float __attribute__((vector_size(4 * floats))))
";

const C_PRELUDE: &str = r#"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define FILL(place, size) memset(&(place), 255, size)
enum { SLOT = 1 << 14 };
static _Alignas(256) unsigned char sent[16][SLOT], got[16][SLOT], masks[16][SLOT];
static int checked;
void *sent_slot(unsigned at) { return sent[at]; }
void *got_slot(unsigned at) { return got[at]; }
static void scramble(int last) {
  for (int at = 0; at <= last; at++)
    for (int byte = 0; byte < SLOT; byte++) sent[at][byte] = byte < 512 ? rand() : byte;
  memset(masks, 0, sizeof masks);
}
static void compare(int signature, int last, const char *way) {
  for (int at = 0; at <= last; at++, checked++)
    for (int byte = 0; byte < SLOT; byte++)
      if ((sent[at][byte] ^ got[at][byte]) & masks[at][byte]) {
        printf("%d loses byte %d of value %d when %s\n", signature, byte, at, way);
        break;
      }
  fflush(stdout);
  memset(got, 0, sizeof got);
}
"#;

fn value(records: &Records, ty: &CType) -> Value {
    let (is_narrow, is_promoted) = match ty {
        CType::Scalar(Scalar { class: Class::BitInt, .. }) => (true, false),
        CType::Scalar(Scalar { class, bits, .. }) => {
            (*class == Class::Bool, *bits < if *class == Class::Float { 64 } else { 32 })
        }
        _ => (false, false),
    };
    let (c, cir, mask) = (records.declare(ty, "T"), records.op_type(ty), mask(records, ty, "v"));
    Value { c, cir, mask, is_narrow, is_promoted }
}

fn mask(records: &Records, ty: &CType, place: &str) -> String {
    match ty {
        CType::Scalar(scalar) => format!("FILL({place}, {});", scalar.bits.div_ceil(8)),
        CType::Pointer(_) => format!("FILL({place}, 8);"),
        CType::Vector(lane, lanes) => format!("FILL({place}, {});", lanes * lane.bits / 8),
        CType::Complex(Scalar { bits, .. }) => {
            format!("FILL(__real__ {place}, {0}); FILL(__imag__ {place}, {0});", bits / 8)
        }
        CType::Array(element, length) => {
            (0..*length).map(|at| mask(records, element, &format!("{place}[{at}]"))).collect()
        }
        CType::Record(index) => record_mask(records, &records.all[*index], place),
    }
}

fn record_mask(records: &Records, record: &Record, place: &str) -> String {
    let each = record.fields.iter().map(|field| match field {
        Field::Plain { name, ty, .. } => mask(records, ty, &format!("{place}.{name}")),
        Field::Anonymous(inner) => record_mask(records, inner, place),
        Field::Unit { fields, .. } => {
            fields.iter().map(|(name, _)| format!("{place}.{name} = -1;")).collect()
        }
        Field::Flexible { .. } | Field::Bitfield { .. } => String::new(),
    });
    each.collect()
}

/// The result and parameters of a declared function, without what has no bearing on the call. A
/// struct result becomes its scalars, which is how LLVM returns it.
fn declaration(ir: &str, name: &str) -> Declaration {
    let line = ir.lines().filter_map(|line| line.strip_prefix("declare "));
    let (result, rest) = line.filter_map(|it| it.split_once(&format!(" @{name}("))).next().unwrap();
    let result = result.replace("dso_local ", "").replace("noundef ", "");
    let params = split_list(&rest[..rest.rfind(')').unwrap()]).into_iter().map(|param| match param
        .split_once("sret(")
    {
        Some((_, rest)) => format!("sret {}", rest.rsplit_once("align").unwrap().1),
        None if param.starts_with("ptr") => "ptr".into(),
        None => param.replace(" noundef", ""),
    });
    (scalars(ir, &result), params.collect())
}

fn scalars(ir: &str, ty: &str) -> Vec<String> {
    let inner = ty.trim_matches(['<', '>']);
    let counted = inner.trim_start_matches('[').split_once(" x ");
    match (ty.as_bytes()[0], counted) {
        (b'%', _) => {
            let body = ir.lines().find_map(|line| line.strip_prefix(&format!("{ty} = type ")));
            scalars(ir, body.unwrap())
        }
        _ if inner.starts_with('{') => {
            split_list(&inner[1..inner.len() - 1]).iter().flat_map(|it| scalars(ir, it)).collect()
        }
        (b'[', Some((count, element))) => {
            let element = scalars(ir, &element[..element.len() - 1]);
            (0..count.parse().unwrap()).flat_map(|_| element.clone()).collect()
        }
        // Any vector of one size takes the same register.
        (b'<', Some((count, lane))) => {
            let named =
                [("half", 16), ("float", 32), ("double", 64)].into_iter().find(|it| it.0 == lane);
            let bits: u32 = named.map_or_else(|| lane[1..].parse().unwrap(), |it| it.1);
            vec![format!("vector {}", count.parse::<u32>().unwrap().next_power_of_two() * bits)]
        }
        _ => vec![ty.into()],
    }
}

/// Splits at the commas that no bracket encloses.
fn split_list(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let parts = text.split(|it| {
        depth += i32::from("([{<".contains(it)) - i32::from(")]}>".contains(it));
        it == ',' && depth == 0
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).collect()
}
