//! The alias tags that lowering would give loads and stores.

use super::access::AliasTag;
use crate::analysis::{Tags, TbaaMode};
use crate::ir::{OpRef, Opcode};
use crate::support::diag::Diagnostic;
use crate::verify::Verified;

/// The tags that [`lower`](crate::lower) attaches, whether the input states them or they are derived.
///
/// ```
/// use circlet::{AliasTags, Opcode, TbaaMode};
///
/// let text = r#"
///     !s32i = !cir.int<s, 32>
///     !Pair = !cir.struct<"Pair", !cir.double, !s32i>
///     cir.func @count(%pair: !cir.ptr<!Pair>) -> !s32i {
///       %0 = cir.get_member %pair[1] {name = "count"} : !cir.ptr<!Pair> -> !cir.ptr<!s32i>
///       %1 = cir.load %0 : !cir.ptr<!s32i>, !s32i
///       cir.return %1 : !s32i
///     }"#;
/// let verified = circlet::check(text, &Default::default())?;
/// let mut ops = verified.module().items().flat_map(|item| item.walk());
/// let load = ops.find(|op| op.is(Opcode::Load)).unwrap();
///
/// let tag = AliasTags::new(&verified, TbaaMode::Auto).of(load)?.unwrap();
/// assert_eq!((&*tag.base, tag.offset, &*tag.access), ("Pair", 8, "int"));
/// assert_eq!(AliasTags::new(&verified, TbaaMode::Off).of(load)?, None);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct AliasTags<'m> {
    verified: &'m Verified,
    tags: Tags,
}

impl<'m> AliasTags<'m> {
    /// Works out the module's type descriptors.
    pub fn new(verified: &'m Verified, mode: TbaaMode) -> Self {
        Self { verified, tags: Tags::new(&verified.module, &verified.layouts, mode) }
    }

    /// The tag of an op of that module. Only a `cir.load` or `cir.store` of a scalar can have one.
    /// It is an error if the op's annotation contradicts the data layout.
    pub fn of(&self, op: OpRef<'m>) -> Result<Option<AliasTag>, Diagnostic> {
        let types = &op.context.types;
        let address = (op.is(Opcode::Load) || op.is(Opcode::Store)).then(|| op.operand("addr"));
        let is_scalar = |ty| types.pointee(ty).is_some_and(|ty| !types.is_aggregate(ty));
        let Some(address) = address.filter(|it| is_scalar(it.ty)) else { return Ok(None) };
        let name = |node| self.tags.nodes.get(node).name.clone();
        Ok(self.tags.of(&self.verified.layouts, op, address)?.map(|tag| AliasTag {
            base: name(tag.base),
            access: name(tag.access),
            offset: tag.offset,
        }))
    }
}
