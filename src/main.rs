//! The `circlet` command. It does all the I/O, and uses only the library's public API.

mod cli;

/// Many small allocations on several threads are what this program does most.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
