//! Changing a host's image all at once, or not at all.
//!
//! Where only samples change, the result is gathered and then committed. Where the host would also
//! lay its pixels out afresh, the work is done on a stand-in, and the image then takes its pixels.

use crate::engine::Operation;
use crate::error::{Result, decline_if};
use crate::image::Shape;
use crate::magick::abi::{self, Code, Field};
use crate::magick::format::OPACITY;
use crate::magick::{Image, Input, Request};
use std::sync::Arc;

const CACHE: Field<usize> = Field::new("cache", [576, 584, 608], 872);
const TAINT: Field<u32> = Field::new("taint", [28, 28, 28], 28);

impl Request {
    /// Replaces the samples of the image, which has `shape`, with the operation's result.
    pub(super) fn rewrite(&mut self, operation: Arc<dyn Operation>, shape: Shape) -> Result<()> {
        let image = self.image.clone();
        image.commit(&self.gather(operation, &[Input::whole(&image, shape)])?, (0, 0))
    }

    /// Runs `work` with another image in place of the caller's.
    pub(super) fn on<T>(&mut self, image: &Image, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let own = std::mem::replace(&mut self.image, image.clone());
        let outcome = work(self);
        self.image = own;
        outcome
    }

    /// The shape, for an operation in which ImageMagick 6 changes a selected opacity even if the
    /// image has no transparency.
    pub(super) fn shape_with_opacity(&self) -> Result<Shape> {
        let mut shape = self.shape()?;
        if self.selects_opacity() {
            shape.format.update |= 1 << (shape.format.channels - 1);
        }
        Ok(shape)
    }

    /// Whether this is ImageMagick 6, and its channel argument includes opacity.
    pub(super) fn selects_opacity(&self) -> bool {
        !self.image.host.is7() && self.selection & OPACITY.on(self.image.host) != 0
    }
}

impl Image {
    /// Changes the colourspace without converting the samples.
    pub(super) fn relabel(&self, colorspace: Code) -> Result<()> {
        let colorspace = colorspace.on(self.host);
        // SAFETY: the signature is the host's.
        let done =
            unsafe { call!(self.host, SetImageColorspace(self.raw(), colorspace, self.exception()) -> u32) };
        decline_if(done == 0, "the host cannot allocate the pixels")
    }

    /// Exchanges pixels with a clone of the same size, and takes its class, colourspace and type.
    /// With `relabel`, the colourspace brings its gamma and primaries. The host finds the pixels laid
    /// out as it wants them, which spares it a copy sample by sample. The clone is fit only to be dropped.
    pub(super) fn adopt(&self, clone: &Image, relabel: Option<Code>) {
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
