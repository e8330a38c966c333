//! ImageMagick's heavy operations on an OpenCL device: the same pixels, or a decline.
//!
//! This crate is the C API: every export but the preload library's hooks. It checks arguments, guards
//! against panics, and forwards to the crates in `crates/`. The C headers in `include/` are the public
//! interface, and Rust items may change in any release. `docs/architecture.md` has the map.

pub mod module;
pub mod pixels;
