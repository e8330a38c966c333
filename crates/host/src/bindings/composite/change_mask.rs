//! The ChangeMask operator, with which `-layers OptimizeTransparency` makes the unchanged pixels of a frame transparent.
//!
//! It lays the images out by the same calls as the host's own code, so their pixels end up where the host's would.

use super::layer::{Layer, clipping, is_clamped};
use crate::bindings::copying::decide_by_times;
use crate::kind;
use crate::magick::{Image, abi};
use crate::request::Request;
use base::error::{Reason, Result, decline_if};
use plans::ops::composite::{ChangeMask, overlap};

/// The nanoseconds that the host takes for a pixel, and that we do.
pub(crate) const HOST_TIME: f64 = 30.0;
pub(crate) const OWN_TIME: f64 = 4.0;

/// Answers a call of `CompositeImage`.
pub(super) fn answer(request: &mut Request, layer: &Layer) -> Result<()> {
    let (canvas, source, shape) = (request.image.clone(), &layer.source, request.shape()?);
    // We probe the host's `CompositeImage`. Where that calls the module, the probe would come back here.
    request.own_call()?;
    check(&canvas, source, layer.offset)?;
    let clips =
        if request.quirks().composite_uses_opacity { clipping(&canvas)? } else { Some(layer.clip_to_self) };
    request.selects(format_args!("ChangeMask of {}", kind::format_of(source)));
    if canvas.has_fuzz() || source.has_fuzz() {
        request.selects(format_args!("with fuzz"));
    }
    decide_by_times(request, shape, [HOST_TIME, OWN_TIME])?;
    // The canvas may move twice: once to drop its palette, and once to gain alpha.
    request.check_room_for(&[&canvas, &canvas, source])?;
    canvas.changed_pixels()?;
    request.change_here(shape.width, shape.height, || {
        mask(&canvas, source, layer.offset, clips.unwrap_or(false))
    })
}

/// Declines what [`mask`] cannot do.
pub(crate) fn check(canvas: &Image, source: &Image, (x, y): (isize, isize)) -> Result<()> {
    let (quirks, under, over) = (canvas.host.quirks, canvas.shape(u32::MAX)?, source.shape(u32::MAX)?);
    decline_if(canvas.is_gray() && quirks.composite_colours_a_gray_canvas, Reason::GrayCanvasBecomesSrgb)?;
    decline_if(under.format.colours == 4 && over.format.colours < 4, Reason::SourceBlackUndefined)?;
    let misses =
        overlap(under.width, x, over.width).is_empty() || overlap(under.height, y, over.height).is_empty();
    decline_if(misses, Reason::SourceMissesCanvas)?;
    for image in [canvas, source] {
        image.check_alpha()?;
        decline_if(!image.has_every_channel_selected(), Reason::ChangeMaskOfSomeChannels)?;
    }
    Ok(())
}

/// Makes the canvas transparent wherever it looks like the source, and outside that too unless it `clips`.
pub(crate) fn mask(canvas: &Image, source: &Image, (x, y): (isize, isize), clips: bool) -> Result<()> {
    let (changed, colorspace) = (canvas.changed_pixels()?, canvas.get(abi::COLORSPACE));
    canvas.make_direct()?;
    let needs_a_clone = source.get(abi::COLORSPACE) != colorspace || source.as_word() == canvas.as_word();
    let clone = needs_a_clone.then(|| source.detached((0, 0))).transpose()?;
    clone.iter().try_for_each(|clone| clone.relabel_as(colorspace))?;
    let source = clone.as_deref().unwrap_or(source);
    if !canvas.has_alpha() {
        canvas.add_alpha()?;
    }
    let mask = ChangeMask {
        canvas: canvas.packing()?,
        source: source.packing()?,
        offset: x,
        clips,
        clamps: is_clamped(canvas),
        changed,
        resemblance: source.resemblance_in_a_mask(canvas)?,
    };
    let height = canvas.size().1;
    let rows = if clips { overlap(height, y, source.size().1) } else { 0..height };
    canvas.change_rows(rows, (source, y), |own, laid| mask.apply(own, laid))
}
