//! Makes a freshly built function valid SSA.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::llvm::{Access, Const, FunctionBody, Label, Op, Origin, Ty, Val};
use crate::support::graph::Dominators;

fn successors(body: &FunctionBody, block: Label) -> SmallVec<[Label; 2]> {
    let last = body.blocks[block].insts.last();
    last.map(|inst| body.insts[*inst as usize].op.successors()).unwrap_or_default()
}

/// Drops the blocks that nothing reaches. A block whose address is taken stays, but only as a trap
/// for that address to name.
pub fn drop_unreachable(body: &mut FunctionBody) {
    if body.order.len() == 1 {
        return;
    }
    let mut reached = vec![false; body.blocks.len()];
    let mut pending = SmallVec::<[Label; 16]>::from_slice(&body.order[..1]);
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut reached[block.index()], true) {
            successors(body, block).iter().for_each(|next| pending.push(*next));
        }
    }
    for (index, is_reached) in reached.iter_mut().enumerate().filter(|it| !*it.1) {
        let label = Label::from_index(index);
        if body.blocks[label].address_tag.is_some() {
            let trap = body.add_inst(Op::Unreachable, &[], None, Origin::default());
            (body.blocks[label].insts, *is_reached) = (SmallVec::from_slice(&[trap]), true);
        }
    }
    body.order.retain(|block| reached[block.index()]);
}

/// A jump into a region skips the ops before it, whose values the region may still use. Each such
/// value goes through a stack slot, which holds whatever was last computed.
pub fn spill_undominated(body: &mut FunctionBody) {
    let mut spills = Spills::default();
    spills.reload(body);
    if !spills.slots.is_empty() {
        spills.store(body);
        body.blocks[body.order[0]].insts.insert_from_slice(0, &spills.allocas);
    }
}

#[derive(Default)]
struct Spills {
    slots: FxHashMap<Val, Val>,
    allocas: Vec<u32>,
}

/// By value, the block that defines it.
fn homes(body: &FunctionBody) -> Vec<Option<Label>> {
    let mut homes = vec![None; body.values.len()];
    for &label in &body.order {
        let block = &body.blocks[label];
        let results = block.insts.iter().filter_map(|inst| body.insts[*inst as usize].result);
        block.args.iter().copied().chain(results).for_each(|it| homes[it.index()] = Some(label));
        // An invoke's result exists only where it returns to.
        let invoked = block.insts.last().and_then(|inst| body.insts[*inst as usize].result);
        if let (Some(result), Some(normal)) = (invoked, successors(body, label).first()) {
            homes[result.index()] = Some(*normal);
        }
    }
    homes
}

impl Spills {
    /// Has each use that its value does not dominate read the value's slot.
    fn reload(&mut self, body: &mut FunctionBody) {
        let edges = |(label, _)| -> SmallVec<[usize; 2]> {
            successors(body, label).iter().map(|next| next.index()).collect()
        };
        let dominators = Dominators::new(&Vec::from_iter(body.blocks.iter().map(edges)));
        let homes = homes(body);
        let is_lost = |body: &FunctionBody, value: Val, at: Label| {
            let reaches =
                |home: Label| home == at || dominators.dominates(home.index(), at.index());
            body.values[value].constant.is_none() && !homes[value.index()].is_some_and(reaches)
        };
        for label in body.order.clone() {
            let insts = body.blocks[label].insts.iter().map(|inst| &body.insts[*inst as usize]);
            if !insts.flat_map(|inst| &inst.operands).any(|it| is_lost(body, *it, label)) {
                continue;
            }
            for inst in std::mem::take(&mut body.blocks[label].insts) {
                let (index, origin) = (inst as usize, body.insts[inst as usize].origin);
                for (position, value) in body.insts[index].operands.clone().into_iter().enumerate()
                {
                    if is_lost(body, value, label) {
                        let slot = self.slot(body, value, origin);
                        let copy = body.add_value(body.type_of(value).clone());
                        let load = body.add_inst(
                            Op::Load(Access::aligned(1)),
                            &[slot],
                            Some(copy),
                            origin,
                        );
                        body.blocks[label].insts.push(load);
                        body.insts[index].operands[position] = copy;
                    }
                }
                body.blocks[label].insts.push(inst);
            }
        }
    }

    fn slot(&mut self, body: &mut FunctionBody, value: Val, origin: Origin) -> Val {
        *self.slots.entry(value).or_insert_with(|| {
            let (one, slot) = (body.add_constant(Const::int(Ty::I32, 1)), body.add_value(Ty::PTR));
            let alloca = Op::Alloca { ty: body.type_of(value).clone(), align: 16 };
            self.allocas.push(body.add_inst(alloca, &[one], Some(slot), origin));
            slot
        })
    }

    /// Writes each value that has a slot to that, as soon as it exists.
    fn store(&self, body: &mut FunctionBody) {
        // An invoke's result exists only where it returns to, which is a block of its own.
        let mut on_entry: FxHashMap<Label, Val> = FxHashMap::default();
        for label in body.order.clone() {
            let old = std::mem::take(&mut body.blocks[label].insts);
            let origin = body.insts[old[0] as usize].origin;
            let spill = |body: &mut FunctionBody, value: Val| {
                if let Some(&slot) = self.slots.get(&value) {
                    let store =
                        body.add_inst(Op::Store(Access::aligned(1)), &[value, slot], None, origin);
                    body.blocks[label].insts.push(store);
                }
            };
            let arriving =
                body.blocks[label].args.clone().into_iter().chain(on_entry.remove(&label));
            arriving.for_each(|value| spill(body, value));
            for index in old {
                body.blocks[label].insts.push(index);
                let inst = &body.insts[index as usize];
                match (inst.result, inst.op.successors().first()) {
                    (Some(result), Some(normal)) => drop(on_entry.insert(*normal, result)),
                    (Some(result), None) => spill(body, result),
                    (None, _) => {}
                }
            }
        }
    }
}
