//! The `circlet` command. It does all the I/O, and uses only the library's public API.

mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
