//! A composite on a canvas that has a mask. That is how ImageMagick 6 does `-composite` of three images. ImageMagick 7
//! makes several ordinary composites instead.

use super::layer::{Layer, parameters};
use super::operators::{COPY, OVER, check_release};
use crate::bindings::copying::decide_by_times;
use crate::choices::Mark;
use crate::kind;
use crate::magick::Image;
use crate::request::Request;
use base::error::{Reason, Result, decline_if};
use plans::ops::colour::intensity::{Encoding, Method};
use plans::ops::composite::{Composite, Masked, Operator, overlap};

/// The nanoseconds that the host takes for a pixel, and that we do.
const HOST_TIME: f64 = 33.0;
const OWN_TIME: f64 = 11.0;

/// Answers a call of `CompositeImage`, while the canvas's `mask` is lifted.
pub(super) fn answer(request: &mut Request, layer: &Layer, mask: &Image) -> Result<()> {
    let (canvas, source, host) = (request.image.clone(), &layer.source, request.image.host);
    let known = [(OVER, Operator::Over), (COPY, Operator::Copy)]
        .into_iter()
        .find(|it| it.0.on(host) == layer.operator);
    let (_, operator) = known.filter(|_| request.own_call.is_some()).ok_or(Reason::ImageHasMask)?;
    check_release(&canvas, operator)?;
    let shapes @ [under, over, stencil] = [request.shape()?, source.shape(u32::MAX)?, mask.shape(u32::MAX)?];
    let (parameters, clips) = parameters(request, layer, operator)?;
    // The host reads the mask by the canvas's settings.
    let intensity = canvas.own_intensity()?;
    let is_usual = clips
        && shapes.iter().all(|shape| shape.format.colours == 3)
        && (intensity.method == Method::Rec709Luma && intensity.encoding != Encoding::Linear)
        && (stencil.width >= under.width && stencil.height >= under.height)
        && source.as_word() != canvas.as_word();
    let plan = Composite::for_laying([under.format, over.format], parameters, host.quirks);
    let plan = plan.filter(|_| is_usual).ok_or(Reason::ImageHasMask)?;
    let (x, y) = layer.offset;
    let (columns, rows) = (overlap(under.width, x, over.width), overlap(under.height, y, over.height));
    decline_if(columns.is_empty() || rows.is_empty(), Reason::SourceMissesCanvas)?;
    [source, mask].into_iter().try_for_each(Image::require_pixels)?;

    let copies = super::copies(&canvas, layer, operator);
    request.selects(format_args!(
        "{operator:?} of {}{}",
        kind::format_of(source),
        if copies { " as a copy" } else { "" }
    ));
    request.marks(Mark::ThroughAMask);
    let share =
        (rows.len() * if copies { columns.len() } else { under.width }) as f64 / under.pixels() as f64;
    let host_time = if copies { HOST_TIME / 2.0 } else { HOST_TIME };
    decide_by_times(request, under, [host_time * share, OWN_TIME * share])?;
    request.check_room_for(&[&canvas, source])?;
    let masked = Masked { format: under.format, offset: x, plan: (!copies).then_some(plan) };
    request.change_here(under.width, under.height, || {
        canvas.make_direct()?;
        canvas.change_rows_by(rows, [(source, y), (mask, 0)], OWN_TIME, |_, own, [laid, mask]| {
            masked.apply(own, laid, mask)
        })
    })
}
