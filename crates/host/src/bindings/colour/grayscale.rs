//! `-grayscale`, and the host's intensity methods.

use crate::descriptor::{Descriptor, Fusing, Hook, SampleCall};
use crate::magick::Image;
use crate::magick::abi::{self, Code};
use crate::request::{Layout, Request};
use crate::signature::Exception;
use base::error::{Error, Result};
use plans::Work;
use plans::ops::colour::grayscale::Grayscale;
use plans::ops::colour::intensity::{Encoding, Intensity, Method};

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

pub static GRAYSCALE: Descriptor = Descriptor {
    name: "grayscale",
    fusing: Fusing::CostsAStep,
    in_place: true,
    progress_tags: &[c"Grayscale/Image"],
    hooks: &[Hook::each(
        c"GrayscaleImage",
        signature!(|request, method: u32| grayscale(request, method)),
        signature!(|request, method: u32, _: Exception| grayscale(request, method)),
    )],
    samples: &[SampleCall::new("grayscale", "-grayscale Rec709Luma", |shape, quirks| {
        Ok(Grayscale::plan(shape, Intensity::default(), 1, &quirks)?.into())
    })],
    variants: &["-grayscale Rec709Luminance", "-grayscale RMS"],
    ..Descriptor::USUAL
};

pub fn grayscale(request: &mut Request, method: u32) -> Result<()> {
    let (image, shape, quirks) = (request.image.clone(), request.shape()?, request.quirks());
    let intensity = intensity(&image, method, &[abi::SRGB], &[abi::RGB])?;
    request.selects(format_args!("{:?}", intensity.method));
    let colorspace = if intensity.method.is_luminance() { abi::LINEAR_GRAY } else { abi::GRAY };
    let colours = if quirks.gray_has_three_samples { 3 } else { 1 };
    let work = Work::from(Grayscale::plan(shape, intensity, colours, &quirks)?);
    if image.is(abi::COLORSPACE, colorspace) && !image.has_palette() {
        request.rewrite(work)?;
        image.relabel(colorspace)?;
    } else {
        relayout(request, work, colorspace)?;
    }
    image.set(abi::INTENSITY, method);
    image.set(abi::TYPE, GRAYSCALE_TYPE.on(image.host));
    Ok(())
}

/// Runs the work on an image that loses its palette, or has another colourspace.
fn relayout(request: &mut Request, work: Work, colorspace: Code) -> Result<()> {
    let image = request.image.clone();
    request.decide(&work, false)?;
    let goal = Layout::in_colorspace(&image, colorspace.on(image.host)).direct();
    request.host_changes_layout(|host, own| {
        let own = host.written(own);
        host.towards(own, goal)
    })?;
    let source = image.detached((0, 0))?;
    if source.has_palette() {
        source.refresh_from_colormap()?;
    }
    // One pixel is relabelled first: at full size, some hosts would clear and copy all of them.
    let make = |source: &Image, size| {
        let pattern = source.detached((1, 1))?;
        pattern.set(abi::STORAGE_CLASS, abi::DIRECT_CLASS.on(image.host));
        pattern.relabel(colorspace)?;
        pattern.detached(size)?.into_direct()
    };
    let result = request.on(&source, |request| request.new_image_by(work, make))?;
    request.adopt(result, Some(colorspace));
    Ok(())
}

/// What the host's `GetPixelIntensity` computes for this image.
pub(crate) fn own_intensity(image: &Image) -> Result<Intensity> {
    if image.host.quirks.lone_channel_is_the_intensity && image.get(abi::NUMBER_CHANNELS) == 1 {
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
    Ok(Intensity { method, encoding })
}
