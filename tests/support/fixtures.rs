//! The valid CIR files that both test binaries read.

use std::fs;
use std::path::Path;

use circlet::{Emit, LowerOptions, TargetOptions};

use super::lowering::{options, try_lower};

pub const CHAIN: &str = include_str!("../fixtures/debug/chain.cir");
pub const LOCATIONS: &str = include_str!("../fixtures/debug/locations.cir");

pub struct Fixture {
    pub name: String,
    pub text: String,
}

/// Everything in `tests/fixtures/valid`, and the examples other than the file of mistakes.
pub fn valid() -> Vec<Fixture> {
    in_folders(&["examples", "tests/fixtures/valid"])
}

/// MLIR's own syntax and other dialects' ops, all of which `mlir-opt` accepts.
pub fn mlir() -> Vec<Fixture> {
    in_folders(&["tests/fixtures/mlir"])
}

pub fn in_folders(folders: &[&str]) -> Vec<Fixture> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = folders.iter().map(|it| fs::read_dir(root.join(it)).unwrap());
    let mut paths: Vec<_> = folders.flatten().map(|entry| entry.unwrap().path()).collect();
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
        self.lower_with(&options(emit))
    }

    pub fn lower_with(&self, options: &LowerOptions) -> String {
        let lowered = try_lower(&self.text, &TargetOptions::default(), options);
        lowered.unwrap_or_else(|errors| panic!("{}: {errors}", self.name))
    }
}
