//! Forwarding a call of any signature on x86-64.

use crate::call::{Function, timed};
use process::loader::Symbol;

/// The body of an export, which jumps to [`enter`] with the caller's arguments as they are. Two registers that none of
/// these functions uses say which one was called, and from where.
macro_rules! entry {
    ($function:ident) => {
        std::arch::naked_asm!(
            "lea r11, [rip + {function}]",
            "movq xmm6, r11",
            "movq xmm7, qword ptr [rsp]",
            "jmp {enter}",
            function = sym $function,
            enter = sym $crate::processor::enter,
        )
    };
}

/// Whatever a function returns: a word is in `rax`, and a double in `xmm0`.
#[repr(C)]
#[derive(Default)]
pub struct Returned(usize, f64);

/// ImageMagick 6, 7 and GraphicsMagick share names but not signatures. Integer and floating arguments travel apart,
/// so this takes more of both than any function has, and forwards them all.
///
/// # Safety
/// The bits of `function` are the address of a static [`Function`], and those of `caller` are the return address. The
/// other arguments are that function's.
#[rustfmt::skip]
pub unsafe extern "C-unwind" fn enter(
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
    // SAFETY: the function gets every argument that it can have, and ignores the others.
    let forward = |real| unsafe {
        std::mem::transmute::<Symbol, Real>(real)(a, b, c, d, e, f, g, h, i, j, k, l, m, n, p, q, r, s, t, u)
    };
    // NULL and `MagickFalse` are both 0.
    timed(function, caller.to_bits() as usize, forward).unwrap_or_default()
}
