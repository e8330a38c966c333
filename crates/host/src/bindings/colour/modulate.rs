//! `-modulate`, in HSL, HSB and HSV.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::host_call::HostCall;
use crate::magick::Host;
use crate::magick::abi::{self, ABSENT, Code};
use crate::pixel_function::{PixelFunction, Usage};
use crate::request::Request;
use crate::signature::Exception;
use base::error::{Reason, Result, decline_if};
use plans::Work;
use plans::ops::colour::hue::Model;
use plans::ops::colour::modulate::Modulate;
use plans::per_pixel::PerPixel;
use std::ffi::{CStr, CString};

/// The colourspaces that choose another model than HSL. Any colourspace that is not listed chooses HSL. We have no
/// kernel for those with `None`.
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

pub static MODULATE: Descriptor = Descriptor {
    name: "modulate",
    fusing: Fusing::CostsAStep,
    in_place: true,
    progress_tags: &[c"Modulate/Image"],
    hooks: &[Hook::each(
        c"ModulateImage",
        signature!(|request, text: CString| modulate(request, &text)),
        signature!(|request, text: CString, _: Exception| modulate(request, &text)),
    )],
    pixel_api: &[PixelFunction::new("modulate", Usage::FilterOfAllColours)],
    samples: &[SampleCall::new("modulate", "-modulate 110,130,90", |shape, quirks| {
        Ok(PerPixel::new(shape, Modulate::new(Model::Hsl, [110.0, 130.0, 90.0], quirks)?)?.into())
    })],
    variants: &["-define modulate:colorspace=HSB -modulate 110,80,120"],
    ..Descriptor::USUAL
};

/// `ModulateImage`, whose argument holds the brightness, saturation and hue.
fn modulate(request: &mut Request, text: &CStr) -> Result<()> {
    let (image, host) = (&request.image, request.image.host);
    let [brightness, saturation, hue, ..] = host.parse_geometry(text).values;
    let brightness = brightness.or(host.quirks.missing_brightness_is_zero.then_some(0.0));
    let colorspace = image.artifact(c"modulate:colorspace");
    let model = model(
        host,
        colorspace.and_then(|name| host.parse_option(abi::COLORSPACE_OPTIONS, &name)).unwrap_or(0),
    )?;
    // A name that the host does not know makes some releases fall back on HSL.
    decline_if(model != Model::Hsl && image.artifact(c"color:illuminant").is_some(), Reason::IlluminantSet)?;
    run(request, model, [brightness, saturation, hue].map(|value| value.unwrap_or(100.0)), false)
}

/// The call of `ModulateImage` that does what [`modulate_parsed`] does.
pub fn host_call(host: &Host, percentages: [f64; 3], colorspace: u32) -> HostCall {
    let text = percentages.map(|value| host.format_number(value, 17)).join(",");
    let model = host.option_name(abi::COLORSPACE_OPTIONS, colorspace);
    HostCall::with_text(c"ModulateImage", text).defining(c"modulate:colorspace", model)
}

/// The module's function. A host calls it after changing the colormap, and other programs do not.
pub fn modulate_parsed(request: &mut Request, percentages: [f64; 3], colorspace: u32) -> Result<()> {
    run(request, model(request.image.host, colorspace)?, percentages, true)
}

fn model(host: &Host, colorspace: u32) -> Result<Model> {
    let listed = MODELS.iter().find(|model| model.0.on(host) == colorspace);
    listed.map_or(Some(Model::Hsl), |model| model.1).ok_or(Reason::ModulateModel.into())
}

fn run(request: &mut Request, model: Model, percentages: [f64; 3], colormap_may_be_done: bool) -> Result<()> {
    let (image, shape) = (request.image.clone(), request.shape()?);
    let modulate = Modulate::new(model, percentages, request.quirks())?;
    let changed =
        ["brightness", "saturation", "hue"].into_iter().zip(percentages).filter(|part| part.1 != 100.0);
    request.selects(format_args!(
        "{model:?} of {:?}",
        changed.map(|part| part.0).collect::<Vec<_>>().join(", ")
    ));
    let work = Work::from(PerPixel::new(shape, modulate)?);
    request.decide(&work, true)?;
    // If the caller has modulated the colormap already, it no longer matches the pixels. If it still does, then either
    // that is yet to be done, or it changes none of their colours.
    let colormap_is_due = !colormap_may_be_done || image.agrees_with_colormap(&shape)?;
    if SRGB_COMPATIBLE.iter().any(|&space| image.is(abi::COLORSPACE, space)) {
        request.rewrite(work)?;
    } else {
        let relabelled = request.relabelled(&[&|image| image.relabel(abi::SRGB)])?;
        request.on(&relabelled, |request| request.rewrite(PerPixel::new(request.shape()?, modulate)?))?;
        request.adopt(relabelled, Some(abi::SRGB));
    }
    if colormap_is_due {
        image.recolour_colormap(&shape.format, |colour| modulate.apply(colour, &shape.format));
    }
    Ok(())
}
