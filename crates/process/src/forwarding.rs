//! Finding the function that a call would have reached, had a library of ours not taken its name.
//!
//! That need not be ImageMagick's. A plug-in may have a `ScaleImage` of its own, with any arguments. So nothing may be
//! assumed of a call until its [`Target`] is known.
//!
//! The loader looks first in the global scope. If the caller came with a library that was opened privately, as Python
//! and PHP open theirs, it then looks in that library and in all that it needs.

use crate::PerProcess;
use crate::library::{Library, Symbol};
use crate::objects::{self, Object};
use once_cell::race::OnceBox;
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub struct Target {
    pub address: usize,
    /// The function's library, if that is of ImageMagick's family. With `None`, the function is someone else's.
    pub magick: Option<Library>,
}

/// The name of a function that we export in another's place.
pub struct Interposed {
    pub name: &'static CStr,
    /// A range of return addresses whose target can never change, and that target. Most calls are answered from this,
    /// without a lock.
    settled: OnceBox<(Range<usize>, Target)>,
}

/// The targets that have been found for each name and return address, and the [`objects::generation`] for which they
/// hold.
type Known = (u64, BTreeMap<(&'static CStr, usize), Arc<[Target]>>);

static KNOWN: PerProcess<Known> = PerProcess::new();

impl Interposed {
    pub const fn new(name: &'static CStr) -> Self {
        Self { name, settled: OnceBox::new() }
    }

    /// The target of a call that returns to `caller`, if there is any such function.
    ///
    /// After a tail call, the return address is in whoever called the caller, such as Python's ctypes. If several
    /// private libraries then have the function, this takes the one with the highest `rank`, and of equals the one
    /// that was loaded last. [`crate::namesakes`] sees to it that this is right.
    #[inline]
    pub fn target(&self, caller: usize, rank: impl Fn(&Target) -> u8) -> Option<Target> {
        match self.settled.get() {
            Some((callers, target)) if callers.contains(&caller) => Some(*target),
            _ => keeping_errno(|| match &*self.candidates(caller) {
                [only] => Some(*only),
                several => several.iter().copied().max_by_key(rank),
            }),
        }
    }

    #[cold]
    fn candidates(&self, caller: usize) -> Arc<[Target]> {
        let (generation, key) = (objects::generation(), (self.name, caller));
        let recalled = match &*KNOWN.lock() {
            (then, known) if *then == generation => known.get(&key).cloned(),
            _ => None,
        };
        recalled.unwrap_or_else(|| {
            // The loader has a lock of its own, so ours is not held meanwhile.
            let found: Arc<[Target]> = self.search(caller).into();
            let mut known = KNOWN.lock();
            if known.0 != generation {
                *known = (generation, BTreeMap::new());
            }
            known.1.insert(key, found.clone());
            found
        })
    }

    pub(crate) fn search(&self, caller: usize) -> Vec<Target> {
        let all = Object::all();
        let place_of = |address: usize| all.iter().position(|object| object.addresses.contains(&address));
        let located = |symbol: Symbol| Some((place_of(symbol.addr().get())?, symbol));
        let target = |(place, symbol): (usize, Symbol)| Target {
            address: symbol.addr().get(),
            magick: all[place].as_magick(),
        };
        // Whatever was loaded ahead of us has had the call already.
        let ours = place_of(Self::search as *const () as usize).unwrap_or(0);
        let definitions =
            || (ours + 1..all.len()).filter_map(|place| Some((place, all[place].definition(self.name)?)));

        let root = place_of(caller).map(|place| root_of(&all, place)).filter(|&root| root > ours);
        let private = root.and_then(|root| all[root].lookup(self.name)).and_then(located);
        let private = private.filter(|found| found.0 > ours);
        // A library that joined the global scope after the caller was loaded came too late for it.
        let global = Library::NEXT.symbol(self.name).and_then(located);
        let global = global.filter(|found| private.is_none() || root.is_some_and(|root| found.0 < root));
        let Some(found) = global.or(private) else { return definitions().map(target).collect() };

        let chosen = target(found);
        if chosen.magick.is_some() {
            let is_for_all = global.is_some() && definitions().next() == global;
            let own = Some(all[found.0].addresses.clone()).filter(|own| own.contains(&caller));
            if let Some(callers) = if is_for_all { Some(0..usize::MAX) } else { own } {
                let _ = self.settled.set(Box::new((callers, chosen)));
            }
        }
        vec![chosen]
    }
}

/// The object that brought the one at `place` into the process: the program, or a library that was opened by name.
fn root_of(all: &[Object], place: usize) -> usize {
    let parent = all[..place].iter().position(|earlier| earlier.needs(&all[place]));
    parent.map_or(place, |parent| root_of(all, parent))
}

/// Runs `work`, and leaves `errno` as it was.
pub fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: this has no preconditions.
    let errno = unsafe { libc::__errno_location() };
    // SAFETY: the pointer is valid for as long as this thread lives.
    let before = unsafe { errno.read() };
    let result = work();
    // SAFETY: as above.
    unsafe { errno.write(before) };
    result
}

/// Whether these bytes can be read without a fault, for a word that may be a pointer or anything else.
pub fn is_readable(start: usize, bytes: usize) -> bool {
    let Some(end) = start.checked_add(bytes).filter(|_| start != 0) else { return false };
    (start..end).step_by(4096).chain([end - 8]).all(|address| {
        // SAFETY: the kernel reads the eight bytes, and then refuses the request, which is none that it knows.
        unsafe { libc::syscall(libc::SYS_rt_sigprocmask, -1, address, 0usize, 8usize) };
        std::io::Error::last_os_error().raw_os_error() != Some(libc::EFAULT)
    })
}

#[cfg(test)]
mod tests {
    use super::is_readable;

    #[test]
    fn only_memory_is_readable() {
        let bytes = vec![0u8; 20_000];
        assert!(is_readable(bytes.as_ptr() as usize, bytes.len()));
        assert!([0, 7, 1 << 62, usize::MAX - 3].iter().all(|&word| !is_readable(word, 20_000)));
    }
}
