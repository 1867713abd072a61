//! Layouts, judged by clang on records that nobody chose. `CIRCLET_RECORDS` sets how many there are
//! for each target.

use std::fmt::Write;

use circlet::{Emit, RecordInfo};
use fastrand::Rng;

use crate::random_records::{CType, Class, Field, Machine, Record, Records, Scalar, Shapes};
use crate::support::lowering::{lowered, on, options, try_lower};
use crate::support::numbers_after;
use crate::support::size_from_env;
use crate::tools::Scratch;

const TARGETS: &[&str] = &[
    "x86_64-linux-gnu",
    "i386-linux-gnu",
    "aarch64-linux-gnu",
    "arm64-apple-macosx",
    "armv7-linux-gnueabihf",
    "riscv64-linux-gnu",
    "wasm32-unknown-unknown",
    "x86_64-pc-windows-msvc",
    "powerpc64-linux-gnu",
    "s390x-linux-gnu",
    "aarch64_be-linux-gnu",
    "armeb-linux-gnueabi",
    "x86_64-apple-macosx",
    "x86_64-w64-windows-gnu",
    "x86_64-linux-gnux32",
    "i686-pc-windows-msvc",
    "i686-w64-windows-gnu",
    "aarch64-pc-windows-msvc",
    "riscv32-unknown-elf",
    "wasm64-unknown-unknown",
    "wasm32-unknown-emscripten",
    "powerpc64le-linux-gnu",
    "powerpc-linux-gnu",
    "loongarch64-linux-gnu",
];

const OTHER_SPELLINGS: &[&str] = &[
    "x86_64",
    "amd64-unknown-freebsd14.1",
    "x86_64-unknown-linux-musl",
    "x86_64-redhat-linux",
    "x86_64-apple-darwin23.1.0",
    "x86_64-w64-mingw32",
    "x86_64-windows",
    "x86_64-pc-win32",
    "i686-pc-linux-gnu",
    "i686-w64-mingw32",
    "aarch64-unknown-linux-android34",
    "aarch64-none-elf",
    "arm64-apple-macos14",
    "arm64-apple-ios17.0",
    "aarch64-apple-darwin",
    "arm-linux-gnueabi",
    "armv7a-unknown-linux-gnueabihf",
    "armv7",
    "thumbv7em-none-eabihf",
    "riscv64-unknown-elf",
    "wasm32-wasi",
    "wasm32-unknown-wasip1",
    "ppc64le-linux-gnu",
    "powerpc64-linux-musl",
    "s390x-ibm-linux",
];

fn record_count() -> usize {
    size_from_env("CIRCLET_RECORDS", 60)
}

fn clang_ir(triple: &str, c: &str) -> String {
    let args = ["-target", triple, "-w", "-S", "-emit-llvm", "-o", "-", "-xc", "-"];
    Scratch::new().run("clang-22", &args, c)
}

fn lowered_for(cir: &str, triple: &str, emit: Emit) -> String {
    try_lower(cir, &on(triple), &options(emit)).unwrap_or_else(|errors| panic!("{errors}"))
}

/// By name.
fn layouts(cir: &str, triple: &str) -> std::collections::HashMap<String, RecordInfo> {
    let verified = circlet::check(cir, &on(triple)).unwrap_or_else(|errors| panic!("{errors}"));
    circlet::records(&verified).into_iter().filter_map(|it| Some((it.name.clone()?, it))).collect()
}

fn data_layout_line(ir: &str) -> &str {
    ir.lines().find(|line| line.starts_with("target datalayout")).unwrap()
}

