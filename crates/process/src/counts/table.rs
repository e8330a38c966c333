//! A hash table of sums that any number of processes add to at once. All zeros are an empty table.

#![forbid(unsafe_code)]

use std::ops::AddAssign;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// The slots of a bucket fill 4 KiB, so that adding to a key touches one page.
const SLOTS: usize = 128;
const BUCKETS: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sums {
    pub calls: u64,
    /// The nanoseconds that the calls took here.
    pub spent: u64,
    /// The nanoseconds that the host is estimated to have been spared. A call that declines spares it none.
    pub spared: u64,
}

impl AddAssign for Sums {
    fn add_assign(&mut self, other: Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.spent = self.spent.saturating_add(other.spent);
        self.spared = self.spared.saturating_add(other.spared);
    }
}

/// A hash of some names. Its last 16 bits check the others, so that what damage has left in a slot is not taken for a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Key(u64);

impl Key {
    pub fn of<const N: usize>(names: [&str; N]) -> Self {
        Self::sealed(names.iter().fold(0, |hash, name| xxh3_64_with_seed(name.as_bytes(), hash)))
    }

    fn sealed(hash: u64) -> Self {
        let stem = hash & !0xffff;
        Self(stem | xxh3_64(&stem.to_le_bytes()) & 0xffff | 1)
    }

    fn found(word: u64) -> Option<Self> {
        Some(Self::sealed(word)).filter(|key| key.0 == word)
    }
}

#[repr(C)]
pub(super) struct Slot {
    key: AtomicU64,
    /// The fields of [`Sums`], in their order.
    numbers: [AtomicU64; 3],
}

impl Slot {
    /// Whether this is the key's slot, or was free and now is.
    fn claim(&self, key: Key) -> bool {
        // A free slot may have numbers left from damage or from a reset. Zeroing them could wipe out what another process adds
        // as soon as the key is there.
        let left_over = self.numbers.each_ref().map(|number| number.load(SeqCst));
        match self.key.fetch_update(SeqCst, SeqCst, |word| Key::found(word).is_none().then_some(key.0)) {
            Ok(_) => {
                self.numbers
                    .iter()
                    .zip(left_over)
                    .for_each(|(number, old)| _ = number.fetch_sub(old, SeqCst));
                true
            }
            Err(owner) => owner == key.0,
        }
    }

    fn sums(&self, read: impl Fn(&AtomicU64) -> u64) -> Sums {
        let [calls, spent, spared] = self.numbers.each_ref().map(read);
        Sums { calls, spent, spared }
    }
}

#[repr(C)]
pub(super) struct Table([[Slot; SLOTS]; BUCKETS]);

impl Table {
    pub const BYTES: usize = size_of::<Self>();

    pub const fn new() -> Self {
        const fn free() -> Slot {
            Slot { key: AtomicU64::new(0), numbers: [const { AtomicU64::new(0) }; 3] }
        }
        Self([const { [const { free() }; SLOTS] }; BUCKETS])
    }

    /// A copy of the table that a file has. Whatever is missing at its end counts as zeros.
    pub fn from_bytes(bytes: &[u8]) -> Box<Self> {
        let table = Box::new(Self::new());
        let words =
            table.0.as_flattened().iter().flat_map(|slot| [&slot.key].into_iter().chain(&slot.numbers));
        words
            .zip(bytes.as_chunks().0)
            .for_each(|(word, bytes)| word.store(u64::from_ne_bytes(*bytes), SeqCst));
        table
    }

    /// The slots in which a key can be. This touches none of them.
    pub fn bucket(&self, key: Key) -> &[Slot; SLOTS] {
        &self.0[(key.0 >> 32) as usize % BUCKETS]
    }

    /// The key's slot, unless its bucket is full.
    fn slot(&self, key: Key) -> Option<&Slot> {
        self.bucket(key).iter().find(|slot| slot.key.load(SeqCst) == key.0 || slot.claim(key))
    }

    /// Returns whether these are the key's first calls.
    pub fn add(&self, key: Key, sums: Sums) -> bool {
        self.slot(key).is_some_and(|Slot { numbers: [calls, spent, spared], .. }| {
            spent.fetch_add(sums.spent, SeqCst);
            spared.fetch_add(sums.spared, SeqCst);
            calls.fetch_add(sums.calls, SeqCst) == 0
        })
    }

    /// Gives a key that holds one number, in the place of its calls, this value unless it has one.
    pub fn set_once(&self, key: Key, value: u64) {
        if let Some(slot) = self.slot(key) {
            let _ = slot.numbers[0].compare_exchange(0, value, SeqCst, SeqCst);
        }
    }

    /// Damage can leave a key with several slots, so this adds them up.
    pub fn get(&self, key: Key) -> Sums {
        let mut sums = Sums::default();
        for slot in self.bucket(key).iter().filter(|slot| slot.key.load(SeqCst) == key.0) {
            sums += slot.sums(|number| number.load(SeqCst));
        }
        sums
    }

    /// Hands over the sums of each key that has any, and leaves zeros in their place.
    pub fn take_each(&self, mut receive: impl FnMut(Key, Sums)) {
        for bucket in &self.0 {
            for (key, slot) in
                bucket.iter().map_while(|slot| Some((Key::found(slot.key.load(SeqCst))?, slot)))
            {
                let sums = slot.sums(|number| number.swap(0, SeqCst));
                if sums != Sums::default() {
                    receive(key, sums);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ONE: Sums = Sums { calls: 1, spent: 2, spared: 3 };

    fn keys(count: usize) -> impl Iterator<Item = Key> {
        (0..count).map(|i| Key::of(["resize", &i.to_string()]))
    }

    #[test]
    fn threads_lose_no_count_while_they_claim_slots() {
        let table = Table::new();
        std::thread::scope(|scope| {
            (0..8).for_each(|_| _ = scope.spawn(|| keys(700).for_each(|key| _ = table.add(key, ONE))));
        });
        assert!(keys(700).all(|key| table.get(key) == Sums { calls: 8, spent: 16, spared: 24 }));
        let mut calls = 0;
        table.take_each(|_, sums| calls += sums.calls);
        assert_eq!(calls, 8 * 700);
        assert!(keys(700).all(|key| table.get(key) == Sums::default()));
    }

    #[test]
    fn a_table_of_rubbish_reads_as_empty_and_counts_afresh() {
        let rubbish: Vec<_> = (0..Table::BYTES).map(|i| xxh3_64(&i.to_le_bytes()) as u8).collect();
        for bytes in [&rubbish[..], &rubbish[..101], &[0xff; Table::BYTES]] {
            let table = Table::from_bytes(bytes);
            assert!(keys(300).all(|key| table.get(key) == Sums::default()));
            keys(300).for_each(|key| _ = table.add(key, ONE));
            assert!(keys(300).all(|key| table.get(key) == ONE));
        }
    }
}
