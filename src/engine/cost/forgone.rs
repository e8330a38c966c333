//! The savings that this process has passed up, kept without locks.

use super::rates::MS;
use crate::opencl::Source;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Smaller sums wait for more, so that writing the ledger costs a small part of what it records.
const LEAST_REPORT: f64 = 20.0 * MS;

pub static BEFORE_START_UP: Sum = Sum::new();

pub struct Sum(AtomicU64);

impl Sum {
    const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    /// Returns the sum as it was before.
    pub fn add(&self, time: f64) -> f64 {
        self.0.fetch_add(time as u64, Relaxed) as f64
    }
}

/// What was passed up for want of one program.
pub struct Account {
    /// 0 while the account is free.
    key: AtomicU64,
    pub forgone: Sum,
    unreported: Sum,
}

impl Account {
    /// Programs beyond the table's size share its last account.
    pub fn of(source: &Source) -> &'static Self {
        static ACCOUNTS: [Account; 128] =
            [const { Account { key: AtomicU64::new(0), forgone: Sum::new(), unreported: Sum::new() } }; 128];
        let key = xxh3_64_with_seed(source.options.as_bytes(), xxh3_64(source.name.as_bytes())).max(1);
        let takes = |account: &&Self| {
            account.key.compare_exchange(0, key, Relaxed, Relaxed).err().is_none_or(|held| held == key)
        };
        ACCOUNTS.iter().find(takes).unwrap_or(&ACCOUNTS[ACCOUNTS.len() - 1])
    }

    /// Adds `time`, and hands over what the ledger has not been told, once that is worth a write.
    pub fn unreported(&self, time: f64) -> Option<f64> {
        (self.unreported.add(time) + time >= LEAST_REPORT).then(|| self.unreported.0.swap(0, Relaxed) as f64)
    }
}
