//! The kinds of thing that `reduce` removes. Each can list its instances in a module, and remove any
//! of them. What is left need not be valid: an invalid candidate is never tested.

mod code;
mod cut;
mod declarations;
mod decoration;

pub use cut::Cut;

use crate::ir::Module;
use crate::support::diag::Result;

pub struct Kind {
    pub name: &'static str,
    pub find: fn(&Module) -> Vec<Cut>,
    pub make: fn(&mut Module, &[Cut]) -> Result<()>,
}

const fn kind(
    name: &'static str,
    find: fn(&Module) -> Vec<Cut>,
    make: fn(&mut Module, &[Cut]) -> Result<()>,
) -> Kind {
    Kind { name, find, make }
}

/// Those that take the most text for the fewest tests come first.
pub const KINDS: &[Kind] = &[
    kind("locations", decoration::whole, decoration::remove_all_locations),
    kind("comments", decoration::whole, decoration::remove_comments),
    kind("symbols", declarations::items, declarations::remove_symbols),
    kind("definitions", declarations::definitions, declarations::remove_definitions),
    kind("ops", code::ops, code::remove_ops),
    kind("blocks", code::branches, code::remove_branches),
    kind("regions", code::regions, code::empty_regions),
    kind("nesting", code::regions, code::unwrap_regions),
    kind("block arguments", code::block_arguments, code::remove_block_arguments),
    kind("parameters", declarations::parameters, declarations::remove_parameters),
    kind("results", declarations::functions_with_results, declarations::remove_results),
    kind("initial values", declarations::initialised, declarations::zero_initial_values),
    kind("record members", declarations::members, declarations::remove_members),
    kind("module attributes", decoration::module_attributes, decoration::remove_module_attributes),
    kind("attributes", decoration::properties, decoration::remove_properties),
    kind("locations", decoration::located, decoration::remove_locations),
];
