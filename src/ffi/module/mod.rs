//! The functions of ImageMagick's `accelerate.c`, with their original signatures.
//!
//! Every export here has one contract. Each pointer is null, or points to a live object at least as
//! large as its declared type. Null pointers and foreign objects are declined.

#![allow(non_snake_case, clippy::missing_safety_doc)]

mod blurs;
mod colour;
mod composite;
mod convolve;
mod denoise;
mod env;
mod hooks;
mod noise;
mod resize;

use crate::error::Result;
use crate::magick::{self, Owned, Policy, Request};
use std::ffi::{c_uint, c_void};

// ImageMagick's headers declare these.
/// cbindgen:no-export
pub enum Image {}
/// cbindgen:no-export
pub enum ExceptionInfo {}
/// cbindgen:no-export
pub enum KernelInfo {}
/// cbindgen:no-export
pub type MagickBooleanType = c_uint;
/// cbindgen:no-export
pub type MagickCLEnv = *mut c_void;

/// What an operation gives its C caller, and what stands for "use the CPU".
trait Outcome: Sized {
    type C;
    fn to_c(outcome: Result<Self>) -> Self::C;
}

impl Outcome for Owned {
    type C = *mut Image;

    fn to_c(outcome: Result<Self>) -> Self::C {
        outcome.map_or(std::ptr::null_mut(), |image| image.into_raw().cast())
    }
}

impl Outcome for () {
    type C = MagickBooleanType;

    fn to_c(outcome: Result<Self>) -> Self::C {
        outcome.is_ok().into()
    }
}

/// The body of every operation's export.
unsafe fn export<T: Outcome>(
    name: &str,
    policy: Policy,
    image: *const Image,
    exception: *mut ExceptionInfo,
    operation: impl FnOnce(&mut Request) -> Result<T>,
) -> T::C {
    // SAFETY: the module's contract.
    T::to_c(unsafe {
        magick::attempt(name, image.cast(), policy, |request| {
            request.image.check_exception(exception.cast())?;
            operation(request)
        })
    })
}
