//! The host's pixel caches that are mapped files, as a large photo's is under a policy. They too are faulted in ahead.

use crate::ahead::Ahead;
use crate::pixel_caches::is_on;
use process::PerProcess;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// The kernel maps the pages around a fault in a file, which can make it seem that the host has come further than it
/// has. So we might fault in all of a file that the host fills only in part, and leave larger files alone.
const MOST_BYTES: usize = 1 << 30;

static FOLLOWED: PerProcess<BTreeMap<usize, Arc<Ahead>>> = PerProcess::new();

/// Notes a file that has just been mapped for writing. `spare_threads` is as for [`crate::pixel_caches::acquire`].
pub fn note(addresses: Range<usize>, spare_threads: impl FnOnce() -> usize) {
    if addresses.len() <= MOST_BYTES
        && is_on()
        && let Some(ahead) = Ahead::start(addresses.clone(), spare_threads)
    {
        FOLLOWED.lock().insert(addresses.start, ahead);
    }
}

/// Call this before anything is unmapped.
pub fn forget(start: usize) {
    let ahead = FOLLOWED.lock().remove(&start);
    ahead.inspect(|ahead| ahead.stop());
}
