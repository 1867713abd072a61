//! Runs the `circlet` binary.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_circlet");

/// A folder of files that lasts as long as one test.
pub struct Folder(TempDir);

/// How a run ended.
#[derive(Debug, PartialEq)]
pub struct Run {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs `circlet` with `input` on stdin. `args` is split at spaces.
pub fn circlet(args: &str, input: impl AsRef<[u8]>) -> Run {
    let folder = Folder::new();
    let stdin = File::open(folder.write("stdin", input)).unwrap();
    Run::of(folder.command(BINARY).args(args.split_whitespace()).stdin(stdin))
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A program that runs in the folder, whatever colours the user has asked for.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command
    }

    /// Runs `circlet` in the folder. `args` is split at spaces.
    pub fn run(&self, args: &str) -> Run {
        Run::of(self.command(BINARY).args(args.split_whitespace()))
    }

    /// Runs a shell script in the folder, in which `$circlet` is the binary.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Run {
        Run::of(self.command("sh").env("circlet", BINARY).args(["-c", script]))
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// The stdout of a run that must succeed and have nothing to say.
    #[track_caller]
    pub fn output(self) -> String {
        assert_eq!((self.status, &*self.stderr), (Some(0), ""));
        self.stdout
    }

    /// The stderr of a run that must end with `status` and print no result.
    #[track_caller]
    pub fn failure(self, status: i32) -> String {
        assert_eq!((self.status, &*self.stdout), (Some(status), ""), "{}", self.stderr);
        self.stderr
    }
}

#[track_caller]
pub fn assert_has(text: &str, fragment: &str) {
    assert!(text.contains(fragment), "no {fragment:?} in:\n{text}");
}
