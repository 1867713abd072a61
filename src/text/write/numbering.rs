//! MLIR's numbering of values and blocks. A region's own values come before any in its ops'
//! regions, and each of those counts on from there, so regions side by side use the same numbers.

use smallvec::SmallVec;

use super::names::{Names, ValueName};
use crate::ir::{BlockRef, OpRef, RegionRef, Source, ValueRef};

/// The next number of each kind.
#[derive(Clone, Copy, Default)]
pub struct Counters {
    value: u32,
    argument: u32,
    /// For a name that is taken.
    suffix: u32,
}

impl std::ops::AddAssign for Counters {
    fn add_assign(&mut self, other: Self) {
        self.value += other.value;
        self.argument += other.argument;
    }
}

/// What is in scope at the start of a region.
#[derive(Clone, Default)]
struct Scope {
    next: Counters,
    names: SmallVec<[&'static str; 4]>,
}

/// The names in a function or global, and the numbers after its last region. In the `generic` form
/// no number is used twice, and the last region is numbered first.
///
/// `None` if an unknown op has a part in its names that circlet cannot see.
pub fn names(item: OpRef<'_>, first: Counters, generic: bool) -> Option<(Names, Counters)> {
    let body = item.body;
    if !item.is_known() || body.values.iter().any(|(_, value)| value.source == Source::Unknown) {
        return None;
    }
    let mut names = Names {
        values: vec![None; body.values.len()],
        blocks: vec![None; body.blocks.len()],
        is_canonical: true,
    };
    let mut scope = Scope { next: first, ..Scope::default() };
    let mut pending: Vec<_> = item.regions().map(|region| (region, scope.clone())).collect();
    let mut inner = Vec::new();
    while let Some((region, outer)) = pending.pop() {
        scope = if generic { scope } else { outer };
        for (block, position) in region.blocks().zip(0..) {
            names.blocks[block.id.index()] = Some(position);
            for argument in block.args() {
                names.values[argument.id.index()] = Some(match position {
                    0 => ValueName::Argument(count(&mut scope.next.argument)),
                    _ => ValueName::Number(count(&mut scope.next.value)),
                });
            }
            for op in block.ops() {
                name_results(op, &mut names, &mut scope, generic);
                inner.extend(op.regions());
            }
        }
        pending.extend(inner.drain(..).map(|region| (region, scope.clone())));
    }
    Some((names, scope.next))
}

fn count(next: &mut u32) -> u32 {
    std::mem::replace(next, *next + 1)
}

/// Upstream names the results of an op that has several.
fn name_results(op: OpRef<'_>, names: &mut Names, scope: &mut Scope, generic: bool) {
    let results = op.data.results().range();
    if results.len() > 1 && !generic && op.shape().results.len() == results.len() {
        for (value, part) in results.zip(&op.shape().results) {
            let suffix = scope.names.contains(&part.name).then(|| count(&mut scope.next.suffix));
            scope.names.extend(suffix.is_none().then_some(part.name));
            names.values[value] = Some(ValueName::OfShape(suffix));
        }
    } else if results.len() == 1 {
        names.values[results.start] = Some(ValueName::Number(count(&mut scope.next.value)));
    } else if !results.is_empty() {
        let number = count(&mut scope.next.value);
        results
            .zip(0..)
            .for_each(|(it, index)| names.values[it] = Some(ValueName::InPack(number, index)));
    }
}

/// For a [`ValueName::OfShape`].
pub fn name_in_shape(result: ValueRef<'_>) -> &'static str {
    let op = result.defining_op().expect("it is a result");
    op.shape().results[result.id.index() - op.data.results().range().start].name
}

/// A branch, by the numbers of its blocks.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub to: u32,
    pub from: u32,
}

/// The branches of a region, in order.
pub fn edges(region: RegionRef<'_>, names: &Names) -> Vec<Edge> {
    let mut all = Vec::new();
    for (block, from) in region.blocks().zip(0..) {
        let is_here = |target: &BlockRef<'_>| target.data.parent == Some(region.id);
        let targets = block.successors().map(|edge| edge.block).filter(is_here);
        all.extend(targets.filter_map(|target| Some(Edge { to: names.block(target)?, from })));
    }
    all.sort_unstable();
    all
}
