//! Whether the driver is busy and making progress, and how long it may be waited for.

use base::settings;
use once_cell::race::OnceBox;
use procfs_core::FromRead;
use procfs_core::process::Stat;
use std::ffi::OsString;
use std::fs::DirEntry;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

/// How often a waiting thread wakes. We count ticks rather than read a clock, so that the time for
/// which a process was suspended does not count against the driver.
pub(crate) const TICK: Duration = Duration::from_millis(20);

/// A driver that keeps a core busy gets this many timeouts. It may be compiling on a loaded machine,
/// or it may be spinning for ever.
const SLOWNESS_ALLOWED: u32 = 10;

/// The number of tasks that have neither ended nor been given up on.
pub(crate) static BUSY: AtomicUsize = AtomicUsize::new(0);

/// Grows whenever any task makes progress.
pub(crate) static BEATS: AtomicUsize = AtomicUsize::new(0);

/// How long a task has shown no progress.
#[derive(Default)]
pub(crate) struct Silence {
    ticks: u32,
    /// How many of the `ticks` do not count, because the driver was computing, waiting for a core, or serving others.
    excused: u32,
    beats: usize,
}

impl Silence {
    /// Counts a tick, and says whether the wait goes on.
    pub fn may_go_on(&mut self) -> bool {
        let timeout = settings::get().timeout;
        self.ticks += 1;
        // A task may be queued behind another that is making progress.
        let beats = BEATS.load(SeqCst);
        if std::mem::replace(&mut self.beats, beats) != beats {
            self.excused = self.ticks;
        }
        let counted = TICK * (self.ticks - self.excused);
        if counted > timeout / 2 && self.ticks.is_multiple_of(2) && driver_is_running() {
            self.excused = self.ticks.min(self.excused + 2);
        }
        counted < timeout && TICK * self.ticks < timeout * SLOWNESS_ALLOWED
    }
}

/// The threads that the host had before the driver was first used.
static HOST_THREADS: OnceBox<Vec<OsString>> = OnceBox::new();

fn threads() -> impl Iterator<Item = DirEntry> {
    std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten()
}

pub(crate) fn note_host_threads() {
    HOST_THREADS.get_or_init(|| Box::new(threads().map(|thread| thread.file_name()).collect()));
}

/// Whether any other thread of ours or of the driver's is running or ready to run. The driver's threads inherit our
/// name. If it renames them, they still block the signals that we blocked for them. A thread that the host started
/// later may block those too, and we then wait longer than we need to.
fn driver_is_running() -> bool {
    const BLOCKED: u64 = 1 << (libc::SIGHUP - 1) | 1 << (libc::SIGTERM - 1) | 1 << (libc::SIGWINCH - 1);
    let own = rustix::thread::gettid().as_raw_nonzero().to_string();
    let is_hosts = |id: OsString| id == *own || HOST_THREADS.get().is_some_and(|known| known.contains(&id));
    threads().filter(|thread| !is_hosts(thread.file_name())).any(|thread| {
        Stat::from_file(thread.path().join("stat")).is_ok_and(|stat| {
            stat.state == 'R' && (stat.comm.starts_with("magick-accel") || stat.blocked & BLOCKED == BLOCKED)
        })
    })
}

/// Waits for every task, for as long as its caller would.
pub(crate) fn wait_until_idle() {
    wait_while(|| true);
}

/// Waits while `condition` holds and the driver is computing, unless this is the driver's thread.
pub(crate) fn wait_for_running_driver(condition: impl Fn() -> bool) {
    let is_drivers =
        || std::fs::read("/proc/thread-self/comm").is_ok_and(|name| name.starts_with(b"magick-accel"));
    wait_while(|| condition() && !is_drivers() && driver_is_running());
}

fn wait_while(condition: impl Fn() -> bool) {
    let mut silence = Silence::default();
    while BUSY.load(SeqCst) > 0 && condition() && silence.may_go_on() {
        std::thread::sleep(TICK);
    }
}
