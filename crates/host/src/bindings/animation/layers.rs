//! `-layers OptimizeFrame`, which cuts each coalesced frame down to the area that it changes. `-layers Optimize` does that
//! too.

use super::frames::{ON_FRAMES, decide, frames_of};
use super::scene::Scene;
use crate::descriptor::{Descriptor, Hook};
use crate::magick::{Disposal, Image, Owned, abi};
use crate::request::{Layout, Request};
use crate::signature::Exception;
use base::error::{Reason, Result, decline_if};
use plans::ops::animation::Area;

/// The nanoseconds for a pixel, in the host and here. Both grow with the part of a frame that stays the same.
const HOST_TIME: f64 = 20.0;
const OWN_TIME: f64 = 2.0;

pub static OPTIMIZE_FRAMES: Descriptor = Descriptor {
    name: "optimize-frames",
    hooks: &[Hook::shared(c"OptimizeImageLayers", signature!(|request, _: Exception| optimize(request)))],
    ..ON_FRAMES
};

/// What is kept of a frame, and what becomes of that afterwards.
#[derive(Clone, Copy)]
struct Cut {
    area: Area,
    disposal: Disposal,
}

fn optimize(request: &mut Request) -> Result<Owned> {
    let frames = frames_of(request)?;
    let (first, (width, height)) = (&frames[0], frames[0].size());
    let page = first.get(abi::PAGE);
    let is_coalesced = [[width as isize, height as isize, 0, 0], [0; 4]].contains(&page)
        && frames.iter().all(|frame| (frame.size(), frame.get(abi::PAGE)) == ((width, height), page));
    decline_if(!is_coalesced, Reason::FramesNotCoalesced)?;
    let is_alike = |frame: &Image| frame.get(abi::COLORSPACE) == first.get(abi::COLORSPACE);
    decline_if(!frames.iter().all(is_alike), Reason::ColourspacesDiffer)?;
    let misreads_black = request.quirks().composite_uses_opacity && first.is(abi::COLORSPACE, abi::CMYK);
    decline_if(misreads_black, Reason::FramesBlackMisread)?;
    // The host tries disposals out on two copies, which gain alpha. On disk it would not clear all that it means to.
    let with_alpha = Layout::of(first).direct().with_alpha(first);
    let mut is_on_disk = false;
    request.host_allocates(|host| {
        let [_, second] = [(); 2].map(|()| host.clone_like(host.own, (width, height), with_alpha));
        is_on_disk = host.has_used_disk;
        second
    })?;
    request.take_forecast()?;
    decline_if(is_on_disk, Reason::FramesClearedOnDisk)?;
    decide(request, &frames, HOST_TIME, OWN_TIME)?;
    let cut_all =
        || frames.iter().zip(choose_cuts(&frames)?).map(|(frame, cut)| cut_out(frame, cut)).collect();
    request.run_here(width, height, cut_all).map(Image::list_for_caller)
}

/// Chooses for each frame in turn how the one before it is disposed of, so that the two are smallest together.
fn choose_cuts(frames: &[Image]) -> Result<Vec<Cut>> {
    let (width, height) = frames[0].size();
    // What the latest frame was drawn on.
    let mut ground = Scene::of(&frames[0]).without(Area::of(0..width, 0..height));
    let mut cuts = vec![Cut { area: ground.changed_in(&frames[0])?, disposal: Disposal::Kept }];
    for (i, (earlier, frame)) in frames.iter().zip(&frames[1..]).enumerate() {
        let area;
        (cuts[i], ground, area) = best_way(cuts[i].area, Scene::of(earlier), ground, frame)?;
        // The last frame stays with the disposal of the one before it.
        cuts.push(Cut { area, ..cuts[i] });
    }
    Ok(cuts)
}

/// The best way from one frame to the next. The earlier one takes up `area`, and has turned `ground` into `shown`. This
/// returns its final cut, what it then leaves behind, and the area of `next`.
fn best_way<'a>(
    area: Area,
    shown: Scene<'a>,
    ground: Scene<'a>,
    next: &Image,
) -> Result<(Cut, Scene<'a>, Area)> {
    let changed = shown.changed_in(next)?;
    let mut best = (Cut { area, disposal: Disposal::Kept }, shown, changed);
    if changed.is_nothing() {
        return Ok(best);
    }
    // Drawing cannot make a pixel transparent, so a way that would need that does not work.
    let mut fails = shown.loses_pixels_to(next, changed)?;

    let from_ground = ground.changed_in(next)?;
    let is_smaller = from_ground.pixels() < changed.pixels();
    if fails || is_smaller {
        let undoing_fails = ground.loses_pixels_to(next, from_ground)?;
        if is_smaller || !undoing_fails {
            (best, fails) = ((Cut { area, disposal: Disposal::Undone }, ground, from_ground), undoing_fails);
        }
    }

    let (mut grown, mut cleared) = (area, shown.without(area));
    let mut redrawn = cleared.changed_in(next)?;
    if cleared.loses_pixels_to(next, redrawn)? {
        // Clearing always works, once the earlier frame takes in every pixel that has to vanish.
        grown = area.grown_to(shown.vanished_in(next)?);
        cleared = cleared.without(grown);
        redrawn = cleared.drawn_in(next)?;
    }
    if fails || grown.pixels() + redrawn.pixels() < area.pixels() + best.2.pixels() {
        best = (Cut { area: grown, disposal: Disposal::Cleared }, cleared, redrawn);
    }
    Ok(best)
}

fn cut_out(frame: &Image, Cut { area, disposal }: Cut) -> Result<Owned> {
    let clone = frame.detached((0, 0))?;
    clone.heed_background_alpha();
    clone.cropped_by_host(area).inspect(|part| part.set_disposal(disposal))
}
