//! The `circlet` command. It does all the I/O, and uses only the library's public API.

mod cli;
mod lsp;

#[global_allocator]
static ALLOCATOR: cli::Allocator = cli::Allocator;

fn main() -> std::process::ExitCode {
    cli::main()
}
