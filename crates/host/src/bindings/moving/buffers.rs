//! Orienting, cropping, padding and converting plain buffers. Only the pixel API has these, so they have descriptors
//! but no bindings.

use crate::descriptor::{Descriptor, SampleCall};
use crate::pixel_function::{PixelFunction, Usage};
use base::error::Result;
use plans::Work;
use plans::image::{Border, Format, Sample, Shape};
use plans::ops::moving::reformat::Reformat;
use plans::ops::moving::{Reframe, Remap, Turn};

pub static ORIENT: Descriptor = Descriptor {
    name: "orient",
    pixel_api: &[PixelFunction::new("orient", Usage::Moving)],
    samples: &[SampleCall::new("orient", "", |shape, _| Ok(Remap::turn(shape, Turn::CLOCKWISE).into()))],
    ..Descriptor::USUAL
};

pub static CROP: Descriptor = Descriptor {
    name: "crop",
    pixel_api: &[
        PixelFunction::new("crop", Usage::Moving).warmed_by(&[|shape, _| unmoved(shape, Border::EDGE)])
    ],
    samples: &[SampleCall::new("crop-corner", "", |shape, _| {
        let size = (shape.width.div_ceil(2), shape.height.div_ceil(2));
        Ok(Reframe::new(shape, (0, 0), size, Border::EDGE)?.into())
    })],
    ..Descriptor::USUAL
};

pub static PAD: Descriptor = Descriptor {
    name: "pad",
    pixel_api: &[PixelFunction::new("pad", Usage::Moving).warmed_by(&[unmoved])],
    samples: &[SampleCall::new("pad", "", |shape, _| {
        Ok(Reframe::new(shape, (-8, -8), (shape.width + 16, shape.height + 16), Border::EDGE)?.into())
    })],
    ..Descriptor::USUAL
};

pub static CONVERT: Descriptor = Descriptor {
    name: "convert",
    pixel_api: &[PixelFunction::new("convert", Usage::Converting)],
    samples: &[SampleCall::new("convert", "", |shape @ Shape { format, .. }, _| {
        Ok(Reformat::new(shape, Format { sample: Sample::U16, range: 65535, ..format })?.into())
    })],
    ..Descriptor::USUAL
};

/// A crop or a pad that leaves the frame where it is.
fn unmoved(shape: Shape, border: Border) -> Result<Work> {
    Ok(Reframe::new(shape, (0, 0), (shape.width, shape.height), border)?.into())
}
