//! Notices when the host keeps pixels on disk, from its own account of its resources.

use crate::lookup;
use process::loader::Symbol;
use process::trace::{DiskCache, Event};
use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::mem::transmute;

/// The values of the host's `ResourceType`.
struct Resources {
    area: u32,
    disk: u32,
    map: u32,
    memory: u32,
}

const IN_SIX: Resources = Resources { area: 1, disk: 2, map: 4, memory: 5 };
const IN_SEVEN: Resources = Resources { area: 1, disk: 2, map: 5, memory: 6 };

thread_local!(static MOST_BYTES: Cell<u64> = const { Cell::new(0) });

fn resources() -> Option<Resources> {
    type Describe = unsafe extern "C" fn(*mut usize) -> *const c_char;
    let describe = lookup::in_host(c"GetMagickVersion")?;
    // SAFETY: in every library of the family, the function takes this argument and returns a static C string.
    let version = unsafe { CStr::from_ptr(transmute::<Symbol, Describe>(describe)(&mut 0).as_ref()?) };
    match version.to_bytes().strip_prefix(b"ImageMagick ")? {
        [b'6', b'.', ..] => Some(IN_SIX),
        [b'7', b'.', ..] => Some(IN_SEVEN),
        _ => None,
    }
}

fn disk_cache() -> Option<DiskCache> {
    let Resources { area, disk, map, memory } = resources()?;
    let ask = |name, resource| {
        type Ask = unsafe extern "C" fn(u32) -> u64;
        // SAFETY: in ImageMagick 6 and 7, both functions below take any number and return an amount.
        lookup::in_host(name).map(|function| unsafe { transmute::<Symbol, Ask>(function)(resource) })
    };
    let used = |resource| ask(c"GetMagickResource", resource);
    let limit = |resource| ask(c"GetMagickResourceLimit", resource);
    // A cache in a mapped file counts as both disk and map, and is nearly as fast as memory.
    let in_files = used(disk)?;
    if in_files <= used(map)? {
        return None;
    }
    Some(DiskCache {
        bytes: in_files.saturating_add(used(memory)?),
        memory_limit: limit(memory)?,
        area: used(area)?,
        area_limit: limit(area)?,
    })
}

/// Call this when one of the host's functions has just returned, so that its source and its result both exist. A disk
/// cache that exists only inside one call is not noticed.
pub fn note() {
    if let Some(cache) = disk_cache().filter(|cache| cache.bytes > MOST_BYTES.get()) {
        MOST_BYTES.set(cache.bytes);
        process::trace::write(|| Event::DiskCache(cache));
    }
}
