//! Interposes the functions that the host's pixel caches come from. `pages::pixel_caches` says why.

use crate::entry::real;
use base::panics;
use host::magick::Host;
use pages::{mapped, pixel_caches};
use process::{cancelling, counts, importers, signals, threads};
use std::ffi::c_int;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The names of this file's exports, for the hook on `dlopen`.
pub const HOOKED: [&std::ffi::CStr; 7] = [
    c"AcquireAlignedMemory",
    c"RelinquishAlignedMemory",
    c"SetMagickAlignedMemoryMethods",
    c"MapBlob",
    c"UnmapBlob",
    c"OpenBlob",
    c"RelinquishUniqueFileResource",
];

export!(AcquireAlignedMemory, acquire, [], None);
export!(RelinquishAlignedMemory, relinquish, [], None);
export!(SetMagickAlignedMemoryMethods, set_methods, [], None);
export!(MapBlob, map, [], None);
export!(UnmapBlob, unmap, [], None);
export!(OpenBlob, open, [], None);
export!(RelinquishUniqueFileResource, delete_file, [], None);

/// The `MapMode` of a pixel cache that is a file: `IOMode`.
const FOR_READING_AND_WRITING: u32 = 2;

fn spare_threads() -> usize {
    panics::catch(Host::lowest_thread_limit).map_or(0, |limit| threads::for_copying_now(limit) - 1)
}

fn may_start_threads() -> bool {
    panics::catch(Host::lowest_thread_limit).is_ok_and(|limit| limit != Some(1))
}

unsafe extern "C-unwind" fn acquire(count: usize, quantum: usize) -> *mut u8 {
    // The host refuses a size that overflows.
    let (real, bytes) = (real(), count.checked_mul(quantum).unwrap_or(0));
    if bytes >= pixel_caches::LARGE_BYTES {
        take_over_clearing();
    }
    // SAFETY: the host's function takes any sizes, and returns null or a block of their product.
    unsafe { pixel_caches::acquire(bytes, || real(count, quantum, 0, 0), spare_threads, may_start_threads) }
}

/// Leads MagickCore's own calls of `memset` here, once it has asked for a large block.
fn take_over_clearing() {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    if !IS_DONE.swap(true, Relaxed) && pixel_caches::is_on() {
        let _ = panics::catch(|| {
            let hook = [(c"memset", set_bytes as *const () as usize)];
            importers::each(c"MagickCoreGenesis", &["libMagickCore"], |importer| {
                _ = importer.redirect(&hook)
            });
            Ok(())
        });
    }
}

unsafe extern "C" fn set_bytes(start: *mut u8, value: c_int, bytes: usize) -> *mut u8 {
    // SAFETY: the caller may write these bytes.
    unsafe {
        let clear =
            |start| panics::catch(|| Ok(pixel_caches::clear(start, bytes, spare_threads))).unwrap_or(false);
        if !(value == 0 && bytes >= pixel_caches::LARGE_BYTES && NonNull::new(start).is_some_and(clear)) {
            start.write_bytes(value as u8, bytes);
        }
    }
    start
}

unsafe extern "C-unwind" fn relinquish(memory: *mut u8) -> *mut u8 {
    let real = real();
    // SAFETY: the caller passes null, or a block that it is done with.
    unsafe {
        let is_taken = NonNull::new(memory).is_some_and(|start| pixel_caches::relinquish(start));
        if is_taken { null_mut() } else { real(memory as usize, 0, 0, 0) }
    }
}

unsafe extern "C-unwind" fn set_methods(acquire: usize, relinquish: usize) {
    let real = real();
    pixel_caches::leave_blocks_alone();
    // SAFETY: the caller's arguments are passed on.
    unsafe { real(acquire, relinquish, 0, 0) };
}

unsafe extern "C-unwind" fn map(file: usize, mode: usize, offset: usize, bytes: usize) -> *mut u8 {
    // SAFETY: the caller's arguments are passed on.
    let start = unsafe { real()(file, mode, offset, bytes) };
    if !start.is_null() && file as i32 >= 0 && mode as u32 == FOR_READING_AND_WRITING {
        mapped::note(start as usize..start as usize + bytes, spare_threads);
    }
    start
}

unsafe extern "C-unwind" fn unmap(start: usize, bytes: usize) -> *mut u8 {
    let real = real();
    mapped::forget(start);
    // SAFETY: the caller's arguments are passed on.
    unsafe { real(start, bytes, 0, 0) }
}

/// Every coder opens its file before it allocates its buffers.
unsafe extern "C-unwind" fn open(info: usize, image: usize, mode: usize, exception: usize) -> *mut u8 {
    let real = real();
    pixel_caches::make_room_for_a_codec();
    cancelling::put_off(counts::catch_up);
    // SAFETY: the caller's arguments are passed on.
    unsafe { real(info, image, mode, exception) }
}

/// The host holds a lock while it deletes a temporary file, and its handler for SIGTERM takes the same lock. A job that
/// we shorten spends more of its time there, so a signal has to wait until the file is gone.
unsafe extern "C-unwind" fn delete_file(path: usize) -> *mut u8 {
    let real = real();
    // SAFETY: the caller's argument is passed on.
    signals::blocked(|| unsafe { real(path, 0, 0, 0) })
}
