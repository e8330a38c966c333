//! One call: noting its beginning, forwarding it, and noting its end.

use crate::{disk_cache, lookup};
use process::loader::Symbol;
use std::cell::Cell;
use std::ffi::CStr;
use trace::{Event, Role};

pub struct Function {
    pub name: &'static CStr,
    pub role: Role,
}

thread_local!(static IS_INSIDE: Cell<bool> = const { Cell::new(false) });

/// A call that has been noted. Dropping it notes the end, so that happens also when a C++ exception passes through.
struct Noted {
    was_inside: bool,
}

impl Noted {
    /// An inner call counts as part of the outer one, and needs no record unless it could get a row of its own.
    fn begin(function: &Function) -> Option<Self> {
        let was_inside = IS_INSIDE.replace(true);
        if was_inside && !matches!(function.role, Role::Hooked | Role::Quantizes) {
            return None;
        }
        trace::write(|| Event::Enter(function.name.to_string_lossy().into(), function.role));
        Some(Self { was_inside })
    }
}

impl Drop for Noted {
    fn drop(&mut self) {
        IS_INSIDE.set(self.was_inside);
        keeping_errno(|| {
            trace::write(|| Event::Leave);
            if !self.was_inside {
                disk_cache::note();
            }
        });
    }
}

fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: this has no preconditions.
    let errno = unsafe { libc::__errno_location() };
    // SAFETY: the pointer is valid for as long as this thread lives.
    let before = unsafe { errno.read() };
    let result = work();
    // SAFETY: as above.
    unsafe { errno.write(before) };
    result
}

/// Has `forward` call the function that `caller`, a return address, would have reached without us. Returns `None` if
/// there is no such function.
pub fn timed<T>(function: &Function, caller: usize, forward: impl FnOnce(Symbol) -> T) -> Option<T> {
    let real = keeping_errno(|| lookup::real(function.name, caller))?;
    let _noted = keeping_errno(|| Noted::begin(function));
    Some(forward(real))
}
