//! Lets the driver's work end before `exit` destroys the driver under it.

use super::{env, watchdog};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

static EXITING: AtomicBool = AtomicBool::new(false);

/// Whether the process has begun to exit. The driver is not called from then on.
pub fn has_begun() -> bool {
    EXITING.load(SeqCst)
}

extern "C" fn begin() {
    if !env::is_untouched() && !env::is_forked() && !EXITING.swap(true, SeqCst) {
        watchdog::wait_until_idle();
    }
}

/// The calls in progress in which the driver may register exit handlers.
static REGISTERING: AtomicUsize = AtomicUsize::new(0);
/// The threads that are registering ours.
static OVERTAKING: AtomicUsize = AtomicUsize::new(0);
/// The threads that are in `fork`.
static FORKING: AtomicUsize = AtomicUsize::new(0);

/// Runs `work`, which starts the driver or compiles. Both register exit handlers as they go.
pub(super) fn overtaking<T>(work: impl FnOnce() -> T) -> T {
    REGISTERING.fetch_add(1, SeqCst);
    sleep_until_zero(&FORKING);
    overtake_handlers();
    let result = work();
    overtake_handlers();
    REGISTERING.fetch_sub(1, SeqCst);
    result
}

/// Puts [`begin`] ahead of the handlers that [`overtaking`] work has registered so far.
pub(super) fn overtake_handlers() {
    /// Each takes 32 bytes for good. These last for twenty minutes of compiling.
    const MOST_TIMES: usize = 1 << 16;
    static TIMES: AtomicUsize = AtomicUsize::new(0);
    if REGISTERING.load(SeqCst) == 0 || has_begun() {
        return;
    }
    OVERTAKING.fetch_add(1, SeqCst);
    if FORKING.load(SeqCst) == 0 && TIMES.fetch_add(1, SeqCst) < MOST_TIMES {
        // SAFETY: `begin` may run at any time, and the library is never unloaded.
        unsafe { libc::atexit(begin) };
    }
    OVERTAKING.fetch_sub(1, SeqCst);
}

/// Holds a `fork` back while exit handlers are being registered. That takes a lock of the C
/// library's, which the child would wait for when it exits.
pub(super) extern "C" fn before_fork() {
    FORKING.fetch_add(1, SeqCst);
    if !env::is_forked() {
        watchdog::wait_for_running_driver(|| REGISTERING.load(SeqCst) > 0);
        sleep_until_zero(&OVERTAKING);
    }
}

pub(super) extern "C" fn after_fork() {
    FORKING.fetch_sub(1, SeqCst);
}

fn sleep_until_zero(count: &AtomicUsize) {
    while count.load(SeqCst) > 0 {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// `exit` destroys its thread's locals before it runs any handler. So one on the main thread is
/// also ahead of the handlers that a compiler is registering at that very moment.
#[used]
#[unsafe(link_section = ".init_array")]
static WATCH_MAIN_THREAD: extern "C" fn() = {
    struct Watcher;
    impl Drop for Watcher {
        fn drop(&mut self) {
            begin();
        }
    }
    thread_local!(static WATCHER: Watcher = const { Watcher });
    extern "C" fn at_load() {
        // SAFETY: neither call has preconditions.
        if unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() } {
            let _ = WATCHER.try_with(|_| ());
        }
    }
    at_load
};
