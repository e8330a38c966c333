//! The host's ways of turning a pixel's colours into one number, its intensity.

use super::abi::{self, Code};
use super::image::Image;
use base::error::{Error, Result};
use plans::ops::colour::intensity::{Encoding, Intensity, Method};

const METHODS: [(Code, Method); 10] = [
    (Code::new("UndefinedPixelIntensityMethod", 0, 0), Method::Rec709Luma),
    (Code::new("AveragePixelIntensityMethod", 1, 1), Method::Average),
    (Code::new("BrightnessPixelIntensityMethod", 2, 2), Method::Brightness),
    (Code::new("LightnessPixelIntensityMethod", 3, 3), Method::Lightness),
    (Code::new("MSPixelIntensityMethod", 9, 4), Method::MeanSquare),
    (Code::new("Rec601LumaPixelIntensityMethod", 4, 5), Method::Rec601Luma),
    (Code::new("Rec601LuminancePixelIntensityMethod", 5, 6), Method::Rec601Luminance),
    (Code::new("Rec709LumaPixelIntensityMethod", 6, 7), Method::Rec709Luma),
    (Code::new("Rec709LuminancePixelIntensityMethod", 7, 8), Method::Rec709Luminance),
    (Code::new("RMSPixelIntensityMethod", 8, 9), Method::RootMeanSquare),
];

impl Image {
    /// What the host's `GetPixelIntensity` computes for this image.
    pub(crate) fn own_intensity(&self) -> Result<Intensity> {
        if self.host.quirks.lone_channel_is_the_intensity && self.get(abi::NUMBER_CHANNELS) == 1 {
            return Ok(Intensity { method: Method::First, ..Intensity::default() });
        }
        self.intensity_by(self.get(abi::INTENSITY), &[abi::SRGB, abi::GRAY], &[abi::RGB, abi::LINEAR_GRAY])
    }

    /// The formula of the host's `PixelIntensityMethod` with this number. The host's functions disagree on which
    /// colourspaces have sRGB's gamma and which are linear, so the caller lists those as `encoded` and `linear`.
    pub(crate) fn intensity_by(&self, method: u32, encoded: &[Code], linear: &[Code]) -> Result<Intensity> {
        let known = METHODS.iter().find(|known| known.0.on(self.host) == method);
        let &(_, method) = known.ok_or(Error::invalid("method is not a PixelIntensityMethod"))?;
        let among = |spaces: &[Code]| spaces.iter().any(|&space| self.is(abi::COLORSPACE, space));
        let encoding = match (among(encoded), among(linear)) {
            (true, _) => Encoding::Srgb,
            (_, true) => Encoding::Linear,
            _ => Encoding::Other,
        };
        Ok(Intensity { method, encoding })
    }
}
