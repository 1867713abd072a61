//! `circlet accesses`

use circlet::AccessOptions;
use clap::ValueEnum;

use super::project::{Files, Language};
use crate::cli::options::Global;
use crate::cli::output::json;
use crate::cli::status::Status;

/// Name the source member behind each read and write of CIR or LLVM IR
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  circlet accesses list.cir
  circlet accesses --summary --record conn_t build/*.ll
  clang -g -O2 -S -emit-llvm list.c -o - | circlet accesses --format json")]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Only the accesses in this record, by name or typedef
    #[arg(long, value_name = "NAME")]
    record: Option<String>,
    /// Only the accesses that this function makes, by symbol or source name
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Count each member's reads and writes, and show those that are never read
    #[arg(long)]
    summary: bool,
    /// The form of the report
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Args {
    pub(super) fn run(&self, global: &Global) -> Status {
        let options = AccessOptions::default()
            .with_record(self.record.clone())
            .with_function(self.function.clone());
        self.files.run(global, Language::Either, |project| match (self.summary, self.format) {
            (true, Format::Text) => Ok(project.summary(&options)?.to_string().into()),
            (true, Format::Json) => Ok(json(&project.summary(&options)?)),
            (false, Format::Text) => project.access_report(&options),
            (false, Format::Json) => Ok(json(&project.accesses(&options)?)),
        })
    }
}
