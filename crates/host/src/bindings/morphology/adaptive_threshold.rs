//! `-lat`.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::magick::{Owned, abi};
use crate::request::Request;
use crate::signature::Exception;
use base::error::{Reason, Result, decline_if};
use plans::Operation;
use plans::image::Border;
use plans::ops::morphology::{LocalThreshold, Window};

pub static ADAPTIVE_THRESHOLD: Descriptor = Descriptor {
    name: "adaptive-threshold",
    fusing: Fusing::Harmless,
    progress_tags: &[c"AdaptiveThreshold/Image"],
    hooks: &[Hook::each(
        c"AdaptiveThresholdImage",
        signature!(|request, width: usize, height: usize, bias: isize, _: Exception| threshold(
            request,
            (width, height),
            bias as f64
        )),
        signature!(|request, width: usize, height: usize, bias: f64, _: Exception| threshold(
            request,
            (width, height),
            bias
        )),
    )],
    samples: &[SampleCall::new("lat", "-lat 25x25-8%", |shape, _| {
        let (window, bias) = (Window::centred(25, 25, Border::EDGE)?, -0.08 * f64::from(shape.format.range));
        Ok(LocalThreshold { shape, window, bias }.into())
    })],
    ..Descriptor::HOOKS_ONLY
};

fn threshold(request: &mut Request, (width, height): (usize, usize), bias: f64) -> Result<Owned> {
    decline_if(width == 0 || height == 0, Reason::WindowEmpty)?;
    let (image, mut shape, is_like_6) =
        (request.image.clone(), request.shape()?, request.quirks().channels_are_an_argument);
    if is_like_6 {
        decline_if(shape.format.colours == 4, Reason::BlackSummedOtherwise)?;
        // This function has no such argument, and it thresholds even an unused opacity.
        shape.format.update = shape.format.all_channels();
    }
    let window = Window::centred(width, height, image.border(&shape.format)?)?;
    let result = request.new_image(LocalThreshold { shape, window, bias }.validated()?)?;
    result.set(abi::TYPE, if is_like_6 { image.type_after_writing()? } else { image.get(abi::TYPE) });
    Ok(result)
}
