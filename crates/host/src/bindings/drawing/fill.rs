//! Filling a canvas with its background colour, as `-extent` and `-layers merge` do first.
//!
//! The host's own loop is about as fast as memory. But if the colour has an alpha and the image has none, ImageMagick 7
//! first moves every sample to make room, only to paint over them all. Those are the calls that we take.

use crate::bindings::copying::copy_work;
use crate::descriptor::{Descriptor, Hook};
use crate::magick::Image;
use crate::magick::arrays::has_many_pixels;
use crate::registers::Registers;
use crate::request::Request;
use crate::signature::Exception;
use base::error::Result;
use plans::Work;
use plans::image::Shape;
use plans::ops::drawing::Fill;

/// The nanoseconds that the host takes for a sample.
const HOST_TIME: f64 = 1.7;

/// It moves the samples with one thread for so many rows, which is fewer threads than admission reckons with.
const ROWS_OF_A_THREAD: usize = 256;

pub static FILL: Descriptor = Descriptor {
    name: "fill",
    has_no_strength: true,
    in_place: true,
    hooks: &[Hook::each(
        c"SetImageBackgroundColor",
        signature!(|request| fill(request)),
        signature!(|request, _: Exception| fill(request)),
    )
    .only_if(makes_room_for_alpha)],
    ..Descriptor::MOVING
};

fn makes_room_for_alpha(image: &Image, _: &Registers) -> bool {
    image.background_has_alpha()
        && !(image.has_alpha() || image.has_palette() || image.has_a_pending_alpha())
        && has_many_pixels(image.size())
        && image.is_in_memory()
}

fn fill(request: &mut Request) -> Result<()> {
    let (image, input) = (request.image.clone(), request.shape()?);
    let threads = image.host.threads_for(input.height);
    let slowness = threads as f64 / (input.height / ROWS_OF_A_THREAD).clamp(1, threads) as f64;
    request.decide(&copy_work(input, input.format, HOST_TIME * slowness), false)?;
    // A change of colourspace takes the host one more cache.
    request.check_memory_for(&[&image; 2])?;
    let probed = request.probe(image.painted_probe((1, 1), |_, _| 0.0)?)?;
    let output = Shape { format: probed.shape(u32::MAX)?.format, ..input };
    request.rewrite_like(
        Work::kernelless(Fill { shapes: [input, output], pixel: probed.first_pixel()? }),
        None,
        &probed,
    )
}
