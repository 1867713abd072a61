//! Notes which properties are asked for while an item is lowered, so that lowering cannot pass over
//! one unnoticed.

use std::cell::RefCell;

use super::{Body, OpRef};

/// For each field of the watched body, a bit for each of its entries that has been read. A field
/// that is no dictionary has one entry.
struct Watch {
    body: *const Body,
    read: Vec<u64>,
}

thread_local! {
    static WATCH: RefCell<Watch> =
        const { RefCell::new(Watch { body: std::ptr::null(), read: Vec::new() }) };
}

/// Where a property stands: the index of its field in the body, and of its entry in that field.
#[derive(Clone, Copy)]
pub struct Place(pub usize, pub usize);

impl Place {
    /// No op knows 64 properties, so the entries that share the last bit are refused anyway.
    fn bit(self) -> u64 {
        1 << self.1.min(63)
    }
}

impl OpRef<'_> {
    /// Runs `work` while noting what this thread reads of the ops of this one's item.
    pub(crate) fn watching_reads<T>(self, work: impl FnOnce() -> T) -> T {
        let watch = Watch { body: self.body, read: vec![0; self.body.fields.len()] };
        // A thread that waits inside one item may be given another.
        let outer = WATCH.replace(watch);
        let result = work();
        WATCH.set(outer);
        result
    }

    pub(super) fn note_read(self, place: Place) {
        WATCH.with_borrow_mut(|watch| {
            if std::ptr::eq(watch.body, self.body) {
                watch.read[place.0] |= place.bit();
            }
        });
    }

    pub(crate) fn was_read(self, place: Place) -> bool {
        WATCH.with_borrow(|watch| watch.read[place.0] & place.bit() != 0)
    }

    /// States that these properties have no bearing on the op as it stands. Say why beside it.
    pub(crate) fn dismiss(self, names: &[&str]) {
        for property in self.properties().filter(|it| names.contains(&it.name)) {
            self.note_read(property.place);
        }
    }
}
