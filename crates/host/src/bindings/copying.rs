//! Work that copies samples and computes nothing, which operations of several families need.

use crate::magick::{Image, Owned, abi};
use crate::request::Request;
use base::error::Result;
use plans::Work;
use plans::image::{Alpha, Format, Shape};
use plans::ops::moving::Remap;
use plans::ops::tone::Mapping;
use plans::tables::Bins;

/// Work that copies an image into `format`, priced as if the host took `host_time` nanoseconds for each sample. A
/// binding that cannot plan its real work yet, as for `-trim`, has admission weigh this instead.
pub(super) fn copy_work(input: Shape, format: Format, host_time: f64) -> Work {
    let copy = Work::from(Mapping::copy(input, format, Bins::new(format)));
    copy.with_host_time(host_time * (input.pixels() * format.channels) as f64)
}

/// Decides on work that has no plan, given the nanoseconds that the host takes for a pixel of `shape`, and that we do.
pub(super) fn decide_by_times(request: &mut Request, shape: Shape, times: [f64; 2]) -> Result<()> {
    decide_on_pixels(request, shape, shape.pixels() as f64, times)
}

/// The same for any number of `pixels`, such as those of all frames of a list.
pub(super) fn decide_on_pixels(
    request: &mut Request,
    shape: Shape,
    pixels: f64,
    [host_time, own_time]: [f64; 2],
) -> Result<()> {
    request.preparation += own_time * pixels / request.image.host.threads_for(shape.height) as f64;
    request.decide(&copy_work(shape, shape.format, 0.0).with_host_time(host_time * pixels), false)
}

/// The shape of an image whose pixels move whole, with all their samples in the host's own order.
pub(super) fn whole_pixels(image: &Image) -> Result<Shape> {
    let shape @ Shape { format, .. } = image.stored_shape()?;
    let format = match format.bgr {
        true => Format { update: format.all_channels(), ..format },
        false => Format {
            colours: format.channels,
            alpha: Alpha::None,
            update: format.all_channels(),
            weighted: 0,
            ..format
        },
    };
    Ok(Shape { format, ..shape })
}

/// Runs a plan that moves [`whole_pixels`] into the blank image that `clone` makes. The result keeps the image's class,
/// palette and type.
pub(super) fn move_pixels(
    request: &mut Request,
    plan: Remap,
    clone: fn(&Image, (usize, usize)) -> Result<Owned>,
) -> Result<Owned> {
    let result = request.new_image_by(plan, clone)?;
    result.set(abi::TYPE, request.image.get(abi::TYPE));
    Ok(result)
}
