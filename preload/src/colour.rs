//! Operations on single pixels, and those that end in one.

use crate::call::{Call, leave_to_inner_hook};
use magick_accel::error::{Error, Result};
use magick_accel::magick::Request;
use magick_accel::magick::ops::histogram::{self, contrast_stretch, emboss, equalize};
use magick_accel::magick::ops::{contrast::contrast, function, grayscale::grayscale, modulate::modulate};
use magick_accel::ops::function::Kind;
use std::ffi::CStr;

interpose! {
    ContrastImage, "contrast" => |request, call| contrast(request, call.words[1] as u32 != 0);
    ModulateImage, "modulate" => |request, call| modulate(request, text(call.words[1])?);
    GrayscaleImage, "grayscale" => |request, call| grayscale(request, call.words[1] as u32);
    FunctionImage, "function" => |request, call| apply(function::with_own_channels(request), &call, 1);
    FunctionImageChannel, "function" => |request, call| apply(call.selecting(request), &call, 2);
    BrightnessContrastImage, "brightness-contrast" => |request, call| brightness_contrast(request, &call);
    BrightnessContrastImageChannel, "brightness-contrast" =>
        |request, call| brightness_contrast(call.selecting(request), &call);
    EqualizeImage, "equalize" => |request, _call| equalize(request);
    EqualizeImageChannel, "equalize" => |request, call| equalize(call.selecting(request));
    EmbossImage, "emboss" => |request, call| emboss(request, call.reals[0], call.reals[1]);
    ContrastStretchImage, "contrast-stretch" => |request, call| match request.image.host.is7() {
        true => contrast_stretch(request, [call.reals[0], call.reals[1]]),
        false => contrast_stretch(request, histogram::written_points(request, text(call.words[1])?)?),
    };
    ContrastStretchImageChannel, "contrast-stretch" =>
        |request, call| contrast_stretch(call.selecting(request), [call.reals[0], call.reals[1]]);
    NormalizeImage, "normalize" => |request, _call| normalize(request);
    NormalizeImageChannel, "normalize" => |request, call| normalize(call.selecting(request));
}

/// # Safety
/// `word` is null, or points to a C string that outlives the result.
unsafe fn text<'a>(word: usize) -> Result<&'a CStr> {
    // SAFETY: as the caller promises.
    (word != 0).then(|| unsafe { CStr::from_ptr(word as _) }).ok_or(Error::invalid("the argument is null"))
}

/// # Safety
/// The call's words from `first` on are a function, a count, and that many parameters.
unsafe fn apply(request: &mut Request, call: &Call, first: usize) -> Result<()> {
    let words = &call.words[first..];
    // SAFETY: as the caller promises.
    unsafe { function::function(request, words[0] as u32, words[1], words[2] as _) }
}

fn brightness_contrast(request: &mut Request, call: &Call) -> Result<()> {
    match function::brightness_contrast_line(request, call.reals[0], call.reals[1])? {
        Some(line) => function::run(request, Kind::Polynomial, &line),
        None => leave_to_inner_hook("this release works out its own function, which is tried next"),
    }
}

fn normalize(request: &mut Request) -> Result<()> {
    match histogram::normal_points(request)? {
        Some(points) => contrast_stretch(request, points),
        None => leave_to_inner_hook("this release works out its own stretch, which is tried next"),
    }
}
