//! Giving an image the pixels of a clone, and the side effects that a call has had on a probe.
//!
//! Some in-place operations also have the host lay its pixels out afresh, which could fail half-way.
//! So that work is done on a clone, and the image takes the clone's pixels once all of it has succeeded.

use super::abi::{self, Code, Field};
use super::functions::need;
use super::image::{Image, Owned};
use base::error::Result;

pub(super) const CACHE: Field<usize> = Field::new("cache", [576, 584, 608], 872);

const CHROMATICITY: Field<[f64; 12]> = Field::new("chromaticity", [104, 112, 136], 432);
const _: Code = Code::new("sizeof(ChromaticityInfo)", 96, 96);

/// What the host finds when it first writes to an image. From 7.1.2-22 on, that decides whether the type is reset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cache {
    Current,
    /// The pixels were laid out under another channel mask, so the host lays them out afresh.
    Stale,
    Shared,
}

impl Image {
    /// Whether the image's type can survive a write to its pixels. In such a release, that depends on the state of its
    /// [`Cache`].
    pub(crate) fn may_keep_its_type(&self) -> Result<bool> {
        if self.get(abi::TYPE) == 0 {
            return Ok(false);
        }
        let pixel = self.painted_probe((1, 1), |_, _| 0.0)?;
        pixel.touch().map(|()| pixel.get(abi::TYPE) != 0)
    }

    /// The state of the image's cache, or `Current` if that cannot affect its type. Finding out means asking for the
    /// pixels with `touch`, which may move them, as the host's own call would.
    pub(crate) fn cache(&self, touch: impl FnOnce() -> Result<()>) -> Result<Cache> {
        if !self.host.is7() || !self.may_keep_its_type()? {
            return Ok(Cache::Current);
        }
        if self.is_shared()? {
            return Ok(Cache::Shared);
        }
        let (kind, taint) = (self.get(abi::TYPE), self.get(abi::TAINT));
        let (touched, is_reset) = (touch(), self.get(abi::TYPE) != kind);
        self.set(abi::TYPE, kind);
        self.set(abi::TAINT, taint);
        touched.map(|()| if is_reset { Cache::Stale } else { Cache::Current })
    }

    /// Gives a probe of ImageMagick 7 a [`Cache::Stale`].
    pub(crate) fn make_stale(&self) -> Result<()> {
        let [kind, taint, mask] = [abi::TYPE, abi::TAINT, abi::CHANNEL_MASK].map(|field| self.get(field));
        let set_mask = need(self.host.functions.SetPixelChannelMask7)?;
        // SAFETY: this is ImageMagick 7. The function returns the whole of the mask that it replaces.
        let whole_mask = unsafe { set_mask(self.raw(), (mask ^ 1).into()) };
        let touched = self.touch();
        // SAFETY: as above.
        unsafe { set_mask(self.raw(), whole_mask) };
        self.set(abi::TYPE, kind);
        self.set(abi::TAINT, taint);
        touched
    }

    /// The field that says whether there is alpha.
    pub(crate) fn alpha_field(&self) -> Field<u32> {
        if self.host.is7() { abi::ALPHA_TRAIT } else { abi::MATTE }
    }

    pub(crate) fn has_alpha(&self) -> bool {
        self.get(self.alpha_field()) != 0
    }

    /// Switches alpha on or off as `other` has it. No sample changes until the image is next written.
    pub(crate) fn take_alpha_switch_of(&self, other: &Image) {
        self.set(self.alpha_field(), other.get(self.alpha_field()));
    }

    /// Whether the host would keep this image's pixels where they are, if it became like `probed`.
    pub(crate) fn is_laid_out_as(&self, probed: &Image) -> bool {
        // ImageMagick 6 stores an opacity whether or not that is in use.
        let alpha = |image: &Image| self.host.is7().then(|| image.get(abi::ALPHA_TRAIT));
        let facts = |image: &Image| (image.get(abi::STORAGE_CLASS), image.get(abi::COLORSPACE), alpha(image));
        facts(self) == facts(probed)
    }

    /// Takes the side effects that an operation has had on a probe. Our pixels must be laid out like those of `probed`
    /// by now.
    pub(crate) fn take_side_effects_of(&self, probed: &Image) {
        for field in [abi::TYPE, abi::TAINT, abi::RENDERING_INTENT, self.alpha_field()] {
            self.set(field, probed.get(field));
        }
        self.set(abi::GAMMA, probed.get(abi::GAMMA));
        self.set(CHROMATICITY, probed.get(CHROMATICITY));
        self.take_colormap_of(probed);
    }

    /// Exchanges pixels with a clone of the same size, and takes its class, colourspace and type.
    /// With `relabel`, the colourspace brings its gamma and primaries. The host finds the pixels laid
    /// out as it wants them, which spares it a copy sample by sample.
    pub(crate) fn adopt(&self, clone: Owned, relabel: Option<Code>) {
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
        self.set(abi::TAINT, 1);
    }
}
