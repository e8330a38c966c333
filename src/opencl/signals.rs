//! Keeps our threads and the driver out of the host's signal handling.

use libc::{c_int, sigaction, sigset_t};
use std::ffi::CStr;
use std::mem::zeroed;
use std::ptr::{null, null_mut};

/// Runs `spawn` with asynchronous signals blocked. A thread that it starts inherits the mask, and
/// passes it on to the driver's threads, so the host's signals still reach the host's threads.
pub fn blocked<T>(spawn: impl FnOnce() -> T) -> T {
    // SAFETY: signal sets are plain data, and only this thread's mask changes.
    let before = unsafe {
        let (mut all, mut before): (sigset_t, sigset_t) = (zeroed(), zeroed());
        libc::sigfillset(&mut all);
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL] {
            libc::sigdelset(&mut all, fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut before);
        before
    };
    let result = spawn();
    // SAFETY: restores the mask that was read above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, null_mut()) };
    result
}

/// Runs `work`, then takes out the signal handlers that the driver installed meanwhile. PoCL and
/// LLVM install a dozen when they start and when they compile.
pub fn preserving<T>(work: impl FnOnce() -> T) -> T {
    let before: Vec<_> = (1..32).map(|signal| (signal, action(signal))).collect();
    let result = work();
    for (signal, old) in before {
        let handler = action(signal).sa_sigaction;
        if handler != old.sa_sigaction && belongs_to_a_driver(handler) {
            // SAFETY: `old` is what the kernel reported for this signal.
            unsafe { libc::sigaction(signal, &old, null_mut()) };
        }
    }
    result
}

fn action(signal: c_int) -> sigaction {
    // SAFETY: the struct is plain data, and a null new action changes nothing.
    unsafe {
        let mut current = zeroed();
        libc::sigaction(signal, null(), &mut current);
        current
    }
}

/// Tells the driver's handlers from one that another thread of the host has just installed.
fn belongs_to_a_driver(handler: usize) -> bool {
    // SAFETY: `dladdr` takes any address, and on success gives a C string or null.
    let path = unsafe {
        let mut info: libc::Dl_info = zeroed();
        if libc::dladdr(handler as *const _, &mut info) == 0 || info.dli_fname.is_null() {
            return false;
        }
        CStr::from_ptr(info.dli_fname).to_string_lossy().to_lowercase()
    };
    let name = path.rsplit('/').next().unwrap_or_default();
    ["pocl", "llvm", "clang", "opencl", "ocl"].iter().any(|part| name.contains(part))
}
