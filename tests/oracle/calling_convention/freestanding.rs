//! The targets whose programs are built with no C library, and run under QEMU or Node.

use circlet::Emit;

use super::batch::Batch;
use super::batches;
use super::values::Value;
use crate::random_records::{CType, Class, Field, Machine, Record, Records};
use crate::support::size_from_env;

const NODE: &str = "
const { readFileSync, writeSync } = require('fs');
const write = (file, at, size) => writeSync(file, new Uint8Array(exports.memory.buffer, at, size));
const { exports } = new WebAssembly.Instance(new WebAssembly.Module(readFileSync('program')), { env: { write } });
exports._start();
";

/// A triple, and the flag that gives its processor vector registers, if it may lack them.
type Target = (&'static str, Option<&'static str>);

/// For each target, one test of its declarations and one that runs its calls.
macro_rules! targets {
    ($($name:ident: $target:expr,)*) => {$(
        mod $name {
            #[test]
            #[ignore = "needs LLVM 22"]
            fn signatures_equal_clangs() {
                super::compare_declarations($target);
            }

            #[test]
            #[ignore = "needs LLVM 22 with lld, and QEMU's user mode or Node"]
            fn calls_carry_every_value_both_ways() {
                super::run_calls($target);
            }
        }
    )*};
}

targets! {
    arm_soft: ("armv7-linux-gnueabi", None),
    arm_hard: ("armv7-linux-gnueabihf", Some("-mfpu=neon")),
    arm_big_endian: ("armv7eb-linux-gnueabihf", None),
    riscv64: ("riscv64-linux-gnu", None),
    riscv64_soft: ("riscv64-unknown-elf", None),
    windows_msvc: ("x86_64-pc-windows-msvc", None),
    windows_gnu: ("x86_64-w64-windows-gnu", None),
    i386: ("i686-linux-gnu", Some("-msse2")),
    i386_bsd: ("i686-unknown-freebsd", Some("-msse2")),
    wasm32: ("wasm32-unknown-unknown", Some("-msimd128")),
}

/// The seeds. `CIRCLET_FIRST_BATCH` lets a long run be made in parts.
fn seeds() -> impl Iterator<Item = u64> {
    (size_from_env("CIRCLET_FIRST_BATCH", 0_u64)..).take(batches() as usize)
}

fn has_itanium_abi(triple: &str) -> bool {
    !triple.ends_with("msvc")
}

fn compare_declarations((triple, _): Target) {
    let machine = Machine::new(triple);
    let languages = if has_itanium_abi(triple) { &[false, true][..] } else { &[false] };
    for (seed, &is_cxx) in seeds().flat_map(|seed| languages.iter().map(move |it| (seed, it))) {
        let batch = Batch::generate_with(seed, &machine, is_cxx, |records, value| {
            is_read_by_clang(records, value, false)
        });
        for (signature, [ours, mut clangs]) in batch.declarations(&[]) {
            if triple.starts_with("i686") {
                // We do not rely on a callee to extend its result.
                clangs.0[0] = clangs.0[0].replace("signext ", "").replace("zeroext ", "");
            }
            assert_eq!(ours, clangs, "{triple}, seed {seed}: {}", batch.describe(signature));
        }
    }
}

