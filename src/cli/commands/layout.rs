//! `circlet layout`

use circlet::{Diagnostics, LayoutFormat, LayoutOptions, Resolver, Text, Verified};
use clap::ValueEnum;

use crate::cli::input::Input;
use crate::cli::options::{Filter, Global, Reading};
use crate::cli::output::json;
use crate::cli::report::Outcome;
use crate::cli::session::Session;
use crate::cli::status::Status;

/// Show each record's size, member offsets, holes and padding, from CIR or LLVM IR
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  circlet layout --record Node --target i386-linux-gnu list.cir
  circlet layout --record Node --at 12 list.ll
  circlet layout --format dot list.cir | dot -Tsvg -o records.svg")]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    /// Only this record, by name or alias; a graph also shows what it leads to
    #[arg(long, value_name = "NAME")]
    record: Option<String>,
    /// Only the members at this byte of the record, in decimal or as 0x...
    #[arg(long, value_name = "BYTE", requires = "record", value_parser = byte_offset)]
    at: Option<u64>,
    /// The form of the report
    #[arg(long, value_name = "FORM", default_value = "text")]
    format: Format,
    #[command(flatten)]
    reading: Reading,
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
        Session::filter(global, &self.reading, &self.filter).run(|input: &mut Input| {
            match circlet::is_llvm_ir(input.text) {
                true => input.with_import(|imported| self.report(imported.records())),
                false => input.with_module(|verified| self.report(verified)),
            }
        })
    }

    fn report(&self, verified: &Verified) -> Result<Text, Diagnostics> {
        verified.require_one_target()?;
        if let (Some(record), Some(byte)) = (&self.record, self.at) {
            let at = Resolver::new(verified).at(record, byte)?;
            return Ok(if let Format::Json = self.format {
                json(&at)
            } else {
                at.to_string().into()
            });
        }
        let mut options = LayoutOptions::default();
        options.record = self.record.clone();
        options.format = match self.format {
            Format::Text => LayoutFormat::Text,
            Format::Json => LayoutFormat::Json,
            Format::Dot => LayoutFormat::Dot,
        };
        circlet::layout(verified, &options)
    }
}

fn byte_offset(text: &str) -> Result<u64, std::num::ParseIntError> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16))
}
