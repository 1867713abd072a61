//! What a record's debug node says it holds: fields, bit-fields and bases, each at its offset.

use rustc_hash::FxHashSet;

use super::contents::{Contents, Field, FieldKind, Occupancy, Progress};
use super::metadata::{Kind, Node};
use super::naming::is_declaration;
use super::types::{Converter, invalid, stated_align};
use crate::ir::{RecordId, Type};
use crate::support::diag::Result;

/// Each class lists all those of its bases, so without a limit a chain would be quadratic.
const MOST_VIRTUAL_BASES: usize = 64;

impl<'m> Converter<'m> {
    pub fn read_contents(&mut self, node: Node<'m>, size: u64) -> Result<Contents> {
        let mut contents = Contents::default();
        let mut is_plain_data = !node.has_flag("DIFlagNonTrivial");
        for element in node.list("elements")? {
            let id = self.metadata.find(element)?;
            if self.metadata.kind(id) == Kind::Subprogram {
                continue;
            }
            let element = self.metadata.node(id)?;
            match element.tag() {
                "member" if !element.has_flag("DIFlagStaticMember") => {
                    let is_public = element.has_flag("DIFlagPublic")
                        || !(node.tag() == "class_type"
                            || element.has_flag("DIFlagPrivate")
                            || element.has_flag("DIFlagProtected"));
                    is_plain_data &= is_public;
                    if let Some(field) = self.member(element)? {
                        self.add_member(&mut contents.fields, field, node.tag() == "union_type");
                    }
                }
                "inheritance" => {
                    is_plain_data = false;
                    let (base, field) = self.base(element, size)?;
                    let is_virtual = element.has_flag("DIFlagVirtual");
                    match is_virtual {
                        true => contents.virtual_bases.push(base),
                        false => contents.fields.push(field),
                    }
                    contents.is_dynamic |= is_virtual;
                    if let Some(base) = self.contents(base) {
                        contents.virtual_bases.extend(&base.virtual_bases);
                        contents.shared_bases.extend(&base.shared_bases);
                        contents.is_dynamic |= base.is_dynamic;
                    }
                }
                "variant_part" => contents.has_hidden_parts = true,
                _ => {}
            }
        }
        for bases in [&mut contents.virtual_bases, &mut contents.shared_bases] {
            let mut seen = FxHashSet::default();
            bases.retain(|base| seen.insert(*base));
            contents.has_hidden_parts |= bases.len() > MOST_VIRTUAL_BASES;
            bases.truncate(MOST_VIRTUAL_BASES);
        }
        contents.has_hidden_parts |= is_declaration(node);
        contents.is_dynamic |= contents.fields.iter().any(Field::is_vptr);
        self.share_vptr(&mut contents, node);
        if node.tag() != "union_type" {
            contents.fields.sort_by_key(|field| (field.offset, field.occupancy));
        }
        let end = contents.fields.iter().map(|field| self.data_end(field)).max();
        contents.is_empty = contents.fields.iter().all(|it| it.occupancy == Occupancy::Empty)
            && !(contents.has_hidden_parts || contents.is_dynamic);
        let keeps_padding = is_plain_data || contents.has_hidden_parts;
        contents.data_size = if keeps_padding { size } else { end.unwrap_or(0).min(size) };
        let last = contents.fields.iter().max_by_key(|field| self.data_end(field));
        contents.slack = last.map_or(0, |field| self.slack(field)).min(contents.data_size);
        Ok(contents)
    }

    pub fn contents(&self, record: RecordId) -> Option<&Contents> {
        match self.progress.get(&record)? {
            Progress::Defined(contents) => Some(contents),
            Progress::Defining => None,
        }
    }

    fn slack(&self, field: &Field) -> u64 {
        let class = self.context.types.as_record(field.ty).and_then(|id| self.contents(id));
        class.map_or(0, |class| match field.kind {
            FieldKind::Base(_) => class.slack,
            _ if class.is_empty => field.size,
            _ if class.virtual_bases.is_empty() => {
                field.size.saturating_sub(class.data_size) + class.slack
            }
            _ => field.align - 1 + class.slack,
        })
    }

    pub fn data_end(&self, field: &Field) -> u64 {
        let base = self.context.types.as_record(field.ty);
        let base = base.filter(|_| matches!(field.kind, FieldKind::Base(_)));
        let base = base.and_then(|base| self.contents(base)).filter(|base| !base.is_empty);
        field.offset + base.map_or(field.size, |base| base.data_size.min(field.size))
    }

