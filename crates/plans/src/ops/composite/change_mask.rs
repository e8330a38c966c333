//! The ChangeMask operator, which makes the canvas transparent wherever it looks like the source. It has no kernel,
//! since the host itself judges some of the pixels.

use super::over::clipped;
use super::{Resemblance, overlap};
use crate::image::Sample;
use crate::packing::Packing;
use crate::plain::Stored;
use base::limits::MAX_CHANNELS;
use std::hint::select_unpredictable;

/// The pixels that are compared at a time.
const RUN: usize = 128;

/// What a release makes of a pixel that has changed.
#[derive(Clone, Copy, Debug)]
pub struct ChangedPixels {
    /// Whether one that is more than half transparent vanishes all the same.
    pub faint_ones_vanish: bool,
    /// Whether the others keep their alpha, rather than becoming opaque.
    pub keep_their_alpha: bool,
}

/// The canvas has alpha, no palette, and as many colours as the source.
pub struct ChangeMask<'a> {
    pub canvas: Packing,
    pub source: Packing,
    /// The canvas's column at which the source begins.
    pub offset: isize,
    /// Whether the canvas stays as it is outside the source.
    pub clips: bool,
    /// Whether floats are limited to the range.
    pub clamps: bool,
    pub changed: ChangedPixels,
    /// This takes the source's pixel first.
    pub resemblance: Resemblance<'a>,
}

