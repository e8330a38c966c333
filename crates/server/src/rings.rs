//! One device's rings. A ring is never given to a second client, since the first can keep it mapped for ever.
//!
//! Making and pinning one takes as long as a call. So a few are made ahead, and a client's is kept for a
//! moment in case it calls again.

use base::error::Result;
use base::lock;
use driver::{Context, Pinned};
use process::{threads, watchdog};
use rustix::process::Pid;
use std::collections::VecDeque;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};
use wire::{Ring, SLOT_BYTES};

/// The rings that are made ahead.
const SPARES: usize = 2;
/// A ring that is made while its client waits is only large enough for this many copying threads.
const THREADS_IN_A_CROWD: usize = 2;
const MOST_KEPT: usize = 8;
const KEPT_FOR: Duration = Duration::from_secs(2);

pub(crate) struct PinnedRing {
    pub id: u64,
    /// Both are taken only on drop.
    parts: Option<(Ring, Pinned)>,
}

impl PinnedRing {
    /// Makes and pins a ring, and returns it with the file that its client will map.
    fn new(context: Arc<Context>, copying_threads: usize) -> Result<(Self, OwnedFd)> {
        // For the largest images, each thread that copies has one slot to fill while another travels.
        let (ring, file) = Ring::create((2 * copying_threads).max(4))?;
        watchdog::call(move || {
            // SAFETY: the ring is dropped after the pin.
            let pinned = unsafe { context.pin(ring.slot(0), ring.slots() * SLOT_BYTES)? };
            Ok((Self { id: fastrand::u64(..), parts: Some((ring, pinned)) }, file))
        })
    }

    pub fn parts(&self) -> &(Ring, Pinned) {
        self.parts.as_ref().expect("taken only on drop")
    }
}

impl Drop for PinnedRing {
    fn drop(&mut self) {
        let Some((ring, pinned)) = self.parts.take() else { return };
        let _ = watchdog::call(move || {
            drop(pinned);
            ring.discard();
            Ok(())
        });
    }
}

struct Kept {
    ring: PinnedRing,
    client: Option<Pid>,
    since: Instant,
}

#[derive(Default)]
pub(crate) struct Rings {
    spare: Mutex<Vec<(PinnedRing, OwnedFd)>>,
    /// The oldest is first.
    kept: Mutex<VecDeque<Kept>>,
    call_ended: Condvar,
}

impl Rings {
    /// The ring with this `id` if it is the client's, and else a fresh one with its file.
    pub fn take(
        &self,
        context: &Arc<Context>,
        id: Option<u64>,
        client: Option<Pid>,
    ) -> Result<(PinnedRing, Option<OwnedFd>)> {
        let mut kept = lock(&self.kept);
        let position = kept.iter().position(|kept| Some(kept.ring.id) == id && kept.client == client);
        if let Some(own) = position.and_then(|position| kept.remove(position)) {
            return Ok((own.ring, None));
        }
        drop(kept);
        let spare = lock(&self.spare).pop();
        // With no spare left, many clients are calling at once. Each has few cores then, and waits for its ring.
        let small = || PinnedRing::new(context.clone(), THREADS_IN_A_CROWD);
        spare.map_or_else(small, Ok).map(|(ring, file)| (ring, Some(file)))
    }

    /// Keeps a ring for its client's next call. If that evicts the oldest ring, it is returned, so that the caller
    /// can answer its client before it spends time on freeing it.
    pub fn keep(&self, ring: PinnedRing, client: Option<Pid>) -> Option<PinnedRing> {
        let mut kept = lock(&self.kept);
        kept.push_back(Kept { ring, client, since: Instant::now() });
        self.call_ended.notify_one();
        (kept.len() > MOST_KEPT).then(|| kept.pop_front().map(|oldest| oldest.ring))?
    }

    /// Replaces the spares and frees what is stale, and then waits until there may be more of that to do.
    /// It is done between calls, since pinning holds up the driver. While there are more `clients` than spares,
    /// most could not get one anyway, and none is made.
    pub fn tend(&self, context: &Arc<Context>, clients: usize) {
        while clients <= SPARES
            && lock(&self.spare).len() < SPARES
            && let Ok(ring) = PinnedRing::new(context.clone(), threads::for_copying(None))
        {
            lock(&self.spare).push(ring);
        }
        let mut kept = lock(&self.kept);
        let count = kept.partition_point(|kept| kept.since.elapsed() > KEPT_FOR);
        let stale: Vec<_> = kept.drain(..count).collect();
        if stale.is_empty() {
            drop(self.call_ended.wait_timeout(kept, KEPT_FOR / 2));
        } else {
            drop(kept);
        }
    }

    /// The rings that no call is using.
    pub fn idle(&self) -> usize {
        lock(&self.spare).len() + lock(&self.kept).len()
    }
}
