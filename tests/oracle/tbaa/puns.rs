//! Whole programs that pun do the same at every optimisation level, with no option given.

use circlet::TbaaMode;

use super::TRIPLE;
use crate::support::lowering::lower_to_ir;
use crate::support::size_from_env;
use crate::tools::Scratch;

#[path = "../../support/punning.rs"]
mod punning;

/// What a program declares and libc lacks.
const OUTSIDE: &str = "int printf(const char *, ...);\nvoid *outside(void *p) { return p; }\n";

fn results(programs: &[String], mode: TbaaMode, level: &str) -> Vec<String> {
    let scratch = Scratch::new();
    let names: Vec<_> = (0..programs.len()).map(|number| format!("{number}.ll")).collect();
    for (name, program) in names.iter().zip(programs) {
        let lowered = lower_to_ir(program, TRIPLE, mode);
        scratch.write(name, &lowered.unwrap_or_else(|errors| panic!("{errors}\n{program}")));
    }
    // Each module is lowered alone, so that one program's puns cannot cover for another's.
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    scratch.run("llvm-link-22", &[&["-o", "all.bc"], &names[..]].concat(), "");
    let run = |n| format!("long case{n}(void); printf(\"%lx\\n\", case{n}());\n");
    let runs: String = (0..programs.len()).map(run).collect();
    scratch.write("main.c", &format!("{OUTSIDE}int main(void) {{\n{runs}}}\n"));
    scratch.build_and_run(&[level, "all.bc", "main.c"]).lines().map(str::to_owned).collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn optimising_changes_no_result_under_the_default_tags() {
    let programs = punning::programs(size_from_env("CIRCLET_TBAA_PROGRAMS", 2) * 2);
    let plain = results(&programs, TbaaMode::Auto, "-O0");
    let [optimised, strict] =
        [TbaaMode::Auto, TbaaMode::Derive].map(|it| results(&programs, it, "-O2"));
    assert_eq!([plain.len(), optimised.len()], [programs.len(); 2]);
    for (program, (plain, optimised)) in programs.iter().zip(plain.iter().zip(&optimised)) {
        // The second store wrote 2 or 2.5.
        assert!(["2", "4004000000000000"].contains(&&**plain), "{plain} from {program}");
        assert_eq!(plain, optimised, "{program}");
    }
    let changed = plain.iter().zip(&strict).filter(|(plain, strict)| plain != strict).count();
    println!("C's strict rule changes the results of {changed} of {} programs", programs.len());
    assert!(changed > programs.len() / 2);
}
