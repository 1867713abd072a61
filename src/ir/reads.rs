//! Notes which properties are asked for while an item is lowered, so that lowering cannot pass over
//! one unnoticed.

use std::cell::RefCell;

use super::body::Body;

/// For each property of the watched body, whether it has been read.
struct Watch {
    body: *const Body,
    read: Vec<bool>,
}

thread_local! {
    static WATCH: RefCell<Watch> =
        const { RefCell::new(Watch { body: std::ptr::null(), read: Vec::new() }) };
}

impl Body {
    /// Runs `work` while noting which properties this thread reads.
    pub fn watching_reads<T>(&self, work: impl FnOnce() -> T) -> T {
        // A thread that waits inside one item may be given another.
        let outer = WATCH.replace(Watch { body: self, read: vec![false; self.properties.len()] });
        let result = work();
        WATCH.set(outer);
        result
    }

    #[inline]
    pub fn note_read(&self, property: usize) {
        WATCH.with_borrow_mut(|watch| {
            if std::ptr::eq(watch.body, self) {
                watch.read[property] = true;
            }
        });
    }

    pub fn was_read(&self, property: usize) -> bool {
        WATCH.with_borrow(|watch| watch.read[property])
    }
}
