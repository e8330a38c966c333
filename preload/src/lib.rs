//! Interposes ImageMagick's operations. Each hook tries the device, and on a decline forwards the
//! call to the real function.
//!
//! `LD_PRELOAD` reaches every child process, so nothing here runs until a hook is called.

#![allow(non_snake_case)]

/// Defines hooks: `Symbol, "name in the log" => |request, call| operation;`.
///
/// ImageMagick 6, 7 and GraphicsMagick share these names but not their signatures. Integer and
/// floating arguments travel in separate registers, so each hook takes as many of both as any of
/// them has, and forwards them all. The operation runs in an `unsafe` block, and may rely on the
/// arguments being those of the request's host.
macro_rules! interpose {
    ($($symbol:ident, $name:literal => |$request:ident, $call:ident| $operation:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $symbol(
            a: usize, b: usize, c: usize, d: usize, e: usize, f: usize, g: usize,
            p: f64, q: f64, r: f64, s: f64,
        ) -> usize {
            let $call = crate::call::Call { words: [a, b, c, d, e, f, g], reals: [p, q, r, s] };
            // SAFETY: the caller passed what its own host's function of this name takes.
            unsafe { $call.run(concat!(stringify!($symbol), "\0"), $name, |$request| $operation) }
        }
    )*};
}

mod blurs;
mod call;
mod colour;
mod composite;
mod convolve;
#[cfg(target_arch = "x86_64")]
mod deep_bind;
mod denoise;
mod noise;
mod resize;
