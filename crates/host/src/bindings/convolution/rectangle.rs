//! The integer convolution of one 8-bit channel. Only the pixel API has it, so this is just its descriptor.

use crate::descriptor::{Descriptor, SampleCall};
use crate::pixel_function::{PixelFunction, Usage};
use plans::image::Border;
use plans::ops::convolution::rectangle::{Coefficients, Frame, Rectangle};

pub static CONVOLVE_RECTANGLE: Descriptor = Descriptor {
    name: "convolve-rectangle",
    pixel_api: &[PixelFunction::new("convolve_rectangle", Usage::IntegerConvolution)],
    samples: &[SampleCall::new("convolve-rectangle", "", |shape, _| {
        let coefficients = Coefficients::new(3, 3, &[1; 9], 0)?;
        Ok(Rectangle::new(shape, false, coefficients, Frame::Computed(Border::EDGE))?.into())
    })],
    ..Descriptor::USUAL
};
