//! Lowers the family's ops.

use super::prelude::*;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    super::by_row(builder, op)
}
