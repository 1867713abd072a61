//! What records' members are called. CIR's types name no members, so the names come from the ops
//! that access them.

use rustc_hash::FxHashMap;

use super::{AttrRef, Module, OpRef, RecordId};

/// A bit-field, as `#cir.bitfield_info` describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NamedBitfield<'m> {
    /// How far its lowest bit is from the lowest bit of its unit, read as one integer.
    pub shift: u64,
    pub width: u64,
    pub name: &'m str,
    pub signed: bool,
}

#[derive(Default)]
pub struct MemberNames<'m> {
    /// `None` where accesses disagree, as for a unit of bit-fields or a nameless record.
    names: FxHashMap<(RecordId, usize), Option<&'m str>>,
    bitfields: FxHashMap<(RecordId, usize), Vec<NamedBitfield<'m>>>,
}

impl<'m> MemberNames<'m> {
    pub fn new(module: &'m Module) -> Self {
        let mut found = Self::default();
        for op in module.items().flat_map(OpRef::walk) {
            if let Some(member) = op.selected_member() {
                if let Some(name) = op.string("name").filter(|name| !name.is_empty()) {
                    let known = found.names.entry(member).or_insert(Some(name));
                    *known = known.filter(|known| *known == name);
                }
            } else if let Some((member, bitfield)) = accessed_bitfield(op) {
                found.bitfields.entry(member).or_default().push(bitfield);
            }
        }
        for bitfields in found.bitfields.values_mut() {
            bitfields.sort();
            bitfields.dedup();
        }
        found
    }

    pub fn name(&self, record: RecordId, member: usize) -> Option<&'m str> {
        *self.names.get(&(record, member))?
    }

    /// The known bit-fields of a member that is an access unit, lowest first.
    pub fn bitfields(&self, record: RecordId, member: usize) -> &[NamedBitfield<'m>] {
        self.bitfields.get(&(record, member)).map_or(&[], Vec::as_slice)
    }
}

/// The record that a pointer operand points to.
fn base_record(op: OpRef) -> Option<RecordId> {
    let types = &op.context.types;
    types.as_record(types.pointee(op.operands().next()?.ty)?)
}

fn accessed_bitfield(op: OpRef<'_>) -> Option<((RecordId, usize), NamedBitfield<'_>)> {
    if !op.is("cir.get_bitfield") && !op.is("cir.set_bitfield") {
        return None;
    }
    let info = op.attr("bitfield_info")?;
    let bitfield = NamedBitfield {
        shift: info.param("offset")?.unsigned()?,
        width: info.param("size")?.unsigned()?,
        name: info.param("name")?.string()?,
        signed: info.param("is_signed").is_some_and(AttrRef::is_set),
    };
    // Older front ends reach a record's first unit by casting the record's own address.
    let address = op.operand("addr").defining_op()?;
    let by_cast = || Some((base_record(address).filter(|_| address.is("cir.cast"))?, 0));
    Some((address.selected_member().or_else(by_cast)?, bitfield))
}
