//! Times every command, through the binary and through the library, beside MLIR's own tools.
//! spec/speed.md explains the method.

mod commands;
mod project;
mod real;
mod shapes;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{self, Stdio};
use std::time::Instant;

use clap::Parser;
use commands::{COMMANDS, Command, Form, SYMBOL, last_symbol};
use tempfile::TempDir;

const CIRCLET: &str = env!("CARGO_BIN_EXE_circlet");
const SEPARATOR: &str = "// -----\n";

#[derive(Parser)]
struct Options {
    /// Files, or folders whose `.cir` and `.mlir` files are joined into one input. Without any,
    /// the generated shapes are used
    inputs: Vec<PathBuf>,
    /// Only the rows whose input and command contain this text
    #[arg(long, default_value = "")]
    only: String,
    /// Report the best of this many runs
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// Take about this many megabytes from a folder, from files spread evenly over it
    #[arg(long, default_value_t = 25)]
    megabytes: usize,
    /// Make one module of a folder's files, and not one part of each
    #[arg(long)]
    merge: bool,
    /// Compare each shape with one a tenth of its size, and not with the baseline
    #[arg(long)]
    scaling: bool,
    /// Time `layout` over this folder's `.ll` files, beside pahole on its `.o` files
    #[arg(long, value_name = "FOLDER")]
    project: Vec<PathBuf>,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

/// Milliseconds, and megabytes at the peak if GNU time is there to tell.
#[derive(Clone, Copy)]
struct Cost {
    time: f64,
    memory: f64,
}

/// One input in each form that a command or baseline reads.
struct Input {
    folder: TempDir,
    split: bool,
    /// It was given as LLVM IR, and has no other form.
    is_ir: bool,
}

impl Input {
    fn new(text: &str) -> Self {
        let (split, is_ir) = (text.contains(SEPARATOR), circlet::is_llvm_ir(text));
        let input = Self { folder: TempDir::new().unwrap(), split, is_ir };
        let name = if is_ir { "lowered.ll" } else { "input.cir" };
        fs::write(input.folder.path().join(name), text).unwrap();
        input
    }

    fn file(&self, form: Form) -> PathBuf {
        let (name, arguments): (_, &[_]) = match form {
            Form::Cir => ("input.cir", &[]),
            Form::Generic => ("generic.mlir", &[CIRCLET, "fmt", "--generic"]),
            Form::Dialect => ("lowered.mlir", &[CIRCLET, "lower"]),
            Form::Ir => ("lowered.ll", &[CIRCLET, "lower", "--emit", "llvm-ir", "-g"]),
        };
        let path = self.folder.path().join(name);
        if !path.exists() {
            let words = self.words(arguments, Form::Cir);
            assert!(time(&words, &path).is_some(), "{arguments:?} failed");
            // In LLVM IR the marker between parts is written inside a comment.
            let text = fs::read_to_string(&path).unwrap();
            fs::write(&path, text.replace(&format!("; {SEPARATOR}"), SEPARATOR)).unwrap();
        }
        path
    }

    /// The command line that has a program read one form of the input.
    fn words(&self, program: &[&str], form: Form) -> Vec<String> {
        let flags = program.iter().copied().chain(self.split.then_some("--split-input-file"));
        flags.map(str::to_owned).chain([self.file(form).display().to_string()]).collect()
    }

    fn cost(&self, program: &[&str], form: Form, runs: usize) -> Option<Cost> {
        cost_of(self.folder.path(), &self.words(program, form), runs)
    }

