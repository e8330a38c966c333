//! `-append` and `+append`, which montages and sprite sheets use. ImageMagick 6's own copies are fast already.

use crate::bindings::copying::copy_work;
use crate::descriptor::{Descriptor, Hook};
use crate::magick::arrays::has_some_pixels;
use crate::magick::{Image, Owned, abi};
use crate::registers::Registers;
use crate::request::{Input, Layout, Place, Request};
use crate::signature::{Exception, Signature};
use base::error::{Reason, Result, decline_if};
use plans::image::Shape;

/// The nanoseconds that the host takes for a sample. Its threads contend, and so gain nothing.
const HOST_TIME: f64 = 10.0;

const APPENDING: Signature =
    signature!(|request, is_stacked: bool, _: Exception| append(request, is_stacked));

pub static APPEND: Descriptor = Descriptor {
    name: "append",
    has_no_strength: true,
    progress_tags: &[c"Append/Image"],
    hooks: &[Hook::shared(c"AppendImages", APPENDING).only_if(is_worth_it)],
    ..Descriptor::MOVING
};

/// Each image of the list costs us a probe, which a small one does not repay.
fn is_worth_it(first: &Image, _: &Registers) -> bool {
    !first.host.quirks.channels_are_an_argument && first.and_following().all(|image| has_some_pixels(&image))
}

fn append(request: &mut Request, is_stacked: bool) -> Result<Owned> {
    let (first, images) = (request.image.clone(), request.image.and_following().collect::<Vec<_>>());
    let shapes =
        images.iter().map(|image| image.check_alpha().and(image.shape(0))).collect::<Result<Vec<_>>>()?;
    let is_alike = |image: &Image| image.get(abi::COLORSPACE) == first.get(abi::COLORSPACE);
    decline_if(!images.iter().all(is_alike), Reason::ColourspacesDiffer)?;
    images.iter().try_for_each(Image::require_addressable)?;
    let (widths, heights) = (shapes.iter().map(|shape| shape.width), shapes.iter().map(|shape| shape.height));
    let size = match is_stacked {
        true => (widths.max().unwrap_or(0), heights.sum()),
        false => (widths.sum(), heights.max().unwrap_or(0)),
    };
    let whole = Shape::new(size.0, size.1, shapes[0].format)?;
    let threads = first.host.threads_for(size.1) as f64;
    request.decide(&copy_work(whole, whole.format, HOST_TIME * threads), false)?;

    let probe = |image: &Image| {
        image.painted_probe((1, 1), |_, _| 0.0).inspect(|pixel| pixel.set(abi::PAGE, image.get(abi::PAGE)))
    };
    let probed = Image::appended_by_host(images.iter().map(probe).collect::<Result<_>>()?, is_stacked)?;
    let format = probed.shape(0)?.format;
    decline_if(probed.has_palette() || format.colours != whole.format.colours, Reason::AppendChangesKind)?;
    request.host_allocates(|host| host.clone_like(host.own, size, Layout::of(&probed)))?;
    let result = request.allocate(|first| probed.enlarged_in_place_of(first.detached(size)?))?;
    result.require_addressable()?;
    // A release either keeps the first image's page, or scales it as any clone does.
    if probed.get(abi::PAGE) == first.get(abi::PAGE) {
        result.set(abi::PAGE, first.get(abi::PAGE));
    }
    if shapes.iter().map(Shape::pixels).sum::<usize>() < whole.pixels() {
        result.clear()?;
    }
    let mut along = 0;
    for (image, shape) in images.iter().zip(shapes) {
        let (x, y) = image.place_within(size);
        let corner = if is_stacked { (x as usize, along) } else { (along, y as usize) };
        let is_inside = corner.0 <= size.0 - shape.width && corner.1 <= size.1 - shape.height;
        decline_if(!is_inside, Reason::AreaMissesImage)?;
        let place = Place { corner, drops_palette: true };
        request.on(&result, |request| {
            request.overwrite(copy_work(shape, format, 0.0), &[Input::whole(image, shape)], place)
        })?;
        along += if is_stacked { shape.height } else { shape.width };
    }
    result.set(abi::TYPE, probed.get(abi::TYPE));
    Ok(result)
}
