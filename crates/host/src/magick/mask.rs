//! The mask that an image of ImageMagick 6 may have. It is another image, which the host heeds whenever it stores a row.

use super::abi;
use super::image::{Image, Owned};
use std::ops::Deref;

/// An image's mask. While this exists, the image has none, so its rows are stored as they are.
pub(crate) struct LiftedMask {
    owner: Image,
    mask: Image,
}

impl Image {
    /// Takes off the mask for a while, if there is one.
    pub(crate) fn lift_mask(&self) -> Option<LiftedMask> {
        let address = (!self.host.is7()).then(|| self.get(abi::MASK)).filter(|&address| address != 0)?;
        self.set(abi::MASK, 0);
        // SAFETY: the mask is an image of the same host, and nothing can free it until it is put back.
        Some(LiftedMask { owner: self.clone(), mask: unsafe { self.neighbour(address) } })
    }

    /// Gives a mask to an image that has none. The image then owns it.
    pub(crate) fn attach_mask(&self, mask: Owned) {
        self.set(abi::MASK, mask.into_raw() as usize);
    }
}

impl Deref for LiftedMask {
    type Target = Image;

    fn deref(&self) -> &Image {
        &self.mask
    }
}

impl Drop for LiftedMask {
    fn drop(&mut self) {
        self.owner.set(abi::MASK, self.mask.as_word());
    }
}
