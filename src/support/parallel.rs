//! Overlaps work that any thread can do with work that must be done in order.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError, mpsc};

/// Runs `make` on the items in parallel, and meanwhile `take` on the results in order. Few results
/// are alive at once. `make` must not use rayon, since this thread waits for it.
pub fn in_order<'i, I: Sync, T: Send>(
    items: &'i [I],
    make: impl Fn(&'i I) -> T + Sync,
    mut take: impl FnMut(T),
) {
    let Ok(()) = try_in_order(items, make, |result| {
        take(result);
        Ok::<_, Infallible>(())
    });
}

/// As [`in_order`], until `take` fails.
pub fn try_in_order<'i, I: Sync, T: Send, E>(
    items: &'i [I],
    make: impl Fn(&'i I) -> T + Sync,
    mut take: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    let unclaimed = AtomicUsize::new(0);
    let make_next = || {
        let index = unclaimed.fetch_add(1, Relaxed);
        Some((index, make(items.get(index)?)))
    };
    rayon::in_place_scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        let helpers = rayon::current_num_threads().min(items.len()).saturating_sub(1);
        for sender in std::iter::repeat_n(sender, helpers) {
            scope.spawn(move |_| {
                _ = std::iter::from_fn(make_next).try_for_each(|it| sender.send(it))
            });
        }
        let mut ready = BTreeMap::new();
        (0..items.len()).try_for_each(|wanted| {
            loop {
                if let Some(result) = ready.remove(&wanted) {
                    return take(result);
                }
                let made = receiver.try_recv().ok().or_else(make_next);
                ready.extend([made.unwrap_or_else(|| receiver.recv().expect("a helper has it"))]);
            }
        })
    })
}

/// Scratch values that threads take turns with, so that there are only as many as threads.
#[derive(Default)]
pub struct Pool<T>(Mutex<Vec<T>>);

impl<T: Default> Pool<T> {
    pub fn take(&self) -> T {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default()
    }

    pub fn put_back(&self, scratch: T) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(scratch);
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let mut scratch = self.take();
        let result = work(&mut scratch);
        self.put_back(scratch);
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_and_stop_at_a_failure() {
        let items: Vec<u64> = (0..2_000).collect();
        for threads in [1, 2, 7] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let mut taken = Vec::new();
            let uneven = |n: &u64| (0..n % 13 * 100).fold(*n, |n, _| std::hint::black_box(n));
            let take = |n| (n < 1_500).then(|| taken.push(n)).ok_or(n);
            assert_eq!(pool.install(|| try_in_order(&items, uneven, take)), Err(1_500));
            assert_eq!(taken, items[..1_500]);
        }
    }
}
