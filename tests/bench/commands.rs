//! Each command: its arguments, the library calls that do the same, and its baseline.

use std::hint::black_box;
use std::time::{Duration, Instant};

use circlet::{
    Emit, Era, ExtractOptions, LowerOptions, Module, NamedPass, PassManager, PrintOptions,
    TargetOptions, ToEra, Verified,
};
use rayon::prelude::*;

/// The files that one input is turned into.
#[derive(Clone, Copy)]
pub enum Form {
    Cir,
    Generic,
    Dialect,
    /// LLVM IR with debug info.
    Ir,
}

pub struct Command {
    pub name: &'static str,
    pub arguments: &'static [&'static str],
    pub reads: Form,
    /// What follows parsing and verifying. `None` for `import`, which does neither. One that changes
    /// the module copies it first, which the command does without.
    library: Option<fn(&Verified)>,
    /// The program that does less work, and the form that it reads.
    pub baseline: Option<(&'static [&'static str], Form)>,
}

const fn command(
    name: &'static str,
    arguments: &'static [&'static str],
    library: fn(&Verified),
) -> Command {
    Command { name, arguments, reads: Form::Cir, library: Some(library), baseline: None }
}

/// Among a command's arguments, it stands for [`last_symbol`].
pub const SYMBOL: &str = "SYMBOL";

pub fn last_symbol(module: &Module) -> &str {
    module.items().filter_map(|item| item.symbol_name()).last().unwrap_or_default()
}

const PIPELINE: &[&str] =
    &["opt", "--cir-flatten-cfg", "--cir-goto-solver", "--mem2reg", "--canonicalize", "--cse"];

/// On structured code, which the pipeline never gives them.
const OTHER_PASSES: &[&str] = &[
    "opt",
    "--cir-hoist-allocas",
    "--sroa",
    "--mem2reg",
    "--cir-simplify",
    "--canonicalize",
    "--cse",
    "--symbol-dce",
    "--strip-debuginfo",
];

pub const COMMANDS: &[Command] = &[
    command("check", &["check"], |_| {}),
    command("fmt", &["fmt"], print),
    Command {
        reads: Form::Generic,
        baseline: Some((
            &["mlir-opt-22", "--allow-unregistered-dialect", "--mlir-print-debuginfo"],
            Form::Generic,
        )),
        ..command("fmt, generic", &["fmt"], print)
    },
    command("fmt, to an era", &["fmt", "--era", "llvm-22"], to_era),
    Command {
        baseline: Some((&["mlir-opt-22"], Form::Dialect)),
        ..command("lower", &["lower"], |it| lower(it, Emit::Dialect, false))
    },
    command("lower, IR", &["lower", "--emit", "llvm-ir"], |it| lower(it, Emit::LlvmIr, false)),
    command("lower, IR, -g", &["lower", "--emit", "llvm-ir", "-g"], |it| {
        lower(it, Emit::LlvmIr, true)
    }),
    command("layout", &["layout"], |it| drop(black_box(circlet::layout(it, &Default::default())))),
    command("accesses", &["accesses"], |it| drop(black_box(circlet::accesses(it).to_string()))),
    command("inline", &["inline"], |it| drop(black_box(circlet::inline(it)))),
    command("opt", &["opt"], canonical),
    Command {
        baseline: Some((&["mlir-opt-22", "--mem2reg", "--canonicalize", "--cse"], Form::Dialect)),
        ..command("opt, pipeline", PIPELINE, |it| passes(it, PIPELINE))
    },
    command("opt, the other passes", OTHER_PASSES, |it| passes(it, OTHER_PASSES)),
    command("extract", &["extract", "--recursive", "--symbol", SYMBOL], extract),
    Command {
        name: "import",
        arguments: &["import"],
        reads: Form::Ir,
        library: None,
        baseline: Some((&["mlir-translate-22", "--import-llvm"], Form::Ir)),
    },
];

fn print(verified: &Verified) {
    black_box(circlet::print(verified.module(), &PrintOptions::default()));
}

fn canonical(verified: &Verified) {
    black_box(circlet::print(verified.module(), &PrintOptions::default().with_canonical(true)));
}

fn to_era(verified: &Verified) {
    let moved = PassManager::new().add(ToEra::new(Era::Llvm22)).run_unverified(verified.clone());
    black_box(circlet::print(&moved.unwrap().0, &PrintOptions::default()));
}

fn extract(verified: &Verified) {
    let symbols = vec![last_symbol(verified.module()).into()];
    let options = ExtractOptions::default().with_symbols(symbols).with_recursive(true);
    black_box(circlet::extract(verified.clone(), &options).unwrap().to_string());
}

fn passes(verified: &Verified, arguments: &[&str]) {
    let mut manager = PassManager::new();
    for flag in &arguments[1..] {
        NamedPass::find(flag.trim_start_matches('-')).unwrap().add_to(&mut manager);
    }
    let (module, _) = manager.run_unverified(verified.clone()).unwrap();
    black_box(circlet::print(&module, &PrintOptions::default().with_canonical(true)));
}

fn lower(verified: &Verified, emit: Emit, debug_info: bool) {
    black_box(
        circlet::lower(
            verified,
            &LowerOptions::default().with_emit(emit).with_debug_info(debug_info),
        )
        .unwrap(),
    );
}

impl Command {
    /// The wall time of parsing all the modules, of verifying them, and of the rest.
    pub fn phases(&self, modules: &[&str]) -> [Duration; 3] {
        let (target, start) = (TargetOptions::default(), Instant::now());
        let Some(rest) = self.library else {
            modules.par_iter().for_each(|text| {
                drop(black_box(circlet::import(text, &target).map(|it| it.to_cir())))
            });
            return [Duration::ZERO, Duration::ZERO, start.elapsed()];
        };
        let parsed: Vec<_> = modules.par_iter().map(|text| circlet::parse(text).unwrap()).collect();
        let parsing = start.elapsed();
        let verified: Vec<_> =
            parsed.into_par_iter().map(|it| circlet::verify(it, &target).unwrap()).collect();
        let verifying = start.elapsed();
        verified.par_iter().for_each(rest);
        [parsing, verifying - parsing, start.elapsed() - verifying]
    }
}
