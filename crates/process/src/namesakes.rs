//! Taking our hooks out of the way of a plug-in that has functions of the same names.
//!
//! A hook knows its caller by the return address, which a tail call hides. That matters once two plug-ins have the
//! function. So before another library is loaded, the earlier ones' calls are bound straight to their targets, as the
//! loader would have bound them. A call that still hides its caller then comes from the library that was loaded last.

use crate::forwarding::{Interposed, keeping_errno};
use crate::library::Library;
use crate::objects::{self, Object};
use crate::slots::Slot;
use std::ffi::CStr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Our own copy of a name, if we export it.
pub type Exported = fn(&CStr) -> Option<&'static CStr>;

/// Binds the libraries that have been loaded since the last call. The first call binds none, because the libraries
/// that came with the program share one scope.
pub fn bind_newcomers(exported: Exported) {
    static LOADED: AtomicU64 = AtomicU64::new(0);
    let now = objects::loads_and_unloads().0;
    let before = LOADED.fetch_max(now, Relaxed);
    if before != 0 && before < now {
        let newest = || Object::all().into_iter().rev().take((now - before) as usize);
        keeping_errno(|| newest().for_each(|object| bind(&object, exported)));
    }
}

fn bind(object: &Object, exported: Exported) {
    let slots = || Slot::all_of(object, &exported);
    if slots().is_empty() || object.reaches_magick() {
        return;
    }
    // The handle waits for a load that is still under way, and keeps the slots in place.
    object.while_open(|library| {
        for slot in slots().into_iter().filter(|slot| is_ours_alone(slot.name)) {
            // What the object itself has or needs stays loaded for as long as it does.
            if let [only] = Interposed::new(slot.name).search(slot.address)[..]
                && library.symbol(slot.name).is_some_and(|own| own.addr().get() == only.address)
            {
                slot.fill(only.address);
            }
        }
    });
}

/// Whether we have the global scope's only function of this name. Any other would have had the plug-in's calls.
fn is_ours_alone(name: &CStr) -> bool {
    let ours =
        Object::all().into_iter().find(|object| object.addresses.contains(&(bind as *const () as usize)));
    let first = Library::GLOBAL.symbol(name);
    ours.zip(first).is_some_and(|(ours, first)| ours.holds(first)) && Library::NEXT.symbol(name).is_none()
}
