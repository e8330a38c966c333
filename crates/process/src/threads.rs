//! Threads for a moment's work. There is no pool, since a pool would not survive a `fork`.

use crate::{load, rlimits, signals};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread::{Builder, Scope};

/// More threads than this do not copy memory any faster.
const MOST_COPYING: usize = 16;

/// One thread is used for each such number of nanoseconds of work, so work of 0.6 ms gets at most four.
const THREAD_TIME: f64 = 1.5e5;

/// Work that is longer than this gets all its threads even on a crowded machine, since starting them then hardly
/// counts.
const LONG_TIME: f64 = 2e8;

pub(crate) fn builder() -> Builder {
    Builder::new().name("magick-accel".into()).stack_size(256 << 10)
}

/// The cores that this process may use, within its control group's quota and the caller's `limit`.
pub fn within(limit: Option<usize>) -> usize {
    static CORES: AtomicUsize = AtomicUsize::new(0);
    // Finding out reads several files.
    if CORES.load(Relaxed) == 0 && limit != Some(1) {
        CORES.store(std::thread::available_parallelism().map_or(1, usize::from), Relaxed);
    }
    CORES.load(Relaxed).min(limit.unwrap_or(usize::MAX)).max(1)
}

/// All of `threads`, but on a crowded machine at most an eighth, and no more than it has idle cores. More would only wait for cores there, and
/// each takes time to start and evicts its neighbours from the caches.
pub fn unless_crowded(threads: usize) -> usize {
    if threads > 1 && load::is_crowded() { load::idle_cores().clamp(1, threads.div_ceil(8)) } else { threads }
}

/// The threads worth using for work that takes one of them so many nanoseconds, under the caller's `limit`.
pub fn for_work(time: f64, limit: Option<usize>) -> usize {
    let worth = ((time / THREAD_TIME) as usize).min(limit.unwrap_or(usize::MAX));
    if worth <= 1 {
        return 1;
    }
    let most = rlimits::threads_with_room(within(Some(worth)));
    if time > LONG_TIME { most } else { unless_crowded(most) }
}

/// As many of `threads` as other processes leave cores for. This is for work that takes more CPU time when it is shared.
/// In a crowd that is one: a core that is idle there is only between two jobs.
pub fn on_idle_cores(threads: usize) -> usize {
    if threads > 1 && !load::is_crowded() { load::idle_cores().clamp(1, threads) } else { 1 }
}

/// The threads worth using for a copy, under the caller's `limit`.
pub fn for_copying(limit: Option<usize>) -> usize {
    within(limit).min(MOST_COPYING)
}

/// [`for_copying`] for a copy that starts now.
pub fn for_copying_now(limit: Option<usize>) -> usize {
    unless_crowded(for_copying(limit))
}

/// Starts a thread that gets none of the host's signals, and says whether that worked.
pub fn detach(work: impl FnOnce() + Send + 'static) -> bool {
    signals::blocked(|| builder().spawn(work)).is_ok()
}

/// Runs `aside` on another thread while this one runs `work`. If no thread can be started, they run one after the
/// other.
pub fn beside<A: Send, T>(aside: impl Fn() -> A + Sync, work: impl FnOnce() -> T) -> (A, T) {
    std::thread::scope(|scope| match signals::blocked(|| builder().spawn_scoped(scope, &aside)) {
        Ok(thread) => {
            let done = work();
            (thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), done)
        }
        Err(_) => (aside(), work()),
    })
}

/// Cuts rows into runs of `count`.
pub fn runs(rows: Range<usize>, count: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(count).map(move |first| first..rows.end.min(first + count))
}

/// Calls `work` with each number of `items`, which are begun in order, on this thread and on up to
/// `threads - 1` others.
pub fn share_out(items: Range<usize>, threads: usize, work: impl Fn(usize) + Sync) {
    if threads.min(items.len()) <= 1 {
        return items.for_each(work);
    }
    let next = AtomicUsize::new(items.start);
    let take_turns = || {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        taken.take_while(|item| items.contains(item)).for_each(&work);
    };
    std::thread::scope(|scope| run_on(scope, threads.min(items.len()), &take_turns));
}

/// Each thread starts half of those that are still missing, so that none waits long to begin its work.
fn run_on<'scope>(scope: &'scope Scope<'scope, '_>, mut threads: usize, work: &'scope (dyn Fn() + Sync)) {
    let (starting, started) = mpsc::channel::<()>();
    while threads > 1 {
        let (theirs, starting) = (threads / 2, starting.clone());
        let run = move || {
            drop(starting);
            run_on(scope, theirs, work)
        };
        // If a thread cannot be started, the others do its share.
        let _ = signals::blocked(|| builder().spawn_scoped(scope, run));
        threads -= theirs;
    }
    // Linux often queues a new thread on its parent's core, where it would wait for milliseconds. So the parent sleeps until
    // its threads have begun, and is then woken on a core that is idle.
    drop(starting);
    let _ = started.recv();
    work();
}
