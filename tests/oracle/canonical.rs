//! MLIR numbers values, blocks and locations as the canonical form does.

use circlet::PrintOptions;
use rayon::prelude::*;
use regex_lite::Regex;

use crate::support::fixtures;
use crate::support::lowering::verified;
use crate::tools::Scratch;

#[test]
#[ignore = "needs LLVM 22"]
fn mlir_opt_gives_the_same_numbers() {
    let numbered = r#"%[a-z]*\d+([#:]\d+)?|\^bb\d+|  // .*|#loc\d*|"[^"]*":\d+:\d+"#;
    let numbered = Regex::new(numbered).unwrap();
    let names = |text: &str| -> Vec<String> {
        numbered.find_iter(text).map(|it| it.as_str().into()).collect()
    };
    let options = PrintOptions::default().with_canonical(true).with_generic(true);
    let print = |text: &str| circlet::print(verified(text).module(), &options).to_string();
    let flags =
        ["--allow-unregistered-dialect", "--mlir-print-op-generic", "--mlir-print-debuginfo"];
    fixtures::valid().par_iter().for_each(|fixture| {
        // This gives every op and argument a location, whose aliases are then compared too.
        let theirs = Scratch::new().run("mlir-opt-22", &flags, &print(&fixture.text));
        assert_eq!(names(&print(&theirs)), names(&theirs), "{}", fixture.name);
    });
}