/// Asks clang for the value of each C expression and compares it with ours.
fn assert_clang_agrees(records: &Records, ours: &[(String, u64)]) {
    let triple = &records.machine.triple;
    let questions: String = ours.iter().map(|(question, _)| format!("{question},\n")).collect();
    let ir = clang_ir(triple, &format!("{}unsigned facts[] = {{{questions} 1}};", records.c()));
    let line = ir.lines().find(|line| line.starts_with("@facts")).unwrap();
    let theirs: Vec<_> = numbers_after(line, "i32 ").collect();
    assert_eq!(theirs.len(), ours.len() + 1);
    for ((question, ours), theirs) in ours.iter().zip(theirs) {
        assert_eq!(*ours, theirs, "{question} on {triple}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn each_triple_has_clangs_data_layout() {
    for triple in TARGETS.iter().chain(OTHER_SPELLINGS) {
        let ours = lowered_for("module {}", triple, Emit::LlvmIr);
        assert_eq!(data_layout_line(&ours), data_layout_line(&clang_ir(triple, "")), "{triple}");
    }
}

/// MLIR's importer writes the dlti, as it does for the real front end.
#[test]
#[ignore = "needs LLVM 22"]
fn dlti_with_its_triple_gives_clangs_data_layout() {
    for triple in TARGETS {
        let theirs = clang_ir(triple, "");
        let imported =
            Scratch::new().run("mlir-translate-22", &["--import-llvm"], data_layout_line(&theirs));
        let spec =
            imported.split("dlti.dl_spec = ").nth(1).unwrap().split(", llvm.").next().unwrap();
        let cir =
            format!("module attributes {{cir.triple = \"{triple}\", dlti.dl_spec = {spec}}} {{}}");
        let ours = lowered(&cir, &options(Emit::LlvmIr));
        assert_eq!(data_layout_line(&ours), data_layout_line(&theirs), "{triple}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn random_records_are_laid_out_as_by_clang_and_by_llvm() {
    let mut compared = 0;
    for (seed, triple) in (1..).zip(TARGETS) {
        let records =
            Records::generate(seed, record_count(), Shapes::DIRECT, &Machine::new(triple));
        let found = layouts(&records.cir(), triple);
        let mut facts = Vec::new();
        for (index, record) in records.all.iter().enumerate() {
            let (name, ours) = (records.c_name(index), &found[&format!("R{index}")]);
            facts.push((format!("sizeof({name})"), ours.size));
            facts.push((format!("_Alignof({name})"), ours.align));
            for (member, ours) in records.cir_members(record).iter().zip(&ours.members) {
                let question = |field| format!("__builtin_offsetof({name}, {field})");
                facts.extend(member.c_name.as_ref().map(|field| (question(field), ours.offset)));
            }
        }
        assert_clang_agrees(&records, &facts);
        compared += facts.len();

        let mut expected = Vec::new();
        for (index, record) in records.all.iter().enumerate() {
            let ours = &found[&format!("R{index}")];
            let members = records.cir_members(record).into_iter().zip(&ours.members);
            expected.push(ours.size);
            expected
                .extend(members.filter(|(it, _)| it.storage.is_some()).map(|(_, it)| it.offset));
        }
        assert_eq!(offsets_by_llvm(&records), expected, "{triple}");
    }
    println!("{compared} sizes, alignments and offsets on {} targets", TARGETS.len());
}

/// Each record's size and member offsets, as LLVM folds our lowered address arithmetic.
fn offsets_by_llvm(records: &Records) -> Vec<u64> {
    const BASE: u64 = 1 << 20;
    let mut cir = records.cir() + "!any = !cir.ptr<!cir.void>\n!int = !cir.int<s, 32>\n";
    cir += "cir.func private @note(!any)\n";
    for (index, record) in records.all.iter().enumerate() {
        let pointer = format!("!cir.ptr<!R{index}>");
        _ = writeln!(
            cir,
            "cir.func @r{index}() {{\n%base = cir.const #cir.ptr<{BASE} : i64> : {pointer}"
        );
        _ = writeln!(cir, "%one = cir.const #cir.int<1> : !int");
        let mut note = |value: &str, definition: String, ty: &str| {
            _ = writeln!(cir, "%{value} = {definition} -> {ty}");
            _ = writeln!(cir, "%any_{value} = cir.cast bitcast %{value} : {ty} -> !any");
            _ = writeln!(cir, "cir.call @note(%any_{value}) : (!any) -> ()");
        };
        note("next", format!("cir.ptr_stride %base, %one : ({pointer}, !int)"), &pointer);
        for (position, member) in records.cir_members(record).into_iter().enumerate() {
            let Some(storage) = member.storage else { continue };
            let access = format!("cir.get_member %base[{position}] {{name = \"\"}} : {pointer}");
            note(
                &format!("m{position}"),
                access,
                &format!("!cir.ptr<{}>", records.outside_body(&storage)),
            );
        }
        cir += "cir.return\n}\n";
    }
    let ir = lowered_for(&cir, &records.machine.triple, Emit::LlvmIr);
    let folded = Scratch::new().run("opt-22", &["-S", "-passes=instsimplify"], &ir);
    numbers_after(&folded.replace("(i32 ", "(i64 "), "inttoptr (i64 ").map(|at| at - BASE).collect()
}

/// With bit-fields, `#pragma pack` or `aligned`, the front end picks access units and padding. So
/// the CIR here has the members that clang's code generator picks, and the judge is its AST layout.
#[test]
#[ignore = "needs LLVM 22"]
fn records_padded_by_the_front_end_are_laid_out_as_by_clang() {
    let plain = Shapes { vectors: false, complex: false, bit_ints: false, ..Shapes::DIRECT };
    let shapes = Shapes { front_end_layout: true, ..plain };
    let mut compared = 0;
    for (seed, triple) in (101..).zip(TARGETS) {
        let mut records = Records::generate(seed, record_count(), shapes, &Machine::new(triple));
        if triple.ends_with("windows-gnu") {
            // There, clang 22 gives a zero-width bit-field under `#pragma pack` negative padding.
            records.all.iter_mut().for_each(|record| record.pragma_pack = None);
        }
        let uses = (0..records.all.len()).map(|index| {
            format!("void *use{index}({} *p) {{ return p + 1; }}\n", records.c_name(index))
        });
        let ir = clang_ir(triple, &(records.c() + &uses.collect::<String>()));
        let types = ir.lines().filter_map(|line| line.strip_prefix('%')?.split_once(" = type "));
        let cir = types
            .enumerate()
            .map(|(index, (name, body))| format!("!t{index} = {}\n", as_cir(name, body)));
        let found = layouts(&cir.collect::<String>(), triple);

        let mut facts = Vec::new();
        for (index, record) in records.all.iter().enumerate() {
            let (name, ours) = (records.c_name(index), &found[&format!("R{index}")]);
            facts.push((format!("sizeof({name})"), ours.size));
            for field in &record.fields {
                // A record that holds no data gets no member.
                let Field::Plain { name: field, ty: CType::Scalar(_) | CType::Pointer(_), .. } =
                    field
                else {
                    continue;
                };
                let offsets = ours.members.iter().map(|member| member.offset);
                let any = offsets.map(|at| format!("__builtin_offsetof({name}, {field}) == {at}"));
                facts.push((any.collect::<Vec<_>>().join(" || "), 1));
            }
        }
        assert_clang_agrees(&records, &facts);
        compared += facts.len();
    }
    println!("{compared} sizes and offsets on {} targets", TARGETS.len());
}

/// An LLVM struct, such as `<{ i8, [3 x i8], %struct.R1 }>`, as a CIR record.
fn as_cir(name: &str, body: &str) -> String {
    fn member(ty: &str) -> String {
        if let Some((length, element)) = ty.strip_prefix('[').and_then(|it| it.split_once(" x ")) {
            return format!("!cir.array<{} x {length}>", member(&element[..element.len() - 1]));
        }
        match ty.split_at(1) {
            ("%", name) => format!("!cir.self<\"{name}\">"),
            ("i", bits) => format!("!cir.int<u, {bits}>"),
            _ if ty == "ptr" => "!cir.ptr<!cir.void>".into(),
            _ => {
                format!("!cir.{}", ty.replace("half", "f16").replace("x86_", "").replace("fp", "f"))
            }
        }
    }
    let (kind, name) = name.split_once('.').unwrap();
    let fields = body.trim_matches(['<', '{', ' ', '}', '>']).split_terminator(", ");
    let members: Vec<_> = fields.map(member).collect();
    let packed = if body.starts_with('<') { "packed" } else { "" };
    let padded = if kind == "union" && members.len() > 1 { "padded" } else { "" };
    format!("!cir.record<{kind} \"{name}\" {packed} {padded} {{{}}}>", members.join(", "))
}

#[test]
#[ignore = "needs LLVM 22"]
fn random_initialisers_have_clangs_bytes() {
    let shapes = Shapes { anonymous: false, bitfield_units: false, empty: false, ..Shapes::DIRECT };
    let targets =
        ["x86_64-linux-gnu", "i386-linux-gnu", "armv7-linux-gnueabihf", "s390x-linux-gnu"];
    for (seed, triple) in (201..).zip(targets) {
        // About one record in a thousand has a flexible array that clang 22 cannot initialise.
        let records =
            Records::generate(seed, record_count().min(400), shapes, &Machine::new(triple));
        let (mut c, mut cir) = (records.c(), records.cir());
        let mut values = Values { records: &records, rng: Rng::with_seed(seed) };
        for index in 0..records.all.len() {
            let (in_c, in_cir) = values.of(&CType::Record(index));
            let name = records.c_name(index);
            _ = writeln!(c, "{name} g{index} __attribute__((aligned(256))) = {in_c};");
            _ = writeln!(cir, "cir.global external @g{index} = {in_cir} {{alignment = 256 : i64}}");
        }
        let scratch = Scratch::new();
        let data = |language: &str, source: &str| {
            let keep_together = "-fno-zero-initialized-in-bss";
            let args =
                ["-target", triple, "-w", keep_together, "-c", "-o", "o", "-x", language, "-"];
            scratch.run("clang-22", &args, source);
            let dump = scratch.run("llvm-objdump-22", &["-s", "-j", ".data", "o"], "");
            // Lines of zeros say nothing, and the last variable's padding may be left off.
            let rows = dump
                .lines()
                .filter_map(|line| line.strip_prefix(' ')?.split("  ").next()?.split_once(' '));
            let rows = rows
                .map(|(at, bytes)| (at.to_owned(), bytes.trim_end_matches(['0', ' ']).to_owned()));
            rows.filter(|(_, bytes)| !bytes.is_empty()).collect::<Vec<_>>()
        };
        let theirs = data("c", &c);
        assert!(theirs.len() > records.all.len());
        let dialect = lowered_for(&cir, triple, Emit::Dialect);
        for ours in [lowered_for(&cir, triple, Emit::LlvmIr), scratch.translate(&dialect)] {
            let ours = data("ir", &ours);
            assert_eq!(
                ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs),
                None,
                "{triple}"
            );
            assert_eq!(ours.len(), theirs.len(), "{triple}");
        }
    }
}

/// Makes up initialisers, each as C and as CIR.
struct Values<'a> {
    records: &'a Records,
    rng: Rng,
}

impl Values<'_> {
    fn of(&mut self, ty: &CType) -> (String, String) {
        let (c, cir) = match ty {
            CType::Scalar(scalar) => self.scalar(scalar),
            CType::Pointer(_) => {
                let address = self.rng.u32(1..1 << 30);
                (format!("(void *){address}"), format!("#cir.ptr<{address} : i64>"))
            }
            CType::Array(element, length) => {
                let given = self.rng.u32(1..=*length);
                let (c, cir) = self.list(&vec![(**element).clone(); given as usize]);
                let zeros = if given < *length { ", trailing_zeros" } else { "" };
                (c, format!("#cir.const_array<[{cir}]{zeros}>"))
            }
            CType::Vector(lane, lanes) => {
                let (c, cir) = self.list(&vec![CType::Scalar(lane.clone()); *lanes as usize]);
                (c, format!("#cir.const_vector<[{cir}]>"))
            }
            CType::Complex(part) => {
                let (c, cir) = self.list(&vec![CType::Scalar(part.clone()); 2]);
                (c, format!("#cir.const_complex<{cir}>"))
            }
            CType::Record(index) => self.record(&self.records.all[*index]),
        };
        (c, format!("{cir} : {}", self.records.op_type(ty)))
    }

    fn scalar(&mut self, scalar: &Scalar) -> (String, String) {
        let limit = 1i64 << (scalar.bits - 1).min(40);
        let number = self.rng.i64(if scalar.c.starts_with("signed") { -limit } else { 0 }..limit);
        match scalar.class {
            Class::Bool => ("1".into(), "#cir.bool<true>".into()),
            Class::Int | Class::BitInt => (format!("{number}LL"), format!("#cir.int<{number}>")),
            Class::Float | Class::LongDouble => {
                (format!("{}.5", number % 100), format!("#cir.fp<{}.5>", number % 100))
            }
        }
    }

    fn record(&mut self, record: &Record) -> (String, String) {
        let chosen = if record.is_union { self.rng.usize(..record.fields.len()) } else { 0 };
        let given =
            &record.fields[chosen..if record.is_union { chosen + 1 } else { record.fields.len() }];
        let field = |field: &Field| match field {
            Field::Plain { name, ty, .. } => {
                let (c, cir) = self.of(ty);
                (format!(".{name} = {c}"), cir)
            }
            Field::Flexible { element, .. } => {
                let (c, cir) = self.list(&vec![element.clone(); 3]);
                let element = self.records.op_type(element);
                (c, format!("#cir.const_array<[{cir}]> : !cir.array<{element} x 3>"))
            }
            _ => unreachable!("the shapes leave these out"),
        };
        let (c, cir): (Vec<_>, Vec<_>) = given.iter().map(field).unzip();
        (format!("{{{}}}", c.join(", ")), format!("#cir.const_record<{{{}}}>", cir.join(", ")))
    }

    fn list(&mut self, types: &[CType]) -> (String, String) {
        let (c, cir): (Vec<_>, Vec<_>) = types.iter().map(|ty| self.of(ty)).unzip();
        (format!("{{{}}}", c.join(", ")), cir.join(", "))
    }
}
