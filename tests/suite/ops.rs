//! Finds ops for the tests of the library.

use circlet::{Module, OpRef, Opcode};

/// The first op with this opcode.
pub fn find(module: &Module, opcode: Opcode) -> OpRef<'_> {
    let found = module.items().flat_map(OpRef::walk).find(|op| op.is(opcode));
    found.unwrap_or_else(|| panic!("no {opcode:?}"))
}
