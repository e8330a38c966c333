//! Whether the driver is busy and getting on, and how long it may be waited for.

use base::settings;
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
    /// Those of the ticks during which the driver was computing, waiting for a core, or serving others.
    excused: u32,
    beats: usize,
}

impl Silence {
    /// Counts a tick, and says whether the wait goes on.
    pub fn is_bearable(&mut self) -> bool {
        let timeout = settings::get().timeout;
        self.ticks += 1;
        // A task may be queued behind another that is getting on.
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

/// Whether a thread of ours, or one of the driver's (they inherit the name), is ready to run.
fn driver_is_running() -> bool {
    std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten().any(|thread| {
        let status = std::fs::read_to_string(thread.path().join("stat")).unwrap_or_default();
        status.contains(" (magick-accel") && status.contains(") R ")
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
    while BUSY.load(SeqCst) > 0 && condition() && silence.is_bearable() {
        std::thread::sleep(TICK);
    }
}
