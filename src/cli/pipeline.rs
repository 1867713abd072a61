//! The passes that a command line asks for, in `cir-opt`'s spellings.

use std::ffi::OsString;

use circlet::NamedPass;
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command};

const PIPELINE: &str = "pass-pipeline";
const LOWERING: &[&str] = &["cir-to-llvm", "cir-flat-to-llvm"];

/// The passes of `cir-opt` that circlet has not.
const LACKING: &[&str] = &[
    "cir-abi-lowering",
    "cir-call-conv-lowering",
    "cir-cxxabi-lowering",
    "cir-drop-ast",
    "cir-eh-abi-lowering",
    "cir-idiom-recognizer",
    "cir-lib-opt",
    "cir-lifetime-check",
    "cir-lowering-prepare",
    "cir-mlir-scf-prepare",
    "cir-mlir-to-llvm",
    "cir-std-helpers",
    "cir-target-lowering",
    "cir-to-mlir",
    "control-flow-sink",
    "loop-invariant-code-motion",
    "reconcile-unrealized-casts",
    "remove-dead-values",
    "sccp",
    "symbol-privatize",
];

#[derive(Default)]
pub struct Pipeline {
    pub passes: Vec<&'static NamedPass>,
    /// It ends by lowering.
    pub lowers: bool,
}

impl Pipeline {
    fn push(&mut self, name: &str) -> Result<(), String> {
        match NamedPass::find(name) {
            _ if self.lowers => return Err(format!("`{name}` cannot follow `{}`", LOWERING[0])),
            Some(pass) => self.passes.push(pass),
            None if LOWERING.contains(&name) => self.lowers = true,
            None if LACKING.contains(&name) => {
                return Err(format!("`{name}` is a pass of cir-opt's that circlet does not have"));
            }
            None => return Err(format!("there is no pass `{name}`; `--help` lists them")),
        }
        Ok(())
    }

    /// Adds those of `builtin.module(a,cir.func(b))`. A pass knows itself which ops it is for.
    fn push_all(&mut self, text: &str) -> Result<(), String> {
        if text.contains('{') {
            return Err("circlet's passes take no options".into());
        }
        let mut depth = 0usize;
        for part in text.split_inclusive(['(', ',', ')']) {
            match (part.trim_end_matches(['(', ',', ')']).trim(), part.chars().next_back()) {
                ("builtin.module" | "cir.func" | "any", Some('(')) => depth += 1,
                (name, Some('(')) => return Err(format!("no pass runs on `{name}`")),
                ("", _) => {}
                (name, _) => self.push(name)?,
            }
            if part.ends_with(')') {
                depth = depth.checked_sub(1).ok_or("the pipeline has a `)` too many")?;
            }
        }
        if depth == 0 { Ok(()) } else { Err("the pipeline lacks a `)`".into()) }
    }
}

/// Each flag's names, and its help if it is shown.
fn flags() -> impl Iterator<Item = (&'static [&'static str], Option<&'static str>)> {
    let passes = NamedPass::ALL.iter().map(|pass| (pass.names, Some(pass.summary)));
    let lacking = LACKING.chunks(1).map(|name| (name, None));
    passes.chain([(LOWERING, Some("Last of all, lower to the LLVM dialect"))]).chain(lacking)
}

impl clap::Args for Pipeline {
    fn augment_args(command: Command) -> Command {
        let flag = |(names, help): (&'static [&'static str], Option<&'static str>)| {
            let flag = Arg::new(names[0]).long(names[0]).visible_aliases(&names[1..]);
            // Only a flag with a value has its position noted each time.
            let flag = flag.action(ArgAction::Append).default_missing_value("");
            match help {
                Some(help) => flag.num_args(0).help(help),
                None => flag.num_args(0..=1).require_equals(true).hide(true),
            }
        };
        let pipeline = Arg::new(PIPELINE).long(PIPELINE).value_name("PIPELINE");
        let pipeline =
            pipeline.help("The passes as one text, such as `builtin.module(cse,inline)`");
        command.next_help_heading("Passes").args(flags().map(flag)).arg(pipeline)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Pipeline {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let placed =
            |name| matches.indices_of(name).into_iter().flatten().map(move |at| (at, name));
        let names = flags().map(|(names, _)| names[0]).chain([PIPELINE]);
        let mut asked: Vec<_> = names.flat_map(placed).collect();
        asked.sort_unstable();
        let mut pipeline = Self::default();
        let added = asked.into_iter().try_for_each(|(_, name)| match name {
            PIPELINE => pipeline.push_all(matches.get_one::<String>(name).expect("it has a value")),
            name => pipeline.push(name),
        });
        // Left to itself, clap would show the usage of the whole program.
        let opt = || Command::new("opt").override_usage("circlet opt [OPTIONS] [FILE]");
        added.map(|()| pipeline).map_err(|why| opt().error(ErrorKind::InvalidValue, why))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

/// Gives a second dash to each long flag after `opt`, since MLIR's tools take one or two.
pub fn with_two_dashes(
    arguments: impl Iterator<Item = OsString>,
) -> impl Iterator<Item = OsString> {
    let mut is_opt = false;
    arguments.map(move |argument| {
        is_opt = (is_opt || argument == "opt") && argument != "--";
        let is_long = |name: &&str| name.len() > 1 && !name.starts_with(['-', 'o']);
        match argument.to_str().and_then(|it| it.strip_prefix('-')).filter(is_long) {
            Some(name) if is_opt => format!("--{name}").into(),
            _ => argument,
        }
    })
}
