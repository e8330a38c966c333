//! Lets the driver's work end before `exit` destroys the driver under it.
//!
//! The C library runs exit handlers in reverse order of registration. A driver registers handlers of
//! its own whenever it starts or compiles, and they would run before an older handler of ours. So
//! ours is registered again and again during such work, which keeps it first in line.
//!
//! It is registered once a tick, so a gap remains: an `exit` on another thread than the main one may destroy objects
//! that a compiler has made in the last 20 ms, and is still using.

use crate::{activity, lifecycle};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

/// The calls in progress in which the driver may register exit handlers.
static DRIVER_REGISTERING: AtomicUsize = AtomicUsize::new(0);
/// The threads that are registering our handler.
static WE_ARE_REGISTERING: AtomicUsize = AtomicUsize::new(0);
/// The threads that are in `fork`.
static FORKING: AtomicUsize = AtomicUsize::new(0);

/// Our exit handler. It turns later calls away, and waits for those in progress.
extern "C" fn on_exit() {
    if !lifecycle::is_untouched() && !lifecycle::is_forked() && lifecycle::note_exiting() {
        activity::wait_until_idle();
    }
}

/// Runs `work`, which starts the driver or compiles, and keeps our exit handler ahead of those that
/// the driver registers meanwhile.
pub fn with_our_handler_first<T>(work: impl FnOnce() -> T) -> T {
    DRIVER_REGISTERING.fetch_add(1, SeqCst);
    sleep_until_zero(&FORKING);
    reregister_handler();
    let result = work();
    reregister_handler();
    DRIVER_REGISTERING.fetch_sub(1, SeqCst);
    result
}

/// Puts our handler ahead of those that the driver has registered so far, if it is registering any.
pub(crate) fn reregister_handler() {
    /// Each registration takes 32 bytes that are never freed. This many registrations last for twenty minutes of
    /// compiling.
    const MOST_TIMES: usize = 1 << 16;
    static TIMES: AtomicUsize = AtomicUsize::new(0);
    if DRIVER_REGISTERING.load(SeqCst) == 0 || lifecycle::is_exiting() {
        return;
    }
    WE_ARE_REGISTERING.fetch_add(1, SeqCst);
    if FORKING.load(SeqCst) == 0 && TIMES.fetch_add(1, SeqCst) < MOST_TIMES {
        // SAFETY: the handler may run at any time, and the library is never unloaded.
        unsafe { libc::atexit(on_exit) };
    }
    WE_ARE_REGISTERING.fetch_sub(1, SeqCst);
}

/// Holds a `fork` back while exit handlers are being registered. Registering takes a lock of the C
/// library's, and a child that inherited it would wait for it when it exits.
pub(crate) extern "C" fn before_fork() {
    FORKING.fetch_add(1, SeqCst);
    if !lifecycle::is_forked() {
        activity::wait_for_running_driver(|| DRIVER_REGISTERING.load(SeqCst) > 0);
        sleep_until_zero(&WE_ARE_REGISTERING);
    }
}

pub(crate) extern "C" fn after_fork() {
    FORKING.fetch_sub(1, SeqCst);
}

fn sleep_until_zero(count: &AtomicUsize) {
    while count.load(SeqCst) > 0 {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// `exit` destroys its thread's locals before it runs any handler. So a local on the main thread is
/// ahead even of a handler that a compiler is registering at that very moment.
#[used]
#[unsafe(link_section = ".init_array")]
static WATCH_MAIN_THREAD: extern "C" fn() = {
    struct Watcher;
    impl Drop for Watcher {
        fn drop(&mut self) {
            on_exit();
        }
    }
    thread_local!(static WATCHER: Watcher = const { Watcher });
    extern "C" fn at_load() {
        if rustix::thread::gettid() == rustix::process::getpid() {
            let _ = WATCHER.try_with(|_| ());
        }
    }
    at_load
};
