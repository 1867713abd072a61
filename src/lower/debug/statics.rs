//! Variables of static storage. LLVM 22 and 23 accept no common form of a global in a function's
//! scope, so a static local is also described as a local that lives at the global's address.

use rustc_hash::FxHashMap;

use super::attach::{move_to_entry, push};
use super::builder::Builder;
use super::stacks::Stacks;
use crate::dialect::key;
use crate::dialect::rows::linkage::address_space;
use crate::dialect::words::Linkage;
use crate::ir::{OpRef, Opcode};
use crate::llvm::{Access, Const, DebugTypeId, FunctionBody, Node, NodeId, Op, Point, Ty, Val};

pub struct Variable<'m> {
    pub name: &'m str,
    pub at: Point,
    pub ty: DebugTypeId,
}

/// By function, the name and the global of each. In C, `static int calls` in `count` is called
/// `count.calls`, or `count.calls.1`.
pub fn static_locals<'m>(items: &[OpRef<'m>]) -> FxHashMap<&'m str, Vec<(&'m str, OpRef<'m>)>> {
    let mut by_function: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for &global in items.iter().filter(|it| it.is(Opcode::Global)) {
        let mut parts = global.symbol_name().unwrap_or_default().split('.');
        if let (Some(function), Some(name)) = (parts.next(), parts.next())
            && source_name(global).is_some()
            && !global.has(key::TLS_MODEL)
            && address_space(global) == Some(0)
        {
            by_function.entry(function).or_default().push((name, global));
        }
    }
    by_function
}

/// The name of a global that the module defines, if the program's author knows of it.
fn source_name(global: OpRef<'_>) -> Option<&str> {
    let name = global.symbol_name()?;
    // String literals, vtables, type infos and guards are the compiler's own.
    let is_made_up = global.linkage() == Linkage::Private
        || [".", "_ZT", "_ZG"].iter().any(|prefix| name.starts_with(prefix));
    (!is_made_up && global.is_definition() && !global.has(key::ALIASEE)).then_some(name)
}

impl Builder<'_, '_> {
    /// `None` for a global that a debugger does not show.
    pub(super) fn variable_of<'m>(
        &mut self,
        stacks: &Stacks<'m>,
        global: OpRef<'m>,
    ) -> Option<Variable<'m>> {
        let name = source_name(global)?;
        let at = self.point(&stacks.frame_of(global));
        Some(Variable { name, at, ty: self.type_of(global.global_type()?)? })
    }

    /// `start` is where the function with this subprogram starts.
    pub(super) fn declare_static_locals<'m>(
        &mut self,
        stacks: &Stacks<'m>,
        locals: &[(&'m str, OpRef<'m>)],
        (scope, start): (NodeId, Point),
        body: &mut FunctionBody,
    ) {
        let first = body.insts.len();
        let at = Point { line: 0, column: 0, ..start };
        let place = self.add(Node::Place { scope, at, inlined_at: None });
        for &(name, global) in locals {
            if let Some(Variable { name: symbol, at, ty }) = self.variable_of(stacks, global) {
                let variable =
                    self.add(Node::Variable { scope, name: name.into(), at, ty, arg: 0 });
                let slot = self.slot_for(symbol, body);
                push(body, Op::Declare { variable, indirect: true }, &[slot], None, Some(place));
            }
        }
        move_to_entry(body, first);
    }

    /// LLVM drops a declaration of the symbol itself, so its address is kept in the frame.
    fn slot_for(&self, symbol: &str, body: &mut FunctionBody) -> Val {
        let constants = [Const::address(symbol.into()), Const::int(Ty::I64, 1)];
        let [address, one] = constants.map(|it| body.add_constant(it));
        let slot = body.add_value(Ty::PTR);
        let align = u64::from(self.env.target.pointer_bits(0) / 8);
        push(body, Op::Alloca { ty: Ty::PTR, align }, &[one], Some(slot), None);
        push(body, Op::Store(Access::aligned(align)), &[address, slot], None, None);
        slot
    }
}
