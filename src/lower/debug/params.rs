//! A function's parameters: the allocas that hold them, and the LLVM arguments they arrive in.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::scopes::is_temporary;
use super::stacks::Item;
use crate::dialect::key;
use crate::ir::{Location, OpId, OpRef, Opcode, TypeId, ValueRef};
use crate::llvm::FunctionBody;
use crate::lower::Env;
use crate::lower::abi::{self, Pass};

/// The alloca that a parameter is first stored to.
#[derive(Clone, Copy)]
pub struct Home<'m> {
    pub alloca: OpRef<'m>,
    pub store: OpRef<'m>,
}

#[derive(Default)]
pub struct Homes<'m> {
    pub by_position: Vec<Option<Home<'m>>>,
    by_op: FxHashMap<OpId, usize>,
    by_name: FxHashMap<(&'m str, TypeId), usize>,
}

impl<'m> Homes<'m> {
    pub fn new(function: &Item<'m>) -> Self {
        let Some(entry) = function.op.region("body").entry() else { return Self::default() };
        let positions: FxHashMap<_, _> = entry.args().map(|arg| arg.id).zip(0..).collect();
        let mut found = Self { by_position: vec![None; positions.len()], ..Self::default() };
        for store in entry.ops().filter(|op| op.is(Opcode::Store)) {
            if let Some(&position) = positions.get(&store.operand("value").id)
                && found.by_position[position].is_none()
                && let Some(alloca) = store.operand("addr").defining_op()
                && alloca.is(Opcode::Alloca)
                && !is_temporary(alloca)
                && function.stack(alloca).len() <= 1
                && !found.by_op.contains_key(&alloca.id)
            {
                found.by_position[position] = Some(Home { alloca, store });
                found.by_op.insert(alloca.id, position);
                found.by_name.entry(name_and_type(alloca)).or_insert(position);
            }
        }
        found
    }

    /// The position of the parameter that this alloca holds, or that an inlined copy stands for.
    pub fn position(&self, alloca: OpRef<'m>, inlined: bool) -> Option<usize> {
        if inlined { self.by_name.get(&name_and_type(alloca)) } else { self.by_op.get(&alloca.id) }
            .copied()
    }
}

fn name_and_type(alloca: OpRef<'_>) -> (&str, TypeId) {
    (alloca.get(key::NAME).unwrap_or_default(), alloca.result().ty)
}

pub struct LlvmParam<'m> {
    pub value: ValueRef<'m>,
    pub location: Location,
    pub pass: Pass,
    /// Among the arguments of the lowered entry block.
    pub positions: Range<usize>,
}

/// The parameters of `function`, if `lowered` is its body.
pub fn llvm_params<'m>(
    env: &Env,
    function: OpRef<'m>,
    lowered: &FunctionBody,
) -> Vec<LlvmParam<'m>> {
    let passing = abi::classify_function(env, function);
    let (Some(passing), Some(entry)) = (passing, function.region("body").entry()) else {
        return Vec::new();
    };
    let mut next = usize::from(matches!(passing.result, Pass::Indirect(_)));
    let params =
        entry.args().zip(&entry.data.args).zip(passing.args).map(|((value, arg), pass)| {
            let start = next;
            next += pass.count();
            LlvmParam { value, location: Location(arg.location), pass, positions: start..next }
        });
    let params = params.collect();
    if next == lowered.params().len() { params } else { Vec::new() }
}
