//! `circlet reduce`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use circlet::{Source, Text};

use crate::cli::input::{Input, is_stdio};
use crate::cli::options::{Filter, Global, Reading};
use crate::cli::report::Outcome;
use crate::cli::session::{Finished, Session};
use crate::cli::status::Status;
use crate::cli::tester::Tester;

/// Shrink a module for as long as a test still passes
#[derive(clap::Args)]
#[command(after_help = "\
An interrupt ends the search, and the best result so far is written.

Examples:
  circlet reduce --test ./crashes.sh big.cir -o small.cir
  circlet reduce --test grep --test-arg=-q --test-arg=cir.vtable.get_vptr big.cir")]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    /// A program that is given a candidate file, and exits with 0 if that is still of interest
    #[arg(long, value_name = "PROGRAM")]
    test: PathBuf,
    /// An argument for the program, before the file; may be given many times
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    test_arg: Vec<OsString>,
    /// A test that takes longer is ended, and has failed
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    #[command(flatten)]
    reading: Reading,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
    duration.filter(|it| !it.is_zero()).ok_or("expected a number of seconds above 0")
}

impl Args {
    pub(super) fn run(&self, global: &Global) -> Status {
        if self.reading.split_input_file {
            return Outcome::trouble(global, "`reduce` takes one module, not parts").announce();
        }
        let session = Session::filter(global, &self.reading, &self.filter);
        if session.require_output() != Status::Fine {
            return Status::Trouble;
        }
        let check = |input: &mut Input| input.check().map(|_| Text::default());
        let outcome = session.gather(check, |file| self.reduce(global, &file));
        match outcome.status {
            Status::Fine => session.write(&outcome.output),
            status => status,
        }
    }

    fn reduce(&self, global: &Global, file: &Finished) -> Outcome {
        // Some tests go by the file's name or extension.
        let name = file.path.file_name().filter(|_| !is_stdio(file.path));
        let name = name.map_or(Path::new("input.cir"), Path::new);
        let tester =
            Tester::new(&self.test, &self.test_arg, self.timeout, name, global.is_interactive());
        // A small input gets only one thread to be read by, but its tests are as slow as any.
        let threads = global.threads.map_or(0, |it| it.get().into());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let reduced = pool
            .expect("the system can start the threads")
            .install(|| circlet::reduce(file.text, &self.reading.target(), &tester));
        let ending = tester.finish();
        let reduced = match reduced {
            Ok(reduced) => reduced,
            // It was checked as a dump of several modules, or in the era that an option names.
            Err(errors) => {
                let help =
                    "`reduce` takes one module that shows its era, as `circlet opt` prints it";
                let source = Source::new(file.name, file.text);
                return Outcome::diagnosed(global, &source, &errors).remark(global, "help", help);
            }
        };
        match (reduced, ending) {
            (None, Err(trouble)) => Outcome::trouble(global, &trouble),
            (None, Ok(why)) => {
                let message = format!("{} does not pass the test to begin with: {why}", file.name);
                let mut outcome = Outcome::trouble(global, &message);
                outcome.status = Status::Refused;
                outcome
            }
            (Some(text), Ok(_)) => Outcome::of(vec![text.into()]),
            (Some(text), Err(why)) => {
                let message = format!("{why}, so this is the best result so far");
                Outcome::of(vec![text.into()]).remark(global, "note", &message)
            }
        }
    }
}
