//! `circlet import`

use super::project::{Files, Language};
use crate::cli::options::Global;
use crate::cli::status::Status;

/// Print the debug types of LLVM IR as CIR records
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  clang -g -S -emit-llvm list.c -o - | circlet import
  circlet import build/*.ll")]
pub struct Args {
    #[command(flatten)]
    files: Files,
}

impl Args {
    pub(super) fn run(&self, global: &Global) -> Status {
        self.files.run(global, Language::LlvmIr, |project| Ok(project.to_cir().unwrap_or_default()))
    }
}
