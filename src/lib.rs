//! ImageMagick's heavy operations on an OpenCL device: the same pixels, or a decline.
//!
//! The C headers in `include/` are the public interface. The Rust items are public for this
//! workspace's own binaries, tests and benchmarks, and may change in any release.
//! `docs/architecture.md` follows one blur through the layers.

pub mod engine;
pub mod error;
pub mod ffi;
pub mod image;
pub mod limits;
pub mod loader;
mod log;
pub mod magick;
pub mod opencl;
pub mod ops;
mod panics;
pub mod settings;
