//! What happens around a `fork`, once the process uses the driver.

use crate::signals::ChildrenDeferred;
use crate::{activity, exit, lifecycle};

/// Call this before each use of the driver. The first call registers the handlers for `fork`.
pub fn claim_driver() {
    extern "C" fn in_child() {
        lifecycle::note_forked();
        ChildrenDeferred::end_all();
    }
    if lifecycle::claim() {
        activity::note_host_threads();
        // SAFETY: the child's handler neither blocks nor allocates, and the library is never unloaded.
        unsafe { libc::pthread_atfork(Some(exit::before_fork), Some(exit::after_fork), Some(in_child)) };
    }
}
