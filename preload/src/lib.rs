//! Interposes ImageMagick's operations. Each hook tries the device, and on a decline forwards the
//! call to the real function.
//!
//! No operation is named here: `build.rs` takes the hooks from the descriptors in `host::bindings`.
//! `LD_PRELOAD` reaches every child process, so next to nothing runs when the library is loaded: only the
//! constructors in the `process` crate, which register handlers for `fork` and `exit`.

#![allow(non_snake_case)]

mod aligned_memory;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod deep_bind;
mod interception;

// The library also exports the module and the pixel API.
use magick_accel as _;

/// Exports a function, given the number of each operation that hooks it, with the number of that hook.
///
/// ImageMagick 6, 7 and GraphicsMagick share these names but not their signatures. Integer and
/// floating arguments travel in separate registers, so an export takes as many of both as any of
/// those has, and can forward them all.
macro_rules! export {
    ($symbol:ident, $hooks:expr) => {
        #[unsafe(no_mangle)]
        #[allow(improper_ctypes_definitions, reason = "C passes a vector in one register too")]
        unsafe extern "C-unwind" fn $symbol(
            a: usize,
            b: usize,
            c: usize,
            d: usize,
            e: usize,
            f: usize,
            g: usize,
            h: usize,
            i: usize,
            j: usize,
            k: usize,
            l: usize,
            m: usize,
            n: usize,
            p: host::Real,
            q: host::Real,
            r: host::Real,
            s: host::Real,
        ) -> usize {
            let registers =
                host::Registers { words: [a, b, c, d, e, f, g, h, i, j, k, l, m, n], reals: [p, q, r, s] };
            // SAFETY: the caller passed what its own host's function of this name takes.
            unsafe { interception::intercept(&$hooks, registers) }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/exports.rs"));
