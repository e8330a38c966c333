//! Whether this process was forked from one in which another library had started an OpenCL driver.
//!
//! The driver's threads do not survive a `fork`, and a call in the child would wait for them for ever.

use crate::{lifecycle, loader};
use procfs_core::FromRead;
use procfs_core::process::{Stat, StatFlags};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// How the drivers' libraries are named. An OpenCL loader opens them only when it is first used.
const DRIVERS: [&str; 7] = [
    "libpocl",
    "libnvidia-opencl",
    "libamdocl",
    "libigdrcl",
    "libintelocl",
    "libRusticlOpenCL",
    "libMesaOpenCL",
];

static LOADED_AT_FORK: AtomicBool = AtomicBool::new(false);
static INHERITED: AtomicBool = AtomicBool::new(false);

/// Whether this process is already known to have inherited a driver. This takes no lock.
pub fn is_known() -> bool {
    INHERITED.load(SeqCst)
}

/// [`is_known`], after also looking for a fork that happened before this library was loaded. Such a fork shows as a
/// loaded driver in a process with one thread. Call this before the driver is first loaded.
pub fn is_found() -> bool {
    let is_lone_child = || {
        // The kernel sets this flag in a process that has been forked, and has not run a new program since.
        let is_forked = |stat: &Stat| stat.flags & StatFlags::PF_FORKNOEXEC.bits() != 0;
        Stat::from_file("/proc/self/stat").is_ok_and(|stat| is_forked(&stat) && stat.num_threads == 1)
    };
    if lifecycle::is_untouched() && loader::has_loaded(&DRIVERS) && is_lone_child() {
        INHERITED.store(true, SeqCst);
    }
    is_known()
}

#[used]
#[unsafe(link_section = ".init_array")]
static WATCH_FORKS: extern "C" fn() = {
    extern "C" fn before_fork() {
        // A driver that we started has its own guard, in `lifecycle`.
        LOADED_AT_FORK.store(lifecycle::is_untouched() && loader::has_loaded(&DRIVERS), SeqCst);
    }
    extern "C" fn in_child() {
        INHERITED.fetch_or(LOADED_AT_FORK.load(SeqCst), SeqCst);
    }
    extern "C" fn at_load() {
        // SAFETY: neither handler allocates, and the library is never unloaded.
        unsafe { libc::pthread_atfork(Some(before_fork), None, Some(in_child)) };
    }
    at_load
};
