//! Uses circlet as a library: `cargo run --example library [FILE]`.

use std::error::Error;

use circlet::{LowerOptions, TargetOptions};

fn main() -> Result<(), Box<dyn Error>> {
    let text = match std::env::args_os().nth(1) {
        Some(path) => std::fs::read_to_string(path)?,
        None => include_str!("list.cir").to_owned(),
    };
    let verified = circlet::check(&text, &TargetOptions::default())?;

    for record in circlet::records(&verified) {
        println!("{} has {} bytes", record.type_name, record.size);
        for member in record.members {
            let name = member.name.as_deref().unwrap_or("?");
            println!("  {name}: {} at {}", member.type_name, member.offset);
        }
    }
    for item in verified.module().items().filter(|item| item.name() == "cir.func") {
        let loads = item.walk().filter(|op| op.name() == "cir.load").count();
        println!("{} has {loads} loads", item.symbol_name().unwrap_or("?"));
    }
    let lowered = circlet::lower(&verified, &LowerOptions::default())?;
    println!("it lowers to {} lines", lowered.to_string().lines().count());
    Ok(())
}
