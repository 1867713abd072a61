//! Each before and after in spec/passes.md is true.

use circlet::NamedPass;

use crate::command::circlet;

const MANUAL: &str = include_str!("../../spec/passes.md");

/// The aliases that the page leaves out.
const PRELUDE: &str = "!s8i = !cir.int<s, 8> !u8i = !cir.int<u, 8> !s32i = !cir.int<s, 32> \
    !u32i = !cir.int<u, 32> !s64i = !cir.int<s, 64> !u64i = !cir.int<u, 64> !void = !cir.void \
    #true = #cir.bool<true> : !cir.bool #false = #cir.bool<false> : !cir.bool\n";

/// The lines of the functions and globals.
fn items(text: &str) -> Vec<&str> {
    let is_wrapped = text.lines().any(|line| line.starts_with("module"));
    let is_item = |line: &&str| match is_wrapped {
        true => line.starts_with(' '),
        false => !line.is_empty() && !line.starts_with(['!', '#']),
    };
    text.lines().filter(is_item).map(str::trim).collect()
}

/// A heading gives the flags, and the blocks of CIR under it come in pairs.
#[test]
fn each_pass_does_what_its_section_shows() {
    let mut shown = Vec::new();
    for section in MANUAL.split("\n## `").skip(1) {
        let flags = section.split('`').next().unwrap();
        let blocks = section.split("\n## ").next().unwrap().split("```mlir\n").skip(1);
        let blocks: Vec<_> = blocks.map(|it| it.split("```").next().unwrap()).collect();
        assert!(!blocks.is_empty() && blocks.len() % 2 == 0, "{flags} needs a before and an after");
        for pair in blocks.chunks(2) {
            let run = circlet(&format!("opt {flags}"), PRELUDE.to_owned() + pair[0]);
            assert_eq!((run.status, &*run.stderr), (Some(0), ""), "{flags}");
            assert_eq!(items(&run.stdout), items(pair[1]), "{flags} gives\n{}", run.stdout);
            assert_ne!(items(pair[0]), items(pair[1]), "{flags}");
        }
        shown.extend(flags.split(' ').map(|flag| flag.trim_start_matches('-')));
    }
    for pass in NamedPass::ALL {
        assert!(
            pass.names.iter().any(|name| shown.contains(name)),
            "{} has no section",
            pass.names[0]
        );
    }
}
