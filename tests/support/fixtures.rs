//! The valid CIR files that both test binaries read.

use std::fs;
use std::path::Path;

use circlet::{Emit, LowerOptions, TargetOptions};

pub struct Fixture {
    pub name: String,
    pub text: String,
}

/// Everything in `tests/fixtures/valid`, and the examples other than the file of mistakes.
pub fn valid() -> Vec<Fixture> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders =
        ["examples", "tests/fixtures/valid"].map(|it| fs::read_dir(root.join(it)).unwrap());
    let mut paths: Vec<_> =
        folders.into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| {
        path.extension().is_some_and(|it| it == "cir") && !path.ends_with("mistakes.cir")
    });
    paths.sort();
    let read = |path: &Path| Fixture {
        name: path.file_stem().unwrap().to_string_lossy().into_owned(),
        text: fs::read_to_string(path).unwrap(),
    };
    paths.iter().map(|path| read(path)).collect()
}

impl Fixture {
    pub fn lower(&self, emit: Emit) -> String {
        self.lower_with(&LowerOptions { emit, ..Default::default() })
    }

    pub fn lower_with(&self, options: &LowerOptions) -> String {
        let lowered = circlet::check(&self.text, &TargetOptions::default())
            .and_then(|verified| circlet::lower(&verified, options));
        lowered.unwrap_or_else(|errors| panic!("{}: {errors}", self.name)).to_string()
    }
}
