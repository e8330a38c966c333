//! A table whose entries this process also remembers, so that it reads each only once.

use super::table::Table;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

/// Its entries last for the life of the process even where the folder cannot be written.
pub struct Memo<T> {
    table: Table<T>,
    known: Mutex<BTreeMap<u64, T>>,
}

impl<T: Clone + Serialize + DeserializeOwned> Memo<T> {
    pub const fn new(table: Table<T>) -> Self {
        Self { table, known: Mutex::new(BTreeMap::new()) }
    }

    /// Tries the lock a few times and then gives up, since a forked child may have inherited it from a thread that is
    /// gone.
    fn known(&self) -> Option<MutexGuard<'_, BTreeMap<u64, T>>> {
        (0..100).find_map(|_| self.known.try_lock().inspect_err(|_| std::thread::yield_now()).ok())
    }

    /// What this process has read or set, without a look at the folder.
    pub fn recall(&self, key: u64) -> Option<T> {
        self.known()?.get(&key).cloned()
    }

    pub fn get(&self, key: u64) -> Option<T> {
        self.recall(key)
            .or_else(|| self.table.get(&format!("{key:x}")).inspect(|value| self.remember(key, value)))
    }

    pub fn set(&self, key: u64, value: &T) {
        self.remember(key, value);
        self.table.set(&format!("{key:x}"), value);
    }

    /// Every value in the folder, newest first.
    pub fn stored(&self) -> Vec<T> {
        self.table.values()
    }

    fn remember(&self, key: u64, value: &T) {
        self.known().map(|mut known| known.insert(key, value.clone()));
    }
}
