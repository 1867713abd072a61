//! `circlet import`

use crate::cli::input::Input;
use crate::cli::options::{Filter, Global, Reading};
use crate::cli::session::Session;
use crate::cli::status::Status;

/// Print the debug types of LLVM IR as CIR records
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  clang -g -S -emit-llvm list.c -o - | circlet import")]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    pub(super) fn run(&self, global: &Global) -> Status {
        Session::filter(global, &self.reading, &self.filter)
            .run(|input: &mut Input| input.with_import(|imported| Ok(imported.to_cir())))
    }
}
