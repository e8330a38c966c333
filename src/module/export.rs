//! What every operation's export shares: ImageMagick's types, and the way to a binding.

use base::error::{Error, Kind, Result};
use host::magick::{Host, Owned};
use host::{Descriptor, HostCall, Policy, Request};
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
pub(super) trait Outcome: Sized {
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
        // The caller must not make a call again that has changed some pixels. Its exception tells of the failure.
        outcome.err().is_none_or(|error| error.kind == Kind::Unfinished).into()
    }
}

/// The body of every operation's export. `host_call` gives the call of the host's own function that does the same.
pub(super) unsafe fn export<T: Outcome>(
    operation: &Descriptor,
    policy: Policy,
    image: *const Image,
    exception: *mut ExceptionInfo,
    host_call: impl Fn(&Host) -> HostCall,
    binding: impl Fn(&mut Request) -> Result<T>,
) -> T::C {
    // SAFETY: the module's contract.
    T::to_c(unsafe {
        let outcome = operation.attempt(image.cast(), policy, host_call, |request| {
            request.image.check_exception(exception.cast())?;
            binding(request)
        });
        if let Err(error @ Error { kind: Kind::Unfinished, .. }) = &outcome
            && let Ok(image) = host::magick::Image::new(image.cast())
        {
            image.raise(exception.cast(), error);
        }
        outcome
    })
}
