//! Environment variables for the driver, which takes its settings in no other way.
//!
//! `setenv` may free the list that another thread is reading. This swaps in a whole new list, and
//! frees nothing.

use base::lock;
use std::ffi::{CStr, CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

unsafe extern "C" {
    static mut environ: *mut *mut c_char;
}

/// Gives each variable its value, or removes it.
pub fn set(changes: &[(&str, Option<&OsStr>)]) {
    /// Every list made here, so that a leak checker finds them and their strings in use.
    static LISTS: Mutex<Vec<AtomicPtr<*mut c_char>>> = Mutex::new(Vec::new());
    let mut lists = lock(&LISTS);
    // SAFETY: the C library's pointer is aligned, and lives for ever.
    let list = unsafe { AtomicPtr::from_ptr(&raw mut environ) };
    let mut entries = Vec::new();
    let mut next = list.load(SeqCst);
    // SAFETY: the list is null, or holds C strings and then a null.
    unsafe {
        while let Some(&entry) = next.as_ref().filter(|entry| !entry.is_null()) {
            entries.push(entry);
            next = next.add(1);
        }
    }
    for (name, value) in changes {
        let start = [name.as_bytes(), b"="].concat();
        // SAFETY: as above.
        let is_named = |entry: &*mut c_char| unsafe { CStr::from_ptr(*entry) }.to_bytes().starts_with(&start);
        let place = entries.iter().position(is_named).unwrap_or(entries.len());
        entries.retain(|entry| !is_named(entry));
        if let Some(entry) = value.and_then(|value| CString::new([&start, value.as_bytes()].concat()).ok()) {
            entries.insert(place, entry.into_raw());
        }
    }
    entries.push(null_mut());
    // The C library edits the list in use, so the strings are held by a copy.
    let [in_use, copy] = [entries.clone(), entries].map(|entries| entries.leak().as_mut_ptr());
    lists.extend([in_use, copy].map(AtomicPtr::new));
    list.store(in_use, SeqCst);
}

/// Runs `work` with these values, and then puts the old ones back.
pub fn with_values<T>(values: &[(&str, &OsStr)], work: impl FnOnce() -> T) -> T {
    let before: Vec<_> = values.iter().map(|(name, _)| (*name, std::env::var_os(name))).collect();
    set(&values.iter().map(|&(name, value)| (name, Some(value))).collect::<Vec<_>>());
    let result = work();
    set(&before.iter().map(|(name, value)| (*name, value.as_deref())).collect::<Vec<_>>());
    result
}

/// Runs `work` with a copy of a variable. Some OpenCL loaders cut their list of drivers up where it
/// lies, and the host's children would then see only the first.
pub fn with_copy_of<T>(name: &str, work: impl FnOnce() -> T) -> T {
    match std::env::var_os(name) {
        Some(value) => with_values(&[(name, &value)], work),
        None => work(),
    }
}
