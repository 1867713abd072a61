//! Prints `caller -> callee` for each pair of functions with a direct call.
//!
//! `cargo run --example call_graph examples/list.cir`

use std::error::Error;

use circlet::{CallGraph, Module};

pub fn calls(module: &Module) -> String {
    let (graph, mut lines) = (CallGraph::new(module), String::new());
    for caller in module.items() {
        for callee in graph.callees(caller) {
            let [caller, callee] = [caller, callee].map(|it| it.symbol_name().unwrap_or_default());
            lines += &format!("{caller} -> {callee}\n");
        }
    }
    lines
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: call_graph FILE")?;
    let verified = circlet::check(std::fs::read_to_string(path)?, &Default::default())?;
    print!("{}", calls(verified.module()));
    Ok(())
}
