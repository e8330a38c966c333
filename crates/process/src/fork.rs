//! What happens around a `fork`, once the process uses the driver.

use crate::signals::ChildrenDeferred;
use crate::{activity, exit, lifecycle};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

static FORKS: AtomicUsize = AtomicUsize::new(0);

/// A number that grows just before each fork and again just after it, once the process has used the driver.
pub fn count() -> usize {
    FORKS.load(SeqCst)
}

/// Call this before each use of the driver. The first call registers the handlers for `fork`.
pub fn claim_driver() {
    extern "C" fn before() {
        exit::before_fork();
        FORKS.fetch_add(1, SeqCst);
    }
    extern "C" fn in_parent() {
        FORKS.fetch_add(1, SeqCst);
        exit::after_fork();
    }
    extern "C" fn in_child() {
        lifecycle::note_forked();
        ChildrenDeferred::end_all();
    }
    if lifecycle::claim() {
        activity::note_host_threads();
        // SAFETY: the child's handler neither blocks nor allocates, and the library is never unloaded.
        unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
    }
}
