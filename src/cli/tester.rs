//! Runs the user's test on each of `reduce`'s candidates, with a time limit, and shows progress.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use circlet::Judge;
use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};

const LONGEST_NAP: Duration = Duration::from_millis(20);

pub struct Tester<'a> {
    program: PathBuf,
    arguments: &'a [OsString],
    timeout: Duration,
    file_name: &'a Path,
    bar: ProgressBar,
    is_interrupted: Arc<AtomicBool>,
    /// Why a test could not be run.
    trouble: OnceLock<String>,
    /// How the first test to fail did so.
    first_failure: OnceLock<String>,
}

impl<'a> Tester<'a> {
    /// From now on an interrupt ends the tests, and not the process.
    pub fn new(
        program: &Path,
        arguments: &'a [OsString],
        timeout: Duration,
        file_name: &'a Path,
        shows_progress: bool,
    ) -> Self {
        let is_interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&is_interrupted))
                .expect("it may be caught");
        }
        let style = ProgressStyle::with_template("{spinner} {elapsed}, {pos} tests: {msg}");
        let bar = if shows_progress { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
        Self {
            // A bare name is looked for in `PATH`, unless the current folder has it.
            program: match program.is_file() && program.components().count() == 1 {
                true => Path::new(".").join(program),
                false => program.into(),
            },
            arguments,
            timeout,
            file_name,
            bar: bar.with_style(style.expect("the template is valid")),
            is_interrupted,
            trouble: OnceLock::new(),
            first_failure: OnceLock::new(),
        }
    }

    /// How the first test to fail did so, or why the tests were ended early.
    pub fn finish(self) -> Result<String, String> {
        self.bar.finish_and_clear();
        match self.ending() {
            Some(why) => Err(why.into()),
            None => Ok(self.first_failure.into_inner().unwrap_or_default()),
        }
    }

    /// Why no more tests are run.
    fn ending(&self) -> Option<&str> {
        let interrupted = self.is_interrupted.load(Relaxed).then_some("the search was interrupted");
        interrupted.or(self.trouble.get().map(String::as_str))
    }

    /// `None` if the test had to be ended.
    fn run(&self, text: &str) -> io::Result<Option<ExitStatus>> {
        let folder = tempfile::Builder::new().prefix("circlet-reduce").tempdir()?;
        let path = folder.path().join(self.file_name);
        std::fs::write(&path, text)?;
        let mut command = Command::new(&self.program);
        command.args(self.arguments).arg(path);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let (mut child, start) = (command.spawn()?, Instant::now());
        while start.elapsed() < self.timeout && self.ending().is_none() {
            if let Some(status) = child.try_wait()? {
                return Ok(Some(status));
            }
            std::thread::sleep((start.elapsed() / 4).min(LONGEST_NAP));
        }
        end(child).map(|()| None)
    }
}

/// Ends a test with all that it has started.
fn end(mut child: Child) -> io::Result<()> {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    }
    child.kill().and_then(|()| child.wait()).map(drop)
}

impl Judge for Tester<'_> {
    fn passes(&self, text: &str) -> bool {
        let (result, program) = (self.run(text), self.program.display());
        self.bar.inc(1);
        _ = match result {
            Ok(Some(status)) if status.success() => return true,
            Ok(Some(status)) => self.first_failure.set(format!("{program} ended with {status}")),
            Ok(None) => self
                .first_failure
                .set(format!("{program} took over {:?}; see `--timeout`", self.timeout)),
            Err(error) => self.trouble.set(format!("cannot run {program}: {error}")),
        };
        false
    }

    fn goes_on(&self, best: &str, removing: &str) -> bool {
        if !self.bar.is_hidden() {
            self.bar
                .set_message(format!("{} lines left, removing {removing}", best.lines().count()));
        }
        self.ending().is_none()
    }
}
