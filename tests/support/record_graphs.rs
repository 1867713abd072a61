//! Modules whose records point at or hold each other in some pattern.

use std::fmt::Write;

/// Records `R0`, `R1`, ..., whose members point to the records listed for them, and a zeroed
/// global `gN` for each record `N` in `entries`.
pub fn pointing_records(targets: &[Vec<usize>], entries: &[usize]) -> String {
    let mut text = String::new();
    for (record, targets) in targets.iter().enumerate() {
        let members = targets.iter().map(|it| format!(", !cir.ptr<!cir.self<\"R{it}\">>"));
        let members: String = members.collect();
        writeln!(text, "!R{record} = !cir.struct<\"R{record}\"{members}>").unwrap();
    }
    text += "module {\n";
    for entry in entries {
        writeln!(text, "  cir.global external @g{entry} = #cir.zero : !R{entry}").unwrap();
    }
    text + "}\n"
}

pub fn clique(size: usize) -> Vec<Vec<usize>> {
    vec![(0..size).collect(); size]
}

pub fn ring(size: usize) -> Vec<Vec<usize>> {
    (0..size).map(|record| vec![(record + 1) % size]).collect()
}

/// Each record points to the next, and the last to itself.
pub fn chain(length: usize) -> Vec<Vec<usize>> {
    (0..length).map(|record| vec![(record + 1).min(length - 1)]).collect()
}

/// Each record holds the one before it twice.
pub fn doubling(levels: usize) -> String {
    let mut text = String::from("!D0 = !cir.struct<\"D0\", !cir.int<s, 8>>\n");
    for level in 1..=levels {
        writeln!(text, "!D{level} = !cir.struct<\"D{level}\", !D{0}, !D{0}>", level - 1).unwrap();
    }
    text + &format!("module {{\n  cir.global external @g = #cir.zero : !D{levels}\n}}\n")
}
