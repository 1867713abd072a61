//! A record's alignment in the source. Its type need not show it, so without `cir.record_layouts`
//! it is only narrowed down, by the alignments that the module gives to objects of that type.

use crate::analysis::Seen;

/// No instruction needs more, so code that assumes more cannot fault for it.
const WIDEST_ACCESS: u64 = 64;

#[derive(Clone, Copy, Default)]
pub struct Alignment {
    /// The source's `alignof`, as far as it is known.
    pub own: u64,
    /// The least and the most that the module leaves possible for it.
    pub range: [u64; 2],
    /// What may be claimed of memory that other code provides.
    pub proved: u64,
    /// What a temporary gets.
    pub room: u64,
    /// What a temporary gets that other code is to use.
    pub lent: u64,
}

impl Alignment {
    pub fn exactly(align: u64) -> Self {
        Self { own: align, range: [align; 2], proved: align, room: align, lent: align }
    }

    /// That of a record with both parts.
    pub fn with(self, other: Self) -> Self {
        Self {
            own: self.own.max(other.own),
            range: [0, 1].map(|end| self.range[end].max(other.range[end])),
            proved: self.proved.max(other.proved),
            room: self.room.max(other.room),
            lent: self.lent.max(other.lent),
        }
    }

    /// What a record's members and padding imply, corrected by what is seen of it.
    /// No alignment below `moving` changes where an argument lies.
    pub fn given(self, seen: Seen, size: u64, moving: u64) -> Self {
        let divides_size = if size == 0 { 1 } else { 1 << size.trailing_zeros() };
        let exact = seen.exact.filter(|it| *it <= divides_size && self.own.max(*it) >= moving);
        let own = exact.unwrap_or(self.own);
        let below_objects = |align: u64| seen.objects.map_or(align, |it| it.min(align));
        let most = seen.objects.or(seen.accesses).unwrap_or(self.range[1]).min(divides_size);
        let range = exact.map_or([below_objects(self.range[0]), most.max(own)], |it| [it; 2]);
        let room = (seen.largest.min(divides_size.max(WIDEST_ACCESS))).max(self.room).max(range[1]);
        let possible = below_objects(divides_size.min(WIDEST_ACCESS));
        Self { own, range, proved: below_objects(self.proved), room, lent: room.max(possible) }
    }

    /// The range, for a stack slot of at least eight bytes.
    pub fn of_slot(self) -> [u64; 2] {
        self.range.map(|align| align.max(8))
    }
}
