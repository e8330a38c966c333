//! What a `maccel_image *` points to.

use super::format::maccel_format;
use super::status::{check_pointer, refuse_if};
use super::wrapped::Wrapped;
use arc_swap::ArcSwapOption;
use base::error::Result;
use driver::env;
use executor::{Gathered, Resident};
use plans::image::Shape;
use std::sync::Arc;

/// Pixels in the caller's memory, or on the device. Any number of threads may read one image at
/// once, but a call that writes it must have it to itself.
pub struct maccel_image(());

/// Tells an image from, say, a pixel buffer that was passed in its place.
const SIGNATURE: usize = 0x6d61_6363;

#[repr(C)]
pub(super) struct Picture {
    signature: usize,
    pub shape: Shape,
    pub format: maccel_format,
    pub place: Place,
}

pub(super) enum Place {
    Caller { memory: Wrapped, writable: bool },
    Device(Contents),
}

/// A device image's pixels, once a call has written them. A result replaces them whole.
#[derive(Default)]
pub(super) struct Contents(ArcSwapOption<Stored>);

/// The pixels stay wherever the call that made them has run.
pub(super) enum Stored {
    Builtin(Gathered),
    OpenCl(Resident),
}

impl Stored {
    /// Whether its device is still in use.
    pub fn is_current(&self) -> bool {
        match self {
            Self::Builtin(_) => true,
            Self::OpenCl(pixels) => env::started().is_some_and(|context| pixels.is_on(&context)),
        }
    }
}

/// Neither of these takes a lock, which a forked child might find held.
impl Contents {
    pub fn get(&self) -> Option<Arc<Stored>> {
        self.0.load_full()
    }

    pub fn replace(&self, result: Stored) {
        self.0.store(Some(Arc::new(result)));
    }
}

impl Picture {
    pub(super) fn new(shape: Shape, format: maccel_format, place: Place) -> Self {
        Self { signature: SIGNATURE, shape, format, place }
    }

    pub(super) fn size(&self) -> (usize, usize) {
        (self.shape.width, self.shape.height)
    }

    /// The argument called `name`.
    pub(super) unsafe fn from_c<'a>(name: &str, image: *const maccel_image) -> Result<&'a Self> {
        let image = image.cast::<Self>();
        check_pointer(name, image)?;
        // SAFETY: the API's contract.
        refuse_if(unsafe { image.cast::<usize>().read() } != SIGNATURE, name, "is not a maccel_image")?;
        // SAFETY: it has the signature.
        Ok(unsafe { &*image })
    }
}
