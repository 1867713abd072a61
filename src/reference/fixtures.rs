//! The valid fixtures, each with its name.

use std::fs;
use std::path::Path;

use crate::ir::Module;
use crate::text::read;

pub fn fixtures() -> impl Iterator<Item = (String, Module)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/valid");
    fs::read_dir(folder).unwrap().map(|entry| {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_string_lossy().into_owned();
        (name, read::parse(fs::read_to_string(path).unwrap().into()))
    })
}
