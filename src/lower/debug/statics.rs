//! Makes a function's static locals visible in it. LLVM 22 and 23 accept no common form of a global
//! in a function's scope, so each is also described as a local that lives at the global's address.

use rustc_hash::FxHashMap;

use super::attach::{declare, move_to_entry, push};
use super::builder::Builder;
use crate::llvm::{self, Access, Const, ConstValue, Entity, Node, NodeId, Op, Symbol, Ty, Value};

impl Builder<'_> {
    /// `symbols` has the place of each function and the node of each global.
    pub(super) fn declare_static_locals(
        &mut self,
        lowered: &mut llvm::Module,
        symbols: &FxHashMap<Symbol, NodeId>,
    ) {
        // In C, `static int calls` in `count` is called `count.calls`, or `count.calls.1`.
        let mut by_function: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for global in &lowered.globals {
            let mut parts = global.name.split('.');
            if let (Some(function), Some(name)) = (parts.next(), parts.next())
                && global.thread_local.is_none()
                && global.address_space == 0
                && let Some(node) = symbols.get(&global.name)
                && let Node::Global(entity) = &self.nodes[node.index()]
            {
                let local = Entity { name: name.into(), ..entity.clone() };
                by_function.entry(function).or_default().push((&global.name, local));
            }
        }
        for function in &mut lowered.functions {
            if let Some(locals) = by_function.remove(&*function.name)
                && let Some(body) = &mut function.body
                && let Some(place) = symbols.get(&function.name)
                && let Node::Place { scope, at, .. } = self.nodes[place.index()]
            {
                let first = body.insts.len();
                let at = llvm::Point { line: 0, column: 0, ..at };
                let place = self.add(Node::Place { scope, at, inlined_at: None });
                for (symbol, Entity { name, at, ty, .. }) in locals {
                    let variable = Node::Variable { scope, name, at, ty, arg: 0, indirect: true };
                    let slot = self.slot_for(symbol, body);
                    declare(body, self.add(variable), slot, place);
                }
                move_to_entry(body, first);
            }
        }
    }

    /// LLVM drops a declaration of the symbol itself, so its address is kept in the frame.
    fn slot_for(&self, symbol: &Symbol, body: &mut llvm::FunctionBody) -> llvm::Val {
        let address = Const { ty: Ty::PTR, value: ConstValue::Address(symbol.clone(), 0) };
        let [address, one] =
            [address, Const::int(Ty::I64, 1)].map(|it| body.values.alloc(Value::Const(it.into())));
        let slot = body.values.alloc(Value::Computed(Ty::PTR));
        let align = u64::from(self.env.target.pointer_bits(0) / 8);
        push(body, Op::Alloca { ty: Ty::PTR, align }, &[one], Some(slot), None);
        push(body, Op::Store(Access::aligned(align)), &[address, slot], None, None);
        slot
    }
}
