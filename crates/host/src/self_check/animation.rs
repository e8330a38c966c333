//! The self-check of an operation on a whole list of frames.

use super::SelfCheck;
use super::comparison::{Bar, Snapshot};
use crate::magick::frames::{DELAY, FUZZ, SCENE};
use crate::magick::{Disposal, Image, Owned, abi};
use crate::own_call::OwnCall;
use crate::request::{Finding, Request};
use base::error::{Reason, Result, decline_if};
use base::settings::Precision;
use plans::image::Alpha;
use xxhash_rust::xxh3::xxh3_64;

const CANVAS: (usize, usize) = (12, 9);

/// Each frame's width, height and place, whether it has alpha, and its disposal. They lie inside the canvas, on its edges
/// across them and beyond. One is shown twice.
const FRAMES: [([isize; 4], bool, Disposal); 12] = [
    ([11, 8, 0, 0], false, Disposal::Kept),
    ([5, 4, 2, 1], true, Disposal::Undone),
    ([4, 3, 6, 4], false, Disposal::Kept),
    ([4, 3, 6, 4], false, Disposal::Cleared),
    ([6, 6, -2, 5], true, Disposal::Kept),
    ([12, 9, 0, 0], false, Disposal::Kept),
    ([1, 1, -1, -1], true, Disposal::Cleared),
    ([3, 3, 1, 1], true, Disposal::Kept),
    ([7, 5, 8, -1], false, Disposal::Cleared),
    ([12, 9, 0, 0], true, Disposal::Cleared),
    ([3, 2, 1, 6], true, Disposal::Cleared),
    ([5, 5, 4, 2], true, Disposal::Undone),
];

/// A test animation: the frames from one on, and the share of the range that is their fuzz.
const ANIMATIONS: [(usize, f64); 2] = [(0, 0.0), (1, 0.1)];

fn frame(subject: &Image, number: usize, fuzz: f64) -> Result<Owned> {
    let ([width, height, left, top], has_alpha, disposal) = FRAMES[number];
    let (frame, range) = (subject.blank((width as usize, height as usize))?, f64::from(subject.host.range));
    frame.relabel_as(subject.get(abi::COLORSPACE))?;
    if has_alpha {
        frame.add_alpha()?;
    }
    let shape = frame.stored_shape()?;
    frame.paint(&shape, |x, y, channel| {
        let (x, y) = (x as isize + left, y as isize + top);
        let random = |salt: usize| xxh3_64(bytemuck::bytes_of(&[x, y, salt as isize])) as usize;
        let (colour, own) =
            (if frame.is_gray() { 0 } else { channel }, random(100 * width as usize + 10 + channel));
        // A frame shows the same picture as the others, with some pixels changed by a little or by a lot.
        let change = [0, 0, 0, 1, 24, 27, 40, 90][random(width as usize + 8) % 8];
        let alpha = [255, 255, 255, 255, 0, 0, 100, 240][own % 8];
        let level = match shape.format.alpha {
            _ if channel < shape.format.colours => random(colour) % 160 + change * usize::from(colour != 1),
            Alpha::Opacity => 255 - alpha,
            Alpha::Alpha => alpha,
            _ => 0,
        };
        level as f64 * (range / 255.0)
    })?;
    frame.set(abi::PAGE, [CANVAS.0 as isize, CANVAS.1 as isize, left, top]);
    frame.set(FUZZ, fuzz * range);
    [DELAY, SCENE].into_iter().for_each(|field| frame.set(field, number + 1));
    frame.set_property(c"comment", if has_alpha { c"clear" } else { c"solid" });
    frame.set_disposal(disposal);
    Ok(frame)
}

impl SelfCheck<'_> {
    /// Compares the lists that we and the host make of the test animations, as they are and once they are coalesced.
    ///
    /// # Safety
    /// The call's function takes only a list and an exception.
    pub(super) unsafe fn run_on_animations(&self, subject: &Image, precision: Precision) -> Result<Finding> {
        subject.check_space_for(4 * FRAMES.len(), CANVAS)?;
        // SAFETY: as the caller promises.
        let call =
            unsafe { OwnCall::new(self.call.symbol, self.call.registers, Some(1), self.operation.in_place) };
        for ((first, fuzz), is_coalesced) in ANIMATIONS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
            let animation = || {
                let frames = (first..FRAMES.len()).map(|number| frame(subject, number, fuzz));
                let frames = Image::linked_both_ways(frames.collect::<Result<_>>()?);
                if is_coalesced { frames[0].coalesced_by_host() } else { Ok(frames) }
            };
            let ours = match self.ours_of(&call, animation()?, precision) {
                Err(error) if !is_coalesced && error.reason() == Reason::FramesNotCoalesced => continue,
                ours => ours?,
            };
            let theirs = call.on_list(animation()?)?;
            if let Some(how) = difference(&ours, &theirs)? {
                // The host goes wrong on disk in ways that say nothing about other calls.
                decline_if(theirs.iter().any(|frame| frame.is_on_disk()), Reason::SelfCheckImageOnDisk)?;
                return Ok(Finding::Different(how));
            }
        }
        Ok(Finding::Same)
    }

    pub(super) fn ours_of(
        &self,
        call: &OwnCall,
        frames: Vec<Owned>,
        precision: Precision,
    ) -> Result<Vec<Owned>> {
        let mut pipeline = self.pipeline.for_check();
        let mut request =
            Request::for_check(Image::clone(&frames[0]), precision, f64::INFINITY, &mut pipeline);
        // SAFETY: `call` holds sound arguments of this function, and the binding returns what that would.
        unsafe {
            let returned = self.operation.call_binding(
                &mut request,
                self.call.symbol,
                call.registers_for(&frames[0]),
            )?;
            call.resulting_list(returned, frames)
        }
    }
}

fn difference(ours: &[Owned], theirs: &[Owned]) -> Result<Option<String>> {
    if ours.len() != theirs.len() {
        return Ok(Some("the number of frames differs".into()));
    }
    for (number, (ours, theirs)) in ours.iter().zip(theirs).enumerate() {
        let settings = ours.frame_settings() != theirs.frame_settings();
        let pixels = Snapshot::of(ours, false)?.difference(&Snapshot::of(theirs, false)?, &Bar::Identical)?;
        if let Some(how) = pixels.or(settings.then(|| "the disposal, timing or background differs".into())) {
            return Ok(Some(format!("in frame {number}, {how}")));
        }
    }
    Ok(None)
}
