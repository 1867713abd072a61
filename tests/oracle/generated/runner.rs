//! Builds generated programs from their CIR, and compares what they print with their C.

use std::fs;
use std::ops::Range;
use std::path::Path;

use circlet::{Emit, TargetOptions};
use rayon::prelude::*;

use super::alignment;
use super::source::{Era, Habits, Program, c_text, cir_text};
use crate::support::lowering::{options, try_lower};
use crate::support::mutate::caught;
use crate::tools::Scratch;

/// Starting LLVM's tools costs more than a program does, so this many share a module.
const MOST_IN_A_MODULE: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    LlvmIr,
    /// Through `mlir-translate-22`.
    Dialect,
    /// LLVM IR, lowered with `inline`.
    Inlined,
}

/// A way from CIR to a program: the form that it is lowered to, and clang's level.
pub type Route = (Form, &'static str);

pub const EVERY_ROUTE: &[Route] = &[
    (Form::LlvmIr, "-O0"),
    (Form::Dialect, "-O2"),
    (Form::Inlined, "-O0"),
    (Form::LlvmIr, "-O2"),
    (Form::Dialect, "-O0"),
    (Form::Inlined, "-O2"),
];

/// Something done to a module's text that must not change what it prints.
pub type Transform<'t> = &'t (dyn Fn(&str, Era) -> String + Sync);

pub struct Trial<'t> {
    /// Names the folder that a failure's files are left in.
    pub name: &'t str,
    pub seeds: Range<u64>,
    pub routes: &'t [Route],
    pub transform: Transform<'t>,
}

impl Trial<'_> {
    /// Takes each program through each route, and through each era that can say it. Which era
    /// meets which route changes from module to module, unless `CIRCLET_EVERY_PAIR` is set.
    pub fn run(&self) {
        let is_exhaustive = std::env::var_os("CIRCLET_EVERY_PAIR").is_some();
        let check = |(turn, seeds): &(usize, Vec<u64>)| {
            let programs = &programs_of(seeds);
            let expected = match reference(programs, &["-O0"]) {
                Ok(expected) => expected,
                Err(error) => return vec![error],
            };
            let eras: Vec<_> = Era::ALL.into_iter().filter(|it| it.can_say(&programs[0])).collect();
            let (rows, columns) = (eras.len(), self.routes.len());
            let pair = |n: usize| match is_exhaustive {
                true => (eras[n / columns], self.routes[n % columns]),
                false => (eras[(n + turn) % rows], self.routes[n % columns]),
            };
            let pairs =
                (0..if is_exhaustive { rows * columns } else { rows.max(columns) }).map(pair);
            pairs.filter_map(|(era, route)| self.failure(programs, &expected, era, route)).collect()
        };
        let failures: Vec<_> =
            modules(self.seeds.clone()).par_iter().flat_map_iter(check).collect();
        assert!(failures.is_empty(), "{} failures\n{}", failures.len(), failures.join("\n"));
    }

    /// What is wrong with these programs, narrowed by halves to as few as still show it.
    pub fn failure(
        &self,
        programs: &[Program],
        expected: &str,
        era: Era,
        route: Route,
    ) -> Option<String> {
        let scratch = Scratch::new();
        let built = caught(|| self.build_and_run(&scratch, &cir_text(programs, era), era, route));
        let problem = match built.flatten() {
            Ok(printed) => {
                scratch.write("printed.txt", &printed);
                difference(expected, &printed)?
            }
            Err(error) => error,
        };
        if programs.len() > 1 {
            let (first, second) = programs.split_at(programs.len() / 2);
            let (start, end) =
                expected.split_at(expected.find(&format!("\n0 {}\n", second[0].seed)).unwrap() + 1);
            let narrowed = self.failure(first, start, era, route);
            if let Some(found) = narrowed.or_else(|| self.failure(second, end, era, route)) {
                return Some(found);
            }
        }

        let (seeds, (form, level)) = (programs.iter().map(|it| it.seed).collect::<Vec<_>>(), route);
        let name = format!("generated/{}-{}-{era:?}-{form:?}{level}", self.name, seeds[0]);
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        scratch.write("program.c", &c_text(programs));
        scratch.write("expected.txt", expected);
        _ = fs::remove_dir_all(&folder);
        scratch.copy_to(&folder);
        let problem: Vec<_> = problem.lines().take(4).collect();
        Some(format!(
            "seeds {seeds:?}, {era:?}, {form:?} {level}: {}\n  see {}",
            problem.join("\n"),
            folder.display()
        ))
    }

    fn build_and_run(
        &self,
        scratch: &Scratch,
        cir: &str,
        era: Era,
        (form, level): Route,
    ) -> Result<String, String> {
        scratch.write("program.cir", cir);
        let cir = (self.transform)(cir, era);
        scratch.write("transformed.cir", &cir);
        let emit = if form == Form::Dialect { Emit::Dialect } else { Emit::LlvmIr };
        let options = options(emit).with_inline(form == Form::Inlined);
        let mut ir =
            try_lower(&cir, &TargetOptions::default(), &options).map_err(|it| it.to_string())?;
        if form == Form::Dialect {
            scratch.write("program.mlir", &ir);
            ir = scratch.try_run("mlir-translate-22", &["--mlir-to-llvmir"], &ir)?;
        }
        if (form, level) == (Form::LlvmIr, "-O0") {
            ir = alignment::with_checks(&ir);
        }
        scratch.write("program.ll", &ir);
        // Every program calls its hash function, which is small.
        let calls_the_hash = |line: &str| line.contains("call void @p") && line.contains("_mix");
        if form == Form::Inlined && ir.lines().any(calls_the_hash) {
            return Err("a call of the hash function was not inlined".into());
        }
        compile_and_run(scratch, &[level, "-fverify-intermediate-code", "program.ll"])
    }
}

