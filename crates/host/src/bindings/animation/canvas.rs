//! Playing an animation: drawing its frames on a canvas, and clearing them again.

use crate::bindings::composite::operators::{COPY, OVER};
use crate::bindings::composite::suits_the_shortcut;
use crate::magick::{Image, Owned, abi};
use base::error::{Reason, Result, decline_if};
use plans::image::Shape;
use plans::ops::animation::{self, Area};
use plans::ops::composite::{Composite, Operator, Parameters, overlap};

/// The nanoseconds that the host takes to draw a pixel, and that we do.
pub(super) const HOST_TIME: f64 = 15.0;
pub(super) const OWN_TIME: f64 = 1.5;

/// A transparent canvas with the settings of `first`.
pub(super) fn blank(first: &Image, size: (usize, usize), frames: &[Image]) -> Result<Owned> {
    let canvas = first.detached(size)?;
    // The host asks for rows without pixels if a frame lies beside the canvas, and reports errors. It has no rows to ask
    // for if the frame lies above or below, as does the pixel at -1,-1 that stands for a frame without changes.
    let lies_beside = |area: Area| area.width == 0 && area.height > 0;
    decline_if(frames.iter().any(|frame| lies_beside(area_of(frame, &canvas))), Reason::FrameMissesCanvas)?;
    canvas.make_background_transparent();
    canvas.clear().map(|()| canvas)
}

/// The part of the canvas that a frame covers. It may be empty.
pub(super) fn area_of(frame: &Image, canvas: &Image) -> Area {
    let ((x, y), (width, height), (columns, rows)) = (frame.corner(), frame.size(), canvas.size());
    Area::of(overlap(columns, x, width), overlap(rows, y, height))
}

/// Makes an area of the canvas transparent.
pub(super) fn clear(canvas: &Image, area: Area) -> Result<()> {
    if !canvas.has_alpha() {
        canvas.add_alpha()?;
    }
    canvas.clear_area(area)
}

/// Draws a frame at its place. If it `blends`, the canvas shows through it. The host draws the frames that need more than
/// the plain formulas, such as a gray one on a canvas that has colours.
pub(super) fn draw(canvas: &Image, frame: &Image, blends: bool) -> Result<()> {
    let (quirks, corner, area) = (canvas.host.quirks, frame.corner(), area_of(frame, canvas));
    let (code, operator) = if blends { (OVER, Operator::Over) } else { (COPY, Operator::Copy) };
    let by_host = || canvas.composite_by_host(frame, code, corner);
    let is_usual = area.pixels() > 0
        && canvas.get(abi::COLORSPACE) == frame.get(abi::COLORSPACE)
        && !canvas.is(abi::COLORSPACE, abi::CMYK)
        && !(canvas.is_gray() && quirks.composite_colours_a_gray_canvas)
        && !(blends && quirks.fuses_arithmetic)
        && !canvas.has_compose_settings()
        && canvas.has_every_channel_selected();
    if !is_usual {
        return by_host();
    }
    canvas.make_direct()?;
    let (under, over) = (canvas.packing()?, frame.packing()?);
    let to = under.bytes_of(&area.columns());
    let from = over.bytes_of(&overlap(frame.size().0, -corner.0, canvas.size().0));
    let source = (frame, corner.1);
    if !blends && suits_the_shortcut(canvas, frame, corner) {
        return canvas.change_rows(area.rows(), source, |own, laid| {
            animation::copy(&over, laid, &under, &mut own[to.clone()])
        });
    }
    let [mut below, above] =
        [under, over].map(|it| Shape { width: area.width, height: 1, format: it.format });
    below.format.update = below.format.all_channels();
    let plan = Composite::new(below, above, Parameters::new(operator), quirks)?;
    if !plan.is_plain_over() {
        return by_host();
    }
    canvas.change_rows(area.rows(), source, |own, laid| {
        plan.lay(&laid[from.clone()], over.pitch, &mut own[to.clone()])
    })
}
