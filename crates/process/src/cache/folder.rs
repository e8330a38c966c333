//! Reading and writing the folder's files, so that a damaged or foreign one is never used.

use base::limits::{MAX_CACHE_BYTES, MAX_CACHE_ENTRY_BYTES, MAX_CACHE_PROGRAMS};
use base::settings;
use rustix::fs::{Access, OFlags};
use rustix::process::{Resource, getrlimit};
use std::fs::{self, DirBuilder, Metadata, OpenOptions};
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, SystemTime};
use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_128_with_seed};

/// Ends the name of a file that is still being written.
const DRAFT: &str = ".magick-accel-draft";

/// A draft this old has lost its writer, and is removed. An entry this old gets a new date when it is read, so that
/// it counts as recently used.
const STALE: Duration = Duration::from_secs(3600);

/// The contents that [`write()`] last gave the file `name`.
pub fn read(name: &str) -> Option<Vec<u8>> {
    Folder::trusted(settings::get().cache.as_ref()?)?.read(name)
}

/// Replaces the file `name` atomically, and says whether that worked. Such files are never
/// evicted, so keep them few and small.
pub fn write(name: &str, contents: &[u8]) -> bool {
    store(name, || Some(contents.to_vec()))
}

/// As [`write()`]. `contents` is not called if the folder cannot be written.
pub fn store(name: &str, contents: impl FnOnce() -> Option<Vec<u8>>) -> bool {
    let folder = settings::get().cache.as_deref().and_then(Folder::created);
    folder.and_then(|folder| folder.write(name, contents)).is_some()
}

/// Whether [`write()`] should work. This makes the folder if need be.
pub fn is_writable() -> bool {
    let folder = settings::get().cache.as_deref().and_then(Folder::created);
    folder.is_some_and(|folder| rustix::fs::access(folder.0, Access::WRITE_OK).is_ok())
}

/// Makes a folder if need be, and says whether no other user can write to it.
pub(crate) fn make_private_folder(path: &Path) -> bool {
    Folder::created(path).is_some()
}

/// The file for a program. `parts` is everything that its binary depends on.
pub(crate) fn program_file(name: &str, parts: &[&str]) -> String {
    let mut hash = Xxh3::new();
    for part in parts {
        hash.update(part.as_bytes());
        hash.update(&[0]);
    }
    format!("{name}-{:032x}.bin", hash.digest128())
}

fn is_program_file(name: &str) -> bool {
    let hash = name.strip_suffix(".bin").and_then(|stem| stem.rsplit_once('-'));
    hash.is_some_and(|(_, hash)| hash.len() == 32 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// Each entry starts with this checksum, because drivers crash on a binary that is damaged or belongs to another
/// program.
fn checksum(name: &str, contents: &[u8]) -> [u8; 16] {
    xxh3_128_with_seed(contents, xxh3_64(name.as_bytes())).to_le_bytes()
}

/// Whether only this user and root can change a file. A binary is code that we will run.
pub fn is_private(file: &Metadata) -> bool {
    [0, rustix::process::geteuid().as_raw()].contains(&file.uid()) && file.mode() & 0o022 == 0
}

fn is_stale(file: &Metadata) -> bool {
    file.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > STALE))
}

/// A folder that no other user can write to.
struct Folder<'a>(&'a Path);

impl<'a> Folder<'a> {
    fn trusted(path: &'a Path) -> Option<Self> {
        let folder = fs::metadata(path).ok()?;
        (folder.is_dir() && is_private(&folder)).then_some(Self(path))
    }

    fn created(path: &'a Path) -> Option<Self> {
        let made = || {
            // Under `sudo -E`, `HOME` is another user's. A `~/.cache` of root's would lock that user's own programs out.
            let above = path.ancestors().find_map(|folder| fs::metadata(folder).ok())?;
            let is_ours = [0, rustix::process::geteuid().as_raw()].contains(&above.uid());
            (is_ours || settings::get().is_cache_chosen).then_some(())?;
            DirBuilder::new().recursive(true).mode(0o700).create(path).ok()?;
            Self::trusted(path)
        };
        Self::trusted(path).or_else(made)
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        // Without `O_NONBLOCK`, opening a named pipe would wait for ever.
        let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32;
        let mut file = OpenOptions::new().read(true).custom_flags(flags).open(self.0.join(name)).ok()?;
        // Asked of the open file, which cannot be swapped for another.
        let about = file.metadata().ok().filter(|about| about.is_file() && is_private(about))?;
        let mut expected = [0; 16];
        let length = about.len().checked_sub(16).filter(|&length| length <= MAX_CACHE_ENTRY_BYTES)?;
        let mut contents = Vec::new();
        contents.try_reserve_exact(length as usize).ok()?;
        contents.resize(length as usize, 0);
        file.read_exact(&mut expected).and_then(|()| file.read_exact(&mut contents)).ok()?;
        if is_stale(&about) {
            let _ = file.set_modified(SystemTime::now());
        }
        (checksum(name, &contents) == expected).then_some(contents)
    }

    fn write(&self, name: &str, contents: impl FnOnce() -> Option<Vec<u8>>) -> Option<()> {
        // A write past `ulimit -f` would end the process with a signal.
        let room = getrlimit(Resource::Fsize)
            .current
            .unwrap_or(u64::MAX)
            .checked_sub(16)?
            .min(MAX_CACHE_ENTRY_BYTES);
        static DRAFTS: AtomicU32 = AtomicU32::new(0);
        // Containers that share a folder also share process numbers, hence the time.
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
        let (process, serial) = (std::process::id(), DRAFTS.fetch_add(1, Relaxed));
        let draft = self.0.join(format!("{process}-{serial}-{time}{DRAFT}"));
        let mut file = OpenOptions::new().write(true).create_new(true).mode(0o644).open(&draft).ok()?;
        let fitting = contents().filter(|contents| contents.len() as u64 <= room);
        let stored = fitting.and_then(|contents| {
            file.write_all(&checksum(name, &contents)).and_then(|()| file.write_all(&contents)).ok()?;
            fs::rename(&draft, self.0.join(name)).ok()
        });
        if stored.is_none() {
            let _ = fs::remove_file(&draft);
        }
        // Listing the folder would cost far more than writing one of the small files.
        if is_program_file(name) {
            self.trim(MAX_CACHE_PROGRAMS, MAX_CACHE_BYTES);
        }
        stored
    }

    /// Removes stale drafts, and the longest unused programs beyond the bounds. The folder may
    /// hold the user's own files too, and those are left alone.
    fn trim(&self, most_programs: usize, most_bytes: u64) {
        let mut programs = Vec::new();
        for entry in fs::read_dir(self.0).into_iter().flatten().flatten() {
            let (Ok(name), Ok(about)) = (entry.file_name().into_string(), entry.metadata()) else { continue };
            if is_program_file(&name) {
                programs.push((about.modified().ok(), about.len(), entry.path()));
            } else if name.ends_with(DRAFT) && is_stale(&about) {
                let _ = fs::remove_file(entry.path());
            }
        }
        programs.sort_unstable();
        let mut bytes = 0_u64;
        for (newer, (_, length, path)) in programs.iter().rev().enumerate() {
            bytes = bytes.saturating_add(*length);
            if newer >= most_programs || bytes > most_bytes {
                let _ = fs::remove_file(path);
            }
        }
    }
}
