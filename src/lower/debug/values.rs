//! Chooses the SSA values that a debugger shows: those that a person has named.

use rustc_hash::FxHashSet;

use super::homes::{Homes, variable_name};
use crate::dialect::key;
use crate::dialect::words::Linkage;
use crate::ir::{OpRef, Opcode, RegionId, RegionRef, Type, ValueId, ValueRef};
use crate::lower::Env;

/// Each value is copied to the stack, which a huge array would overflow.
const MOST_BYTES: u64 = 4096;

/// The values of a function or global that become variables. A parameter that is one already is
/// not among them.
pub fn shown_values(env: &Env, item: OpRef) -> FxHashSet<ValueId> {
    let values = item.body.values.iter().map(|(id, _)| item.value(id));
    let named: Vec<_> = values.filter(|it| given_name(*it).is_some()).collect();
    // MLIR's printer itself names the results of an op that has several.
    if named.iter().all(|it| it.defining_op().is_some_and(|op| op.results().len() > 1)) {
        return FxHashSet::default();
    }
    let allocas = AllocaNames::new(item);
    let mut own_variables = FxHashSet::default();
    if item.is(Opcode::Func) {
        let params = item.region("body").entry().into_iter().flat_map(|entry| entry.args());
        let params = params.zip(Homes::new(item, |_| false).by_position);
        own_variables.extend(params.filter(|it| it.1.is_none()).map(|it| it.0.id));
    }
    let mut buffer = String::new();
    let is_shown = |value: &ValueRef| {
        let name = given_name(*value).unwrap_or_default();
        let region = value.block().and_then(|block| block.region());
        region.is_some_and(|region| !allocas.overlaps(name, region))
            && !own_variables.contains(&value.id)
            && !is_global(env, item, name, &mut buffer)
            && !matches!(env.context[value.ty], Type::Token(_))
            && env.layouts.of(value.ty).is_some_and(|layout| layout.size <= MOST_BYTES)
    };
    named.into_iter().filter(is_shown).map(|value| value.id).collect()
}

/// Without its `%`. `None` for `%0` and `%arg0`.
pub fn given_name(value: ValueRef<'_>) -> Option<&str> {
    let name = value.name().strip_prefix('%')?;
    let is_number = |text: &str| text.starts_with(|it: char| it.is_ascii_digit());
    (!is_number(name) && !name.strip_prefix("arg").is_some_and(is_number)).then_some(name)
}

/// Whether a debugger knows a global, or a static local of `item`, by this name.
fn is_global(env: &Env, item: OpRef, name: &str, static_local: &mut String) -> bool {
    static_local.clear();
    static_local.extend([item.symbol_name().unwrap_or_default(), ".", name]);
    let mut symbols = [name, static_local].into_iter().filter_map(|it| env.symbols.get(it));
    symbols.any(|it| it.is(Opcode::Global) && it.get(key::LINKAGE) != Some(Linkage::Private))
}

/// Where in a function each name is that of an alloca's variable.
pub struct AllocaNames<'m> {
    names: FxHashSet<&'m str>,
    declared_in: FxHashSet<(&'m str, RegionId)>,
    /// Those regions, and all that are around them.
    declared_within: FxHashSet<(&'m str, RegionId)>,
}

impl<'m> AllocaNames<'m> {
    pub fn new(item: OpRef<'m>) -> Self {
        let (mut declared_in, mut declared_within) = (FxHashSet::default(), FxHashSet::default());
        for op in item.scan_item() {
            if let Some(name) = variable_name(op)
                && let Some(region) = op.block().and_then(|block| block.region())
            {
                declared_in.insert((name, region.id));
                _ = outwards(region).all(|it| declared_within.insert((name, it.id)));
            }
        }
        Self { names: declared_in.iter().map(|it| it.0).collect(), declared_in, declared_within }
    }

    /// Whether a new variable of `region` would anywhere be in scope with an alloca of its name.
    pub fn overlaps(&self, name: &'m str, region: RegionRef<'m>) -> bool {
        self.names.contains(name)
            && (self.declared_within.contains(&(name, region.id))
                || outwards(region).any(|it| self.declared_in.contains(&(name, it.id))))
    }
}

fn outwards(region: RegionRef<'_>) -> impl Iterator<Item = RegionRef<'_>> {
    std::iter::successors(Some(region), |it| it.op().block()?.region())
}
