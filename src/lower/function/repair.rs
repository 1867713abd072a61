//! Makes a freshly built function valid SSA.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::llvm::{Access, Const, FunctionBody, Inst, Label, Op, Origin, Ty, Val, Value};
use crate::support::graph::{Dominators, reverse_postorder};

/// By block, where the entry is block 0.
fn successors(body: &FunctionBody) -> Vec<SmallVec<[usize; 2]>> {
    let of = |last: &u32| {
        body.insts[*last as usize].op.successors().into_iter().map(Label::index).collect()
    };
    body.blocks.iter().map(|(_, block)| block.insts.last().map(of).unwrap_or_default()).collect()
}

/// Drops the blocks that nothing reaches. A block whose address is taken stays, but only as a trap
/// for that address to name.
pub fn drop_unreachable(body: &mut FunctionBody) {
    if body.order.len() == 1 {
        return;
    }
    let mut reached = vec![false; body.blocks.len()];
    reverse_postorder(&successors(body)).into_iter().for_each(|block| reached[block] = true);
    for (label, block) in body.blocks.iter_mut() {
        if !reached[label.index()] && block.address_tag.is_some() {
            block.insts = vec![add(&mut body.insts, Op::Unreachable, &[], None, Origin::default())];
            reached[label.index()] = true;
        }
    }
    body.order.retain(|block| reached[block.index()]);
}

fn add(pool: &mut Vec<Inst>, op: Op, operands: &[Val], result: Option<Val>, origin: Origin) -> u32 {
    pool.push(Inst { op, operands: operands.into(), result, origin });
    pool.len() as u32 - 1
}

/// A jump into a region skips the ops before it, whose values the region may still use. Each such
/// value goes through a stack slot, which holds whatever was last computed.
pub fn spill_undominated(body: &mut FunctionBody) {
    let dominators = Dominators::new(&successors(body));
    let mut homes = vec![None; body.values.len()];
    for &label in &body.order {
        let block = &body.blocks[label];
        let results = block.insts.iter().filter_map(|inst| body.insts[*inst as usize].result);
        block
            .args
            .iter()
            .copied()
            .chain(results)
            .for_each(|value| homes[value.index()] = Some(label));
    }

    let access = Access::aligned(1);
    let mut slots: FxHashMap<Val, Val> = FxHashMap::default();
    let mut allocas = Vec::new();
    let FunctionBody { values, blocks, order, insts, .. } = body;
    for &label in order.iter() {
        for inst in std::mem::take(&mut blocks[label].insts) {
            let origin = insts[inst as usize].origin;
            for position in 0..insts[inst as usize].operands.len() {
                let value = insts[inst as usize].operands[position];
                let Value::Computed(ty) = values[value].clone() else { continue };
                if homes[value.index()]
                    .is_some_and(|home| dominators.dominates(home.index(), label.index()))
                {
                    continue;
                }
                let slot = *slots.entry(value).or_insert_with(|| {
                    let one = values.alloc(Value::Const(Const::int(Ty::I32, 1).into()));
                    let slot = values.alloc(Value::Computed(Ty::PTR));
                    allocas.push(add(
                        insts,
                        Op::Alloca { ty: ty.clone(), align: 16 },
                        &[one],
                        Some(slot),
                        origin,
                    ));
                    slot
                });
                let reloaded = values.alloc(Value::Computed(ty));
                blocks[label].insts.push(add(
                    insts,
                    Op::Load(access),
                    &[slot],
                    Some(reloaded),
                    origin,
                ));
                insts[inst as usize].operands[position] = reloaded;
            }
            blocks[label].insts.push(inst);
        }
    }

    // An invoke's result exists only where it returns to, which is a block of its own.
    let mut on_entry: FxHashMap<Label, Val> = FxHashMap::default();
    for &label in order.iter().filter(|_| !slots.is_empty()) {
        let old = std::mem::take(&mut blocks[label].insts);
        let origin = insts[old[0] as usize].origin;
        let block = &mut blocks[label];
        let spill = |value: Val, list: &mut Vec<u32>, insts: &mut Vec<Inst>| {
            list.extend(
                slots
                    .get(&value)
                    .map(|slot| add(insts, Op::Store(access), &[value, *slot], None, origin)),
            );
        };
        for value in block.args.iter().copied().chain(on_entry.remove(&label)) {
            spill(value, &mut block.insts, insts);
        }
        for inst in old {
            block.insts.push(inst);
            match (insts[inst as usize].result, insts[inst as usize].op.successors().first()) {
                (Some(result), Some(normal)) => drop(on_entry.insert(*normal, result)),
                (Some(result), None) => spill(result, &mut block.insts, insts),
                (None, _) => {}
            }
        }
    }
    blocks[order[0]].insts.splice(0..0, allocas);
}
