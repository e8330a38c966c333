//! `-modulate`, in HSL, HSB and HSV.

use super::geometry::Geometry;
use crate::error::{Error, Result, decline_if};
use crate::image::Sample;
use crate::magick::abi::{self, ABSENT, Code};
use crate::magick::{Host, Image, Request};
use crate::ops::modulate::{Model, Modulate, Quirks};
use std::ffi::CStr;
use std::sync::Arc;

const COLORSPACE_OPTIONS: Code = Code::new("MagickColorspaceOptions", 9, 9);

/// The models that are not HSL, which every other colourspace stands for. `None` is left to the host.
const MODELS: [(Code, Option<Model>); 9] = [
    (Code::new("HSBColorspace", 14, 6), Some(Model::Hsb)),
    (Code::new("HSVColorspace", 31, 9), Some(Model::Hsv)),
    (Code::new("HCLColorspace", 24, 4), None),
    (Code::new("HCLpColorspace", 32, 5), None),
    (Code::new("HSIColorspace", 30, 7), None),
    (Code::new("HWBColorspace", 16, 10), None),
    (Code::new("LCHColorspace", 25, 12), None),
    (Code::new("LCHabColorspace", 27, 13), None),
    (Code::new("LCHuvColorspace", 28, 14), None),
];

/// The host relabels any other image as sRGB.
const SRGB_COMPATIBLE: [Code; 9] = [
    abi::SRGB,
    abi::RGB,
    abi::GRAY,
    abi::LINEAR_GRAY,
    Code::new("scRGBColorspace", 29, 22),
    Code::new("TransparentColorspace", 3, 24),
    Code::new("DisplayP3Colorspace", ABSENT, 35),
    Code::new("Adobe98Colorspace", ABSENT, 36),
    Code::new("ProPhotoColorspace", ABSENT, 37),
];

/// `ModulateImage`, whose argument is the brightness, saturation and hue.
pub fn modulate(request: &mut Request, text: &CStr) -> Result<()> {
    let (image, host) = (&request.image, request.image.host);
    let [brightness, saturation, hue] = Geometry::parse(host, text)?.values;
    let brightness = brightness.or(host.before(1, 0, 11).then_some(0.0));
    let colorspace = match image.artifact(c"modulate:colorspace")? {
        // SAFETY: the signature is the host's.
        Some(name) => unsafe {
            call!(host, ParseCommandOption(COLORSPACE_OPTIONS.on(host), 0u32, name.as_ptr()) -> isize) as u32
        },
        None => 0,
    };
    let model = model(host, colorspace)?;
    // A name that the host does not know makes some releases fall back on HSL.
    decline_if(
        model != Model::Hsl && image.artifact(c"color:illuminant")?.is_some(),
        "color:illuminant is set",
    )?;
    run(request, model, [brightness, saturation, hue].map(|value| value.unwrap_or(100.0)), false)
}

/// The module's function. A host calls it after changing the colormap, and other programs do not.
pub fn modulate_parsed(request: &mut Request, percentages: [f64; 3], colorspace: u32) -> Result<()> {
    run(request, model(request.image.host, colorspace)?, percentages, true)
}

fn model(host: &Host, colorspace: u32) -> Result<Model> {
    let listed = MODELS.iter().find(|model| model.0.on(host) == colorspace);
    listed
        .map_or(Some(Model::Hsl), |model| model.1)
        .ok_or(Error::unsupported("the model is not HSL, HSB or HSV"))
}

fn run(request: &mut Request, model: Model, percentages: [f64; 3], colormap_may_be_done: bool) -> Result<()> {
    let (image, shape) = (request.image.clone(), request.shape()?);
    let ([brightness, saturation, hue], quirks) = (percentages, quirks(image.host)?);
    let plan = |shape| {
        let mut modulate = Modulate::new(shape, model, brightness, saturation, hue)?;
        modulate.quirks = quirks;
        Ok::<_, Error>(Arc::new(modulate))
    };
    let modulate = plan(shape)?;
    request.tag = c"Modulate/Image";
    request.decide(&*modulate, shape, true)?;
    // A colormap that is done no longer matches the pixels, unless that changed none of their colours.
    let colormap_is_due = !colormap_may_be_done || image.agrees_with_colormap(&shape)?;
    if is_srgb_compatible(&image) {
        request.rewrite(modulate.clone(), shape)?;
    } else {
        let relabelled = image.detached((0, 0))?;
        relabelled.relabel(abi::SRGB)?;
        let shape = relabelled.shape(request.selection)?;
        request.on(&relabelled, |request| request.rewrite(plan(shape)?, shape))?;
        image.adopt(&relabelled, Some(abi::SRGB));
    }
    if colormap_is_due {
        image.recolour_colormap(&shape.format, |colour| modulate.apply(colour));
    }
    Ok(())
}

fn is_srgb_compatible(image: &Image) -> bool {
    SRGB_COMPATIBLE.iter().any(|&space| image.is(abi::COLORSPACE, space))
}

/// ImageMagick 6 exports its conversions, so it is asked. Distributions carry patches for these.
fn quirks(host: &Host) -> Result<Quirks> {
    if host.is7() {
        return Ok(Quirks { divides: host.before(0, 11, 2), full_turn_is_black: host.before(1, 1, 16) });
    }
    // A dark red whose saturation comes out differently as a quotient and as a product.
    let scale = 1.0 / f64::from(host.range);
    let parts = |red: u8| (scale * f64::from(red) - scale, scale * f64::from(red) + scale);
    let telling = (2..128).find(|&red| parts(red).0 / parts(red).1 != parts(red).0 * (1.0 / parts(red).1));
    let red = telling.expect("some quotient differs from its product");
    let (mut found, mut full_turn) = ([0f64; 3], [0u64; 3]);
    let [h, s, l] = found.each_mut().map(std::ptr::from_mut);
    let [r, g, b] = full_turn.each_mut().map(std::ptr::from_mut);
    // SAFETY: the signatures are the host's. Its samples are passed as floats or as whole words.
    unsafe {
        match host.sample {
            Sample::F32 => call!(host, ConvertRGBToHSL(f32::from(red), 1f32, 1f32, h, s, l) -> ()),
            _ => call!(host, ConvertRGBToHSL(u32::from(red), 1u32, 1u32, h, s, l) -> ()),
        }
        call!(host, ConvertHSLToRGB(-1e-20f64, 1f64, 0.5f64, r, g, b) -> ());
    }
    Ok(Quirks { divides: found[1] == parts(red).0 / parts(red).1, full_turn_is_black: full_turn[0] == 0 })
}
