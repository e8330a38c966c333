//! Notes when ImageMagick's functions are entered and left, for `magick-accel profile`.
//!
//! Only that command loads this library, and puts it ahead of the preload library. So a call comes here first, then
//! to our hook if it has one, and then to the host. No argument is ever looked at.
//!
//! `build.rs` writes an `export!` for each function in `functions.txt`, and for each one that we hook. An export
//! jumps to `x86_64.rs` or `aarch64.rs`, which can forward a call of any signature. On the way, `call.rs` has
//! `lookup.rs` find the real function, and writes a [`process::trace`] record before it and after it. When an
//! outermost call has returned, `disk_cache.rs` notes whether the host is keeping pixels on disk.

#![cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#![allow(non_snake_case)]

mod call;
mod disk_cache;
mod lookup;
#[macro_use]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod processor;

use call::Function;
use process::forwarding::Interposed;
use process::trace::Role;

/// Exports a function that leads to [`call::timed`].
macro_rules! export {
    ($symbol:ident, $name:literal, $role:ident) => {
        const _: () = {
            static FUNCTION: Function = Function { interposed: Interposed::new($name), role: Role::$role };

            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $symbol() {
                entry!(FUNCTION)
            }
        };
    };
}

include!(concat!(env!("OUT_DIR"), "/exports.rs"));
