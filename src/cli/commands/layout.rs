//! `circlet layout`

use circlet::{Diagnostics, LayoutFormat, LayoutOptions, Project, Text};
use clap::ValueEnum;

use super::project::{Files, Language};
use crate::cli::options::Global;
use crate::cli::output::json;
use crate::cli::report::Outcome;
use crate::cli::status::Status;

/// Show each record's size, member offsets, holes and padding, from CIR or LLVM IR
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  circlet layout --record Node --target i386-linux-gnu list.cir
  circlet layout --record Node --at 12 list.ll
  circlet layout --record conn_t --expand build/*.ll
  circlet layout --format dot list.cir | dot -Tsvg -o records.svg")]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Only this record, by name, alias or typedef; a graph also shows what it leads to
    #[arg(long, value_name = "NAME")]
    record: Option<String>,
    /// Only the members at this byte of the record, in decimal or as 0x...
    #[arg(long, value_name = "BYTE", requires = "record", value_parser = byte_offset)]
    at: Option<u64>,
    /// The form of the report
    #[arg(long, default_value = "text")]
    format: Format,
    /// Also show the members of each member that is a record
    #[arg(long)]
    expand: bool,
    /// The size of a cache line; 0 marks none
    #[arg(long, value_name = "BYTES", default_value_t = LayoutOptions::default().cache_line)]
    cache_line: u64,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A table for each record
    Text,
    /// For scripts
    Json,
    /// A Graphviz graph, with cycles in red
    Dot,
}

impl Args {
    pub(super) fn run(&self, global: &Global) -> Status {
        if let (Some(_), Format::Dot) = (self.at, self.format) {
            return Outcome::trouble(global, "`--at` has no graph: use `--format text` or `json`")
                .announce();
        }
        self.files.run(global, Language::Either, |project| Ok(self.report(project)?))
    }

    fn report(&self, project: &Project) -> Result<Text, Diagnostics> {
        if let (Some(record), Some(byte)) = (&self.record, self.at) {
            let at = project.resolver().at(record, byte)?;
            return Ok(if let Format::Json = self.format {
                json(&at)
            } else {
                at.to_string().into()
            });
        }
        let mut options =
            LayoutOptions::default().with_expand(self.expand).with_cache_line(self.cache_line);
        options.record = self.record.clone();
        options.format = match self.format {
            Format::Text => LayoutFormat::Text,
            Format::Json => LayoutFormat::Json,
            Format::Dot => LayoutFormat::Dot,
        };
        project.layout(&options)
    }
}

fn byte_offset(text: &str) -> Result<u64, std::num::ParseIntError> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16))
}
