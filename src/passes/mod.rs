//! Transformations of a module, and the manager that runs them. None depends on the back end.

mod canonicalize;
mod catalogue;
mod cse;
mod era;
mod flatten;
mod flatten_cfg;
mod functions;
mod goto_solver;
mod hoist_allocas;
mod inline;
mod manager;
mod mem2reg;
mod pass;
mod rewrite;
mod simplify;
mod sites;
mod slots;
mod sroa;
mod strip_debug_info;
mod symbol_dce;

pub use canonicalize::Canonicalize;
pub use catalogue::NamedPass;
pub use cse::Cse;
pub use era::ToEra;
pub use flatten_cfg::FlattenCfg;
pub use goto_solver::GotoSolver;
pub use hoist_allocas::HoistAllocas;
pub use inline::Inline;
pub use manager::PassManager;
pub use mem2reg::Mem2Reg;
pub use pass::{FunctionPass, Pass, PassContext};
pub use simplify::Simplify;
pub use sroa::Sroa;
pub use strip_debug_info::StripDebugInfo;
pub(crate) use strip_debug_info::strip_locations;
pub use symbol_dce::SymbolDce;
