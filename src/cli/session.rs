//! Runs a command's work on every part of every file, and delivers the results.

use std::io;
use std::num::NonZeroU16;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};

use circlet::{Code, Diagnostic, Diagnostics, Source, SourceText, TargetOptions, Text};
use circlet::{SPLIT_MARKER, separator_between, split_parts, starts_dump};
use rayon::prelude::*;

use super::input::{self, Input, Unreadable};
use super::options::{Filter, Global, Reading};
use super::output;
use super::report::{Outcome, Report};
use super::status::Status;

/// Less input than this is done before a second thread would have started.
const WORTH_THREADS: usize = 32 << 10;

/// What a command does with one input.
pub trait Work: Fn(&mut Input) -> Result<Text, Diagnostics> + Sync {}

impl<F: Fn(&mut Input) -> Result<Text, Diagnostics> + Sync> Work for F {}

/// A file that had no errors.
pub struct Finished<'a> {
    pub path: &'a Path,
    pub name: &'a str,
    pub text: &'a str,
    /// What the work gave for each part, with the separators between them.
    pub result: Vec<Text>,
}

/// One run of a command.
pub struct Session<'a> {
    pub global: &'a Global,
    pub reading: &'a Reading,
    pub files: &'a [PathBuf],
    /// Where the results go; stdout if `None`.
    pub output: Option<&'a Path>,
    /// Whether the result is the input's own module again, and so may take its place.
    pub may_replace_input: bool,
    /// Whether diagnostics are compared with the input's `expected-error` comments.
    pub verify_diagnostics: bool,
    /// What stands between the results of two parts. `None` keeps the input's own marker lines.
    pub separator: Option<&'a str>,
}

impl<'a> Session<'a> {
    pub fn new(global: &'a Global, reading: &'a Reading, files: &'a [PathBuf]) -> Self {
        Self {
            global,
            reading,
            files,
            output: None,
            may_replace_input: false,
            verify_diagnostics: false,
            separator: Some("\n// -----\n"),
        }
    }

    /// The session of a command that turns one file into another.
    pub fn filter(global: &'a Global, reading: &'a Reading, filter: &'a Filter) -> Self {
        let files = std::slice::from_ref(&filter.file);
        Self { output: filter.output.as_deref(), ..Self::new(global, reading, files) }
    }

    /// Does `work` on every input, and writes all the results if all went well.
    pub fn run(&self, work: impl Work) -> Status {
        let replaced = self.output.filter(|output| output::is_among(output, self.files));
        if let Some(output) = replaced.filter(|_| !self.may_replace_input || self.files.len() > 1) {
            return self.refuse_to_overwrite(output);
        }
        let outcome = self.gather(work, |file| Outcome::of(file.result));
        // The process is about to end, and frees what the result holds faster.
        let outcome = std::mem::ManuallyDrop::new(outcome);
        match (outcome.status, replaced) {
            (Status::Fine, Some(input)) => self.replace(input, &outcome.output).announce(),
            (Status::Fine, None) => self.write(&outcome.output),
            (status, _) => status,
        }
    }

    pub fn refuse_to_overwrite(&self, input: &Path) -> Status {
        let message = format!("`-o {}` would overwrite the input", input.display());
        Outcome::trouble(self.global, &message).announce()
    }

    /// Does `work` on every input, and has `finish` deal with each file that had no errors.
    pub fn gather(&self, work: impl Work, finish: impl Fn(Finished) -> Outcome + Sync) -> Outcome {
        let target = self.reading.target();
        if let Err(message) = target.validate() {
            let outcome = Outcome::trouble(self.global, &message);
            outcome.announce();
            return outcome;
        }
        let report = Mutex::new(Report::new(self.global, self.files.len()));
        let process = |(index, path): (usize, &PathBuf)| {
            let outcome = self.file(path, &target, &work, &finish);
            report.lock().expect("no thread has panicked").add(index, outcome);
        };
        if let [only] = self.files {
            process((0, only));
        } else {
            start_threads(self.global.threads);
            // A bridge hands the files out in order, so that few outcomes wait for an earlier one.
            self.files.iter().enumerate().par_bridge().for_each(process);
        }
        report.into_inner().expect("no thread has panicked").finish()
    }

    /// Writes the run's result to `-o` or stdout.
    pub fn write(&self, texts: &[Text]) -> Status {
        let path = self.output.unwrap_or(Path::new("-"));
        self.written(path, output::write(path, texts)).announce()
    }

    /// Says so if the result could not be written.
    pub fn require_output(&self) -> Status {
        let path = self.output.unwrap_or(Path::new("-"));
        self.written(path, output::require_place(path)).announce()
    }

    /// Gives an input file new content.
    pub fn replace(&self, path: &Path, texts: &[Text]) -> Outcome {
        self.written(path, output::replace(path, texts))
    }

