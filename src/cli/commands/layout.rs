//! `circlet layout`

use circlet::{LayoutFormat, LayoutOptions};
use clap::ValueEnum;

use crate::cli::Status;
use crate::cli::input::Input;
use crate::cli::options::{Filter, Global, Reading};
use crate::cli::session::Session;

/// Show each record's size, member offsets, holes and padding
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  circlet layout --record Node --target i386-linux-gnu list.cir
  circlet layout --format dot list.cir | dot -Tsvg -o records.svg")]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    /// Only this record, by name or alias; a graph also shows what it leads to
    #[arg(long, value_name = "NAME")]
    record: Option<String>,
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
        let format = match self.format {
            Format::Text => LayoutFormat::Text,
            Format::Json => LayoutFormat::Json,
            Format::Dot => LayoutFormat::Dot,
        };
        let options = LayoutOptions { record: self.record.clone(), format };
        Session::filter(global, &self.reading, &self.filter).run(|input: &mut Input| {
            input.with_module(|verified| circlet::layout(verified, &options))
        })
    }
}
