//! The command line. Each file in `commands` holds one command's arguments and says what to do with
//! one input; `session` does that to every input and deals with what comes back.

mod allocator;
mod commands;
mod input;
mod options;
mod output;
mod pipeline;
mod report;
mod session;
mod status;
mod tester;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

pub use allocator::Allocator;
use commands::Command;
use options::Global;

/// Check, format, inspect and lower ClangIR (CIR) text without building LLVM
#[derive(Parser)]
#[command(name = "circlet", version, max_term_width = 100)]
#[command(after_help = "\
Examples:
  circlet check list.cir
  circlet lower --emit llvm-ir list.cir | clang -x ir - -o list

Exit status: 0 fine, 1 the input has errors or cannot be lowered, 2 usage or I/O.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

pub fn main() -> ExitCode {
    output::outlive_size_limit();
    let Cli { command, global } = Cli::parse_from(pipeline::with_two_dashes(std::env::args_os()));
    ExitCode::from(command.run(&global, Cli::command) as u8)
}
