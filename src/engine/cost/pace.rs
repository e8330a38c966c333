//! How fast this host really is on this machine, learnt from calls that it runs anyway.
//!
//! Builds of ImageMagick differ threefold on one operation, and some loops barely gain from threads.
//! The clock is the calling thread's CPU time: that thread takes its share of every parallel loop,
//! and its clock does not run while other work has the core.

use super::ledger::PACES;
use super::rates::MS;
use std::cell::Cell;

/// The bounds on the ratio of the host's real time to its estimate.
const FASTEST: f64 = 0.25;
const SLOWEST: f64 = 16.0;

/// A shorter estimate is not worth looking up, and a shorter call not worth writing down.
const LEAST_ESTIMATE: f64 = 3.0 * MS;
const LEAST_LESSON: f64 = 20.0 * MS;

thread_local!(static DECLINED: Cell<Option<Pace>> = const { Cell::new(None) });

/// One call's estimate, and what is known of calls like it.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    key: u64,
    estimate: f64,
    ratio: Option<f64>,
}

impl Pace {
    pub fn look_up(key: u64, estimate: f64) -> Self {
        let text = (estimate >= LEAST_ESTIMATE).then(|| PACES.get(&key.to_string())).flatten();
        let ratio =
            text.and_then(|text| text.parse().ok()).filter(|ratio| (FASTEST..=SLOWEST).contains(ratio));
        Self { key, estimate, ratio }
    }

    pub fn host_time(&self) -> f64 {
        self.estimate * self.ratio.unwrap_or(1.0)
    }

    /// Leaves this for [`Stopwatch::start`].
    pub fn note_declined(self) {
        DECLINED.set(Some(self));
    }

    /// The ratio to record after the host took `time`, unless the one in use is near enough.
    fn after(&self, time: f64) -> Option<f64> {
        let seen = (time / self.estimate).clamp(FASTEST, SLOWEST);
        let ratio = self.ratio.map_or(seen, |old| (old * seen).sqrt());
        let differs = !(0.9..1.1).contains(&(ratio / self.ratio.unwrap_or(1.0)));
        (differs && time.max(self.host_time()) >= LEAST_LESSON).then_some(ratio)
    }
}

/// Times the host on the call that this thread has just been told is not worth it.
pub struct Stopwatch {
    pace: Pace,
    began: f64,
}

impl Stopwatch {
    pub fn start() -> Option<Self> {
        let pace = DECLINED.take().filter(|pace| pace.estimate >= LEAST_ESTIMATE)?;
        Some(Self { pace, began: thread_time()? })
    }

    /// Call this only if the host succeeded.
    pub fn stop(self) {
        if let Some(ratio) = thread_time().and_then(|now| self.pace.after(now - self.began)) {
            PACES.set(&self.pace.key.to_string(), &format!("{ratio:.3}"));
        }
    }
}

fn thread_time() -> Option<f64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a `timespec`.
    let read = unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) } == 0;
    read.then_some(time.tv_sec as f64 * 1e9 + time.tv_nsec as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_follows_the_host_within_bounds_and_is_seldom_written() {
        let after = |estimate, ratio, time| Pace { key: 0, estimate: estimate * MS, ratio }.after(time * MS);
        assert_eq!(after(100.0, None, 300.0), Some(3.0));
        assert_eq!(after(100.0, Some(4.0), 100.0), Some(2.0));
        assert_eq!(after(100.0, None, 1e6), Some(SLOWEST));
        assert_eq!(after(100.0, None, 0.0), Some(FASTEST));
        assert_eq!(after(100.0, Some(3.0), 330.0), None);
        assert_eq!(after(4.0, None, 12.0), None);
    }
}
