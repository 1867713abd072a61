//! Times `layout` over the files of a project, beside pahole on their objects.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{CIRCLET, cost_of};

/// `folder` has an `x.ll` and an `x.o` for each source. To show how the cost grows, each is also
/// given several times over.
pub fn report(folder: &Path, runs: usize) {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut texts: Vec<_> =
        entries.filter(|it| it.extension().is_some_and(|it| it == "ll")).collect();
    texts.sort();
    assert!(!texts.is_empty(), "{} holds no .ll file", folder.display());
    let bytes: u64 = texts.iter().map(|it| it.metadata().unwrap().len()).sum();
    let scratch = tempfile::tempdir().unwrap();
    let (mut own, mut objects) = (Vec::new(), Vec::new());
    println!(
        "| Project | Files | MB | `layout` ms | Peak MB | pahole ms | Peak MB |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    for copies in 1..=16 {
        for (index, text) in texts.iter().enumerate() {
            // One file that is named twice would be held in memory only once.
            own.push(scratch.path().join(format!("{copies}-{index}.ll")));
            fs::copy(text, &own[own.len() - 1]).unwrap();
            objects.push(text.with_extension("o"));
        }
        if [1, 4, 16].contains(&copies) {
            let cost = |words: &[&str], files: &[PathBuf]| {
                let words: Vec<_> = words
                    .iter()
                    .copied()
                    .chain(files.iter().map(|it| it.to_str().unwrap()))
                    .collect();
                let cost = cost_of(scratch.path(), &words, runs);
                cost.map_or("failed |".into(), |it| format!("{:.0} | {:.0}", it.time, it.memory))
            };
            let (name, size) =
                (folder.file_name().unwrap().display(), (bytes * copies) as f64 / 1e6);
            let (ours, theirs) = (cost(&[CIRCLET, "layout"], &own), cost(&["pahole"], &objects));
            println!("| {name} | {} | {size:.1} | {ours} | {theirs} |", own.len());
        }
    }
}
