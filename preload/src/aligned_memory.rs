//! Interposes the functions that the host's pixel caches come from. `pages::pixel_caches` says why.

use base::panics;
use host::magick::Host;
use pages::{mapped, pixel_caches};
use process::loader::{self, Library, Symbol};
use process::threads;
use std::ffi::{CStr, c_void};
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

/// One of the host's functions. Each takes at most four words, and returns at most one.
struct Real(&'static CStr, AtomicPtr<c_void>);

static ACQUIRE: Real = Real(c"AcquireAlignedMemory", AtomicPtr::new(null_mut()));
static RELINQUISH: Real = Real(c"RelinquishAlignedMemory", AtomicPtr::new(null_mut()));
static SET_METHODS: Real = Real(c"SetMagickAlignedMemoryMethods", AtomicPtr::new(null_mut()));
static MAP: Real = Real(c"MapBlob", AtomicPtr::new(null_mut()));
static UNMAP: Real = Real(c"UnmapBlob", AtomicPtr::new(null_mut()));

/// The `MapMode` of a pixel cache that is a file: `IOMode`.
const FOR_READING_AND_WRITING: u32 = 2;

impl Real {
    /// # Safety
    /// The arguments suit the function.
    unsafe fn call(&self, [a, b, c, d]: [usize; 4]) -> *mut u8 {
        type Function = unsafe extern "C-unwind" fn(usize, usize, usize, usize) -> *mut u8;
        if self.1.load(Relaxed).is_null() {
            // Opening the hosts finds those that Python and PHP load privately, and keeps them loaded.
            // A plug-in of any name may also have the host linked into it.
            let is_another =
                |symbol: &Symbol| loader::owner(*symbol) != loader::owner(NonNull::from(self).cast());
            let among = |part| {
                Library::named(part).into_iter().filter_map(|library| library.symbol(self.0)).find(is_another)
            };
            let found = Library::NEXT.symbol(self.0).or_else(|| among("MagickCore")).or_else(|| among(""));
            self.1.store(found.map_or(null_mut(), NonNull::as_ptr), Relaxed);
        }
        // SAFETY: the pointer is null or the function's, and the caller vouches for the rest.
        unsafe {
            let function = std::mem::transmute::<*mut c_void, Option<Function>>(self.1.load(Relaxed));
            function.map_or(null_mut(), |function| function(a, b, c, d))
        }
    }
}

fn spare_threads() -> usize {
    panics::catch(Host::lowest_thread_limit).map_or(0, |limit| threads::for_copying_now(limit) - 1)
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn AcquireAlignedMemory(count: usize, quantum: usize) -> *mut u8 {
    // The host refuses a size that overflows.
    let bytes = count.checked_mul(quantum).unwrap_or(0);
    // SAFETY: the host's function takes any sizes, and returns null or a block of their product.
    unsafe { pixel_caches::acquire(bytes, || ACQUIRE.call([count, quantum, 0, 0]), spare_threads) }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn RelinquishAlignedMemory(memory: *mut u8) -> *mut u8 {
    // SAFETY: the caller passes null, or a block that it is done with.
    unsafe {
        let is_taken = NonNull::new(memory).is_some_and(|start| pixel_caches::relinquish(start));
        if is_taken { null_mut() } else { RELINQUISH.call([memory as usize, 0, 0, 0]) }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn SetMagickAlignedMemoryMethods(acquire: usize, relinquish: usize) {
    pixel_caches::step_aside();
    // SAFETY: the caller's arguments are passed on.
    unsafe { SET_METHODS.call([acquire, relinquish, 0, 0]) };
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn MapBlob(file: usize, mode: usize, offset: usize, bytes: usize) -> *mut u8 {
    // SAFETY: the caller's arguments are passed on.
    let start = unsafe { MAP.call([file, mode, offset, bytes]) };
    if !start.is_null() && file as i32 >= 0 && mode as u32 == FOR_READING_AND_WRITING {
        mapped::note(start as usize..start as usize + bytes, spare_threads);
    }
    start
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn UnmapBlob(start: usize, bytes: usize) -> *mut u8 {
    mapped::forget(start);
    // SAFETY: the caller's arguments are passed on.
    unsafe { UNMAP.call([start, bytes, 0, 0]) }
}
