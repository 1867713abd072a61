//! `circlet completions`

use clap_complete::Shell;

use crate::cli::options::{Global, Reading};
use crate::cli::session::Session;
use crate::cli::status::Status;

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(circlet completions bash)
  circlet completions fish > ~/.config/fish/completions/circlet.fish")]
pub struct Args {
    /// The shell that is to read the script
    shell: Shell,
}

impl Args {
    pub(super) fn run(&self, global: &Global, mut definition: clap::Command) -> Status {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut definition, "circlet", &mut script);
        let script = String::from_utf8_lossy(&script).into_owned();
        Session::new(global, &Reading::default(), &[]).write(&[script.into()])
    }
}
