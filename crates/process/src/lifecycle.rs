//! Where this process stands: whether it has used the driver, has been forked since, or is exiting.
//!
//! Nothing here takes a lock, so it is safe in the child of a `fork`.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};

/// The number of the process that first used the driver, or one of the two values below.
static OWNER: AtomicU32 = AtomicU32::new(NOBODY);
const NOBODY: u32 = 0;
/// Set in a forked child, which may be given the owner's number once the owner has gone.
const AN_ANCESTOR: u32 = u32::MAX;

static EXITING: AtomicBool = AtomicBool::new(false);

/// Whether nothing in this process has begun to load the driver.
pub fn is_untouched() -> bool {
    OWNER.load(SeqCst) == NOBODY
}

/// Whether this process was forked from one that had begun to use the driver. Drivers do not survive
/// that, and neither do our threads or the locks that they held.
pub fn is_forked() -> bool {
    let owner = OWNER.load(SeqCst);
    owner != NOBODY && owner != std::process::id()
}

/// Whether the process has begun to exit. The driver is not called from then on.
pub(crate) fn is_exiting() -> bool {
    EXITING.load(SeqCst)
}

/// Whether the driver's objects may be released. If not, they go with the process.
pub fn driver_is_alive() -> bool {
    !is_exiting() && OWNER.load(SeqCst) != AN_ANCESTOR
}

/// Notes that this process uses the driver, and says whether this is the first time.
pub(crate) fn claim() -> bool {
    OWNER.compare_exchange(NOBODY, std::process::id(), SeqCst, SeqCst).is_ok()
}

pub(crate) fn note_forked() {
    OWNER.store(AN_ANCESTOR, SeqCst);
}

/// Notes that the process is exiting, and says whether this is the first time.
pub(crate) fn note_exiting() -> bool {
    !EXITING.swap(true, SeqCst)
}
