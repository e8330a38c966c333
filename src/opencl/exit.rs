//! Lets the driver's work end before `exit` destroys the driver under it.

use super::{env, watchdog};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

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

/// Puts [`begin`] ahead of the exit handlers registered so far. Call it after the driver may have
/// added some: it does when it starts and when it first compiles.
pub(super) fn overtake_handlers() {
    const MOST_TIMES: usize = 1024;
    static TIMES: AtomicUsize = AtomicUsize::new(0);
    if TIMES.fetch_add(1, SeqCst) < MOST_TIMES {
        // SAFETY: `begin` may run at any time, and the library is never unloaded.
        unsafe { libc::atexit(begin) };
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
