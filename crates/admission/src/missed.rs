//! The savings that this process has missed, kept without locks.

use crate::rates::MS;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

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

    pub fn set(&self, time: f64) {
        self.0.store(time as u64, Relaxed);
    }
}

/// What was missed for want of one program, or of one self-check.
pub struct Account {
    /// Its hash, or 0 while the account is free.
    key: AtomicU64,
    pub missed: Sum,
    /// The part of that which other processes have not been told of yet.
    pub unreported: Sum,
}

impl Account {
    /// Hashes beyond the table's size share its last account.
    pub fn of(key: u64) -> &'static Self {
        static ACCOUNTS: [Account; 512] =
            [const { Account { key: AtomicU64::new(0), missed: Sum::new(), unreported: Sum::new() } }; 512];
        let key = key.max(1);
        let takes = |account: &&Self| {
            account.key.compare_exchange(0, key, Relaxed, Relaxed).err().is_none_or(|held| held == key)
        };
        ACCOUNTS.iter().find(takes).unwrap_or(&ACCOUNTS[ACCOUNTS.len() - 1])
    }
}
