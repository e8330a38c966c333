//! The counts behind `magick-accel stats`: for each operation and each [`Outcome`], the calls and their time.
//!
//! All of a user's processes map one small file (`file.rs`), which is a hash table of atomic numbers (`table.rs`). So
//! counting takes no lock, and what has been counted outlives a process that is killed. The file holds nothing but those
//! numbers: a reader finds a count by hashing the names that it knows.
//!
//! Touching a mapped file raises SIGBUS if the file has been cut short, or if its disk is full, and the signal handlers are
//! the host's. So a *visit* to the file has the kernel try the page first. What remains is a file that is cut short in the few
//! instructions between that answer and the write.
//!
//! That system call is rationed. A process whose calls come faster than [`INTERVAL`] adds them up in its own memory, and moves
//! the sums over with a later call, when the host opens a file, or when it exits.

mod file;
mod table;

pub use file::{Snapshot, path_to_count_in, paths, reset};
pub use table::Sums;

use crate::forwarding::keeping_errno;
use crate::trace::now;
use base::error::Reason;
use base::panics;
use base::settings::{self, Mode};
use file::Mapped;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use table::{Key, Table};

/// In the long run, a process visits the file once in this many nanoseconds.
const INTERVAL: u64 = 10_000_000;

/// After a pause it may make this many visits at once, so that the calls of a command or of a request need not wait.
const BURST: u64 = 64;

static RATION: Ration = Ration(AtomicU64::new(0));

/// The sums that wait for a visit, and whether there are any.
static WAITING: Table = Table::new();
static HAS_WAITING: AtomicBool = AtomicBool::new(false);

/// Where a call ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Builtin,
    /// An OpenCL driver in the calling process.
    Driver,
    Server,
    /// The call had no pixels to change.
    Nowhere,
}

impl Place {
    pub const ALL: [Self; 4] = [Self::Builtin, Self::Driver, Self::Server, Self::Nowhere];

    /// The name in `magick-accel stats`, which never changes.
    pub fn id(self) -> &'static str {
        match self {
            Self::Builtin => "builtin",
            Self::Driver => "opencl",
            Self::Server => "server",
            Self::Nowhere => "none",
        }
    }
}

/// How a call has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Ran(Place),
    Declined(Reason),
    /// It had begun to change the image, and could not finish.
    Failed(Reason),
}

impl Outcome {
    pub fn all() -> impl Iterator<Item = Self> {
        let ended = Reason::ALL.iter().flat_map(|&reason| [Self::Declined(reason), Self::Failed(reason)]);
        Place::ALL.into_iter().map(Self::Ran).chain(ended)
    }

    /// The key comes from names that never change, so the counts go on across an upgrade.
    fn key(self, operation: &str) -> Key {
        match self {
            Self::Ran(place) => Key::of([operation, "ran", place.id()]),
            Self::Declined(reason) => Key::of([operation, "declined", reason.id()]),
            Self::Failed(reason) => Key::of([operation, "failed", reason.id()]),
        }
    }
}

/// Adds to the counts of one operation. Any failure loses only these sums.
pub fn add(operation: &str, outcome: Outcome, sums: Sums) {
    if !settings::get().counts || settings::get().mode == Mode::Off {
        return;
    }
    let (key, time) = (outcome.key(operation), now());
    match RATION.take(time).then(|| Mapped::current(time)).flatten() {
        Some(file) => {
            file.add(key, sums);
            move_waiting_to(file);
        }
        None => {
            WAITING.add(key, sums);
            HAS_WAITING.store(true, SeqCst);
        }
    }
}

/// Moves any sums that wait, and lets the next call make a visit. A job ends by writing a file, and a worker may then be idle
/// until a signal ends it. So the host's opening of a file comes here, as does `exit`.
pub fn catch_up() {
    if HAS_WAITING.load(SeqCst) {
        let _ = panics::catch(|| Ok(keeping_errno(|| Mapped::current(now()).map(move_waiting_to))));
    }
    RATION.give_one_back();
}

fn move_waiting_to(file: &Mapped) {
    if HAS_WAITING.swap(false, SeqCst) {
        WAITING.take_each(|key, sums| file.add(key, sums));
    }
}

/// The time up to which visits have been used up, at one for each [`INTERVAL`].
struct Ration(AtomicU64);

impl Ration {
    /// Whether a visit may be made at this time.
    fn take(&self, time: u64) -> bool {
        let later = |used: u64| (used < time + BURST * INTERVAL).then(|| used.max(time) + INTERVAL);
        self.0.fetch_update(SeqCst, SeqCst, later).is_ok()
    }

    fn give_one_back(&self) {
        let _ = self.0.fetch_update(SeqCst, SeqCst, |used| used.checked_sub(INTERVAL));
    }
}

#[used]
#[unsafe(link_section = ".fini_array")]
static MOVE_AT_EXIT: extern "C" fn() = {
    extern "C" fn at_exit() {
        catch_up();
    }
    at_exit
};

/// Sums that wait at a `fork` are the parent's to move, so the child calls this.
pub(crate) fn forget_waiting() {
    if HAS_WAITING.swap(false, SeqCst) {
        WAITING.take_each(|_, _| ());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn visits_come_in_a_burst_and_then_at_intervals() {
        let (ration, start) = (Ration(AtomicU64::new(0)), 1000 * INTERVAL);
        let visits = |time| (0..1000).filter(|_| ration.take(time)).count() as u64;
        assert_eq!(visits(start), BURST);
        ration.give_one_back();
        assert_eq!(visits(start), 1);
        assert_eq!(visits(start + 3 * INTERVAL), 3);
        assert_eq!(visits(start + 500 * INTERVAL), BURST);
    }
}
