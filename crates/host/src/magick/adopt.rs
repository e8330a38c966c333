//! Giving an image the pixels of a stand-in.
//!
//! Some in-place operations also have the host lay its pixels out afresh, which could fail half-way.
//! So that work is done on a clone, and the image takes the clone's pixels once all of it has succeeded.

use super::abi::{self, Code, Field};
use super::image::{Image, Owned};

const CACHE: Field<usize> = Field::new("cache", [576, 584, 608], 872);
const TAINT: Field<u32> = Field::new("taint", [28, 28, 28], 28);

impl Image {
    /// Exchanges pixels with a clone of the same size, and takes its class, colourspace and type.
    /// With `relabel`, the colourspace brings its gamma and primaries. The host finds the pixels laid
    /// out as it wants them, which spares it a copy sample by sample.
    pub fn adopt(&self, clone: Owned, relabel: Option<Code>) {
        assert!(std::ptr::eq(self.host, clone.host) && self.size() == clone.size(), "that is not a clone");
        // SAFETY: both are this host's images, of one size. Each cache moves with its description.
        unsafe {
            self.address(CACHE).swap(clone.address(CACHE));
            if self.host.is7() {
                self.address(abi::CHANNEL_MAP).swap(clone.address(abi::CHANNEL_MAP));
                self.address(abi::NUMBER_CHANNELS).swap(clone.address(abi::NUMBER_CHANNELS));
            }
        }
        self.set(abi::STORAGE_CLASS, clone.get(abi::STORAGE_CLASS));
        // This allocates nothing, and sets the fields whatever it returns.
        let _ = relabel.map(|colorspace| self.relabel(colorspace));
        self.set(abi::COLORSPACE, clone.get(abi::COLORSPACE));
        self.set(abi::TYPE, clone.get(abi::TYPE));
        self.set(TAINT, 1);
    }
}
