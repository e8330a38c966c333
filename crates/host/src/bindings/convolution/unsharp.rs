//! `-unsharp`.

use super::{blur, convolve};
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::{Fusing, Loop};
use crate::magick::{Owned, abi};
use crate::pixel_function::{PixelFunction, Usage, WIDE};
use crate::request::Request;
use crate::signature::{Channels, Exception};
use base::error::Result;
use plans::image::Border;
use plans::ops::convolution::unsharp::UnsharpMask;

pub static UNSHARP: Descriptor = Descriptor {
    name: "unsharp",
    fusing: Fusing::Followed(Loop::Convolution),
    progress_tags: &[c"Sharpen/Image"],
    hooks: &[
        Hook::shared(
            c"UnsharpMaskImage",
            signature!(|request, radius: f64, sigma: f64, gain: f64, threshold: f64, _: Exception| {
                unsharp_mask(request, radius, sigma, gain, threshold)
            }),
        ),
        Hook::six(
            c"UnsharpMaskImageChannel",
            signature!(|request,
                        _: Channels,
                        radius: f64,
                        sigma: f64,
                        gain: f64,
                        threshold: f64,
                        _: Exception| unsharp_mask(
                request, radius, sigma, gain, threshold
            )),
        ),
    ],
    pixel_api: &[PixelFunction::new("unsharp_mask", Usage::Filter).warmed_by(&[
        |shape, border| Ok(UnsharpMask::new(shape, border, 0.0, 1.0, 1.0, 0.0)?.into()),
        |shape, border| Ok(UnsharpMask::new(shape, border, WIDE, 9.0, 1.0, 0.0)?.into()),
    ])],
    samples: &[SampleCall::new("unsharp", "-unsharp 0x1+1+0.05", |shape, _| {
        Ok(UnsharpMask::new(shape, Border::EDGE, 0.0, 1.0, 1.0, 0.05)?.into())
    })],
    variants: &["-unsharp 1x1", "-virtual-pixel mirror -unsharp 0x2+1.5+0.02"],
    ..Descriptor::USUAL
};

pub fn unsharp_mask(
    request: &mut Request,
    radius: f64,
    sigma: f64,
    gain: f64,
    threshold: f64,
) -> Result<Owned> {
    // ImageMagick 6 blurs without Sync here, so alpha is never a weight.
    request.selection &= !abi::SYNC_CHANNELS.on(request.image.host);
    request.check_unfetched(request.quirks().unsharp_uses_unfetched_pixels)?;
    let blur = convolve::plan(request, blur::blur_kernels(request, radius, sigma)?, false)?;
    let unsharp = UnsharpMask::with_blur(blur, gain, threshold)?;
    request.host_allocates(|host| host.passes(host.own, 2))?;
    let result = request.new_image(unsharp)?;
    result.set(abi::TYPE, request.image.get(abi::TYPE));
    Ok(result)
}
