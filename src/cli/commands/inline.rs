//! `circlet inline`

use crate::cli::Status;
use crate::cli::input::Input;
use crate::cli::options::{Filter, Global, Reading};
use crate::cli::session::Session;

/// Inline calls to small and always_inline functions, and print CIR
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  circlet inline list.cir -o inlined.cir")]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    pub(super) fn run(&self, global: &Global) -> Status {
        let filter = Session::filter(global, &self.reading, &self.filter);
        Session { may_replace_input: true, separator: None, ..filter }
            .run(|input: &mut Input| input.with_module(circlet::inline))
    }
}
