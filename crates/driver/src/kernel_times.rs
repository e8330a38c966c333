//! Kernel times from OpenCL events, kept for each device while profiling is on.

use base::lock;
use std::ffi::CStr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The launches of one kernel. Times are in nanoseconds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelTime {
    pub kernel: &'static CStr,
    pub count: u64,
    pub min: u64,
    pub max: u64,
    pub total: u64,
}

#[derive(Debug, Default)]
pub struct KernelTimes {
    enabled: AtomicBool,
    records: Mutex<Vec<KernelTime>>,
}

impl KernelTimes {
    pub fn set_enabled(&self, enabled: bool) {
        self.enabled.store(enabled, Relaxed);
    }

    pub fn is_enabled(&self) -> bool {
        self.enabled.load(Relaxed)
    }

    pub fn records(&self) -> Vec<KernelTime> {
        lock(&self.records).clone()
    }

    pub fn add(&self, kernel: &'static CStr, time: u64) {
        let mut records = lock(&self.records);
        match records.iter_mut().find(|record| record.kernel == kernel) {
            Some(record) => {
                record.count += 1;
                record.min = record.min.min(time);
                record.max = record.max.max(time);
                record.total += time;
            }
            None => records.push(KernelTime { kernel, count: 1, min: time, max: time, total: time }),
        }
    }
}
