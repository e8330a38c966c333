//! `-layers OptimizeTransparency`, which makes each frame transparent wherever it would change nothing.
//! `-layers Optimize` does that too.

use super::canvas::{self, area_of};
use super::frames::{ON_FRAMES, decide, frames_of};
use crate::bindings::composite::change_mask;
use crate::descriptor::{Descriptor, Hook};
use crate::magick::{Disposal, Image, Owned, abi};
use crate::request::Request;
use crate::signature::Exception;
use base::error::Result;

pub static OPTIMIZE_TRANSPARENCY: Descriptor = Descriptor {
    name: "optimize-transparency",
    in_place: true,
    hooks: &[Hook::shared(
        c"OptimizeImageTransparency",
        signature!(|request, _: Exception| optimize(request)),
    )],
    ..ON_FRAMES
};

fn optimize(request: &mut Request) -> Result<()> {
    let frames = frames_of(request)?;
    decide(
        request,
        &frames,
        canvas::HOST_TIME + change_mask::HOST_TIME,
        canvas::OWN_TIME + change_mask::OWN_TIME,
    )?;
    let [width, height, ..] = frames[0].get(abi::PAGE);
    let mut shown = canvas::blank(&frames[0], (width as usize, height as usize), &frames)?;

    // A frame needs more room if its pixels are shared, or are to gain a channel. Any other at most moves.
    let mut needs: Vec<&Image> = vec![&shown, &shown];
    needs.extend(frames.iter().max_by_key(|frame| frame.size().0 * frame.size().1));
    let gains_a_channel = |frame: &Image| !frame.has_alpha() && !frame.host.quirks.composite_uses_opacity;
    for frame in &frames[1..] {
        needs.extend((frame.is_shared()? || frame.has_palette() || gains_a_channel(frame)).then_some(frame));
    }
    request.check_room_for(&needs)?;
    shown.changed_pixels()?;

    let (width, height) = shown.size();
    request.change_here(width, height, || {
        for (earlier, frame) in frames.iter().zip(&frames[1..]) {
            shown = after(shown, earlier)?;
            mask(frame, &shown)?;
        }
        Ok(())
    })
}

/// What is to be seen once `frame` has been drawn on `shown`, and disposed of.
fn after(shown: Owned, frame: &Image) -> Result<Owned> {
    if frame.disposal() == Disposal::Undone {
        return Ok(shown);
    }
    // The host draws on a copy. We need one only if it might lie elsewhere, and so leave other room for the frames.
    let stays_in_memory =
        shown.is_in_memory() && 2 * shown.stored_shape()?.bytes() < shown.host.memory_left();
    let (drawn, _original) =
        if stays_in_memory { (shown, None) } else { (shown.detached((0, 0))?, Some(shown)) };
    canvas::draw(&drawn, frame, frame.has_alpha())?;
    if frame.disposal() == Disposal::Cleared {
        canvas::clear(&drawn, area_of(frame, &drawn))?;
    }
    Ok(drawn)
}

fn mask(frame: &Image, shown: &Image) -> Result<()> {
    let offset = (-frame.corner().0, -frame.corner().1);
    if frame.has_compose_settings() || change_mask::check(frame, shown, offset).is_err() {
        return frame.composite_by_host(shown, abi::CHANGE_MASK, offset);
    }
    // Only ImageMagick 6 clears what lies outside the canvas.
    change_mask::mask(frame, shown, offset, !frame.host.quirks.composite_uses_opacity)
}
