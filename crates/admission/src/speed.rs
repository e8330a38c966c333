//! How fast a device really runs each program, learnt from the calls that it runs.
//!
//! A plan's cost is for a reference device. The *slowdown* is this device's time over that one's. Nothing
//! that a driver reports predicts it: two cards of one size differ 32-fold in double precision.

use crate::device_estimate::DeviceEstimate;
use crate::measured::Measured;
use crate::rates::{self, MS};
use base::{Source, settings};
use process::cache::{Memo, Table};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use xxhash_rust::xxh3::xxh3_64_with_seed;

static SLOWDOWNS: Memo<Measured> = Memo::new(Table::new("speeds.table"));

/// Kernels must run this long for their time to count as a measurement. A shorter time is mostly the cost of
/// launching, so it shows only that the device is at least that fast.
const TELLING_ON_A_CPU: f64 = 20.0 * MS;
const TELLING_ON_A_GPU: f64 = 1.0 * MS;

/// The same holds for less work than this on the reference device, however long it took here.
const LEAST_WORK: f64 = 0.002 * MS;

/// What is known of one program on one device.
pub struct Speed {
    key: u64,
    is_cpu: bool,
    /// The slowdown that the device's size alone would give.
    size: f64,
    measured: Option<Measured>,
}

impl Speed {
    /// The speed of a program that has not been measured.
    fn unknown(device: &DeviceEstimate) -> Self {
        let size =
            if device.is_cpu { 1.0 } else { rates::GPU_COMPUTE_UNITS as f64 / device.compute_units as f64 };
        Self { key: 0, is_cpu: device.is_cpu, size: size.max(1.0), measured: None }
    }

    pub fn of(device: &DeviceEstimate, program: &Source) -> Self {
        let key = xxh3_64_with_seed(&program.key().to_le_bytes(), device.compiler.identity);
        let measured = SLOWDOWNS.get(key).filter(|measured| measured.value > 0.0);
        Self { key, measured, ..Self::unknown(device) }
    }

    fn assumed(&self, gpu_slowdown: f64) -> f64 {
        if self.is_cpu { self.size } else { self.size * gpu_slowdown }
    }

    /// The slowdown by which to decide where a call runs.
    pub fn expected(&self) -> f64 {
        let usual = self.assumed(rates::LIKELY_GPU_SLOWDOWN);
        self.measured.map_or(usual, |measured| measured.faded(usual))
    }

    /// The slowdown to size launches by. It never fades, and assumes the worst until it is measured.
    pub fn cautious(&self) -> f64 {
        if settings::get().testing.ignores_speed {
            return 1.0;
        }
        self.measured.map_or(self.assumed(rates::WORST_GPU_SLOWDOWN), |measured| measured.value)
    }

    /// Whether this call's kernels should be timed: until the program is measured, and then now and again.
    /// Call it once for each call.
    pub fn wants_timing(&self) -> bool {
        static CALLS: AtomicUsize = AtomicUsize::new(0);
        let earlier = CALLS.fetch_add(1, Relaxed);
        self.measured.is_none() || earlier < 4 || earlier.is_multiple_of(16)
    }

    /// Notes that kernels took `time`, where the reference device would have taken `reference`. A self-check's
    /// image is too small to fill a GPU, so it too can only make the device faster.
    pub fn observe(&self, time: f64, reference: f64, is_check: bool) {
        let is_too_slow = is_check && time / reference >= self.expected();
        if let Some(slowdown) = self.after(time, reference).filter(|_| !is_too_slow) {
            SLOWDOWNS.set(self.key, &Measured::now(slowdown));
        }
    }

    /// The slowdown to record, unless the one in use is near enough.
    fn after(&self, time: f64, reference: f64) -> Option<f64> {
        let (seen, old) = (time / reference, self.expected());
        let is_long = time >= if self.is_cpu { TELLING_ON_A_CPU } else { TELLING_ON_A_GPU };
        let is_telling = is_long && reference >= LEAST_WORK;
        if !seen.is_normal() || !(is_telling || (!self.is_cpu && seen < old)) {
            return None;
        }
        let Some(Measured { value, .. }) = self.measured else { return Some(seen) };
        let slowdown = (old * seen).sqrt();
        [old, value].iter().any(|known| !(0.8..1.25).contains(&(slowdown / known))).then_some(slowdown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gpu(measured: Option<f64>) -> Speed {
        Speed { key: 0, is_cpu: false, size: 2.0, measured: measured.map(Measured::now) }
    }

    #[test]
    fn an_unmeasured_gpu_gets_short_launches_whatever_its_memory() {
        assert_eq!((gpu(None).expected(), gpu(None).cautious()), (32.0, 128.0));
        assert_eq!((gpu(Some(1.5)).expected(), gpu(Some(1.5)).cautious()), (1.5, 1.5));
    }

    #[test]
    fn a_short_time_can_only_make_a_device_faster() {
        assert_eq!(gpu(None).after(64.0 * MS, MS), Some(64.0));
        assert_eq!(gpu(None).after(0.5 * MS, 0.001 * MS), None);
        assert_eq!(gpu(None).after(0.5 * MS, 0.25 * MS), Some(2.0));
        assert_eq!(gpu(Some(1.0)).after(16.0 * MS, MS), Some(4.0));
        assert_eq!(gpu(Some(1.0)).after(11.0 * MS, 10.0 * MS), None);
        assert_eq!(gpu(None).after(MS, 0.0), None);
        assert_eq!(gpu(None).after(200.0 * MS, 0.0001 * MS), None);
    }
}
