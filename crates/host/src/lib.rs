//! The loaded ImageMagick, which we call the *host*, and each operation as that host defines it.
//!
//! - [`magick`] is the border with the host's C: its structs and its functions, behind safe types.
//! - [`bindings`] has a file for each operation, in safe Rust. It reads the call's settings, makes a
//!   plan, and leaves the side effects that the host's own code would. Its [`Descriptor`] is there too.
//! - A [`Request`] is what a binding runs its plan with. The first of each kind is checked against the host.
//!
//! This is the only crate that knows what an `Image` is, and it knows no OpenCL type.
//! `docs/hosts.md` has the facts behind it.

#[macro_use]
mod signature;

mod attempt;
pub mod bindings;
mod descriptor;
mod kind;
pub mod magick;
mod own_call;
mod probe;
mod registers;
mod request;
mod self_check;

pub use descriptor::{Descriptor, Fusing, Hook, Loop, SampleCall};
pub use registers::{Real, Registers};
pub use request::{Policy, Request};
pub use signature::{HostCall, Signature};
