//! The library for `LD_PRELOAD`. It exports functions with the names of ImageMagick's, and so gets their calls first.
//!
//! A call of `BlurImage` goes through these:
//!
//! 1. `entry`: every hook has an `Export`, and starts with a few instructions that find out whose function the caller
//!    meant. A call for another library's function of that name goes on as if we were not there.
//! 2. `interception`: the call's [`host::Registers`] go to the first [`host::Descriptor`] whose [`host::Hook`] takes them.
//!    If that declines, ImageMagick's own function gets the same registers.
//!
//! Five more modules hook functions that have no descriptor. `quantizer` has those that make palettes, `pixel_caches` the host's allocators and files,
//! `grayness` the test for gray, `coders` the moments at which a coder may have been loaded, and `opening` has `dlopen`.
//!
//! No operation is named here: `build.rs` takes the hooks from the descriptors in `host::bindings`.
//! `LD_PRELOAD` reaches every child process, so next to nothing runs when the library is loaded: only the
//! constructors in the `process` crate, which register handlers for `fork` and `exit`.

// Another processor gets no hooks.
#![cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#![allow(non_snake_case)]

#[macro_use]
mod entry;
mod coders;
mod grayness;
mod interception;
mod opening;
mod pixel_caches;
mod quantizer;

// The library also exports the module and the pixel API.
use magick_accel as _;

include!(concat!(env!("OUT_DIR"), "/exports.rs"));
