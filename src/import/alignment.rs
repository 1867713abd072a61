//! A record's `alignof`: the bounds that are certain, and the likeliest value between them. Debug
//! info states it only for `alignas` and, in newer clangs, for `#pragma pack`.

use super::contents::{Field, FieldKind};
use super::evidence::Bounds;
use super::keys::Key;
use super::metadata::Node;
use super::types::{Converter, stated_align};
use crate::ir::RecordId;
use crate::target::{Arch, Os};

/// The most that an unnamed bit-field can ask for.
const WIDEST_BITFIELD: u64 = 8;

/// The largest alignment that a size or offset allows.
pub fn allowed_by(bytes: u64) -> u64 {
    1 << bytes.trailing_zeros().min(Bounds::ANY.most.ilog2())
}

/// The least alignment that pads `end` out to `start`.
fn padding_align(end: u64, start: u64) -> Option<u64> {
    let align = (start.checked_sub(end)? + 1).checked_next_power_of_two()?;
    start.is_multiple_of(align).then_some(align)
}

impl Field {
    fn is_bitfield(&self) -> bool {
        matches!(self.kind, FieldKind::Bitfield { .. })
    }

    /// The most alignment that it can give its record.
    pub fn most_given(&self) -> u64 {
        let most = self.most_align.max(self.stated_align.unwrap_or(1));
        if self.is_bitfield() { most } else { most.min(allowed_by(self.offset)) }
    }
}

impl Converter<'_> {
    /// What the places of `fields` show of the alignment of their record. `size` is given if they
    /// are all that the record holds.
    pub fn shown_by(&self, fields: &[Field], size: Option<u64>) -> Bounds {
        let mut most = fields.iter().map(Field::most_given).max().unwrap_or(1);
        let mut least = self.shown_by_padding(fields, size, most);
        // Debug info leaves out unnamed bit-fields, which on some targets align their record.
        let has_bitfields = fields.iter().any(Field::is_bitfield);
        let may_have_unnamed = has_bitfields || least.is_none();
        if self.zero_widths_align() || (self.target.os == Os::Windows && may_have_unnamed) {
            most = most.max(WIDEST_BITFIELD);
        }
        least = least.filter(|_| !has_bitfields);
        let asked =
            fields.iter().filter_map(|it| it.stated_align.filter(|align| *align > it.most_align));
        let least = asked.chain(least).max().unwrap_or(1);
        Bounds { least, most }.and(Bounds { least: 1, most: allowed_by(size.unwrap_or(0)) })
    }

    /// Whether even `int : 0`, which may leave no trace in the offsets, aligns its record.
    fn zero_widths_align(&self) -> bool {
        matches!(self.target.arch, Arch::Arm | Arch::AArch64) && self.target.os != Os::Darwin
    }

    /// The alignment that the padding takes. `None` if alignment cannot explain it all.
    fn shown_by_padding(&self, fields: &[Field], size: Option<u64>, most: u64) -> Option<u64> {
        let (mut end, mut least) = (0, 1);
        for field in fields {
            if field.offset > end {
                least = least
                    .max(padding_align(end, field.offset).filter(|it| *it <= field.most_given())?);
            }
            end = end.max(self.data_end(field));
        }
        // An empty class has a byte that is no padding.
        match size.filter(|size| *size > end.max(1)) {
            Some(size) => Some(least.max(padding_align(end, size).filter(|it| *it <= most)?)),
            None => Some(least),
        }
    }

    /// What the code and the record's own node say, which outranks what its members show.
    pub fn bounds(&self, id: RecordId, node: Node, shown: Bounds) -> Bounds {
        let size = node.bytes(Key::Size).unwrap_or(0);
        let seen = self.types.origins[id.index()].bounds;
        match stated_align(node).filter(|align| size.is_multiple_of(*align)) {
            _ if seen.is_exact() && size.is_multiple_of(seen.most) => seen,
            Some(align) => Bounds::exactly(align),
            None => shown.and(seen),
        }
    }

    /// A record is at least as aligned as its holder, if nothing else there can be the reason.
    pub fn pass_alignment_inwards(&mut self) {
        for outer in std::mem::take(&mut self.inner_first).into_iter().rev() {
            let origin = &self.types.origins[outer.index()];
            let least = origin.bounds.least;
            let is_stated = self.node_of(outer).text(Key::Align).is_some();
            let Some(contents) = self.contents(outer).filter(|_| least > 1 && !is_stated) else {
                continue;
            };
            let mut reasons = contents.fields.iter().filter(|it| it.most_given() >= least);
            let sole = reasons.next().filter(|_| reasons.next().is_none());
            if let Some(field) = sole
                && contents.is_all_in_sight
                && field.stated_align.is_none()
                && let Some(inner) =
                    self.context.types.as_record(self.context.types.innermost(field.ty))
            {
                let most = field.most_align;
                let origin = &mut self.types.origins[inner.index()];
                if origin.bounds.most == most {
                    origin.bounds = origin.bounds.and(Bounds { least, ..Bounds::ANY });
                    origin.align = origin.align.map(|align| align.max(origin.bounds.least));
                }
            }
        }
    }

    /// Whether `fields` account for all of a record that could give it its alignment.
    pub fn explain_alignment(&self, fields: &[Field], size: u64) -> bool {
        let most = fields.iter().map(Field::most_given).max().unwrap_or(1);
        !self.zero_widths_align() && self.shown_by_padding(fields, Some(size), most).is_some()
    }
}

/// The likeliest alignment of a record of `size` bytes: it is not packed, unless a field is misaligned.
pub fn likely_align(fields: &[Field], size: u64) -> u64 {
    let of = |field: &Field, pack: u64| field.align.min(pack).max(field.stated_align.unwrap_or(1));
    let with = |pack| fields.iter().map(|field| of(field, pack)).max().unwrap_or(1);
    let allows = |pack: u64| {
        let is_placed = |it: &Field| it.is_bitfield() || it.offset.is_multiple_of(of(it, pack));
        size.is_multiple_of(with(pack)) && fields.iter().all(is_placed)
    };
    let natural = with(u64::MAX);
    if allows(natural) {
        return natural;
    }
    // If packing to 1 explains every offset and the size, that is what was asked for.
    let mut end = 0u64;
    let is_tight = fields.iter().all(|field| {
        let expected = end.next_multiple_of(of(field, 1));
        end = end.max(field.offset + field.size);
        field.offset <= expected || field.is_bitfield()
    });
    let packs = (0..natural.ilog2()).rev().map(|power| 1 << power);
    let is_tight = is_tight && end.next_multiple_of(with(1)) == size;
    packs.filter(|pack| !is_tight || *pack == 1).find(|pack| allows(*pack)).map_or(1, with)
}
