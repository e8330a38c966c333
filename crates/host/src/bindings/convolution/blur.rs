//! `-blur` and `-gaussian-blur`. The host makes the weights.

use super::convolve::convolve;
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::{Fusing, Loop};
use crate::magick::{KernelInfo, Owned};
use crate::pixel_function::{PixelFunction, Usage, WIDE};
use crate::request::Request;
use crate::signature::{Channels, Exception};
use base::error::{Reason, Result, decline_if};
use plans::image::Border;
use plans::ops::convolution::{Convolution, Matrix, matrix};

pub static BLUR: Descriptor = Descriptor {
    name: "blur",
    fusing: Fusing::Followed(Loop::Convolution),
    progress_tags: &[c"Morphology/Image"],
    hooks: &[
        Hook::shared(
            c"BlurImage",
            signature!(|request, radius: f64, sigma: f64, _: Exception| blur(request, radius, sigma)),
        ),
        Hook::six(
            c"BlurImageChannel",
            signature!(|request, _: Channels, radius: f64, sigma: f64, _: Exception| blur(
                request, radius, sigma
            )),
        ),
    ],
    pixel_api: &[PixelFunction::new("blur", Usage::Filter).warmed_by(&[
        |shape, border| Ok(Convolution::blur(shape, border, 0.0, 1.0)?.into()),
        |shape, border| Ok(Convolution::blur(shape, border, WIDE, 9.0)?.into()),
    ])],
    samples: &[
        SampleCall::new("blur", "-blur 0x2", |shape, _| {
            Ok(Convolution::blur(shape, Border::EDGE, 0.0, 2.0)?.into())
        }),
        SampleCall::new("blur-wide", "-blur 0x10", |shape, _| {
            Ok(Convolution::blur(shape, Border::EDGE, 0.0, 10.0)?.into())
        }),
    ],
    variants: &["-blur 0x1", "-virtual-pixel mirror -blur 14x5", "-virtual-pixel white -blur 0x2"],
    ..Descriptor::USUAL
};

pub static GAUSSIAN_BLUR: Descriptor = Descriptor {
    name: "gaussian-blur",
    fusing: Fusing::Followed(Loop::Convolution),
    progress_tags: &[c"Morphology/Image"],
    hooks: &[
        Hook::shared(
            c"GaussianBlurImage",
            signature!(|request, radius: f64, sigma: f64, _: Exception| gaussian_blur(
                request, radius, sigma
            )),
        ),
        Hook::six(
            c"GaussianBlurImageChannel",
            signature!(|request, _: Channels, radius: f64, sigma: f64, _: Exception| gaussian_blur(
                request, radius, sigma
            )),
        ),
    ],
    pixel_api: &[PixelFunction::new("gaussian_blur", Usage::Filter).warmed_by(&[|shape, border| {
        Ok(Convolution::gaussian(shape, border, &Matrix::gaussian(0.0, 1.0, &shape.format)?, 0.0)?.into())
    }])],
    samples: &[SampleCall::new("gaussian-blur", "-gaussian-blur 0x2", |shape, _| {
        let kernel = Matrix::gaussian(0.0, 2.0, &shape.format)?;
        Ok(Convolution::gaussian(shape, Border::EDGE, &kernel, 0.0)?.into())
    })],
    variants: &["-gaussian-blur 1x1"],
    ..Descriptor::USUAL
};

pub fn blur(request: &mut Request, radius: f64, sigma: f64) -> Result<Owned> {
    let kernels = blur_kernels(request, radius, sigma)?;
    convolve(request, kernels)
}

/// The row and the column that `BlurImage` convolves with.
pub(super) fn blur_kernels(request: &Request, radius: f64, sigma: f64) -> Result<Vec<KernelInfo>> {
    matrix::entries(matrix::optimal_width(radius, sigma, 1, &request.shape()?.format)?, 1)?;
    let spread = spread(request, radius, sigma);
    KernelInfo::named(&request.image, &format!("blur:{spread};blur:{spread}+90"))
}

fn gaussian_blur(request: &mut Request, radius: f64, sigma: f64) -> Result<Owned> {
    let width = matrix::optimal_width(radius, sigma, 2, &request.shape()?.format)?;
    matrix::entries(width, width)?;
    let is_unset = request.quirks().gaussian_may_be_unset && radius >= 1.0 && radius.fract() >= 0.5;
    decline_if(is_unset, Reason::GaussianRadiusUndefined)?;
    let kernels = KernelInfo::named(&request.image, &format!("gaussian:{}", spread(request, radius, sigma)))?;
    convolve(request, kernels)
}

/// The radius and the sigma as the host writes them in a kernel's description, such as `0x2.5`.
fn spread(request: &Request, radius: f64, sigma: f64) -> String {
    [radius, sigma].map(|value| request.image.host.format_number(value, 20)).join("x")
}
