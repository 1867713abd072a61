//! Whatever `check` accepts, `lower` turns into text that LLVM accepts, or refuses.

use std::collections::BTreeSet;

use circlet::{Emit, TargetOptions, TbaaMode};

use crate::support::lowering::options;
use crate::support::mutate::{Mutator, caught, finding, is_valid, mutant_numbers};
use crate::tools::Scratch;

/// Starting a tool costs more than a module does, so modules are judged this many at a time.
const BATCH: usize = 50;

struct Lowered {
    number: u64,
    source: String,
    dialect: String,
    ir: String,
}

impl Lowered {
    fn calls_intrinsic_by_name(&self) -> bool {
        self.source.contains("cir.call_llvm_intrinsic")
            || self.source.contains("cir.llvm.intrinsic")
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_accepts_the_lowering_of_every_valid_mutant() {
    let mutator = Mutator::new();
    let numbers = mutant_numbers(600);
    let (mut findings, mut valid, mut lowered) = (String::new(), 0, 0);
    let (mut distinct, mut seen) = (Vec::new(), BTreeSet::new());
    for number in numbers.clone() {
        let source = mutator.mutant(number);
        match caught(|| is_valid(&source).then(|| lower(number, &source))) {
            Err(panic) => findings += &finding(number, &source, &panic),
            Ok(None) => {}
            Ok(Some(result)) => {
                valid += 1;
                lowered += usize::from(result.is_some());
                distinct.extend(result.filter(|it| seen.insert(it.ir.clone())));
            }
        }
    }
    let scratch = Scratch::new();
    for batch in distinct.chunks(BATCH) {
        findings += &judge(batch, &|batch| translate(&scratch, batch));
        findings += &judge(batch, &|batch| verify(&scratch, batch));
    }
    let (total, seeds) = (numbers.count(), mutator.seeds.len());
    println!(
        "{total} mutants of {seeds} modules: {valid} valid, {lowered} lowered, {} distinct",
        seen.len()
    );
    assert!(findings.is_empty(), "{findings}");
    assert!(lowered * 10 > total, "too few mutants reach LLVM");
}

fn lower(number: u64, source: &str) -> Option<Lowered> {
    let verified = circlet::check(source, &TargetOptions::default()).ok()?;
    let text = |emit| {
        let options = options(emit)
            .with_tbaa(if number.is_multiple_of(2) { TbaaMode::Auto } else { TbaaMode::Derive })
            .with_locations(number.is_multiple_of(5))
            .with_debug_info(number.is_multiple_of(3));
        circlet::lower(&verified, &options).ok().map(|text| text.to_string())
    };
    let (dialect, ir) = (text(Emit::Dialect)?, text(Emit::LlvmIr)?);
    Some(Lowered { number, source: source.to_owned(), dialect, ir })
}

/// The findings in a batch, which is halved until each stands alone.
fn judge(batch: &[Lowered], tool: &dyn Fn(&[Lowered]) -> Result<String, String>) -> String {
    match (tool(batch), batch) {
        (Ok(_), _) => String::new(),
        // Only LLVM knows the signatures of its intrinsics, so a call of one by name is passed on.
        (Err(complaint), [only])
            if only.calls_intrinsic_by_name() && complaint.to_lowercase().contains("intrinsic") =>
        {
            println!("mutant {} misuses an intrinsic", only.number);
            String::new()
        }
        (Err(complaint), [only]) => finding(only.number, &only.source, &complaint),
        (Err(_), _) => {
            batch.chunks(batch.len().div_ceil(2)).map(|half| judge(half, tool)).collect()
        }
    }
}

fn translate(scratch: &Scratch, batch: &[Lowered]) -> Result<String, String> {
    let parts: Vec<&str> = batch.iter().map(|it| &*it.dialect).collect();
    let args = ["--mlir-to-llvmir", "--split-input-file"];
    scratch.try_run("mlir-translate-22", &args, &parts.join("\n// -----\n"))
}

fn verify(scratch: &Scratch, batch: &[Lowered]) -> Result<String, String> {
    // Without the last flag, broken debug info is dropped with only a warning.
    let args = ["-passes=verify", "-disable-output", "-disable-upgrade-debug-info"];
    if let [only] = batch {
        return scratch.try_run("opt-22", &args, &only.ir);
    }
    // The linker runs the same verifier on each of its inputs, all in one process. Where it fails
    // only because two modules clash, halving the batch parts them.
    let names: Vec<String> = (0..batch.len()).map(|index| format!("{index}.ll")).collect();
    names.iter().zip(batch).for_each(|(name, it)| drop(scratch.write(name, &it.ir)));
    let flags = [
        "--disable-debug-info-type-map",
        "--disable-auto-upgrade-debug-info",
        "--only-needed",
        "-",
    ];
    let args: Vec<&str> = flags.into_iter().chain(names.iter().map(String::as_str)).collect();
    scratch.try_run("llvm-link-22", &[&args[..], &["-o", "linked.bc"]].concat(), "")
}
