//! The language server. It speaks the protocol, and leaves every question to `circlet::ide`.

mod features;
mod file;
mod lines;
mod server;
mod wire;

pub use server::serve;