impl ChangeMask<'_> {
    /// Changes one row of the canvas. `source` is the row that lies on it, and is empty if none does.
    pub fn apply(&self, canvas: &mut [u8], source: &[u8]) {
        for_colours!(self.canvas.format, apply(self, canvas, source))
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn apply<T: Stored, const COLOURS: usize>(mask: &ChangeMask<'_>, canvas: &mut [u8], source: &[u8]) {
    let (canvas, source): (&mut [T], &[T]) = (bytemuck::cast_slice_mut(canvas), bytemuck::cast_slice(source));
    let (under, over) = (mask.canvas, mask.source);
    let (width, source_width) = (canvas.len() / under.pitch, source.len() / over.pitch);
    let covered = overlap(width, mask.offset, source_width);
    let first = overlap(source_width, mask.offset.saturating_neg(), width).start;
    let (before, rest) = canvas.split_at_mut(covered.start * under.pitch);
    let (inside, after) = rest.split_at_mut(covered.len() * under.pitch);

    let runs =
        inside.chunks_mut(RUN * under.pitch).zip(source[first * over.pitch..].chunks(RUN * over.pitch));
    let mut floats = [[0.0; RUN * MAX_CHANNELS]; 2];
    for (own, laid) in runs {
        // The compiler takes several pixels at once only from floats, and with the usual pitch as a constant.
        for (floats, samples) in floats.iter_mut().zip([&*own, laid]) {
            floats.iter_mut().zip(samples).for_each(|(float, &sample)| *float = sample.into() as f32);
        }
        let floats = [&floats[0][..own.len()], &floats[1][..laid.len()]];
        if over.pitch == COLOURS + 1 {
            compare::<T, COLOURS>(mask, own, floats, COLOURS + 1);
        } else {
            compare::<T, COLOURS>(mask, own, floats, over.pitch);
        }
    }
    store_again::<T, COLOURS>(mask, inside, true);
    if mask.clips {
        return;
    }
    // ImageMagick 7 changes only the channels that both images have.
    let (clears, transparent) =
        (under.has_opacity() || over.format.has_alpha(), T::store(under.transparent()));
    for outside in [before, after] {
        if clears {
            outside.chunks_exact_mut(under.pitch).for_each(|own| own[COLOURS] = transparent);
        }
        store_again::<T, COLOURS>(mask, outside, clears);
    }
}

/// Sets the alpha of at most [`RUN`] pixels, given their samples and the source's as floats. Which of them have changed is
/// too irregular for a processor to predict, so the clear cases are settled without a branch. The rest go to the host.
#[inline(always)]
fn compare<T: Stored, const COLOURS: usize>(
    mask: &ChangeMask<'_>,
    canvas: &mut [T],
    [own_floats, source]: [&[f32]; 2],
    pitch: usize,
) {
    let (under, over, changed) = (mask.canvas, mask.source, mask.changed);
    let (range, has_alpha) = (f64::from(under.format.range), over.format.has_alpha() && pitch > COLOURS);
    let [opaque, transparent] = [under.opaque(), under.transparent()].map(T::store);
    // ImageMagick 7 has stored a pixel's colours by the time that it compares them.
    let clamps_first = mask.clamps && !under.has_opacity();
    let (least, most) = if clamps_first { (0.0, range as f32) } else { (f32::NEG_INFINITY, f32::INFINITY) };
    let pair = |own: &[f32], laid: &[f32]| {
        let mut pixel = under.pixel::<f32, COLOURS>(own, true);
        if size_of::<T>() == size_of::<f32>() {
            pixel[..COLOURS].iter_mut().for_each(|colour| *colour = colour.clamp(least, most));
        }
        (over.pixel::<f32, COLOURS>(laid, has_alpha), pixel)
    };
    let mut verdicts = [(false, false); RUN];
    for ((own, laid), verdict) in
        own_floats.chunks_exact(COLOURS + 1).zip(source.chunks_exact(pitch)).zip(&mut verdicts)
    {
        let (other, pixel) = pair(own, laid);
        *verdict = mask.resemblance.glance::<COLOURS>(&other, &pixel);
    }
    let (mut doubtful, mut count) = ([0; RUN], 0);
    for ((own, (are_alike, are_unlike)), x) in
        canvas.chunks_exact_mut(COLOURS + 1).zip(verdicts).zip(0..RUN as u8)
    {
        // Pixels that are sure to be unlike are opaque, and stay so.
        own[COLOURS] = T::of_bits(select_unpredictable(are_alike, transparent.bits(), own[COLOURS].bits()));
        doubtful[count % RUN] = x;
        count += usize::from(!(are_alike | are_unlike));
    }
    let is_faint =
        |last: f64| if under.has_opacity() { last > range / 2.0 } else { last * (1.0 / range) < 0.5 };
    for x in doubtful[..count].iter().map(|&x| usize::from(x)) {
        let own = &mut canvas[x * under.pitch..];
        let (other, pixel) = pair(&own_floats[x * under.pitch..], &source[x * pitch..]);
        let vanishes = (changed.faint_ones_vanish && is_faint(pixel[COLOURS].into()))
            || (mask.resemblance.judge)(&other, &pixel);
        let kept = if changed.keep_their_alpha { own[COLOURS] } else { opaque };
        own[COLOURS] = if vanishes { transparent } else { kept };
    }
}

/// The host stores even the samples that the operator leaves alone, which can change a float.
#[inline(always)]
fn store_again<T: Stored, const COLOURS: usize>(mask: &ChangeMask<'_>, pixels: &mut [T], with_alpha: bool) {
    let (packing, range) = (mask.canvas, f64::from(mask.canvas.format.range));
    if packing.format.sample != Sample::F32 {
        return;
    }
    // ImageMagick 6 inverts CMYK samples before it composes them, and again afterwards.
    if COLOURS == 4 && packing.has_opacity() {
        let colours = pixels.chunks_exact_mut(packing.pitch).flat_map(|pixel| &mut pixel[..COLOURS]);
        colours.for_each(|sample| *sample = T::store(range - (range - (*sample).into())));
    }
    let clamp = |sample: &mut T| *sample = T::store(clipped((*sample).into(), range));
    match (mask.clamps, with_alpha) {
        (false, _) => {}
        (true, true) => pixels.iter_mut().for_each(clamp),
        (true, false) => {
            pixels.chunks_exact_mut(packing.pitch).flat_map(|it| &mut it[..COLOURS]).for_each(clamp)
        }
    }
}
