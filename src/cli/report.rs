//! What a run tells the user on stderr: each file's messages in the order of the files, a progress
//! bar while it is slow, and a summary.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use circlet::{Code, Diagnostic, MessageFormat, Severity, Source, Text};
use indicatif::{ProgressBar, ProgressStyle};

use super::options::Global;
use super::status::Status;

/// A run shorter than this shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(400);

/// What became of one file, or of all of them.
#[derive(Default)]
pub struct Outcome {
    pub status: Status,
    /// For stdout or `-o`.
    pub output: Vec<Text>,
    /// For stderr.
    messages: String,
    errors: usize,
    unsupported: usize,
    warnings: usize,
    noisy_files: usize,
}

impl Outcome {
    pub fn of(output: Vec<Text>) -> Self {
        Self { output, ..Self::default() }
    }

    /// A problem with the command line or the file system.
    pub fn trouble(global: &Global, message: &str) -> Self {
        Self { status: Status::Trouble, ..Self::default() }.remark(global, "error", message)
    }

    pub fn diagnosed(global: &Global, source: &Source, diagnostics: &[Diagnostic]) -> Self {
        let mut outcome = Self::default();
        if diagnostics.is_empty() {
            return outcome;
        }
        let renderer = global.renderer();
        let cap = if global.max_errors == 0 { usize::MAX } else { global.max_errors };
        for diagnostic in diagnostics {
            let count = match diagnostic.severity() {
                Severity::Error => &mut outcome.errors,
                Severity::Warning => &mut outcome.warnings,
            };
            *count += 1;
            if *count <= cap {
                outcome.messages += &renderer.render(source, diagnostic);
            }
            outcome.unsupported += usize::from(diagnostic.code == Code::Unsupported);
        }
        outcome.noisy_files = 1;
        let is_refused = outcome.errors > 0 || global.deny_warnings;
        outcome.status = if is_refused { Status::Refused } else { Status::Fine };
        if is_refused && outcome.errors == 0 {
            outcome = outcome.remark(global, "error", "`--deny-warnings` allows no warning");
        }
        match tally(outcome.errors.saturating_sub(cap), outcome.warnings.saturating_sub(cap)) {
            Some(hidden) => {
                let message = format!("{hidden} not shown; `--max-errors 0` shows all");
                outcome.remark(global, "note", &message)
            }
            None => outcome,
        }
    }

    pub fn remark(mut self, global: &Global, level: &str, message: &str) -> Self {
        self.messages += &global.renderer().remark(level, message);
        self
    }

    /// Prints the messages. With stderr gone there is nobody left to tell of a failure.
    pub fn announce(&self) -> Status {
        let _ = io::stderr().write_all(self.messages.as_bytes());
        self.status
    }

    pub fn absorb(&mut self, other: Self) {
        self.messages += &other.messages;
        self.status = self.status.max(other.status);
        self.output.extend(other.output);
        self.errors += other.errors;
        self.unsupported += other.unsupported;
        self.warnings += other.warnings;
        self.noisy_files += other.noisy_files;
    }
}

/// Takes the outcomes of files in any order and announces them in the order of the command line.
pub struct Report<'a> {
    global: &'a Global,
    files: usize,
    announced: usize,
    waiting: BTreeMap<usize, Outcome>,
    total: Outcome,
    started: Instant,
    bar: Option<ProgressBar>,
}

impl<'a> Report<'a> {
    pub fn new(global: &'a Global, files: usize) -> Self {
        Self {
            global,
            files,
            announced: 0,
            waiting: BTreeMap::new(),
            total: Outcome::default(),
            started: Instant::now(),
            bar: None,
        }
    }

    pub fn add(&mut self, index: usize, outcome: Outcome) {
        self.waiting.insert(index, outcome);
        while let Some(mut outcome) = self.waiting.remove(&self.announced) {
            match &self.bar {
                _ if outcome.messages.is_empty() => outcome.status,
                Some(bar) => bar.suspend(|| outcome.announce()),
                None => outcome.announce(),
            };
            outcome.messages.clear();
            self.total.absorb(outcome);
            self.announced += 1;
        }
        let done = self.announced + self.waiting.len();
        if done < self.files && self.started.elapsed() > PATIENCE && self.global.is_interactive() {
            self.bar.get_or_insert_with(|| progress_bar(self.files)).set_position(done as u64);
        }
    }

    /// Prints the summary, and gives the outcome of the whole run.
    pub fn finish(self) -> Outcome {
        if let Some(bar) = self.bar {
            bar.finish_and_clear();
        }
        let Outcome { errors, warnings, unsupported, noisy_files, .. } = self.total;
        let Some(mut summary) = tally(errors, warnings) else { return self.total };
        if self.files > 1 {
            summary += &format!(" in {noisy_files} of {} files", self.files);
        }
        if unsupported > 0 && unsupported == errors {
            summary += "; the input may be valid, but circlet does not support it";
        }
        let renderer = self.global.renderer();
        if renderer.format == MessageFormat::Human && errors + warnings + unsupported > 1 {
            let messages = renderer.remark("summary", &summary);
            Outcome { messages, ..Outcome::default() }.announce();
        }
        self.total
    }
}

fn progress_bar(files: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files");
    ProgressBar::new(files as u64).with_style(style.expect("the template is valid"))
}

/// Such as `2 errors and 1 warning`.
fn tally(errors: usize, warnings: usize) -> Option<String> {
    let counted = |count, noun| match count {
        0 => None,
        1 => Some(format!("1 {noun}")),
        _ => Some(format!("{count} {noun}s")),
    };
    match (counted(errors, "error"), counted(warnings, "warning")) {
        (Some(errors), Some(warnings)) => Some(format!("{errors} and {warnings}")),
        (errors, warnings) => errors.or(warnings),
    }
}