    fn our_cost(&self, command: &Command, runs: usize) -> Option<Cost> {
        let mut words = self.words(&[&[CIRCLET], command.arguments].concat(), command.reads);
        if let Some(symbol) = words.iter_mut().find(|word| *word == SYMBOL) {
            let text = fs::read_to_string(self.file(Form::Cir)).unwrap();
            let first = circlet::parse(text.split(SEPARATOR).next()?).ok()?;
            *symbol = last_symbol(&first).to_owned();
        }
        cost_of(self.folder.path(), &words, runs)
    }
}

/// The milliseconds that a whole process takes, if it succeeds.
fn time(words: &[impl AsRef<str>], output: &Path) -> Option<f64> {
    let mut process = process::Command::new(words[0].as_ref());
    process.args(words[1..].iter().map(AsRef::as_ref));
    process.stdout(File::create(output).unwrap()).stderr(Stdio::null());
    let start = Instant::now();
    process.status().ok()?.success().then(|| start.elapsed().as_secs_f64() * 1e3)
}

/// The output goes to a file in `folder`.
fn cost_of(folder: &Path, words: &[impl AsRef<str>], runs: usize) -> Option<Cost> {
    let [output, peak] = ["output", "peak"].map(|name| folder.join(name));
    let times: Option<Vec<_>> = (0..runs).map(|_| time(words, &output)).collect();
    // A child of this process would be charged with its memory, so a small one stands between.
    let mut measured = vec!["/usr/bin/time", "-f", "%M", "-o", peak.to_str()?];
    measured.extend(words.iter().map(AsRef::as_ref));
    let kilobytes =
        time(&measured, &output).and_then(|_| fs::read_to_string(&peak).ok()?.trim().parse().ok());
    Some(Cost {
        time: times?.into_iter().reduce(f64::min)?,
        memory: kilobytes.unwrap_or(f64::NAN) / 1024.0,
    })
}

fn main() {
    let options = Options::parse();
    if !options.project.is_empty() {
        return options.project.iter().for_each(|folder| project::report(folder, options.runs));
    }
    let selected = |name: &str, input: &Input| {
        let wanted = |command: &&Command| {
            (!input.is_ir || matches!(command.reads, Form::Ir))
                && format!("{name} {}", command.name).contains(&options.only)
        };
        COMMANDS.iter().filter(wanted).collect::<Vec<_>>()
    };
    if options.scaling {
        println!("| Input | Command | Time at 10x | Memory at 10x |\n|---|---|--:|--:|");
        for (name, generate) in shapes::SHAPES {
            let inputs = [1, 10].map(|scale| Input::new(&generate(scale)));
            for command in selected(name, &inputs[0]) {
                let costs = inputs.each_ref().map(|it| it.our_cost(command, options.runs));
                let [Some(small), Some(large)] = costs else {
                    println!("| {name} | {} | refused | |", command.name);
                    continue;
                };
                let (time, memory) = (large.time / small.time, large.memory / small.memory);
                println!("| {name} | {} | {time:.1}x | {memory:.1}x |", command.name);
            }
        }
        return;
    }
    println!(
        "| Input | Command | MB | ms | Peak MB | Library: parse + verify + rest | Baseline ms | Speed | Memory |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|--:|");
    let given = options.inputs.iter().map(|path| {
        (path.file_name().unwrap().to_string_lossy().into_owned(), read(path, &options))
    });
    let generated = shapes::SHAPES.iter().filter(|_| options.inputs.is_empty());
    for (name, text) in
        given.chain(generated.map(|(name, generate)| (name.to_string(), generate(10))))
    {
        let input = Input::new(&text);
        selected(&name, &input)
            .into_iter()
            .for_each(|command| report(&name, &input, command, options.runs));
    }
}

fn report(name: &str, input: &Input, command: &Command, runs: usize) {
    let Some(ours) = input.our_cost(command, runs) else {
        return println!("| {name} | {} | | refused | | | | | |", command.name);
    };
    let text = fs::read_to_string(input.file(command.reads)).unwrap();
    let modules: Vec<_> = text.split(SEPARATOR).collect();
    let best = (0..runs)
        .map(|_| command.phases(&modules))
        .min_by_key(|it| it.iter().sum::<std::time::Duration>());
    let [parse, verify, rest] = best.unwrap_or_default().map(|phase| phase.as_secs_f64() * 1e3);
    let theirs = command.baseline.and_then(|(words, form)| input.cost(words, form, runs));
    let compared = theirs.map_or(" | |".into(), |it| {
        format!("{:.0} | {:.1}x | {:.2}", it.time, it.time / ours.time, ours.memory / it.memory)
    });
    println!(
        "| {name} | {} | {:.1} | {:.1} | {:.0} | {parse:.1} + {verify:.1} + {rest:.1} | {compared} |",
        command.name,
        text.len() as f64 / 1e6,
        ours.time,
        ours.memory,
    );
}

fn read(path: &Path, options: &Options) -> String {
    if path.is_file() {
        return fs::read_to_string(path).unwrap();
    }
    let modules = real::sample(path, options.megabytes);
    if options.merge { real::merge(&modules) } else { modules.join(SEPARATOR) }
}
