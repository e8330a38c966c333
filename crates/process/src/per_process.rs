//! State that the child of a `fork` starts afresh, since its lock may be held by a thread that is gone.

use base::lock;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard};

/// How many forks lie between the program's start and this process.
static GENERATION: AtomicU32 = AtomicU32::new(0);

#[used]
#[unsafe(link_section = ".init_array")]
static COUNT_FORKS: extern "C" fn() = {
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, SeqCst);
        crate::counts::forget_waiting();
    }
    extern "C" fn at_load() {
        // SAFETY: the handler neither blocks nor allocates, and the library is never unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
    at_load
};

/// Tells a process from its ancestors, by its ID and its count of forks. The ID alone would not, since IDs are used
/// again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity(u32, u32);

impl Identity {
    pub fn current() -> Self {
        Self(std::process::id(), GENERATION.load(SeqCst))
    }
}

/// A value behind a lock, for a `static`. Each process starts with the default.
pub struct PerProcess<T>(AtomicPtr<(Identity, Mutex<T>)>, PhantomData<Mutex<T>>);

impl<T: Default> PerProcess<T> {
    #[expect(clippy::new_without_default, reason = "it is only for statics")]
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()), PhantomData)
    }

    /// A child's first call drops the parent's value, unless a thread was using that at the fork.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        loop {
            let (identity, pointer) = (Identity::current(), self.0.load(SeqCst));
            // SAFETY: the pointer is null, or comes from the box below, which is never freed.
            let entry = unsafe { pointer.as_ref() };
            if let Some((_, value)) = entry.filter(|entry| entry.0 == identity) {
                return lock(value);
            }
            let fresh = Box::into_raw(Box::new((identity, Mutex::default())));
            if self.0.compare_exchange(pointer, fresh, SeqCst, SeqCst).is_ok()
                && let Some(Ok(mut inherited)) = entry.map(|entry| entry.1.try_lock())
            {
                *inherited = T::default();
            }
        }
    }
}
