//! `circlet fmt`

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use circlet::{Code, Diagnostics, Era, PassManager, PrintOptions, Text, ToEra};
use owo_colors::Style;
use similar::{Algorithm, TextDiff};

use crate::cli::input::{Input, is_stdio};
use crate::cli::options::{Global, Reading, era_parser};
use crate::cli::report::Outcome;
use crate::cli::session::{Finished, Session};
use crate::cli::status::Status;

/// After this long a diff stays correct but no longer tries to be short.
const DIFF_TIME: Duration = Duration::from_secs(5);

/// Print CIR again with only its white space normalised
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  circlet fmt --write *.cir
  circlet fmt --era latest old.cir
  circlet fmt --generic list.cir | mlir-opt --allow-unregistered-dialect")]
pub struct Args {
    /// The files to format; `-` is stdin
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// Write to OUT instead of stdout; a failed run leaves it as it was
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Change nothing; print a diff and fail if a file would change
    #[arg(long, conflicts_with = "output")]
    check: bool,
    /// Rewrite each file that has no errors in place
    #[arg(short, long, conflicts_with_all = ["output", "check"], requires = "files")]
    write: bool,
    /// Move to this era's syntax, and keep names, comments and locations
    #[arg(long, value_parser = era_parser())]
    era: Option<Era>,
    /// Print each record's body once, with `!cir.self` for references back to it
    #[arg(long)]
    self_refs: bool,
    /// Print ops in MLIR's generic form
    #[arg(long)]
    generic: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    pub(super) fn run(&self, global: &Global) -> Status {
        let reading = self.reading.for_any_target(self.era.is_none());
        let session = Session {
            output: self.output.as_deref(),
            may_replace_input: true,
            separator: None,
            ..Session::new(global, &reading, &self.files)
        };
        let mut options = PrintOptions::default();
        options.self_refs = self.self_refs;
        options.generic = self.generic;
        let format = |input: &mut Input| {
            input.parsing.likely_era = self.era;
            let mut verified = input.check()?;
            // The generic form states the era, which its ops no longer show.
            if self.generic && self.era.or(input.parsing.era).is_none() {
                verified.settle_era();
            }
            // What went unchecked is kept as it is, so it is warned of only on request.
            if global.deny_warnings && !input.warnings.is_empty() {
                return Ok(Text::default());
            }
            input.warnings = Diagnostics::default();
            let mut manager = PassManager::new();
            self.era.into_iter().for_each(|era| _ = manager.add(ToEra::new(era)));
            let (module, warnings) = manager.run_unverified(verified)?;
            input.warnings = warnings.into_iter().filter(|it| it.code != Code::Unchecked).collect();
            input.print(module, &options)
        };
        if self.write && self.files.iter().any(|path| is_stdio(path)) {
            Outcome::trouble(global, "`--write` needs files, and cannot rewrite stdin").announce()
        } else if self.write {
            session.gather(format, |file| rewrite(&session, &file)).status
        } else if self.check {
            let color = global.colors(&io::stdout());
            let outcome = session.gather(format, |file| compare(&file, color));
            outcome.status.max(session.write(&outcome.output))
        } else {
            session.run(format)
        }
    }
}

/// The formatted text, unless the file already holds it.
fn changed(file: &Finished) -> Option<String> {
    Some(file.result.iter().map(Text::to_string).collect()).filter(|new| new != file.text)
}

fn rewrite(session: &Session, file: &Finished) -> Outcome {
    changed(file).map_or_else(Outcome::default, |new| session.replace(file.path, &[new.into()]))
}

fn compare(file: &Finished, color: bool) -> Outcome {
    let Some(new) = changed(file) else { return Outcome::default() };
    let mut diff = (TextDiff::configure().algorithm(Algorithm::Patience).timeout(DIFF_TIME))
        .diff_lines(file.text, &new)
        .unified_diff()
        .header(file.name, file.name)
        .to_string();
    if color {
        diff = diff.lines().map(paint).collect();
    }
    let mut outcome = Outcome::of(vec![diff.into()]);
    outcome.status = Status::Refused;
    outcome
}

fn paint(line: &str) -> String {
    let style = match line.as_bytes() {
        [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => Style::new().bold(),
        [b'+', ..] => Style::new().green(),
        [b'-', ..] => Style::new().red(),
        [b'@', ..] => Style::new().cyan(),
        _ => Style::new(),
    };
    format!("{}\n", style.style(line))
}
