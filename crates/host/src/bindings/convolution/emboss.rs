//! `-emboss`: a convolution, and then an equalization of its result, which stays on the device.

use super::convolve;
use crate::bindings::kernel_passes;
use crate::bindings::tone::equalize;
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::magick::{Owned, abi};
use crate::request::Request;
use crate::signature::Exception;
use base::error::Result;
use base::settings::Precision;
use plans::Work;
use plans::image::{Border, Format, Shape};
use plans::ops::convolution::{Convolution, Matrix, matrix};
use plans::ops::tone::histogram::{Levels, Tally};

pub static EMBOSS: Descriptor = Descriptor {
    name: "emboss",
    progress_tags: &[c"Morphology/Image", c"Equalize/Image"],
    hooks: &[Hook::shared(
        c"EmbossImage",
        signature!(|request, radius: f64, sigma: f64, _: Exception| emboss(request, radius, sigma)),
    )],
    samples: &[SampleCall::new("emboss", "-emboss 0x1", |shape, quirks| {
        let convolution = Convolution::of(shape, Border::EDGE, &[kernel(0.0, 1.0, &shape.format)?])?;
        Ok(Work::from(convolution).then(Levels::equalize(shape, Tally::usual(&shape), quirks)?))
    })],
    ..Descriptor::USUAL
};

fn emboss(request: &mut Request, radius: f64, sigma: f64) -> Result<Owned> {
    let Shape { width, height, format } = request.shape()?;
    // Equalizing magnifies any sample that changes its bin.
    request.precision = Precision::Exact;
    let kernel = kernel(radius, sigma, &format)?;
    let is_column = kernel.width == 1;
    let convolution = convolve::plan(request, vec![kernel.into()], false)?;

    // The host equalizes all channels of the convolution's result. One pixel of it shows their layout.
    let pixel = request.image.detached((1, 1))?;
    pixel.make_direct()?;
    request.selection = abi::ALL_CHANNELS.on(pixel.host) & !abi::SYNC_CHANNELS.on(pixel.host);
    let levels = request.on(&pixel, |request| {
        let shape = Shape { width, height, ..request.shape_with_opacity()? };
        equalize::plan(request, shape)
    })?;

    let result = request.new_image(Work::from(convolution).then(levels))?;
    kernel_passes::settle_type(&request.image, &result, &[is_column])?;
    result.touch()?;
    Ok(result)
}

/// A Gaussian along the rising diagonal, whose centre is positive and whose other entries are negative.
fn kernel(radius: f64, sigma: f64, format: &Format) -> Result<Matrix> {
    let width = matrix::optimal_width(radius, sigma, 1, format)?;
    let entry = |u: f64, v: f64| match u == -v {
        true => Matrix::density(u, v, sigma) * if u == 0.0 { 8.0 } else { -8.0 },
        false => 0.0,
    };
    Ok(Matrix::centred(width, width, entry)?.normalised(format))
}
