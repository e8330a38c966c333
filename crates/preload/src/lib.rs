//! Interposes ImageMagick's operations. Each hook tries the device, and on a decline forwards the
//! call to the real function.
//!
//! No operation is named here: `build.rs` takes the hooks from the descriptors in `host::bindings`.
//! `LD_PRELOAD` reaches every child process, so next to nothing runs when the library is loaded: only the
//! constructors in the `process` crate, which register handlers for `fork` and `exit`.

// Another processor gets no hooks.
#![cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#![allow(non_snake_case)]

#[macro_use]
mod entry;
mod interception;
mod opening;
mod pixel_caches;

// The library also exports the module and the pixel API.
use magick_accel as _;

include!(concat!(env!("OUT_DIR"), "/exports.rs"));
