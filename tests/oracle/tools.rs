//! Runs LLVM's tools and the programs they build.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A folder of files that lasts as long as one test.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fs::write(&path, text).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Keeps the files beyond the test, for someone to look at.
    pub fn copy_to(&self, folder: &Path) {
        fs::create_dir_all(folder).unwrap();
        for file in fs::read_dir(self.0.path()).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), folder.join(file.file_name())).unwrap();
        }
    }

    /// Runs a program in the folder with `input` on stdin. Gives its stdout, or its stderr if it
    /// fails.
    pub fn try_run(
        &self,
        program: impl AsRef<OsStr>,
        args: &[&str],
        input: &str,
    ) -> Result<String, String> {
        let program = program.as_ref();
        let output = Command::new(program)
            .args(args)
            .current_dir(self.0.path())
            .stdin(File::open(self.write("stdin", input)).unwrap())
            .output()
            .unwrap_or_else(|error| panic!("cannot run {}: {error}", program.display()));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() {
            Ok(text(&output.stdout))
        } else {
            Err(format!("{} {}\n{}", program.display(), output.status, text(&output.stderr)))
        }
    }

    pub fn run(&self, program: impl AsRef<OsStr>, args: &[&str], input: &str) -> String {
        self.try_run(program, args, input).unwrap_or_else(|error| panic!("{error}"))
    }

    /// LLVM dialect text as LLVM IR.
    pub fn translate(&self, dialect: &str) -> String {
        self.run("mlir-translate-22", &["--mlir-to-llvmir"], dialect)
    }

    /// Compiles with clang, given flags and the names of files in the folder, runs the program
    /// and gives what it prints.
    pub fn build_and_run(&self, args: &[&str]) -> String {
        self.run("clang-22", &[&["-w", "-o", "program"], args].concat(), "");
        self.run(self.0.path().join("program"), &[], "")
    }
}
