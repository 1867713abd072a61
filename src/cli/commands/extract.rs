//! `circlet extract`

use circlet::ExtractOptions;

use crate::cli::input::Input;
use crate::cli::options::{Filter, Global, Reading};
use crate::cli::session::Session;
use crate::cli::status::Status;

/// Print only some functions and globals, and what they need
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  circlet extract --symbol main --recursive big.cir -o small.cir")]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    /// A function or global to keep; may be given many times
    #[arg(long = "symbol", value_name = "NAME", required = true)]
    symbols: Vec<String>,
    /// Keep the definitions of what they use too, and not just declarations
    #[arg(long)]
    recursive: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    pub(super) fn run(&self, global: &Global) -> Status {
        let names = self.symbols.iter().map(|name| name.strip_prefix('@').unwrap_or(name).into());
        let options =
            ExtractOptions::default().with_symbols(names.collect()).with_recursive(self.recursive);
        let filter = Session::filter(global, &self.reading, &self.filter);
        Session { may_replace_input: true, ..filter }
            .run(|input: &mut Input| circlet::extract(input.check()?, &options))
    }
}
