//! Generated signatures must call, and be called by, clang's code.

mod batch;
mod declaration;
mod freestanding;
mod linked;
mod values;

use circlet::Emit;

use self::batch::{Batch, SIGNATURES_PER_BATCH};
use self::declaration::scalars;
use crate::random_records::Machine;
use crate::support::size_from_env;
use crate::tools::Scratch;

fn batches() -> u64 {
    size_from_env("CIRCLET_SIGNATURES", 100_usize).div_ceil(SIGNATURES_PER_BATCH) as u64
}

#[test]
#[ignore = "needs LLVM 22"]
fn x86_64_calls_carry_every_value_both_ways() {
    let machine = Machine::new("x86_64-linux-gnu");
    for seed in 0..batches() {
        let batch = Batch::generate(seed, &machine);
        let scratch = batch.files(Emit::LlvmIr);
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
        let mut batch = Batch::generate(seed, &machine);
        batch.feature = Some(feature);
        let flag = format!("-m{feature}");
        let mut wide = 0;
        for (signature, declarations) in batch.declarations(&[&flag]) {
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
            let report = batch.files(Emit::LlvmIr).build_and_run(&[&flag, "lowered.ll", "main.c"]);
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
            for (signature, [ours, clangs]) in batch.declarations(&[]) {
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
        let scratch = batch.files(Emit::LlvmIr);
        let flags = ["-target", &machine.triple, "-w", "-static", "-fuse-ld=lld", "-oprogram"];
        scratch.run("clang-22", &[&flags[..], &["lowered.ll", "main.c"]].concat(), "");
        batch.assert_all_arrived(&scratch.run("qemu-aarch64", &["program"], ""), seed);
    }
}
