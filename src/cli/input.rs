//! Reads files, and holds the text that a command works on.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use circlet::{
    Diagnostic, Diagnostics, MAX_INPUT_BYTES, Module, ParseOptions, PrintOptions, SourceText,
    TargetOptions, Text, Verified,
};

/// One module's text: a file, or with `--split-input-file` a part of one.
pub struct Input<'a> {
    /// The file's name as the user gave it, or `<stdin>`.
    pub name: &'a str,
    /// Shares the file's bytes, as will its module.
    pub text: &'a SourceText,
    /// Counts the lines of the file that stand above the text, which few runs need.
    pub lines_before: &'a (dyn Fn() -> usize + Sync),
    pub target: &'a TargetOptions,
    pub parsing: ParseOptions,
    /// Reported along with the command's result.
    pub warnings: Diagnostics,
    /// Whether this is the run's only input.
    pub is_alone: bool,
}

impl<'a> Input<'a> {
    /// Parses and verifies the text as CIR.
    pub fn check(&mut self) -> Result<Verified, Diagnostics> {
        let module = Module::parse_with(self.text.clone(), &self.parsing);
        let verified = circlet::verify(module, self.target)?;
        self.warnings = verified.warnings().clone();
        Ok(verified)
    }

    /// The module as text. With other inputs to come, the text is the smaller thing to keep.
    pub fn print(&self, module: Module, options: &PrintOptions) -> Result<Text, Diagnostics> {
        Ok(if self.is_alone { module.try_into_text(options) } else { module.try_print(options) }?)
    }

    /// Drops something big, unless the process is about to end and free it faster.
    pub fn discard<T>(&self, finished: T) {
        if self.is_alone {
            std::mem::forget(finished);
        }
    }
}

pub enum Unreadable {
    Io(io::Error),
    /// With the text that it points into.
    Refused(Diagnostic, String),
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Diagnostic> for Unreadable {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Refused(diagnostic, String::new())
    }
}

pub fn is_stdio(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn name(path: &Path) -> String {
    if is_stdio(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

pub fn read(path: &Path) -> Result<String, Unreadable> {
    // Its start shows what a file of valid UTF-8 is, so that the rest is validated only once.
    const START: usize = 16 << 10;
    let text = String::from_utf8(read_bytes(path)?);
    let telling = match &text {
        Ok(text) => &text.as_bytes()[..text.floor_char_boundary(START)],
        Err(error) => error.as_bytes(),
    };
    match circlet::decode(telling) {
        Ok(_) => Ok(text.expect("`decode` refuses what is not UTF-8")),
        Err(why) => Err(Unreadable::Refused(why, String::from_utf8_lossy(telling).into_owned())),
    }
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, Unreadable> {
    if is_stdio(path) {
        return read_bounded(io::stdin().lock(), 0);
    }
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    circlet::check_length(length)?;
    read_bounded(file, length as usize)
}

/// A pipe or a device does not say how long it is, and may never end.
fn read_bounded(stream: impl Read, expected: usize) -> Result<Vec<u8>, Unreadable> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(expected).map_err(io::Error::from)?;
    stream.take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    circlet::check_length(bytes.len() as u64)?;
    Ok(bytes)
}
