//! The code that constructs and destroys a global.

use super::prelude::*;
use crate::emit::{Definitions, Lowering, unsupported};

pub fn lower<'m>(_: &'m Lowering<'m>, global: OpRef<'m>) -> Result<Definitions> {
    Err(unsupported(global, "it has a `ctor` or `dtor` region"))
}
