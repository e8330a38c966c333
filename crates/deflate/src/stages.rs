//! Two stages of work on one set of threads. Starting threads takes about as long as coding a round's blocks, so the threads
//! that have parsed the strips wait for the blocks to be cut.

use process::threads::share_out;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

/// Lets the waiting threads go if this one panics.
struct Release<'a, T>(&'a OnceLock<Option<T>>);

impl<T> Drop for Release<'_, T> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let _ = self.0.set(None);
        }
    }
}

/// Calls `first` with each number below `count`, which is not 0. The thread that finishes last calls `between`, for a plan and
/// another count. Then `second` is called with each number below that.
pub fn in_two_stages<Plan: Send + Sync>(
    threads: usize,
    count: usize,
    first: impl Fn(usize) + Sync,
    between: impl Fn() -> (Plan, usize) + Sync,
    second: impl Fn(&Plan, usize) + Sync,
) -> Plan {
    let ([begun, done, begun_second], planned) = (<[AtomicUsize; 3]>::default(), OnceLock::new());
    let take =
        |next: &AtomicUsize, count: usize| Some(next.fetch_add(1, Relaxed)).filter(|&item| item < count);
    // A thread waits only when all of the first stage has been begun, so it does no harm if some threads never start.
    share_out(0..threads.max(1), threads, |_| {
        let _release = Release(&planned);
        while let Some(item) = take(&begun, count) {
            first(item);
            if done.fetch_add(1, AcqRel) + 1 == count {
                let _ = planned.set(Some(between()));
            }
        }
        if let Some((plan, count)) = planned.wait() {
            std::iter::from_fn(|| take(&begun_second, *count)).for_each(|item| second(plan, item));
        }
    });
    planned.into_inner().flatten().expect("a panic has been passed on").0
}
