//! `circlet inline`

use circlet::{Diagnostics, Inline, PassManager, PrintOptions, Text};

use crate::cli::input::Input;
use crate::cli::options::{Filter, Global, Reading};
use crate::cli::session::Session;
use crate::cli::status::Status;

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
        Session { may_replace_input: true, separator: None, ..filter }.run(inline)
    }
}

fn inline(input: &mut Input) -> Result<Text, Diagnostics> {
    let verified = input.check()?;
    let (module, warnings) = PassManager::new().add(Inline::default()).run_unverified(verified)?;
    input.warnings = warnings;
    input.print(module, &PrintOptions::default())
}
