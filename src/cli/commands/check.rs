//! `circlet check`

use std::path::PathBuf;

use circlet::Text;

use crate::cli::input::Input;
use crate::cli::options::{Global, Reading};
use crate::cli::session::Session;
use crate::cli::status::Status;

/// Parse and verify CIR, and explain each mistake
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  circlet check a.cir b.cir
  circlet check --split-input-file --verify-diagnostics invalid.cir")]
pub struct Args {
    /// The files to check; `-` is stdin
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// Succeed if the diagnostics are those that `expected-error` comments ask for
    #[arg(long)]
    verify_diagnostics: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    pub(super) fn run(&self, global: &Global) -> Status {
        let reading = self.reading.for_any_target(true);
        let session = Session {
            verify_diagnostics: self.verify_diagnostics,
            separator: Some(""),
            ..Session::new(global, &reading, &self.files)
        };
        session.run(|input: &mut Input| {
            let verified = input.check()?;
            input.discard(verified);
            Ok(Text::default())
        })
    }
}
