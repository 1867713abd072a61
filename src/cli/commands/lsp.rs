//! `circlet lsp`

use std::io::{self, BufReader};

use crate::cli::options::{Global, Reading};
use crate::cli::report::Outcome;
use crate::cli::session::start_threads;
use crate::cli::status::Status;

/// Run a language server on stdin and stdout
#[derive(clap::Args)]
#[command(after_help = "\
Example, which makes Neovim run `circlet lsp`:
  vim.lsp.start({ name = 'circlet', cmd = { 'circlet', 'lsp' } })")]
pub struct Args {
    /// Some editors pass this, and there is no other way to talk
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    pub(super) fn run(&self, global: &Global) -> Status {
        let target = self.reading.target();
        if let Err(message) = target.validate() {
            return Outcome::trouble(global, &message).announce();
        }
        start_threads(global.threads);
        // The protocol wants 1 from a server that was not shut down first.
        let options = (target, self.reading.parsing());
        match crate::lsp::serve(BufReader::new(io::stdin()), io::stdout().lock(), options) {
            Ok(true) => Status::Fine,
            Ok(false) | Err(_) => Status::Refused,
        }
    }
}
