//! Debug info. It is added to a function that is already lowered, by following each instruction's
//! [`Origin`](crate::llvm::Origin) back to its op, so the lowering of an op never has to think about
//! it. Only named SSA values need more: the builder copies each to a slot as it goes.

mod attach;
mod builder;
mod describer;
mod hoisted;
mod homes;
mod owners;
mod params;
mod scopes;
mod stacks;
mod statics;
mod types;
mod unit;
mod values;

pub use self::builder::Detail;
pub use self::describer::Describer;
pub use self::params::llvm_params;
pub use self::stacks::Stacks;
pub use self::unit::{NodeTable, Unit};
pub use self::values::shown_values;
