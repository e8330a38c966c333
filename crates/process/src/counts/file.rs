//! The file of counts: where it lies, mapping it to count, and reading or clearing it.

use super::Outcome;
use super::table::{Key, Sums, Table};
use crate::cache;
use base::settings;
use rustix::fs::OFlags;
use rustix::mm::{MapFlags, ProtFlags};
use rustix::process::{Resource, getrlimit};
use rustix::thread::futex::{self, WakeOp, WakeOpCmp};
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64, Ordering::SeqCst};

/// Another layout needs another name, since processes of two releases may count side by side.
const NAME: &str = "counts.1";

/// A process looks this often, in nanoseconds, whether the file has been deleted or replaced.
const LOOK_INTERVAL: u64 = 1_000_000_000;

/// The time of the next look, and the mapping that the last one has left.
static NEXT_LOOK: AtomicU64 = AtomicU64::new(0);
static CURRENT: AtomicPtr<Mapped> = AtomicPtr::new(null_mut());

/// This key holds one number: the time of the first count, in seconds since 1970.
fn since_key() -> Key {
    Key::of(["since"])
}

/// The folder for a process that has no home to write to, as php-fpm's workers usually have not. A cache folder that the
/// user has chosen keeps its own counts, and has none.
fn spare_folder() -> Option<PathBuf> {
    // Anyone could have put a link or a folder of their own there.
    let is_ours =
        |folder: &PathBuf| folder.symlink_metadata().ok().is_none_or(|about| cache::is_private(&about));
    (!settings::get().is_cache_chosen).then(|| settings::get().users_temporary_folder()).filter(is_ours)
}

/// The files that hold this user's counts. A process counts in the first that it can write.
pub fn paths() -> Vec<PathBuf> {
    // After `su -m`, `HOME` is another user's.
    let is_closed = |folder: &Path| {
        !settings::get().is_cache_chosen
            && folder.join(NAME).metadata().is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
    };
    settings::get()
        .cache
        .clone()
        .filter(|folder| !is_closed(folder))
        .into_iter()
        .chain(spare_folder())
        .map(|folder| folder.join(NAME))
        .collect()
}

fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    // Without `O_NONBLOCK`, opening a named pipe would wait for ever.
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32;
    let file = options.mode(0o644).custom_flags(flags).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("it is not a plain file")) }
}

/// The file that this process counts in, at its full length. It may be new: zeros are an empty table, so processes
/// that make it at the same time do not get in each other's way.
fn open_to_count() -> Option<(PathBuf, File)> {
    // Growing a file past `ulimit -f` would kill the host.
    let may_grow = || getrlimit(Resource::Fsize).current.is_none_or(|most| most >= Table::BYTES as u64);
    paths().into_iter().find_map(|path| {
        path.parent().filter(|folder| cache::make_private_folder(folder))?;
        let file = open(&path, File::options().read(true).write(true).create(true)).ok()?;
        let is_whole = file.metadata().ok().filter(cache::is_private)?.len() >= Table::BYTES as u64;
        (is_whole || may_grow() && file.set_len(Table::BYTES as u64).is_ok()).then_some((path, file))
    })
}

/// The file that this process would count in, if any. This makes it if need be.
pub fn path_to_count_in() -> Option<PathBuf> {
    open_to_count().map(|(path, _)| path)
}

/// The file in this process's memory. A mapping is never removed, since another thread may be using it.
pub(super) struct Mapped {
    table: &'static Table,
    /// The file's device and inode.
    identity: (u64, u64),
}

impl Mapped {
    /// The mapping to count in, at this time.
    pub fn current(time: u64) -> Option<&'static Self> {
        // SAFETY: the pointer is null, or comes from the box below, which is never freed.
        let current = || unsafe { CURRENT.load(SeqCst).as_ref() };
        let is_due =
            NEXT_LOOK.fetch_update(SeqCst, SeqCst, |next| (next <= time).then_some(time + LOOK_INTERVAL));
        if is_due.is_ok()
            && let Some(new) = Self::other_than(current())
        {
            CURRENT.store(Box::into_raw(Box::new(new)), SeqCst);
        }
        current()
    }

    fn other_than(old: Option<&Self>) -> Option<Self> {
        let (_, file) = open_to_count()?;
        let identity = file.metadata().ok().map(|about| (about.dev(), about.ino()))?;
        if old.is_some_and(|old| old.identity == identity) {
            return None;
        }
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: the kernel chooses the address, at the start of a page. Any bytes are a table, whose numbers are atomic.
        let table = unsafe {
            &*rustix::mm::mmap(null_mut(), Table::BYTES, access, MapFlags::SHARED, &file, 0).ok()?.cast()
        };
        Some(Self { table, identity })
    }

    /// Whether the key's page can be written. The kernel changes none of its bits here, but does so by writing: it answers
    /// with an error where our own write would have raised SIGBUS.
    fn can_write(&self, key: Key) -> bool {
        // SAFETY: the bucket is aligned and stays mapped. Only the kernel goes through this reference.
        let word = unsafe { &*std::ptr::from_ref(self.table.bucket(key)).cast::<AtomicU32>() };
        futex::wake_op(word, futex::Flags::PRIVATE, 0, 0, word, WakeOp::Or, WakeOpCmp::Eq, 0, 0).is_ok()
    }

    pub fn add(&self, key: Key, sums: Sums) {
        // A file that has been cut short gets its length back at the next look.
        if !self.can_write(key) {
            return;
        }
        if self.table.add(key, sums) && self.can_write(since_key()) {
            self.table.set_once(since_key(), cache::now());
        }
    }
}

/// The counts of one file at one moment. It is read, not mapped, so it may be any user's.
pub struct Snapshot(Box<Table>);

impl Snapshot {
    /// Gives `None` if there is no such file.
    pub fn of(path: &Path) -> io::Result<Option<Self>> {
        let Some(file) = if_there(open(path, File::options().read(true)))? else { return Ok(None) };
        let mut bytes = Vec::with_capacity(Table::BYTES);
        file.take(Table::BYTES as u64).read_to_end(&mut bytes)?;
        Ok(Some(Self(Table::from_bytes(&bytes))))
    }

    pub fn get(&self, operation: &str, outcome: Outcome) -> Sums {
        self.0.get(outcome.key(operation))
    }

    /// The time of the first count, in seconds since 1970.
    pub fn since(&self) -> Option<u64> {
        Some(self.0.get(since_key()).calls).filter(|time| (1..=cache::now()).contains(time))
    }
}

/// Sets a file's counts to zero. The file stays where it is, since running processes have it mapped.
pub fn reset(path: &Path) -> io::Result<()> {
    if_there(open(path, File::options().write(true)))?
        .map_or(Ok(()), |file| file.write_all_at(&[0; Table::BYTES], 0))
}

fn if_there(opened: io::Result<File>) -> io::Result<Option<File>> {
    match opened {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        opened => opened.map(Some),
    }
}
