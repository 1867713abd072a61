//! Puts places and declarations of variables on a lowered body.

use rustc_hash::FxHashSet;

use super::builder::{Builder, Detail};
use super::params::{LlvmParam, llvm_params};
use super::scopes::{Described, Descriptions, argument_number};
use super::stacks::Item;
use super::values::{AllocaNames, given_name};
use crate::dialect::key;
use crate::llvm::{
    Access, Const, Flags, FunctionBody, Inst, Node, NodeId, Op, Origin, Point, Ty, Val,
};
use crate::lower::abi::Pass;

impl<'m> Builder<'_, 'm> {
    pub(super) fn attach(
        &mut self,
        item: &'m Item<'m>,
        subprogram: NodeId,
        described: &Descriptions,
        body: &mut FunctionBody,
    ) {
        // A debugger stops at a function's first line, so what sets up the parameters has none.
        let homes = item.homes.by_position.iter().flatten();
        let prologue: FxHashSet<_> =
            homes.map(|home| home.store).chain([item.op]).map(Origin::of).collect();
        let at = Point { line: 0, column: 0, ..self.point(item.frame()) };
        let places = body.insts.iter().map(|inst| {
            let is_frame = matches!(inst.op, Op::Alloca { .. }) || prologue.contains(&inst.origin);
            let place = described.of(inst.origin).filter(|_| !is_frame).map(|it| it.place);
            // LLVM insists on a place for each call, in case it inlines it.
            let no_line = Node::Place { scope: subprogram, at, inlined_at: None };
            place.or_else(|| matches!(inst.op, Op::Call(_)).then(|| self.add(no_line)))
        });
        body.places = places.collect();
        if self.detail == Detail::Full {
            let declared = declare_allocas(described, body);
            self.declare_other_params(item, subprogram, &declared, body);
        }
    }

    /// Hand-written CIR often uses a parameter as it comes, with no alloca.
    fn declare_other_params(
        &mut self,
        item: &'m Item<'m>,
        scope: NodeId,
        declared: &FxHashSet<Origin>,
        body: &mut FunctionBody,
    ) {
        let homes = &item.homes.by_position;
        let alloca = |position: usize| homes[position].map(|home| home.alloca);
        let is_declared =
            |position| alloca(position).is_some_and(|it| declared.contains(&Origin::of(it)));
        if (0..homes.len()).all(is_declared) {
            return;
        }
        let at = self.point(item.frame());
        let place = self.add(Node::Place { scope, at, inlined_at: None });
        let first = body.insts.len();
        let allocas = std::cell::LazyCell::new(|| AllocaNames::new(item.op));
        let is_taken = |name| allocas.overlaps(name, item.op.region("body"));
        for (position, param) in llvm_params(self.env, item.op, body).iter().enumerate() {
            if !is_declared(position)
                && let Some(ty) = self.type_of(param.value.ty)
                && let Some(address) = self.address_of(param, body)
            {
                let numbered = format!("arg{position}");
                let own_name = match given_name(param.value).is_some_and(is_taken) {
                    true => &numbered,
                    false => param.value.name().trim_start_matches('%'),
                };
                let name = alloca(position).and_then(|it| it.get(key::NAME)).unwrap_or(own_name);
                let arg = argument_number(position);
                let variable = self.add(Node::Variable { scope, name: name.into(), at, ty, arg });
                declare(body, variable, address, place);
            }
        }
        move_to_entry(body, first);
    }

    /// Memory that holds the parameter. A register would be reused before the function ends.
    fn address_of(&self, param: &LlvmParam, body: &mut FunctionBody) -> Option<Val> {
        let args = body.params()[param.positions.clone()].to_vec();
        let layout = self.env.layouts.of(param.value.ty)?;
        // A piece may reach past the end of its record, but by less than a register.
        let (offsets, slack) = match &param.pass {
            Pass::Indirect(_) => return Some(args[0]),
            Pass::Ignore | Pass::Direct(_) => (vec![0], 0),
            Pass::Pieces(pieces) => (pieces.iter().map(|piece| piece.0).collect(), 16),
        };
        let number =
            |body: &mut FunctionBody, value: u64| body.add_constant(Const::int(Ty::I64, value));
        let pointer = |body: &mut FunctionBody, op, operands: &[Val]| {
            let result = body.add_value(Ty::PTR);
            push(body, op, operands, Some(result), None);
            result
        };
        let size = number(body, layout.size + slack);
        let slot = pointer(body, Op::Alloca { ty: Ty::I8, align: layout.align }, &[size]);
        for (offset, arg) in offsets.into_iter().zip(args) {
            let mut address = slot;
            if offset > 0 {
                let offset = number(body, offset);
                address = pointer(body, Op::Gep(Ty::I8, Flags::INBOUNDS), &[slot, offset]);
            }
            push(
                body,
                Op::Store(Access { align: 1, ..Access::default() }),
                &[arg, address],
                None,
                None,
            );
        }
        Some(slot)
    }
}

/// Follows each alloca of a variable with its declaration, and gives the origins of those allocas.
fn declare_allocas(described: &Descriptions, body: &mut FunctionBody) -> FxHashSet<Origin> {
    let mut declared = FxHashSet::default();
    for label in body.order.clone() {
        let mut insts = smallvec::SmallVec::new();
        for index in std::mem::take(&mut body.blocks[label].insts) {
            insts.push(index);
            if let Inst { op: Op::Alloca { .. }, result: Some(address), origin, .. } =
                body.insts[index as usize]
                && let Some(&Described { place, variable: Some(variable) }) =
                    described.values.get(&address).or_else(|| {
                        described
                            .of(origin)
                            .filter(|it| it.variable.is_some() && declared.insert(origin))
                    })
            {
                insts.push(declare(body, variable, address, place));
            }
        }
        body.blocks[label].insts = insts;
    }
    declared
}

/// Starts the function with the instructions of the pool from `first` on.
pub fn move_to_entry(body: &mut FunctionBody, first: usize) {
    let added = first as u32..body.insts.len() as u32;
    body.blocks[body.order[0]].insts.insert_many(0, added);
}

fn declare(body: &mut FunctionBody, variable: NodeId, address: Val, place: NodeId) -> u32 {
    push(body, Op::Declare { variable, indirect: false }, &[address], None, Some(place))
}

/// Adds an instruction to the pool, but to no block.
pub fn push(
    body: &mut FunctionBody,
    op: Op,
    operands: &[Val],
    result: Option<Val>,
    place: Option<NodeId>,
) -> u32 {
    body.places.push(place);
    body.add_inst(op, operands, result, Origin::default())
}