    /// A field of the type that `node` gives. Where that type has no size, or another than the
    /// node states, `size` bytes stand for it.
    fn field(&mut self, node: Node<'m>, kind: FieldKind, size: Option<u64>) -> Result<Field> {
        let base = node.link("baseType")?;
        let mut ty = self.convert(base)?;
        let fits = |own: u64| size.is_none_or(|size| own <= size);
        let layout = match self.layout(ty)? {
            Some(layout) if fits(layout.size) => layout,
            _ => {
                ty = self.bytes(size.unwrap_or(0));
                let too_large = || invalid(node.span(), "this member is too large for the target");
                self.layout(ty)?.ok_or_else(too_large)?
            }
        };
        let types = &self.context.types;
        let record = types.as_record(self.context.types.innermost(ty));
        let imposed = base.and_then(|base| self.imposed_align.get(&base.id).copied());
        let of_record = record.and_then(|record| self.types.origins[record.index()].align);
        let is_atomic = base.is_some_and(|base| base.tag() == "atomic_type");
        let of_atomic = size.filter(|size| is_atomic && size.is_power_of_two() && *size <= 16);
        let occupancy = match types.as_record(ty).and_then(|record| self.contents(record)) {
            _ if layout.size == 0 => Occupancy::Empty,
            Some(contents) if contents.is_empty => Occupancy::Empty,
            Some(contents) if contents.has_hidden_parts && layout.size == 1 => {
                Occupancy::PerhapsEmpty
            }
            _ => Occupancy::Occupied,
        };
        Ok(Field {
            kind,
            ty,
            offset: node.number("offset").unwrap_or(0) / 8,
            size: layout.size,
            align: imposed.or(of_atomic).or(of_record).unwrap_or(layout.align),
            stated_align: stated_align(node),
            occupancy,
            span: node.span(),
        })
    }

    /// `None` for an unnamed bit-field, which is only padding.
    fn member(&mut self, node: Node<'m>) -> Result<Option<Field>> {
        let name = node.string("name");
        if !node.has_flag("DIFlagBitField") {
            let kind = name.map_or(FieldKind::Anonymous, FieldKind::Named);
            return self.field(node, kind, node.bytes("size").filter(|size| *size > 0)).map(Some);
        }
        let width = node.number("size").and_then(|width| u32::try_from(width).ok());
        let (Some(name), Some(width @ 1..)) = (name, width) else { return Ok(None) };
        let bit = node.number("offset").unwrap_or(0).min(u64::MAX >> 1);
        let field = self.field(node, FieldKind::Bitfield { name, bit, width }, None)?;
        if !matches!(self.context[field.ty], Type::Int { .. } | Type::Bool) {
            return Err(invalid(node.span(), "expected a bit-field to be an integer"));
        }
        Ok(Some(Field { size: (bit % 8 + u64::from(width)).div_ceil(8), ..field }))
    }

    /// circlet's own debug info lists a unit of bit-fields as a member, and then the bit-fields in
    /// it. In clang's, only a class lends bytes to the member after it.
    fn add_member(&self, fields: &mut Vec<Field>, field: Field, in_union: bool) {
        let is_its_unit = |unit: &&mut Field| {
            matches!(field.kind, FieldKind::Bitfield { .. })
                && matches!(unit.kind, FieldKind::Named(_) | FieldKind::Unit(_))
                && self.context.types.as_record(self.context.types.innermost(unit.ty)).is_none()
                && unit.offset <= field.offset
                && field.offset + field.size <= unit.offset + unit.size
        };
        match fields.last_mut().filter(|_| !in_union).filter(is_its_unit) {
            Some(Field { kind: FieldKind::Unit(known), .. }) => known.push(field),
            Some(unit) => unit.kind = FieldKind::Unit(vec![field]),
            None => fields.push(field),
        }
    }

    fn base(&mut self, node: Node<'m>, derived_size: u64) -> Result<(RecordId, Field)> {
        let ty = self.convert(node.link("baseType")?)?;
        let Some(record) = self.context.types.as_record(ty) else {
            return Err(invalid(node.span(), "expected a base to be a class"));
        };
        let name = self.types.origins[record.index()].name.clone();
        // With no size stated, it may reach to the end. The next field cuts it short.
        let rest = derived_size.saturating_sub(node.bytes("offset").unwrap_or(0));
        let size = self.layout(ty)?.is_none().then_some(rest);
        let mut field = self.field(node, FieldKind::Base(name), size)?;
        if let Some(base) = self.contents(record).filter(|it| !it.virtual_bases.is_empty()) {
            (field.size, field.align) = (base.data_size, base.own_align());
        }
        Ok((record, field))
    }
}

/// The `alignof` of a record of `size` bytes. Debug info states it only for `alignas` and, in
/// newer clangs, for `#pragma pack`; other packing shows where a field is misaligned.
pub fn source_align(node: Node, fields: &[Field], size: u64) -> u64 {
    if let Some(align) = stated_align(node).filter(|align| size.is_multiple_of(*align)) {
        return align;
    }
    let of = |field: &Field, pack: u64| field.align.min(pack).max(field.stated_align.unwrap_or(1));
    let with = |pack| fields.iter().map(|field| of(field, pack)).max().unwrap_or(1);
    let allows = |pack: u64| {
        let is_placed = |field: &Field| match field.kind {
            FieldKind::Bitfield { .. } => true,
            _ => field.offset.is_multiple_of(of(field, pack)),
        };
        size.is_multiple_of(with(pack)) && fields.iter().all(is_placed)
    };
    let natural = with(u64::MAX);
    if allows(natural) {
        return natural;
    }
    // Packed. If packing to 1 explains every offset and the size, that is what was asked for.
    let mut end = 0u64;
    let is_tight = fields.iter().all(|field| {
        let expected = end.next_multiple_of(of(field, 1));
        end = end.max(field.offset + field.size);
        field.offset <= expected || matches!(field.kind, FieldKind::Bitfield { .. })
    });
    let packs = (0..natural.ilog2()).rev().map(|power| 1 << power);
    let is_tight = is_tight && end.next_multiple_of(with(1)) == size;
    packs.filter(|pack| !is_tight || *pack == 1).find(|pack| allows(*pack)).map_or(1, with)
}
