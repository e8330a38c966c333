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

/// Whatever a function returns: a word is in `rax`, and a double in `xmm0`.
#[repr(C)]
#[derive(Default)]
pub struct Returned(usize, f64);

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

/// ImageMagick 6, 7 and GraphicsMagick share names but not signatures. Integer and floating arguments travel apart,
/// so this takes more of both than any function has, and forwards them all.
///
/// # Safety
/// The bits of `function` are the address of a static [`Function`], and those of `caller` are the return address. The
/// other arguments are that function's.
#[rustfmt::skip]
pub unsafe extern "C-unwind" fn timed(
    a: usize, b: usize, c: usize, d: usize, e: usize, f: usize, g: usize,
    h: usize, i: usize, j: usize, k: usize, l: usize, m: usize, n: usize,
    p: f64, q: f64, r: f64, s: f64, t: f64, u: f64,
    function: f64, caller: f64,
) -> Returned {
    type Real = unsafe extern "C-unwind" fn(
        usize, usize, usize, usize, usize, usize, usize,
        usize, usize, usize, usize, usize, usize, usize,
        f64, f64, f64, f64, f64, f64,
    ) -> Returned;
    // SAFETY: as the caller promises.
    let function = unsafe { &*(function.to_bits() as *const Function) };
    // NULL and `MagickFalse` are both 0.
    let Some(real) = keeping_errno(|| lookup::real(function.name, caller.to_bits() as usize)) else {
        return Returned::default();
    };
    let _noted = keeping_errno(|| Noted::begin(function));
    // SAFETY: the function gets every argument that it can have, and ignores the others.
    unsafe { std::mem::transmute::<Symbol, Real>(real)(a, b, c, d, e, f, g, h, i, j, k, l, m, n, p, q, r, s, t, u) }
}
