//! What a record's debug node says it holds: fields, bit-fields and bases, each at its offset.

use rustc_hash::FxHashSet;
use thin_vec::thin_vec;

use super::alignment::allowed_by;
use super::attrs::Attrs;
use super::contents::{Contents, Field, FieldKind, Occupancy, Progress};
use super::evidence::Bounds;
use super::keys::{Key, Tag};
use super::metadata::Node;
use super::naming::is_declaration;
use super::shapes::parts;
use super::types::{Converter, invalid, stated_align};
use crate::ir::{Attr, AttrId, RecordId, Type};
use crate::support::diag::Result;
use crate::target::Os;

/// Each class lists all those of its bases, so without a limit a chain would be quadratic.
const MOST_VIRTUAL_BASES: usize = 64;

impl<'m> Converter<'m> {
    pub fn read_contents(&mut self, node: Node<'m>, size: u64) -> Result<Contents> {
        let parts = parts(node)?;
        let mut contents =
            Contents { fields: Vec::with_capacity(parts.len()), ..Contents::default() };
        let mut is_plain_data = !node.has_flag("DIFlagNonTrivial");
        for element in parts {
            match element.tag() {
                Tag::Member => {
                    let is_public = element.has_flag("DIFlagPublic")
                        || !(node.tag() == Tag::Class
                            || element.has_flag("DIFlagPrivate")
                            || element.has_flag("DIFlagProtected"));
                    is_plain_data &= is_public;
                    if let Some(field) = self.member(element)? {
                        self.add_member(&mut contents.fields, field, node.tag() == Tag::Union);
                    }
                }
                Tag::Inheritance => {
                    is_plain_data = false;
                    let (base, field) = self.base(element, size)?;
                    let is_virtual = element.has_flag("DIFlagVirtual")
                        || element.has_flag("DIFlagIndirectVirtualBase");
                    match is_virtual {
                        true => contents.virtual_bases.push(base),
                        false => contents.fields.push(field),
                    }
                    contents.is_dynamic |= is_virtual;
                    if let Some(base) = self.contents(base) {
                        contents.virtual_bases.extend_from_slice(&base.virtual_bases);
                        contents.shared_bases.extend_from_slice(&base.shared_bases);
                        contents.is_dynamic |= base.is_dynamic;
                    }
                }
                _ => contents.has_hidden_parts = true,
            }
        }
        for bases in [&mut contents.virtual_bases, &mut contents.shared_bases] {
            let mut seen = FxHashSet::default();
            bases.retain(|base| seen.insert(*base));
            contents.has_hidden_parts |= bases.len() > MOST_VIRTUAL_BASES;
            bases.truncate(MOST_VIRTUAL_BASES);
        }
        contents.has_hidden_parts |= is_declaration(node);
        contents.is_dynamic |= contents.fields.iter().any(|field| self.is_vptr(field));
        self.share_vptr(&mut contents, node);
        if node.tag() != Tag::Union {
            contents.fields.sort_by_key(|field| (field.offset, field.occupancy));
        }
        let end = contents.fields.iter().map(|field| self.data_end(field)).max();
        contents.is_empty = contents.fields.iter().all(|it| it.occupancy == Occupancy::Empty)
            && !(contents.has_hidden_parts || contents.is_dynamic);
        let keeps_padding = is_plain_data || contents.has_hidden_parts;
        contents.data_size = if keeps_padding { size } else { end.unwrap_or(0).min(size) };
        // Microsoft's pointer to the virtual bases lies somewhere among the fields.
        contents.has_hidden_parts |=
            self.target.os == Os::Windows && !contents.virtual_bases.is_empty();
        contents.bounds = match contents.has_hidden_parts {
            true => Bounds { least: 1, most: allowed_by(size) },
            false => self.shown_by(&contents.fields, None),
        };
        if let Some(align) = stated_align(node) {
            contents.bounds = Bounds { least: 1, most: align.max(contents.bounds.most) };
        }
        let last = contents.fields.iter().max_by_key(|field| self.data_end(field));
        contents.slack = last.map_or(0, |field| self.slack(field)).min(contents.data_size);
        Ok(contents)
    }

