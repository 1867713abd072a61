//! Lowers a function.

use super::prelude::*;
use crate::lower::{Definitions, Lowering};

pub fn lower<'m>(shared: &'m Lowering<'m>, op: OpRef<'m>) -> Result<Definitions> {
    let crate::dialect::Lower::Symbol(lower) = op.opcode().def().expect("known").lower else {
        unreachable!()
    };
    lower(shared, op)
}