/// The batches take turns in their language, lowered form, vector registers and optimisation.
fn run_calls((triple, vectors): Target) {
    let machine = Machine::new(triple);
    for seed in seeds() {
        // Targets start at different turns, so that one batch of each covers every kind.
        let turn = seed + triple.len() as u64;
        let is_cxx = turn.is_multiple_of(5) && has_itanium_abi(triple);
        let emit = if turn.is_multiple_of(3) { Emit::Dialect } else { Emit::LlvmIr };
        let vectors = vectors.filter(|_| turn.is_multiple_of(2));
        let has_vectors = vectors.is_some() || triple.starts_with(['x', 'r']);
        let batch = Batch::generate_with(seed, &machine, is_cxx, |records, value| {
            is_read_by_clang(records, value, has_vectors)
        });
        let scratch = batch.files(emit);
        scratch.write("runtime.c", include_str!("runtime.c"));

        // Code for Windows in an ELF file runs on Linux, and keeps the whole of its own ABI.
        let is_windows = triple.contains("windows");
        let target = if is_windows { format!("{triple}-elf") } else { triple.into() };
        let flags = [
            "-target",
            &target,
            "-w",
            "-c",
            "-ffreestanding",
            "-nostdinc++",
            "-fno-exceptions",
            "-fno-pic",
        ];
        let flags = [&flags[..], vectors.as_slice()].concat();
        let level = if turn.is_multiple_of(7) { "-O2" } else { "-O0" };
        scratch.run("clang-22", &[&flags[..], &[level, "lowered.ll"]].concat(), "");
        scratch.run("clang-22", &[&flags[..], &[batch.main_file(), "runtime.c"]].concat(), "");

        let objects = ["-o", "program", "lowered.o", "main.o", "runtime.o"];
        let report = if triple.starts_with("wasm") {
            scratch.run(
                "wasm-ld-22",
                &[&objects[..], &["--fatal-warnings", "-zstack-size=1048576"]].concat(),
                "",
            );
            scratch.run("node", &["-"], NODE)
        } else {
            scratch.run("ld.lld-22", &objects, "");
            let report = scratch.try_run(emulator(triple), &["program"], "");
            report.unwrap_or_else(|crash| {
                let folder = std::env::temp_dir().join(format!("circlet-calls-{triple}-{seed}"));
                scratch.copy_to(&folder);
                panic!("{crash}The program is in {}", folder.display())
            })
        };
        batch.assert_all_arrived(&report, seed);
    }
}

fn emulator(triple: &str) -> &'static str {
    match triple.split('-').next().unwrap() {
        "armv7" => "qemu-arm",
        "armv7eb" => "qemu-armeb",
        "riscv64" => "qemu-riscv64",
        "i686" => "qemu-i386",
        _ => "qemu-x86_64",
    }
}

/// Whether clang's `va_arg` finds the value where clang's own calls put it.
fn is_read_by_clang(records: &Records, value: &Value, has_vectors: bool) -> bool {
    let triple = &records.machine.triple;
    let is = |arch| triple.starts_with(arch);
    match &value.ty {
        Some(CType::Vector(lane, lanes)) => {
            let is_whole = lane.bits * lanes == 128 && has_vectors;
            let is_mmx = is("i686") && lane.class == Class::Int && lane.bits * lanes == 64;
            is("riscv") || is_whole || is_mmx || *lanes == 1 && !is("arm") && !is("wasm")
        }
        Some(CType::Scalar(scalar)) if scalar.class == Class::BitInt => {
            scalar.bits <= 64 || is("x86_64")
        }
        Some(CType::Record(index)) if is("wasm") => {
            !may_be_odd_scalar(records, &records.all[*index])
        }
        Some(CType::Record(index)) if is("x86_64") => {
            !matches!(records.all[*index].fields.last(), Some(Field::Flexible { .. }))
        }
        None if is("wasm") => !value.c.starts_with("Empty") && !value.c.contains("VECTOR"),
        None if is("riscv") => !value.c.starts_with("Empty"),
        _ => true,
    }
}

/// Whether WebAssembly may pass it as a vector, or as a scalar with more alignment than its own.
fn may_be_odd_scalar(records: &Records, record: &Record) -> bool {
    fn is_odd(records: &Records, ty: &CType) -> bool {
        match ty {
            CType::Vector(..) => true,
            CType::Scalar(scalar) => scalar.class == Class::BitInt && scalar.bits > 64,
            CType::Array(element, _) => is_odd(records, element),
            CType::Record(index) => may_be_odd_scalar(records, &records.all[*index]),
            _ => false,
        }
    }
    record.packed
        || record.fields.iter().any(|field| match field {
            Field::Plain { ty, .. } => is_odd(records, ty),
            Field::Anonymous(inner) => may_be_odd_scalar(records, inner),
            _ => false,
        })
}
