//! `-coalesce`, which turns each frame into all that is to be seen while it is shown.

use super::canvas::{self, HOST_TIME, OWN_TIME, area_of};
use super::frames::{ON_FRAMES, decide, frames_of};
use super::scene::Scene;
use crate::descriptor::{Descriptor, Hook};
use crate::magick::{Disposal, Image, Owned, abi};
use crate::request::Request;
use crate::signature::Exception;
use base::error::{Reason, Result, decline_if};

pub static COALESCE: Descriptor = Descriptor {
    name: "coalesce",
    hooks: &[Hook::shared(c"CoalesceImages", signature!(|request, _: Exception| coalesce(request)))],
    ..ON_FRAMES
};

fn coalesce(request: &mut Request) -> Result<Owned> {
    let frames = frames_of(request)?;
    let has_own_blending = |frame: &Image| frame.property(c"webp:mux-blend").is_some();
    decline_if(frames.iter().any(has_own_blending), Reason::FrameHasOwnBlending)?;
    decide(request, &frames, HOST_TIME, OWN_TIME)?;
    let ([width, height, x, y], (columns, rows)) = (frames[0].get(abi::PAGE), frames[0].size());
    // A page without a size ends where the first frame does.
    let side = |page: isize, offset: isize, own: usize| match page {
        0 => own.saturating_add(offset.max(0) as usize),
        _ => page as usize,
    };
    let size = (side(width, x, columns), side(height, y, rows));
    request.run_here(size.0, size.1, || play(&frames, size)).map(Image::list_for_caller)
}

fn play(frames: &[Image], size: (usize, usize)) -> Result<Vec<Owned>> {
    let (first, page) = (canvas::blank(&frames[0], size, frames)?, [size.0 as isize, size.1 as isize, 0, 0]);
    first.take_alpha_switch_of(&frames[0]);
    first.set(abi::PAGE, page);
    first.set_disposal(Disposal::Kept);
    // What the next frame is drawn on.
    let mut ground = first.detached((0, 0))?;
    canvas::draw(&first, &frames[0], false)?;
    let mut shown = vec![first];
    for (earlier, frame) in frames.iter().zip(&frames[1..]) {
        let before = &shown[shown.len() - 1];
        let area = area_of(earlier, before);
        if earlier.disposal() != Disposal::Undone {
            ground = before.detached((0, 0))?;
        }
        if earlier.disposal() == Disposal::Cleared {
            canvas::clear(&ground, area)?;
        }
        let next = ground.detached((0, 0))?;
        canvas::draw(&next, frame, frame.has_alpha())?;
        next.take_metadata_of(frame);
        next.set(abi::PAGE, page);
        // No frame can make a pixel transparent again, so the one before it has to be cleared for that.
        let disposal =
            if Scene::of(before).loses_pixels_to(&next, area)? { Disposal::Cleared } else { Disposal::Kept };
        [before, &next].iter().for_each(|it| it.set_disposal(disposal));
        shown.push(next);
    }
    Ok(shown)
}
