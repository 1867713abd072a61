//! `circlet accesses`

use clap::ValueEnum;

use crate::cli::input::Input;
use crate::cli::options::{Filter, Global, Reading};
use crate::cli::output::json;
use crate::cli::session::Session;
use crate::cli::status::Status;

/// Name the source member behind each read and write of CIR or LLVM IR
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  circlet accesses list.cir
  clang -g -O2 -S -emit-llvm list.c -o - | circlet accesses --format json")]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    /// The form of the report
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Args {
    pub(super) fn run(&self, global: &Global) -> Status {
        Session::filter(global, &self.reading, &self.filter).run(|input: &mut Input| {
            let accesses = match circlet::is_llvm_ir(input.text) {
                true => input.with_import(|imported| imported.accesses())?,
                false => input.with_module(|verified| {
                    verified.require_one_target().map(|()| circlet::accesses(verified))
                })?,
            };
            Ok(match self.format {
                Format::Text => accesses.to_string().into(),
                Format::Json => json(&accesses),
            })
        })
    }
}