    fn written(&self, path: &Path, result: io::Result<()>) -> Outcome {
        let Err(error) = result else { return Outcome::default() };
        let name = if input::is_stdio(path) { Path::new("<stdout>") } else { path }.display();
        Outcome::trouble(self.global, &format!("cannot write {name}: {error}"))
    }

    fn file(
        &self,
        path: &Path,
        target: &TargetOptions,
        work: &impl Work,
        finish: &impl Fn(Finished) -> Outcome,
    ) -> Outcome {
        let name = &input::name(path);
        let diagnosed = |text: &str, found: &[Diagnostic]| {
            Outcome::diagnosed(self.global, &Source::new(name, text), found)
        };
        let text = &match input::read(path) {
            Ok(text) => SourceText::from(text),
            Err(Unreadable::Refused(diagnostic, text)) => return diagnosed(&text, &[diagnostic]),
            Err(Unreadable::Io(error)) => {
                return Outcome::trouble(self.global, &format!("cannot read {name}: {error}"));
            }
        };
        let alone = (text.len() < WORTH_THREADS).then_some(NonZeroU16::MIN);
        start_threads(self.global.threads.or(alone));

        let (result, found) = self.parts(name, text, target, work);
        let mut outcome = diagnosed(text, &found);
        if outcome.status == Status::Fine {
            outcome.absorb(finish(Finished { path, name, text, result }));
        } else if self.forgot_to_split(text, &found) {
            let message = format!("{name} has `{SPLIT_MARKER}` lines: try `--split-input-file`");
            outcome = outcome.remark(self.global, "help", &message);
        }
        outcome
    }

    /// The results and the diagnostics of each part of a file.
    fn parts(
        &self,
        name: &str,
        text: &SourceText,
        target: &TargetOptions,
        work: &impl Work,
    ) -> (Vec<Text>, Vec<Diagnostic>) {
        let whole = 0..text.len();
        let is_dump = starts_dump(text);
        let is_split = is_dump || self.reading.split_input_file;
        let mut parts = if is_split { split_parts(text) } else { vec![whole] };
        // Nothing stands above the first dump, unless its line is to be kept.
        if is_dump && self.separator.is_some() {
            parts.remove(0);
        }
        let is_alone = self.files.len() == 1 && parts.len() == 1;
        let source = Source::new(name, text);
        let process = |part: &Range<usize>| {
            // Most files are one part, and need no second index of their lines.
            let lines_before = &|| match part.start {
                0 => 0,
                start => source.position(start as u32).line - 1,
            };
            let text = &text.slice(part.clone());
            self.part(
                Input {
                    name,
                    text,
                    lines_before,
                    target,
                    parsing: self.reading.parsing(),
                    is_alone,
                    warnings: Diagnostics::default(),
                },
                work,
            )
        };
        let done: Vec<_> = parts.par_iter().map(process).collect();

        let (mut results, mut found) = (Vec::new(), Vec::new());
        for (index, (result, diagnostics)) in done.into_iter().enumerate() {
            let start = parts[index].start;
            if index > 0 {
                results.push(self.separator(text, &parts[index - 1], &parts[index]).into());
            }
            results.push(result);
            found.extend(diagnostics.into_iter().map(|it| it.shifted(start as u32)));
        }
        (results, found)
    }

    fn part(&self, mut input: Input, work: &impl Work) -> (Text, Diagnostics) {
        let (result, found) = match work(&mut input) {
            Ok(result) => (result, input.warnings),
            Err(errors) => (Text::default(), with_warnings(errors, input.warnings)),
        };
        if self.verify_diagnostics {
            return (result, circlet::match_expectations(input.text, &found));
        }
        (result, found)
    }

    fn separator(&self, text: &str, above: &Range<usize>, below: &Range<usize>) -> String {
        self.separator.map_or_else(|| separator_between(text, above, below), str::to_owned)
    }

    fn forgot_to_split(&self, text: &str, found: &[Diagnostic]) -> bool {
        let is_clash = |it: &Diagnostic| {
            matches!(it.code, Code::Redefinition | Code::RecordRedefinition | Code::Expectation)
        };
        !self.reading.split_input_file && found.iter().any(is_clash) && split_parts(text).len() > 1
    }
}

/// Leaves out each warning about something that there is now an error about.
fn with_warnings(errors: Diagnostics, warnings: Diagnostics) -> Diagnostics {
    let is_news = |warning: &Diagnostic| {
        let at = warning.primary.span.start;
        let before = &errors[..errors.partition_point(|error| error.primary.span.start <= at)];
        before.last().is_none_or(|error| error.primary.span.end <= at)
    };
    let news: Vec<_> = warnings.into_iter().filter(is_news).collect();
    errors.into_iter().chain(news).collect()
}

/// Sets up the threads, the first time it is called. The calling thread is one of them.
pub fn start_threads(count: Option<NonZeroU16>) {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let count = count.map_or(0, |count| count.get().into());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).use_current_thread();
        pool.build_global().expect("the system can start the threads");
    });
}
