//! The folders of `src` import one way, in the order that spec/architecture.md gives.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

#[test]
fn a_folder_imports_only_from_the_layers_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = fs::read_to_string(root.join("spec/architecture.md")).unwrap();
    let table = manual.split("## ").find(|it| it.starts_with("Layers")).unwrap();
    let rows = table.lines().filter_map(|line| line.strip_prefix("| `")?.split('|').next());
    let layers: Vec<Vec<_>> = rows.map(|row| row.split('`').step_by(2).collect()).collect();
    let layer_of = |name: &str| layers.iter().position(|it| it.contains(&name));

    let mut wrong = Vec::new();
    for folder in fs::read_dir(root.join("src")).unwrap().map(Result::unwrap) {
        let name = folder.file_name().into_string().unwrap();
        let Some(own) = layer_of(&name) else {
            assert!(name.ends_with(".rs"), "the manual lacks `{name}`");
            continue;
        };
        let entries = WalkDir::new(folder.path()).into_iter().map(Result::unwrap);
        for file in entries.filter(|it| it.file_type().is_file()) {
            let text = fs::read_to_string(file.path()).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests").next().unwrap();
            let paths = code.lines().filter(|it| !it.trim_start().starts_with("//"));
            let paths = paths.flat_map(|line| line.split("crate::").skip(1));
            for used in paths.filter_map(|it| it.split([':', ';']).next()) {
                if layer_of(used).is_some_and(|it| it > own) {
                    wrong.push(format!("{} imports `{used}`", file.path().display()));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