/// The seeds in groups that share a module, each with its place among the groups of its kind.
/// Plain programs are kept together, so that 2023 can say their modules.
pub fn modules(seeds: Range<u64>) -> Vec<(usize, Vec<u64>)> {
    // A small run still has several modules, so that an era meets several routes.
    let size = (seeds.clone().count() / 8).clamp(1, MOST_IN_A_MODULE);
    let (plain, full): (Vec<_>, Vec<_>) = seeds.partition(|seed| Program::is_plain_at(*seed));
    let groups = [plain, full];
    let groups = groups.iter().flat_map(|seeds| seeds.chunks(size).enumerate());
    groups.map(|(turn, seeds)| (turn, seeds.to_vec())).collect()
}

pub fn programs_of(seeds: &[u64]) -> Vec<Program> {
    seeds.iter().copied().map(Program::new).collect()
}

/// What clang's build of the C prints.
pub fn reference(programs: &[Program], flags: &[&str]) -> Result<String, String> {
    let scratch = Scratch::new();
    scratch.write("program.c", &c_text(programs));
    let printed = compile_and_run(&scratch, &[flags, &["-ffp-contract=off", "program.c"]].concat());
    printed.map_err(|error| {
        format!("the C of the module that starts at seed {}: {error}", programs[0].seed)
    })
}

fn compile_and_run(scratch: &Scratch, args: &[&str]) -> Result<String, String> {
    scratch.try_run("clang-22", &[&["-w", "-o", "program"], args].concat(), "")?;
    // The sign of a NaN depends on whether the compiler or the processor made it.
    Ok(scratch.try_run("timeout", &["20", "./program"], "")?.replace("-nan", "nan"))
}

/// The first line that is not as expected.
pub fn difference(expected: &str, printed: &str) -> Option<String> {
    let [expected, printed] = [expected, printed].map(|it| it.lines().chain(["the end"]));
    let (index, (wanted, found)) = expected.zip(printed).enumerate().find(|(_, (a, b))| a != b)?;
    Some(format!("line {} is `{found}`, not `{wanted}`", index + 1))
}
