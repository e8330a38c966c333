//! The operations' names, as the log and the counts give them, and as `MAGICK_ACCEL_SKIP` takes them.

use crate::bindings::{OPERATIONS, hooked};
use base::error::{Reason, Result, decline_if};
use base::{log, settings};
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub const JPEG_READ: &str = "jpeg-read";
pub const JPEG_WRITE: &str = "jpeg-write";
pub const PNG_READ: &str = "png-read";
pub const PNG_WRITE: &str = "png-write";
pub const QUANTIZE: &str = "quantize";

/// The pixel API's copy from one image to another, which has no descriptor.
pub const COPY: &str = "copy";

/// The operations that can be left to a host.
fn of_hosts() -> BTreeSet<&'static str> {
    hooked()
        .map(|operation| operation.name)
        .chain([JPEG_READ, JPEG_WRITE, PNG_READ, PNG_WRITE, QUANTIZE])
        .collect()
}

/// Those, and the ones that only the pixel API has.
pub fn all() -> BTreeSet<&'static str> {
    OPERATIONS.iter().map(|operation| operation.name).chain(of_hosts()).chain([COPY]).collect()
}

/// The warning for names in `MAGICK_ACCEL_SKIP` that no operation has, if there are any.
pub fn complaint() -> Option<String> {
    let skipped = Some(&settings::get().skip).filter(|names| !names.is_empty())?;
    let known = of_hosts();
    let unknown: Vec<_> = skipped
        .iter()
        .filter(|name| !known.contains(name.as_str()))
        .map(|name| format!("{name:?}"))
        .collect();
    (!unknown.is_empty()).then(|| {
        let (unknown, known) = (unknown.join(" or "), Vec::from_iter(known).join(", "));
        format!("MAGICK_ACCEL_SKIP: no operation is named {unknown}; any other names apply. It takes {known}")
    })
}

/// Gives that warning, the first time that this is called.
pub fn warn_of_unknown() {
    static HAS_LOOKED: AtomicBool = AtomicBool::new(false);
    if !HAS_LOOKED.load(Relaxed) && !HAS_LOOKED.swap(true, Relaxed) {
        complaint().iter().for_each(|complaint| log::warn(complaint));
    }
}

pub fn is_skipped(operation: &str) -> bool {
    settings::get().skip.iter().any(|name| name == operation)
}

/// Fails if no call of this operation is to run: the user has left it to the host, or no call could run at all.
pub(crate) fn check_wanted(operation: &str) -> Result<()> {
    executor::check_available()?;
    warn_of_unknown();
    decline_if(is_skipped(operation), Reason::Skipped)
}
