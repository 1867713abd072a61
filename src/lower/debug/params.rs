//! The LLVM arguments that a function's parameters arrive in.

use std::ops::Range;

use crate::ir::{Location, OpRef, ValueRef};
use crate::llvm::FunctionBody;
use crate::lower::Env;
use crate::lower::abi::{self, Pass};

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
