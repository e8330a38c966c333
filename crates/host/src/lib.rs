//! The loaded ImageMagick, which we call the *host*, and each operation as that host defines it. This is the only crate
//! that knows what an `Image` is, and it knows no OpenCL type. `docs/internals/architecture.md` says how hosts are
//! reached.
//!
//! # The main types
//!
//! Take a call of `BlurImage`. It arrives as [`Registers`], since ImageMagick 6 and 7 share names but not signatures.
//!
//! 1. The operation's [`Descriptor`] has a [`Hook`] for that function, and [`Descriptor::answer`] takes the call. The
//!    module's `ComputeBlurImage` has typed arguments already, and comes in by [`Descriptor::attempt`].
//! 2. The first argument becomes a [`magick::Image`], which knows the [`magick::Host`] that made it. The hook's
//!    [`Signature`] for that host reads the other arguments, and calls the binding.
//! 3. The *binding* is a function in [`bindings`], in safe Rust. It reads the image's settings, makes a plan, and gives
//!    that to its [`Request`].
//! 4. The request asks admission whether the call pays. If the call is the first of its kind, the self-check then makes
//!    it on a test image, both here and in the host. [`HostCall`] is the host's side of that.
//! 5. The request has the host allocate the result, and the executor fill it. The binding then leaves the side effects
//!    that the host's own code would, such as the result's type.
//!
//! Until a pixel of the caller's has changed, an error is a decline, and the host gets the call.
//!
//! # The layers
//!
//! Each module names only those below it, which `tests/layers.rs` checks.
//!
//! | Module | Job |
//! |---|---|
//! | [`codecs`] | Reading and writing files. These take over a coder's row loop, and have no plans |
//! | `attempt` | The two ways in. It joins a request, its binding and its self-check |
//! | [`names`] | Every operation's name, and whether the user has left it to the host |
//! | `self_check` | Making a call on a test image, here and in the host, and comparing the results |
//! | [`bindings`] | The operations, in a folder for each family |
//! | `probe` | Learning a call's side effects or its tables, by having the host make it on a small image |
//! | `descriptor` | An operation's name, hooks and sample calls |
//! | `pixel_function` | What a descriptor says about its functions in the pixel API |
//! | `signature` | Turning registers into typed arguments |
//! | `request` | Running plans on the host's images, within the host's limits. It gets the self-check as closures |
//! | `kind` | Which calls share a self-check |
//! | `fusing` | What may run, and in which precision, in a host that fuses its arithmetic |
//! | `choices` | What selects a call's formula, such as a filter or the host's table |
//! | `own_call` | Repeating the caller's call on another image, with the host's own code |
//! | `host_call` | A call of one of the host's functions, written down for later |
//! | [`magick`] | The border with the host's C: its structs and its functions, behind safe types |
//! | `registers` | A call's arguments as the processor passes them |

#[macro_use]
mod signature;

mod attempt;
pub mod bindings;
mod choices;
pub mod codecs;
mod descriptor;
mod fusing;
mod host_call;
mod kind;
pub mod magick;
pub mod names;
mod own_call;
mod pixel_function;
mod probe;
mod registers;
mod request;
mod self_check;

pub use descriptor::{Descriptor, Hook, SampleCall};
pub use fusing::{Fusing, Loop};
pub use host_call::HostCall;
pub use pixel_function::{PixelFunction, Usage, WarmUp};
pub use registers::{Real, Registers};
pub use request::{Policy, Request};
pub use signature::Signature;
