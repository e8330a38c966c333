//! For each self-check that has not been made, the time that this process would have saved with it. Once that adds up
//! to the check's price, the check is worth making. No lock is taken.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub(crate) struct Account {
    /// The check's hash, or 0 while the account is free.
    key: AtomicU64,
    missed: AtomicU64,
}

impl Account {
    pub fn get(&self) -> f64 {
        self.missed.load(Relaxed) as f64
    }

    pub fn set(&self, time: f64) {
        self.missed.store(time as u64, Relaxed);
    }
}

/// The account of the check with this hash. Once all accounts are taken, any further checks share the last one.
pub(crate) fn of(key: u64) -> &'static Account {
    static ACCOUNTS: [Account; 512] =
        [const { Account { key: AtomicU64::new(0), missed: AtomicU64::new(0) } }; 512];
    let key = key.max(1);
    let takes = |account: &&Account| {
        account.key.compare_exchange(0, key, Relaxed, Relaxed).err().is_none_or(|held| held == key)
    };
    ACCOUNTS.iter().find(takes).unwrap_or(&ACCOUNTS[ACCOUNTS.len() - 1])
}
