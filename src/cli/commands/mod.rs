//! The commands. To add one, write its file like `lower.rs` and give it a line in each list here.

mod accesses;
mod check;
mod completions;
mod extract;
mod fmt;
mod import;
mod inline;
mod layout;
mod lower;
mod lsp;
mod opt;
mod project;
mod reduce;

use super::options::Global;
use super::status::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    Check(check::Args),
    Fmt(fmt::Args),
    Opt(opt::Args),
    Extract(extract::Args),
    Reduce(reduce::Args),
    Lower(lower::Args),
    Layout(layout::Args),
    Accesses(accesses::Args),
    Inline(inline::Args),
    Import(import::Args),
    Lsp(lsp::Args),
    Completions(completions::Args),
}

impl Command {
    /// `definition` gives the whole command line, for the command that describes it.
    pub(super) fn run(&self, global: &Global, definition: fn() -> clap::Command) -> Status {
        match self {
            Self::Check(args) => args.run(global),
            Self::Fmt(args) => args.run(global),
            Self::Opt(args) => args.run(global),
            Self::Extract(args) => args.run(global),
            Self::Reduce(args) => args.run(global),
            Self::Lower(args) => args.run(global),
            Self::Accesses(args) => args.run(global),
            Self::Inline(args) => args.run(global),
            Self::Import(args) => args.run(global),
            Self::Layout(args) => args.run(global),
            Self::Lsp(args) => args.run(global),
            Self::Completions(args) => args.run(global, definition()),
        }
    }
}
