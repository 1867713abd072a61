//! Turns a record's fields into CIR members as clang does: access units, padding and packing.

use super::super::layout::Layout;
use super::super::model::{BYTE, Record, Type};
use super::{Era, Habits};

pub struct Members {
    /// A union's padding is the last.
    pub list: Vec<Member>,
    pub is_packed: bool,
    /// What the CIR type implies, which need not be what C says.
    align: u64,
}

pub struct Member {
    pub ty: Type,
    pub offset: u64,
    /// One field, the bit-fields of an access unit, or none for padding.
    pub fields: Vec<usize>,
}

pub fn bytes(count: u64) -> Type {
    if count == 1 { BYTE } else { Type::Array(BYTE.into(), count) }
}

impl Members {
    /// Of each record.
    pub fn of_all(records: &[Record], era: Era) -> Vec<Self> {
        let mut all = Vec::new();
        while all.len() < records.len() {
            all.push(Self::of_next(records, &all, era));
        }
        all
    }

    fn of_next(records: &[Record], earlier: &[Self], era: Era) -> Self {
        let record = &records[earlier.len()];
        let layout = Layout::of(&Type::Record(earlier.len()), records);
        let size_of = |member: &Member| Layout::of(&member.ty, records).size;
        let align_of = |member: &Member| implied_align(&member.ty, earlier);
        let data = data_members(record, &layout);

        let natural = data.iter().map(align_of).max().unwrap();
        let is_packed = data.iter().any(|it| !it.offset.is_multiple_of(align_of(it)))
            || !layout.size.is_multiple_of(natural)
            // With no alignment on an access, only the type can say that it may be misaligned.
            || natural > layout.align && !era.states_alignment();
        let placed = |end: u64, align| if is_packed { end } else { end.next_multiple_of(align) };
        let padding = |from, to| Member { ty: bytes(to - from), offset: from, fields: Vec::new() };

        let (mut list, mut end) = (Vec::new(), 0);
        if record.is_union {
            end = data.iter().map(|it| (align_of(it), size_of(it))).max().unwrap().1;
            list = data;
        } else {
            for member in data {
                if placed(end, align_of(&member)) != member.offset {
                    list.push(padding(end, member.offset));
                }
                end = member.offset + size_of(&member);
                list.push(member);
            }
        }
        if placed(end, natural) != layout.size {
            list.push(padding(end, layout.size));
        }
        Self { list, is_packed, align: if is_packed { 1 } else { natural } }
    }

    /// The member that holds a field, and its index.
    pub fn holding(&self, field: usize) -> (usize, &Member) {
        self.list.iter().enumerate().find(|(_, it)| it.fields.contains(&field)).unwrap()
    }
}

fn implied_align(ty: &Type, earlier: &[Members]) -> u64 {
    match ty {
        Type::Record(id) => earlier[*id].align,
        Type::Array(element, _) => implied_align(element, earlier),
        _ => Layout::of(ty, &[]).align,
    }
}

/// Bit-fields share a unit if they share a byte, or if they touch and fit a register.
fn data_members(record: &Record, layout: &Layout) -> Vec<Member> {
    let start = |field: usize| layout.offsets.get(field).copied().unwrap_or(8 * layout.size);
    let end = |field: usize| Some(start(field) + u64::from(record.fields.get(field)?.width?));
    let mut members = Vec::new();
    let mut first = 0;
    while first < record.fields.len() {
        let (offset, mut last) = (start(first) / 8, first);
        let joins = |next: usize| {
            end(next - 1) == Some(start(next))
                && end(next).is_some_and(|end| start(next) % 8 != 0 || end - 8 * offset <= 64)
        };
        while joins(last + 1) {
            last += 1;
        }
        let ty = end(last).map_or(record.fields[first].ty.clone(), |end| {
            let needed = end.div_ceil(8) - offset;
            let rounded = needed.next_power_of_two();
            match rounded <= 16 && offset + rounded <= start(last + 1) / 8 {
                true => Type::Int { bits: 8 * rounded as u32, signed: false },
                false => bytes(needed),
            }
        });
        members.push(Member { ty, offset, fields: (first..=last).collect() });
        first = last + 1;
    }
    members
}
