//! `-sharpen` and `-edge`. The host makes these kernels inside the functions, so we make our own.

use super::convolve::convolve;
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::{Fusing, Loop};
use crate::magick::Owned;
use crate::pixel_function::{PixelFunction, Usage, WIDE};
use crate::request::Request;
use crate::signature::{Channels, Exception};
use base::error::Result;
use plans::image::Border;
use plans::ops::convolution::{Convolution, Matrix};

pub static SHARPEN: Descriptor = Descriptor {
    name: "sharpen",
    fusing: Fusing::Followed(Loop::Convolution),
    progress_tags: &[c"Morphology/Image"],
    hooks: &[
        Hook::shared(
            c"SharpenImage",
            signature!(|request, radius: f64, sigma: f64, _: Exception| sharpen(request, radius, sigma)),
        ),
        Hook::six(
            c"SharpenImageChannel",
            signature!(|request, _: Channels, radius: f64, sigma: f64, _: Exception| sharpen(
                request, radius, sigma
            )),
        ),
    ],
    pixel_api: &[PixelFunction::new("sharpen", Usage::Filter).warmed_by(&[
        |shape, border| {
            Ok(Convolution::of(shape, border, &[Matrix::sharpen(1.0, 0.5, &shape.format)?])?.into())
        },
        |shape, border| {
            Ok(Convolution::of(shape, border, &[Matrix::sharpen(WIDE / 2.0, 9.0, &shape.format)?])?.into())
        },
    ])],
    samples: &[SampleCall::new("sharpen", "-sharpen 0x1", |shape, _| {
        Ok(Convolution::of(shape, Border::EDGE, &[Matrix::sharpen(0.0, 1.0, &shape.format)?])?.into())
    })],
    ..Descriptor::USUAL
};

pub static EDGE: Descriptor = Descriptor {
    name: "edge",
    fusing: Fusing::Followed(Loop::Convolution),
    progress_tags: &[c"Morphology/Image"],
    hooks: &[Hook::shared(
        c"EdgeImage",
        signature!(|request, radius: f64, _: Exception| edge(request, radius)),
    )],
    pixel_api: &[PixelFunction::new("edge", Usage::Filter).warmed_by(&[
        |shape, border| Ok(Convolution::of(shape, border, &[Matrix::edge(1.0, &shape.format)?])?.into()),
        |shape, border| {
            Ok(Convolution::of(shape, border, &[Matrix::edge(WIDE / 2.0, &shape.format)?])?.into())
        },
    ])],
    samples: &[SampleCall::new("edge", "-edge 1", |shape, _| {
        Ok(Convolution::of(shape, Border::EDGE, &[Matrix::edge(1.0, &shape.format)?])?.into())
    })],
    ..Descriptor::USUAL
};

fn sharpen(request: &mut Request, radius: f64, sigma: f64) -> Result<Owned> {
    convolve(request, vec![Matrix::sharpen(radius, sigma, &request.shape()?.format)?.into()])
}

fn edge(request: &mut Request, radius: f64) -> Result<Owned> {
    convolve(request, vec![Matrix::edge(radius, &request.shape()?.format)?.into()])
}
