//! An image as a frame of an animation, and the host's functions that its own `-coalesce` and `-layers` are made of.

use super::abi::{self, ABSENT, Code, Field};
use super::functions::need;
use super::image::{Image, Owned, allocated};
use base::error::{Reason, Result, decline_if};
use plans::image::Sample;
use plans::ops::animation::{self, Area};

const DISPOSE: Field<u32> = Field::new("dispose", [412, 420, 444], 696);
pub(crate) const DELAY: Field<usize> = Field::new("delay", [432, 440, 464], 712);
pub(crate) const SCENE: Field<usize> = Field::new("scene", [424, 432, 456], 704);
pub(crate) const FUZZ: Field<f64> = Field::new("fuzz", [384, 392, 416], 664);

/// This is a sample of the host's type.
const BACKGROUND_OPACITY: Field<u8> = Field::new("background_color.opacity", [83, 86, 92], ABSENT);
const BACKGROUND_ALPHA: Field<f64> = Field::new("background_color.alpha", [ABSENT, ABSENT, ABSENT], 232);
pub(super) const BACKGROUND_TRAIT: Field<u32> =
    Field::new("background_color.alpha_trait", [ABSENT, ABSENT, ABSENT], 168);

/// What becomes of a frame's area before the next frame is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Disposal {
    Kept,
    Cleared,
    /// The canvas goes back to what it was before the frame.
    Undone,
}

const DISPOSALS: [(Code, Disposal); 3] = [
    (Code::new("NoneDispose", 1, 1), Disposal::Kept),
    (Code::new("BackgroundDispose", 2, 2), Disposal::Cleared),
    (Code::new("PreviousDispose", 3, 3), Disposal::Undone),
];

impl Image {
    pub(crate) fn disposal(&self) -> Disposal {
        DISPOSALS.iter().find(|known| self.is(DISPOSE, known.0)).map_or(Disposal::Kept, |known| known.1)
    }

    pub(crate) fn set_disposal(&self, disposal: Disposal) {
        let codes = DISPOSALS.iter().filter(|known| known.1 == disposal);
        codes.for_each(|known| self.set(DISPOSE, known.0.on(self.host)));
    }

    /// Where the frame's top left corner lies on the canvas.
    pub(crate) fn corner(&self) -> (isize, isize) {
        let [.., x, y] = self.get(abi::PAGE);
        (x, y)
    }

    /// Has ImageMagick 7 heed the alpha of the background colour, as 6 always does.
    pub(crate) fn heed_background_alpha(&self) {
        if self.host.is7() {
            self.set(BACKGROUND_TRAIT, abi::BLEND_TRAIT.on(self.host));
        }
    }

    pub(crate) fn make_background_transparent(&self) {
        self.heed_background_alpha();
        if self.host.is7() {
            return self.set(BACKGROUND_ALPHA, 0.0);
        }
        let (opacity, range) = (self.address(BACKGROUND_OPACITY), self.host.range);
        // SAFETY: the field is a sample of the host's type.
        unsafe {
            match self.host.sample {
                Sample::U8 => opacity.write(range as u8),
                Sample::U16 => opacity.cast::<u16>().write(range as u16),
                Sample::F32 => opacity.cast::<f32>().write(range as f32),
            }
        }
    }

    /// The fields that only matter in an animation, in words.
    pub(crate) fn frame_settings(&self) -> String {
        let background = match self.host.is7() {
            true => (self.get(BACKGROUND_TRAIT), self.get(BACKGROUND_ALPHA)),
            // SAFETY: the field is a sample of the host's type. Its last byte tells opaque from transparent.
            false => (
                0,
                unsafe { self.address(BACKGROUND_OPACITY).add(self.host.sample.bytes() - 1).read() }.into(),
            ),
        };
        format!("{:?}", (self.get(DISPOSE), self.get(DELAY), self.get(SCENE), self.get(FUZZ), background))
    }

    /// Takes the profiles, properties and artifacts of `frame`. With the properties come fields such as its delay.
    pub(crate) fn take_metadata_of(&self, frame: &Image) {
        let functions = &self.host.functions;
        for take in
            [functions.CloneImageProfiles, functions.CloneImageProperties, functions.CloneImageArtifacts]
        {
            // SAFETY: both images are the host's.
            unsafe { take(self.raw(), frame.raw()) };
        }
    }

    /// Makes an area of an image with alpha transparent, through the image's own buffer as the host's `-coalesce` does. If
    /// the image is shared and its new cache lies on disk, the host loses the first row that way, and so must we.
    pub(crate) fn clear_area(&self, area: Area) -> Result<()> {
        let (functions, pitch, mut packing) = (&self.host.functions, self.layout()?.pitch, self.packing()?);
        // ImageMagick 6's black is not among these samples.
        (packing.pitch, packing.format.colours) = (pitch, packing.format.colours.min(pitch - 1));
        for y in area.rows() {
            // SAFETY: the host checks the rectangle, and gives so many bytes for it, which no other image shares.
            let is_stored = unsafe {
                let pixels = (functions.GetAuthenticPixels)(
                    self.raw(),
                    area.x,
                    y as isize,
                    area.width,
                    1,
                    self.exception(),
                );
                decline_if(pixels.is_null(), Reason::HostCannotProvidePixels)?;
                animation::clear(
                    &packing,
                    std::slice::from_raw_parts_mut(pixels, area.width * packing.pixel_bytes()),
                );
                (functions.SyncAuthenticPixels)(self.raw(), self.exception()) != 0
            };
            decline_if(!is_stored, Reason::HostCannotStorePixels)?;
        }
        Ok(())
    }

    /// The host's own `CompositeImage`. In ImageMagick 7 it leaves the canvas as it is outside the source.
    pub(crate) fn composite_by_host(
        &self,
        source: &Image,
        operator: Code,
        (x, y): (isize, isize),
    ) -> Result<()> {
        let (functions, operator) = (&self.host.functions, operator.on(self.host));
        // SAFETY: each series gets its own signature, and both images are the host's.
        allocated(unsafe {
            match self.host.is7() {
                true => need(functions.CompositeImage7)?(
                    self.raw(),
                    source.raw(),
                    operator,
                    1,
                    x,
                    y,
                    self.exception(),
                ),
                false => need(functions.CompositeImage6)?(self.raw(), operator, source.raw(), x, y),
            }
        })
    }

    /// The host's own `CropImage`. An area that misses the image gives one transparent pixel.
    pub(crate) fn cropped_by_host(&self, Area { x, y, width, height }: Area) -> Result<Owned> {
        let area = [width as isize, height as isize, x, y];
        // SAFETY: the host only reads the rectangle, and the result is a new image.
        unsafe { self.own((self.host.functions.CropImage)(self.raw(), &area, self.exception())) }
    }
}
