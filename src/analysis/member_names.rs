//! What records' members are called. CIR's types name no members, so the names come from the ops
//! that access them, or from the module attribute that `import` writes.

use rustc_hash::FxHashMap;

use super::address::bitcast_source;
use crate::dialect::key;
use crate::ir::{AttrRef, Module, Name, OpRef, RecordId, RecordKind, Type};

/// The module attribute that lists, by record name, what each member is: `"name"`, `{base = "B"}`,
/// `{anonymous}`, `[{name = "x", offset = 0, size = 3}, ...]` for bit-fields, or `""`.
pub const MEMBER_NAMES: &str = "circlet.members";

/// How the source reaches what is inside a member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MemberRole {
    /// Through its name.
    #[default]
    Field,
    /// It is a base class, and its name is the class's.
    Base,
    /// Directly: it is a struct or union with no name.
    Anonymous,
}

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
    roles: FxHashMap<(RecordId, usize), MemberRole>,
}

impl<'m> MemberNames<'m> {
    pub fn new(module: &'m Module) -> Self {
        let mut found = Self::default();
        for (name, members) in module.attribute(MEMBER_NAMES).into_iter().flat_map(AttrRef::entries)
        {
            let context = &module.context;
            let of_kind = |kind| context.types.find_record(context.find_name(name)?, kind);
            if let Some(id) = of_kind(RecordKind::Struct).or_else(|| of_kind(RecordKind::Union)) {
                members.elements().enumerate().for_each(|(index, it)| found.state((id, index), it));
            }
        }
        for op in module.items().flat_map(OpRef::walk) {
            if let Some(member) = op.selected_member() {
                match op.get(key::NAME) {
                    Some("") if selects_anonymous_record(op) => {
                        found.roles.insert(member, MemberRole::Anonymous);
                    }
                    Some("") | None => {}
                    Some(name) => {
                        let known = found.names.entry(member).or_insert(Some(name));
                        *known = known.filter(|known| *known == name);
                    }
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

    /// Takes in the names of another module. `merged` gives each of its records' ids here.
    pub fn absorb(&mut self, other: Self, merged: &[RecordId]) {
        let here = |(id, index): (RecordId, usize)| (merged[id.index()], index);
        for (member, name) in other.names {
            let known = self.names.entry(here(member)).or_insert(name);
            *known = known.filter(|_| *known == name);
        }
        for (member, bitfields) in other.bitfields {
            let known = self.bitfields.entry(here(member)).or_default();
            known.extend(bitfields);
            known.sort();
            known.dedup();
        }
        self.roles.extend(other.roles.into_iter().map(|(member, role)| (here(member), role)));
    }

    /// Takes in one entry of [`MEMBER_NAMES`].
    fn state(&mut self, member: (RecordId, usize), entry: AttrRef<'m>) {
        let base = entry.entry("base").and_then(AttrRef::string);
        if let Some(name) = base.or(entry.string()).filter(|name| !name.is_empty()) {
            self.names.insert(member, Some(name));
        }
        if base.is_some() {
            self.roles.insert(member, MemberRole::Base);
        } else if entry.entry("anonymous").is_some() {
            self.roles.insert(member, MemberRole::Anonymous);
        }
        let context = entry.context;
        let unit = context[member.0].body.as_ref().and_then(|body| body.members.get(member.1));
        let Some(Type::Bitfield { fields, .. }) = unit.map(|unit| &context[unit.ty]) else {
            return;
        };
        let named = fields.iter().filter(|field| field.named).zip(entry.elements());
        let bitfields = named.filter_map(|(declared, stated)| {
            Some(NamedBitfield {
                shift: stated.entry("offset")?.unsigned()?,
                width: stated.entry("size")?.unsigned()?,
                name: stated.entry("name")?.string()?,
                signed: context.types.is_signed(declared.ty),
            })
        });
        self.bitfields.insert(member, bitfields.collect());
    }

    pub fn role(&self, record: RecordId, member: usize) -> MemberRole {
        self.roles.get(&(record, member)).copied().unwrap_or_default()
    }

    pub fn name(&self, record: RecordId, member: usize) -> Option<&'m str> {
        *self.names.get(&(record, member))?
    }

    /// The known bit-fields of a member that is an access unit, lowest first.
    pub fn bitfields(&self, record: RecordId, member: usize) -> &[NamedBitfield<'m>] {
        self.bitfields.get(&(record, member)).map_or(&[], Vec::as_slice)
    }
}

/// Front ends call a record with no tag `anon`, with a number if there are several.
fn selects_anonymous_record(op: OpRef) -> bool {
    let context = op.context;
    let record = context.types.pointee(op.result().ty).and_then(|ty| context.types.as_record(ty));
    let stem = |name: Name| context[name].split('.').next();
    record.is_some_and(|id| context[id].name.is_none_or(|name| stem(name) == Some("anon")))
}

fn accessed_bitfield(op: OpRef<'_>) -> Option<((RecordId, usize), NamedBitfield<'_>)> {
    let info = op.get(key::BITFIELD_INFO)?;
    let bitfield = NamedBitfield {
        shift: info.param("offset")?.unsigned()?,
        width: info.param("size")?.unsigned()?,
        name: info.param("name")?.string()?,
        signed: info.param("is_signed").is_some_and(AttrRef::is_set),
    };
    // Older front ends reach a record's first unit by casting the record's own address.
    let (address, types) = (op.operand("addr"), &op.context.types);
    let by_cast = || Some((types.as_record(types.pointee(bitcast_source(address)?.ty)?)?, 0));
    Some((address.defining_op()?.selected_member().or_else(by_cast)?, bitfield))
}
