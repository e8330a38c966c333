//! The C API: every export but the preload library's hooks. It checks arguments, guards against panics, and forwards to
//! the crates in `crates/`. It has two halves, and neither uses the other.
//!
//! - [`module`] has the functions of ImageMagick's `accelerate.c`, such as `ComputeBlurImage`, which take the host's
//!   `Image`. Each names its operation's [`host::Descriptor`] and its binding, and from there the call goes the way of a
//!   hook's. For the self-check it also gives a [`host::HostCall`]: the call of the host's own function that does the same.
//! - [`pixels`] has the `maccel_*` functions, which take plain buffers and need no ImageMagick. A `maccel_image *` points
//!   to a `Picture`. Each function starts an `Invocation`, which checks the images and the options, and then makes a plan
//!   for that to run through the executor. It takes its name in the log from the descriptor, but uses no binding.
//!
//! `make headers` generates the C headers in `include/` from these two modules, doc comments included. The headers are
//! the public interface, and Rust items may change in any release. `docs/internals/architecture.md` has the map of the crates.

pub mod module;
pub mod pixels;