    pub fn contents(&self, record: RecordId) -> Option<&Contents> {
        match &self.progress[record.index()] {
            Progress::Defined(contents) => Some(contents),
            Progress::Declared | Progress::Defining => None,
        }
    }

    fn is_vptr(&self, field: &Field) -> bool {
        let FieldKind::Named(name) = field.kind else { return false };
        matches!(&self.context[name], Attr::String(name) if name.starts_with(b"_vptr$"))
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
    pub fn field(&mut self, node: Node<'m>, kind: FieldKind, size: Option<u64>) -> Result<Field> {
        let base = node.link(Key::BaseType)?;
        let mut ty = self.convert(base)?;
        let fits = |own: u64| size.is_none_or(|size| own <= size);
        let own = self.layout(ty)?.filter(|layout| fits(layout.size));
        // Such a type that is smaller than its member has some other form on this target.
        let must_fill = matches!(
            self.context[ty],
            Type::Array { length: 1.., .. } | Type::Method { .. } | Type::DataMember { .. }
        );
        let own = own.filter(|own| !must_fill || size.is_none_or(|size| size == own.size));
        let layout = match own {
            Some(layout) => layout,
            None => {
                ty = self.bytes(size.unwrap_or(0));
                let too_large = || invalid(node.span(), "this member is too large for the target");
                self.layout(ty)?.ok_or_else(too_large)?
            }
        };
        let spelling = self.spellers[node.file()].spell(base)?;
        let spelling = spelling.map(|it| Attrs(&mut self.context).string(&it));
        let types = &self.context.types;
        let origin = types.as_record(types.innermost(ty)).map(|id| &self.types.origins[id.index()]);
        let imposed = base.and_then(|base| self.imposed_align.get(&base.key()).copied());
        let most_align = own.map_or(allowed_by(layout.size), |own| own.align);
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
            offset: node.number(Key::Offset).unwrap_or(0) / 8,
            size: layout.size,
            align: imposed.or(origin.and_then(|it| it.align)).unwrap_or(layout.align),
            most_align: imposed.or(origin.map(|it| it.bounds.most)).unwrap_or(most_align),
            stated_align: stated_align(node),
            occupancy,
            spelling,
            span: node.span(),
        })
    }

    /// `None` for an unnamed bit-field, which is only padding.
    fn member(&mut self, node: Node<'m>) -> Result<Option<Field>> {
        let name = node.string(Key::Name).map(|it| Attrs(&mut self.context).string(&it));
        if !node.has_flag("DIFlagBitField") {
            let kind = name.map_or(FieldKind::Anonymous, FieldKind::Named);
            return self
                .field(node, kind, node.bytes(Key::Size).filter(|size| *size > 0))
                .map(Some);
        }
        let width = node.number(Key::Size).and_then(|width| u32::try_from(width).ok());
        let (Some(name), Some(width @ 1..)) = (name, width) else { return Ok(None) };
        let bit = node.number(Key::Offset).unwrap_or(0).min(u64::MAX >> 1);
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
            Some(unit) => unit.kind = FieldKind::Unit(thin_vec![field]),
            None => fields.push(field),
        }
    }

    pub fn name_as_base(&self, record: RecordId) -> AttrId {
        self.context
            .add_attr(Attr::String(self.types.origins[record.index()].name.as_bytes().into()))
    }

    fn base(&mut self, node: Node<'m>, derived_size: u64) -> Result<(RecordId, Field)> {
        let ty = self.convert(node.link(Key::BaseType)?)?;
        let Some(record) = self.context.types.as_record(ty) else {
            return Err(invalid(node.span(), "expected a base to be a class"));
        };
        let name = self.name_as_base(record);
        // With no size stated, it may reach to the end. The next field cuts it short.
        let rest = derived_size.saturating_sub(node.bytes(Key::Offset).unwrap_or(0));
        let size = self.layout(ty)?.is_none().then_some(rest);
        let mut field = self.field(node, FieldKind::Base(name), size)?;
        if let Some(base) = self.contents(record).filter(|it| !it.virtual_bases.is_empty()) {
            (field.size, field.align) = (base.data_size, base.own_align());
        }
        Ok((record, Field { spelling: None, ..field }))
    }
}
