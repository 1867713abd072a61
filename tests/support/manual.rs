//! Reads the manual's pages, and follows the sessions that they show. spec/testing.md has the rules.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use regex_lite::{Regex, escape};
use tempfile::TempDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Gives the tools the names that the manual uses. `$0` is circlet's binary.
const TOOLS: &str = r#"exec 2>&1; circlet() { "$0" "$@"; }; clang() { clang-22 "$@"; }
    gdb() { command gdb -nx -iex "set debuginfod enabled off" "$@"; }"#;

pub struct Page {
    pub path: PathBuf,
    pub text: String,
}

/// The README, the changelog and all of `spec`.
pub fn pages() -> Vec<Page> {
    let root = Path::new(ROOT);
    let paths =
        files_in(&root.join("spec")).chain(["README.md", "CHANGELOG.md"].map(|it| root.join(it)));
    paths.map(|path| Page { text: fs::read_to_string(&path).unwrap(), path }).collect()
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

impl Page {
    /// The language and the text of each code block.
    pub fn blocks(&self) -> impl Iterator<Item = (&str, &str)> {
        self.text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
    }

    /// Runs the wanted commands in a fresh folder, requires each to print what the page shows, and
    /// gives their number.
    pub fn follow(&self, is_wanted: impl Fn(&str) -> bool) -> usize {
        let folder = TempDir::new().unwrap();
        let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
        let examples = folder.path().join("examples");
        fs::create_dir(&examples).unwrap();
        for example in files_in(&Path::new(ROOT).join("examples")) {
            fs::copy(&example, examples.join(example.file_name().unwrap())).unwrap();
        }

        let file_name = Regex::new(r"^// (\w+\.\w+)\n").unwrap();
        let (mut above_main, mut main, mut count) = (String::new(), "", 0);
        for (language, block) in self.blocks() {
            if language == "console" {
                for step in format!("\n{block}").split("\n$ ").skip(1) {
                    let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                    if is_wanted(command) {
                        self.require_output(folder.path(), command, shown);
                        count += 1;
                    }
                }
            } else if let Some(found) = file_name.captures(block) {
                write(&found[1], block);
            } else if self.path.ends_with("tutorial.md") {
                // Its reader adds each piece above `@main`, or replaces that function.
                match block.starts_with("cir.func @main") {
                    true => main = block,
                    false => above_main += block,
                }
                write("list.cir", &format!("{above_main}{main}"));
            }
        }
        count
    }

    fn require_output(&self, folder: &Path, command: &str, shown: &str) {
        let run = Command::new("sh")
            .args(["-c", &format!("{TOOLS}\n{command}"), env!("CARGO_BIN_EXE_circlet")])
            .current_dir(folder)
            .env_remove("CLICOLOR_FORCE")
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&run.stdout);
        let line = |line: &str| match line {
            "..." => r"(?:.*\n)*".to_owned(),
            _ => escape(line) + r"\n",
        };
        let pattern = Regex::new(&format!("^{}$", String::from_iter(shown.lines().map(line))));
        let page = self.path.display();
        assert!(pattern.unwrap().is_match(&printed), "{page}: `{command}` prints\n{printed}");
        assert_eq!(run.status.success(), !shown.contains(": error: "), "{page}: `{command}`");
    }
}
