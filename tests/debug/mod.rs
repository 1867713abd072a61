//! Inputs for the tests of locations and debug info, shared by both test binaries.

use std::fmt::Write;

use circlet::{Emit, LowerOptions, TargetOptions, Verified};

pub const CHAIN: &str = include_str!("chain.cir");
pub const LOCATIONS: &str = include_str!("locations.cir");

pub fn verified(text: &str) -> Verified<'_> {
    circlet::check(text, &TargetOptions::default()).unwrap()
}

pub fn options(emit: Emit) -> LowerOptions {
    LowerOptions { emit, file_name: "input.cir".into(), ..LowerOptions::default() }
}

pub fn with_locations(text: &str, emit: Emit) -> String {
    let options = LowerOptions { locations: true, ..options(emit) };
    circlet::lower(&verified(text), &options).unwrap().to_string()
}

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
