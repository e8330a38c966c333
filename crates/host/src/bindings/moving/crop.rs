//! `-crop` and `-trim`.

use crate::bindings::copying::{copy_work, whole_pixels};
use crate::choices::Mark;
use crate::descriptor::{Descriptor, Hook};
use crate::magick::arrays::{Rectangle, crops_many_pixels, has_many_pixels};
use crate::magick::{Image, Likeness, Owned, abi};
use crate::registers::Registers;
use crate::request::{Input, Request};
use crate::signature::Exception;
use base::error::{Reason, Result, decline_if};
use plans::Work;
use plans::image::Shape;
use plans::ops::moving::Margins;
use std::ops::Range;

pub static CROP: Descriptor = Descriptor {
    name: "crop",
    has_no_strength: true,
    progress_tags: &[c"Crop/Image"],
    hooks: &[Hook::shared(
        c"CropImage",
        signature!(|request, area: Rectangle, _: Exception| crop(request, area.0)),
    )
    .only_if(crops_many_pixels)],
    ..Descriptor::MOVING
};

pub static TRIM: Descriptor = Descriptor {
    name: "trim",
    has_no_strength: true,
    progress_tags: &[c"Crop/Image"],
    hooks: &[Hook::shared(c"TrimImage", signature!(|request, _: Exception| trim(request))).only_if(is_large)],
    ..Descriptor::MOVING
};

pub(super) fn is_large(image: &Image, _: &Registers) -> bool {
    has_many_pixels(image.size())
}

/// The pixels that a crop takes along one `side` of an image. `canvas` and `asked` are each an offset on the page, and
/// a length. For an image at offset 10, asking for 50 pixels from offset 30 gives pixels 20..70.
fn span(side: usize, canvas: (isize, isize), asked: (isize, isize)) -> Option<Range<usize>> {
    let shift = asked.0.checked_sub(canvas.0)?;
    let (start, length) = (
        shift.max(0),
        if asked.1 == 0 { canvas.1.checked_add(shift)? } else { asked.1.checked_add(shift.min(0))? },
    );
    let end = start.checked_add(length)?.min(side as isize);
    (start < end && asked.1 >= 0 && canvas.1 > 0).then_some(start as usize..end as usize)
}

/// `area` is a width, a height and a place on the page. A width or a height of 0 stands for the page's.
fn crop(request: &mut Request, [width, height, x, y]: [isize; 4]) -> Result<Owned> {
    let (image, shape) = (request.image.clone(), whole_pixels(&request.image)?);
    image.check_gain_map()?;
    let page @ [.., left, top] = image.get(abi::PAGE);
    let canvas = if page[..2].contains(&0) {
        [shape.width as isize, shape.height as isize]
    } else {
        [page[0], page[1]]
    };
    let spans = span(shape.width, (left, canvas[0]), (x, width)).zip(span(
        shape.height,
        (top, canvas[1]),
        (y, height),
    ));
    let (columns, rows) = spans.ok_or(Reason::AreaMissesImage)?;
    let corner = [left.wrapping_add_unsigned(columns.start), top.wrapping_add_unsigned(rows.start)];
    let input = Input { image: &image, shape, columns, rows };
    let work = copy_work(input.part(), shape.format, if shape.format.bgr { 0.6 } else { 3.0 });
    let result = request.fill_new_image(work, &[input], Image::detached)?;
    let outgrows_the_page = (0..2).any(|axis| corner[axis].wrapping_add(canvas[axis]) > page[axis]);
    let size = if outgrows_the_page { canvas } else { [page[0], page[1]] };
    result.set(abi::PAGE, [size[0], size[1], corner[0], corner[1]]);
    result.set(abi::TYPE, image.get(abi::TYPE));
    Ok(result)
}

fn trim(request: &mut Request) -> Result<Owned> {
    let (image, shape @ Shape { format, .. }) = (request.image.clone(), request.shape()?);
    image.check_alpha()?;
    let settings = [c"trim:percent-background", c"trim:edges", c"trim:minSize"];
    decline_if(settings.iter().any(|name| image.artifact(name).is_some()), Reason::TrimSettingDefined)?;
    decline_if(image.has_attachment(c"8bim"), Reason::ClipPath)?;
    request.marks(Mark::WithinAMargin);
    request.decide(&copy_work(shape, format, if format.bgr { 4.0 } else { 12.0 }), false)?;

    let likeness = Likeness::of(&image, &format)?;
    let are_alike = Box::new(move |pixel: &[f64], corner: &[f64]| likeness.are_alike(pixel, corner));
    let found = request.survey(Work::kernelless(Margins { shape, are_alike }))?;
    let (columns, rows) = Margins::kept(bytemuck::cast_slice(found.bytes())).ok_or(Reason::TrimCorners)?;
    let [.., left, top] = image.get(abi::PAGE);
    let corner = [left.wrapping_add_unsigned(columns.start), top.wrapping_add_unsigned(rows.start)];
    crop(request, [columns.len() as isize, rows.len() as isize, corner[0], corner[1]])
}
