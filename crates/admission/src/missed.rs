//! The savings that this process has missed, kept without locks.

use crate::rates::MS;
use base::Source;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A smaller sum waits for more, so that writing it down costs a small part of what it records.
pub const LEAST_REPORT: f64 = 20.0 * MS;

/// What was missed for want of a running device.
pub static BEFORE_START_UP: Sum = Sum::new();

pub struct Sum(AtomicU64);

impl Sum {
    const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    pub fn get(&self) -> f64 {
        self.0.load(Relaxed) as f64
    }

    pub fn add(&self, time: f64) {
        self.0.fetch_add(time as u64, Relaxed);
    }

    /// Returns the sum, and starts it again at zero.
    pub fn take(&self) -> f64 {
        self.0.swap(0, Relaxed) as f64
    }
}

/// What was missed for want of one program.
pub struct Account {
    /// A hash of the program, or 0 while the account is free.
    key: AtomicU64,
    pub missed: Sum,
    /// The part of that which other processes have not been told of yet.
    pub unreported: Sum,
}

impl Account {
    /// Programs beyond the table's size share its last account.
    pub fn of(source: &Source) -> &'static Self {
        static ACCOUNTS: [Account; 128] =
            [const { Account { key: AtomicU64::new(0), missed: Sum::new(), unreported: Sum::new() } }; 128];
        let key = xxh3_64_with_seed(source.options.as_bytes(), xxh3_64(source.name.as_bytes())).max(1);
        let takes = |account: &&Self| {
            account.key.compare_exchange(0, key, Relaxed, Relaxed).err().is_none_or(|held| held == key)
        };
        ACCOUNTS.iter().find(takes).unwrap_or(&ACCOUNTS[ACCOUNTS.len() - 1])
    }
}
