//! An image whose host has not been looked at yet. That takes a millisecond the first time, which a tiny file should not pay.

use super::abi;
use super::image::Image;
use base::error::Result;
use process::loader::Library;

#[derive(Clone, Copy)]
pub(crate) struct Unidentified {
    core: Library,
    pub address: usize,
}

impl Unidentified {
    /// # Safety
    /// `address` is that of an image of the host in `core`, or of a struct that begins with such an address. The PNG coder's error
    /// handler gets the one in 6, and the other in 7. The image outlives the result.
    pub unsafe fn new(core: Library, address: usize) -> Self {
        // SAFETY: as the caller promises. An image begins with its class and its colourspace, which are small numbers.
        let [class, colourspace] = unsafe { (address as *const [u32; 2]).read() };
        let is_image = class <= 2 && colourspace < 256;
        // SAFETY: as the caller promises.
        Self { core, address: if is_image { address } else { unsafe { (address as *const usize).read() } } }
    }

    pub fn pixels(&self) -> usize {
        let is7 = self.core.symbol(c"GetImageChannelDepth").is_none();
        // SAFETY: the address is an image's.
        let side = |field: abi::Field<usize>| unsafe {
            ((self.address + field.early_offset(is7)) as *const usize).read()
        };
        side(abi::COLUMNS).saturating_mul(side(abi::ROWS))
    }

    pub fn identify(&self) -> Result<Image> {
        // SAFETY: the address is an image's.
        unsafe { Image::of_host_in(self.core, self.address) }
    }
}
