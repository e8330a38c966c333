//! Compiled programs on disk. Any entry may be lost: a missing or bad one is compiled again.

use crate::settings;
use std::fs::{self, DirBuilder, OpenOptions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use xxhash_rust::xxh3::{Xxh3, xxh3_128_with_seed};

/// Covers everything that a binary depends on.
pub struct Key {
    file: String,
    seed: u64,
}

impl Key {
    pub fn new(name: &str, parts: &[&str]) -> Self {
        let mut hash = Xxh3::new();
        for part in parts {
            hash.update(part.as_bytes());
            hash.update(&[0]);
        }
        Self { file: format!("{name}-{:032x}.bin", hash.digest128()), seed: hash.digest() }
    }

    /// Drivers crash on damaged binaries, so each entry starts with this.
    fn checksum(&self, binary: &[u8]) -> [u8; 16] {
        xxh3_128_with_seed(binary, self.seed).to_le_bytes()
    }
}

pub fn load(key: &Key) -> Option<Vec<u8>> {
    let entry = fs::read(settings::get().cache.as_ref()?.join(&key.file)).ok()?;
    let (checksum, binary) = entry.split_first_chunk()?;
    (*checksum == key.checksum(binary)).then(|| binary.to_vec())
}

/// Stores what `binary` gives. It is not called if the folder cannot be written.
pub fn store(key: &Key, binary: impl FnOnce() -> Option<Vec<u8>>) -> Option<()> {
    let folder = settings::get().cache.as_ref()?;
    DirBuilder::new().recursive(true).mode(0o700).create(folder).ok()?;
    let draft = folder.join(format!("{}.{}.tmp", key.file, std::process::id()));
    let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&draft).ok()?;
    let stored = binary().and_then(|binary| {
        file.write_all(&[&key.checksum(&binary)[..], &binary].concat()).ok()?;
        fs::rename(&draft, folder.join(&key.file)).ok()
    });
    if stored.is_none() {
        let _ = fs::remove_file(&draft);
    }
    stored
}
