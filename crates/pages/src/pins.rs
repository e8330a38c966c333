//! Which of the host's blocks a driver has *pinned*: locked in memory, so that a GPU can reach them over its bus.
//!
//! Pinning a block takes as long as several transfers, so only a block that is used again and again gets a pin. A pin
//! slows `fork`, which has to copy the pages, so it ends after a second without use. It always ends before its block
//! is freed. This file knows no driver: the engine says how to make a pin, and how to end it.

use process::{PerProcess, fork, threads};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Staging a smaller block takes next to no time.
const LEAST_BYTES: usize = 8 << 20;

/// A step of a command uses its block twice, to write it and to read it. That must not count as a series.
const USES_BEFORE_PINNING: u32 = 3;

const PAUSE: Duration = Duration::from_secs(1);

/// Ends a pin, and says whether the driver answered. If it did not, the block must never be freed.
pub type Unpin = Box<dyn FnOnce() -> bool + Send>;

static BLOCKS: PerProcess<Blocks> = PerProcess::new();

/// Whether this process has shown that pins do not suit it. See [`Lease::is_intact`] and [`track`].
static IS_UNSUITED: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
struct Blocks {
    by_start: BTreeMap<usize, Tracked>,
    /// Whether a thread is waiting to end idle pins.
    is_watched: bool,
}

struct Tracked {
    end: usize,
    uses: u32,
    last_use: Instant,
    /// Whoever makes or ends the pin holds this lock, and never the lock of all blocks.
    pin: Arc<Mutex<Pin>>,
}

#[derive(Default)]
enum Pin {
    #[default]
    None,
    Held {
        driver: usize,
        forks: usize,
        unpin: Unpin,
    },
    /// The driver has refused to pin the block.
    Refused,
    /// The driver has hung, and may still hold the block.
    Stuck,
}

impl Pin {
    fn end(&mut self) {
        *self = match std::mem::take(self) {
            Self::Held { unpin, .. } => {
                if unpin() {
                    Self::None
                } else {
                    Self::Stuck
                }
            }
            other => other,
        };
    }
}

/// Keeps a pin from ending. Hold it until the device is done with the block.
pub struct Lease {
    _pin: Arc<Mutex<Pin>>,
    forks: usize,
}

impl Lease {
    /// Whether the pin is still good. Before Linux 5.9, a `fork` can part a block from the pages that were pinned.
    /// Later kernels copy them all instead, which takes longer than pins can repay. So a fork ends all pinning.
    pub fn is_intact(&self) -> bool {
        let is_intact = self.forks == fork::count();
        IS_UNSUITED.fetch_or(!is_intact, SeqCst);
        is_intact
    }
}

/// Notes a block that has just been allocated.
pub(crate) fn track(block: Range<usize>) {
    if block.len() < LEAST_BYTES {
        return;
    }
    let mut blocks = BLOCKS.lock();
    // If it overlaps a block that we know, the host has freed that one without our seeing it.
    if blocks.by_start.range(..block.end).next_back().is_some_and(|(_, known)| known.end > block.start) {
        IS_UNSUITED.store(true, SeqCst);
        return;
    }
    let tracked = Tracked { end: block.end, uses: 0, last_use: Instant::now(), pin: Arc::default() };
    blocks.by_start.insert(block.start, tracked);
}

/// Ends any pin of a block that is about to be freed. Returns false if it must not be freed after all.
pub(crate) fn release(start: usize) -> bool {
    let Some(tracked) = BLOCKS.lock().by_start.remove(&start) else { return true };
    let mut pin = base::lock(&tracked.pin);
    pin.end();
    !matches!(*pin, Pin::Stuck)
}

/// Counts a use of the block that holds `addresses`, and returns a lease if that is pinned for this `driver`, which is
/// any number that tells drivers apart. `pin` is given the whole block when its time has come.
pub fn lease(
    addresses: Range<usize>,
    driver: usize,
    pin: impl FnOnce(Range<usize>) -> Option<Unpin>,
) -> Option<Lease> {
    let (block, shared) = {
        let mut blocks = BLOCKS.lock();
        let (&start, tracked) = blocks.by_start.range_mut(..=addresses.start).next_back()?;
        if addresses.end > tracked.end || IS_UNSUITED.load(SeqCst) {
            return None;
        }
        let has_paused = std::mem::replace(&mut tracked.last_use, Instant::now()).elapsed() >= PAUSE;
        // A block that may have a pin is left for `end_idle_pins` to reset.
        let starts_afresh = has_paused && tracked.uses < USES_BEFORE_PINNING;
        tracked.uses = if starts_afresh { 1 } else { tracked.uses.saturating_add(1) };
        let found =
            (tracked.uses >= USES_BEFORE_PINNING).then(|| (start..tracked.end, tracked.pin.clone()))?;
        blocks.is_watched = blocks.is_watched || threads::detach(end_idle_pins);
        blocks.is_watched.then_some(found)?
    };
    // Another thread may be pinning the block just now. This call need not wait for that.
    let mut state = shared.try_lock().ok()?;
    if matches!(*state, Pin::None) {
        let forks = fork::count();
        *state = pin(block).map_or(Pin::Refused, |unpin| Pin::Held { driver, forks, unpin });
    }
    let Pin::Held { driver: holder, forks, .. } = *state else { return None };
    Some(Lease { _pin: shared.clone(), forks }).filter(|lease| holder == driver && lease.is_intact())
}

fn end_idle_pins() {
    loop {
        std::thread::sleep(PAUSE / 2);
        let mut blocks = BLOCKS.lock();
        let mut idle = Vec::new();
        for tracked in blocks.by_start.values_mut().filter(|tracked| tracked.uses >= USES_BEFORE_PINNING) {
            if tracked.last_use.elapsed() >= PAUSE && Arc::strong_count(&tracked.pin) == 1 {
                tracked.uses = 0;
                idle.push(tracked.pin.clone());
            }
        }
        let has_more = blocks.by_start.values().any(|tracked| tracked.uses >= USES_BEFORE_PINNING);
        blocks.is_watched = has_more;
        drop(blocks);
        for pin in &idle {
            let mut state = base::lock(pin);
            // Beside the block's own reference and ours, there may be a new lease by now.
            if Arc::strong_count(pin) <= 2 {
                state.end();
            }
        }
        if !has_more {
            return;
        }
    }
}
