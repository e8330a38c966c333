//! How fast this host really is on this machine, learnt from calls that it runs anyway.
//!
//! Builds of ImageMagick differ threefold on one operation, and some loops barely gain from threads.
//! The clock is the calling thread's CPU time: that thread takes its share of every parallel loop,
//! and its clock does not run while other work has the core.

use crate::offer::Offer;
use crate::rates::MS;
use process::cache::Table;
use rustix::time::{ClockId, clock_gettime};
use std::cell::Cell;
use xxhash_rust::xxh3::xxh3_64;

/// The ratio of a host's real time to its estimate, for each kind of call.
const RATIOS: Table<f64> = Table::new("calibration.table");

/// The bounds on the ratio of the host's real time to its estimate.
const FASTEST: f64 = 0.25;
const SLOWEST: f64 = 16.0;

/// A call with a shorter estimate than the first is not calibrated at all. A call that is shorter than the second is
/// not recorded.
const LEAST_ESTIMATE: f64 = 3.0 * MS;
const LEAST_RECORDED: f64 = 20.0 * MS;

thread_local!(static DECLINED: Cell<Option<Calibration>> = const { Cell::new(None) });

/// One call's estimate, and what is known of calls like it.
#[derive(Clone, Copy)]
pub struct Calibration {
    key: u64,
    estimate: f64,
    ratio: Option<f64>,
}

impl Calibration {
    /// Looks up what is known of calls like this one, whose `host_time` is still the plain estimate.
    pub fn of(offer: &Offer<'_>) -> Self {
        let (circumstances, channels) = (offer.circumstances, offer.output().format.channels);
        let likeness =
            [circumstances.kind, circumstances.host_threads as u64, channels as u64, offer.threads as u64];
        let (key, estimate) = (xxh3_64(likeness.map(u64::to_le_bytes).as_flattened()), offer.host_time);
        let ratio = (estimate >= LEAST_ESTIMATE).then(|| RATIOS.get(&key.to_string())).flatten();
        Self { key, estimate, ratio: ratio.filter(|ratio| (FASTEST..=SLOWEST).contains(ratio)) }
    }

    /// The corrected estimate.
    pub fn host_time(&self) -> f64 {
        self.estimate * self.ratio.unwrap_or(1.0)
    }

    /// Notes that the host is about to do this call, so that [`Stopwatch::start`] can time it.
    pub fn note_declined(self) {
        DECLINED.set(Some(self));
    }

    /// The ratio to record after the host took `time`, unless the one in use is near enough.
    fn after(&self, time: f64) -> Option<f64> {
        let seen = (time / self.estimate).clamp(FASTEST, SLOWEST);
        let ratio = self.ratio.map_or(seen, |old| (old * seen).sqrt());
        let differs = !(0.9..1.1).contains(&(ratio / self.ratio.unwrap_or(1.0)));
        (differs && time.max(self.host_time()) >= LEAST_RECORDED).then_some(ratio)
    }
}

/// Times the host on the call that this thread has just been told is not worth it.
pub struct Stopwatch {
    calibration: Calibration,
    began: f64,
}

impl Stopwatch {
    pub fn start() -> Option<Self> {
        let calibration = DECLINED.take().filter(|calibration| calibration.estimate >= LEAST_ESTIMATE)?;
        Some(Self { calibration, began: thread_time() })
    }

    /// Call this only if the host succeeded.
    pub fn stop(self) {
        if let Some(ratio) = self.calibration.after(thread_time() - self.began) {
            RATIOS.set(&self.calibration.key.to_string(), &ratio);
        }
    }
}

fn thread_time() -> f64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    time.tv_sec as f64 * 1e9 + time.tv_nsec as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_follows_the_host_within_bounds_and_is_seldom_written() {
        let after =
            |estimate, ratio, time| Calibration { key: 0, estimate: estimate * MS, ratio }.after(time * MS);
        assert_eq!(after(100.0, None, 300.0), Some(3.0));
        assert_eq!(after(100.0, Some(4.0), 100.0), Some(2.0));
        assert_eq!(after(100.0, None, 1e6), Some(SLOWEST));
        assert_eq!(after(100.0, None, 0.0), Some(FASTEST));
        assert_eq!(after(100.0, Some(3.0), 330.0), None);
        assert_eq!(after(4.0, None, 12.0), None);
    }
}
