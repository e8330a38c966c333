//! What a `maccel_image *` points to.

use super::format::maccel_format;
use super::status::{check_pointer, refuse_if};
use super::wrapped::Wrapped;
use base::error::Result;
use base::lock;
use engine::Resident;
use plans::image::Shape;
use std::sync::Mutex;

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
pub(super) struct Contents(Mutex<Option<Resident>>);

/// Both of these take a lock, so a forked child must have been turned away before.
impl Contents {
    pub fn get(&self) -> Option<Resident> {
        lock(&self.0).clone()
    }

    pub fn replace(&self, result: Resident) {
        // Freeing the old pixels may call the driver, so the lock is given up first.
        let before = lock(&self.0).replace(result);
        drop(before);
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
