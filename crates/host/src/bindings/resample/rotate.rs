//! `-rotate` by any angle, and `-deskew`. Both distort an image on its background colour.

use super::distort::{self, Distortion, Placed};
use crate::choices::Mark;
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::magick::{Owned, abi};
use crate::request::Request;
use crate::signature::Exception;
use base::error::{Reason, Result, decline_if, finite};
use plans::Work;
use plans::ops::resample::distort::{DarkCounts, Method, skew_angle, slope_scores};
use process::threads;
use std::f64::consts::PI;
use std::ffi::CString;
use std::sync::OnceLock;

/// Whole quarter turns are `moving::orient::QUARTER_TURNS`.
pub static ROTATE: Descriptor = Descriptor {
    name: "rotate",
    progress_tags: &[c"Distort/Image"],
    hooks: &[Hook::shared(
        c"RotateImage",
        signature!(|request, degrees: f64, _: Exception| rotate(request, degrees)),
    )],
    samples: &[SampleCall::new("rotate", "-rotate 2.5", |shape, quirks| {
        distort::sample(shape, &quirks, Method::ScaleRotateTranslate, &[2.5], true)
    })],
    variants: &["-background none -rotate -1"],
    ..Descriptor::HOOKS_ONLY
};

pub static DESKEW: Descriptor = Descriptor {
    name: "deskew",
    progress_tags: &[c"Distort/Image"],
    hooks: &[Hook::shared(
        c"DeskewImage",
        signature!(|request, threshold: f64, _: Exception| deskew(request, threshold)),
    )],
    samples: &[SampleCall::new("deskew", "-deskew 40%", |shape, quirks| {
        distort::sample(shape, &quirks, Method::AffineProjection, &turning(0.0), true)
    })],
    ..Descriptor::HOOKS_ONLY
};

fn on_background(request: &mut Request, method: Method, arguments: &[f64]) -> Result<Distortion> {
    let (placed, source) = (Placed::new(request, method, arguments, true)?, request.image.pixel_probe()?);
    source.set_virtual_pixel_method(abi::BACKGROUND_PIXELS);
    Distortion::new(request, &source, placed)
}

fn run(request: &mut Request, distortion: Distortion) -> Result<Owned> {
    let result = distortion.run(request)?;
    request.image.inherit_virtual_pixel_method(abi::BACKGROUND_PIXELS.on(result.host)).map(|()| result)
}

fn rotate(request: &mut Request, degrees: f64) -> Result<Owned> {
    let distortion = on_background(request, Method::ScaleRotateTranslate, &[degrees])?;
    run(request, distortion)
}

/// The arguments of the affine projection that turns by so many degrees.
fn turning(degrees: f64) -> [f64; 6] {
    let (sine, cosine) = (PI * degrees / 180.0).sin_cos();
    [cosine, sine, -sine, cosine, 0.0, 0.0]
}

fn deskew(request: &mut Request, threshold: f64) -> Result<Owned> {
    let (image, input) = (request.image.clone(), request.shape()?);
    let dark = DarkCounts { input, threshold: finite("threshold", threshold)? };
    decline_if(image.artifact_is_true(c"deskew:auto-crop"), Reason::HostCropsResult)?;
    // The angle is small, and changes little of what the call costs.
    let straight = on_background(request, Method::AffineProjection, &turning(0.0))?;
    request.marks(Mark::OfSlantedLines);
    request.decide(&straight.work, false)?;
    let digits = image.deskew_digits()?;
    let counts = request.survey(Work::kernelless(dark))?;
    let (counts, groups, scores) = (counts.bytes(), counts.shape().width, [OnceLock::new(), OnceLock::new()]);
    let scores_of = |side: usize| scores[side].get_or_init(|| slope_scores(counts, groups, side == 0));
    threads::share_out(0..2, threads::for_copying(request.options().threads), |side| _ = scores_of(side));
    let degrees = skew_angle(scores_of(0), scores_of(1));
    let distortion = on_background(request, Method::AffineProjection, &turning(degrees))?;
    let result = run(request, distortion)?;
    let text = image.host.format_number(degrees, digits);
    result.set_artifact(c"deskew:angle", &CString::new(text).unwrap_or_default());
    Ok(result)
}
