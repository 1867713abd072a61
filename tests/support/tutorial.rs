//! Follows spec/tutorial.md.

/// A command of the page, with the file that the reader has by then.
pub struct Step {
    pub file: String,
    pub command: &'static str,
    /// A first line of `...` stands for any text.
    pub output: &'static str,
}

/// Each piece of CIR goes above `@main`, or replaces it.
pub fn steps() -> Vec<Step> {
    let (mut above, mut main, mut steps) = (String::new(), "", Vec::new());
    for block in include_str!("../../spec/tutorial.md").split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("mlir", piece) if piece.starts_with("cir.func @main") => main = piece,
            ("mlir", piece) => above += piece,
            ("console", session) => steps.extend(session.split("$ ").skip(1).map(|it| {
                let (command, output) = it.split_once('\n').unwrap();
                Step { file: above.clone() + main, command, output }
            })),
            (other, _) => panic!("a block of `{other}`"),
        }
    }
    steps
}

impl Step {
    #[track_caller]
    pub fn require_output(&self, printed: &str) {
        match self.output.strip_prefix("...") {
            Some(end) => assert!(printed.contains(end), "{}\n{printed}", self.command),
            None => assert_eq!(printed, self.output, "{}", self.command),
        }
    }
}
