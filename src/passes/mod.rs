//! Transformations of a module, and the manager that runs them. None depends on the back end.

mod inline;
mod manager;
mod pass;

pub use inline::Inline;
pub use manager::PassManager;
pub use pass::{FunctionPass, Pass, PassContext};
