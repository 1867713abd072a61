//! Runs the commands that read all their files as one program.

use std::collections::HashMap;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::sync::Mutex;

use circlet::{FileDiagnostics, Project, Source, SourceText, Text};

use crate::cli::input::{self, Input};
use crate::cli::options::{Global, Reading};
use crate::cli::output;
use crate::cli::report::{Outcome, Report};
use crate::cli::session::Session;
use crate::cli::status::Status;

/// The input and the output of such a command.
#[derive(clap::Args)]
pub struct Files {
    /// The files of one program; `-` is stdin
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// Write to OUT instead of stdout; a failed run leaves it as it was
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

/// What the files may be.
#[derive(Clone, Copy)]
pub enum Language {
    Either,
    LlvmIr,
}

impl Files {
    /// Writes what `work` makes of the files.
    pub fn run(
        &self,
        global: &Global,
        language: Language,
        work: impl Fn(&Project) -> Result<Text, FileDiagnostics> + Sync,
    ) -> Status {
        let session = Session {
            output: self.output.as_deref(),
            ..Session::new(global, &self.reading, &self.files)
        };
        let target = self.reading.target();
        let parsing = self.reading.parsing();
        // Gives the warnings, and the result or the errors.
        let process = |files: &[(&str, &SourceText)], is_last: bool| {
            let project = match language {
                Language::Either => Project::read_with(files.iter().copied(), &target, &parsing),
                Language::LlvmIr => Project::import(files.iter().copied(), &target),
            };
            let project = match project {
                Ok(project) => ManuallyDrop::new(project),
                Err(errors) => return (FileDiagnostics::default(), Err(errors)),
            };
            let done = (project.warnings().clone(), work(&project));
            // A process that is about to end frees it faster.
            if !is_last {
                drop(ManuallyDrop::into_inner(project));
            }
            done
        };
        if self.files.len() == 1 {
            return session.run(|input: &mut Input| {
                let (warnings, result) = process(&[(input.name, input.text)], input.is_alone);
                input.warnings = warnings.into();
                Ok(result?)
            });
        }
        if self.reading.split_input_file {
            let message =
                "`--split-input-file` takes one FILE, since several are read as one program";
            return Outcome::trouble(global, message).announce();
        }
        if let Some(path) = session.output.filter(|path| output::is_among(path, &self.files)) {
            return session.refuse_to_overwrite(path);
        }

        let texts = Mutex::new(HashMap::new());
        let keep = |input: &mut Input| {
            let mut texts = texts.lock().expect("no thread has panicked");
            // Of several `-`, only one gets the text.
            let kept: &mut SourceText = texts.entry(input.name.to_owned()).or_default();
            if kept.is_empty() {
                *kept = input.text.clone();
            }
            Ok(Text::default())
        };
        let status = session.gather(keep, |_| Outcome::default()).status;
        if status != Status::Fine {
            return status;
        }
        let texts = ManuallyDrop::new(texts.into_inner().expect("no thread has panicked"));
        let names: Vec<_> = self.files.iter().map(|path| input::name(path)).collect();
        let files: Vec<_> = names.iter().map(|name| (name.as_str(), &texts[name])).collect();
        let (warnings, result) = process(&files, true);

        let mut report = Report::new(global, files.len());
        let found = warnings
            .iter()
            .chain(result.as_ref().err().into_iter().flat_map(FileDiagnostics::iter));
        for (index, (file, found)) in found.enumerate() {
            let source = file
                .map_or(Source::new("<all files>", ""), |it| Source::new(files[it].0, files[it].1));
            report.add(index, Outcome::diagnosed(global, &source, found));
        }
        let status = report.finish().status;
        result.ok().filter(|_| status == Status::Fine).map_or(status, |text| session.write(&[text]))
    }
}
