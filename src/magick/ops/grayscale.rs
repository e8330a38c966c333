//! `-grayscale`, and the host's intensity methods.

use crate::error::{Error, Result, decline_if};
use crate::magick::abi::{self, Code};
use crate::magick::{Image, Request};
use crate::ops::grayscale::{Encoding, Grayscale, Intensity, Method};

const GRAYSCALE_TYPE: Code = Code::new("GrayscaleType", 2, 2);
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

pub fn grayscale(request: &mut Request, method: u32) -> Result<()> {
    let (image, shape) = (request.image.clone(), request.shape()?);
    let is7 = image.host.is7();
    let intensity =
        Intensity { unscaled_squares: is7, ..intensity(&image, method, &[abi::SRGB], &[abi::RGB])? };
    let colorspace = if intensity.method.is_luminance() { abi::LINEAR_GRAY } else { abi::GRAY };
    let grayscale = Grayscale::new(shape, intensity, if is7 { 1 } else { 3 })?;
    request.tag = c"Grayscale/Image";
    request.decide(&grayscale, shape, false)?;

    let source = image.detached((0, 0))?;
    if source.has_palette() {
        // SAFETY: the signature is the host's.
        let refreshed = unsafe { call!(image.host, SyncImage(source.raw(), source.exception()) -> u32) };
        decline_if(refreshed == 0, "the host cannot allocate the pixels")?;
    }
    // One pixel is relabelled first: at full size, some hosts would clear and copy all of them.
    let make = |source: &Image, size| {
        let pattern = source.detached((1, 1))?;
        pattern.set(abi::STORAGE_CLASS, abi::DIRECT_CLASS.on(image.host));
        pattern.relabel(colorspace)?;
        let result = pattern.detached(size)?;
        result.make_direct().map(|()| result)
    };
    let result = request.on(&source, |request| request.new_image_by(grayscale, shape, make))?;
    image.adopt(&result, Some(colorspace));
    image.set(abi::INTENSITY, method);
    image.set(abi::TYPE, GRAYSCALE_TYPE.on(image.host));
    Ok(())
}

/// What the host's `GetPixelIntensity` computes for this image.
pub(super) fn own_intensity(image: &Image) -> Result<Intensity> {
    if !image.host.before(0, 10, 1) && image.get(abi::NUMBER_CHANNELS) == 1 {
        return Ok(Intensity { method: Method::First, ..Intensity::default() });
    }
    intensity(image, image.get(abi::INTENSITY), &[abi::SRGB, abi::GRAY], &[abi::RGB, abi::LINEAR_GRAY])
}

/// `encoded` and `linear` are the colourspaces that count as such.
fn intensity(image: &Image, method: u32, encoded: &[Code], linear: &[Code]) -> Result<Intensity> {
    let known = METHODS.iter().find(|known| known.0.on(image.host) == method);
    let &(_, method) = known.ok_or(Error::invalid("method is not a PixelIntensityMethod"))?;
    let among = |spaces: &[Code]| spaces.iter().any(|&space| image.is(abi::COLORSPACE, space));
    let encoding = match (among(encoded), among(linear)) {
        (true, _) => Encoding::Srgb,
        (_, true) => Encoding::Linear,
        _ => Encoding::Other,
    };
    Ok(Intensity { method, encoding, unscaled_squares: false, float_slope: image.host.before(1, 1, 16) })
}
