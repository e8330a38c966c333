//! Over as plain work. It is what `-extent`, `-flatten`, `-coalesce` and watermarks use, and it has so little
//! arithmetic that sending two images to a GPU would take longer. This mirrors `kernels/composite/composite.cl`.

use super::{Composite, Operator, Outside, Parameters};
use crate::image::{Format, Sample, Shape};
use crate::plain::{Plain, Stored, store_all};
use base::release::Quirks;
use std::hint::select_unpredictable;
use std::ops::Range;

impl Composite {
    /// A plan that only serves to [`lay`](Self::lay) pixels of one format on those of another, if that can be done.
    pub fn for_laying([canvas, source]: [Format; 2], parameters: Parameters, quirks: Quirks) -> Option<Self> {
        let shape = |format: Format| Shape {
            width: 1,
            height: 1,
            format: Format { update: format.all_channels(), ..format },
        };
        Self::new(shape(canvas), shape(source), parameters, quirks).ok().filter(Self::is_plain_over)
    }

    /// Whether this file can do the work: the source covers exactly the canvas, both are gray or both are RGB, and all
    /// channels are selected.
    pub fn is_plain_over(&self) -> bool {
        let Self { canvas, source, format, parameters, .. } = self;
        // ImageMagick 6 coalesces opaque frames with Copy, and does not take its own shortcut for that, so Copy is done
        // here too.
        let copies = parameters.operator == Operator::Copy && format.bgr;
        (parameters.operator == Operator::Over || copies)
            && (parameters.outside, parameters.offset) == (Outside::Kept, (0, 0))
            && (canvas.width, canvas.height) == (source.width, source.height)
            && [1, 3].contains(&format.colours)
            && [canvas.format.colours, source.format.colours] == [format.colours; 2]
            && canvas.format.channels == format.channels
            && format.update == format.all_channels()
            && !parameters.by_channel
    }

    /// Does [such work](Self::is_plain_over) on some pixels. The source's are `pitch` samples apart, so they may have a
    /// palette's index at their end.
    pub fn lay(&self, source: &[u8], pitch: usize, canvas: &mut [u8]) {
        match self.format.sample {
            Sample::U8 => for_channels::<u8>(self, source, pitch, canvas),
            Sample::U16 => for_channels::<u16>(self, source, pitch, canvas),
            Sample::F32 => for_channels::<f32>(self, source, pitch, canvas),
        }
    }
}

impl Plain for Composite {
    fn fill(&self, _: usize, source: &[u8], _: Range<usize>, target: &mut [u8]) {
        self.lay(source, self.source.format.channels, target);
    }

    fn is_pointwise(&self) -> bool {
        true
    }
}

fn for_channels<T: Stored>(plan: &Composite, source: &[u8], pitch: usize, canvas: &mut [u8]) {
    let lay = match (plan.source.format.channels, plan.format.channels) {
        (1, 1) => lay::<T, 1, 1, 1>,
        (1, _) => lay::<T, 1, 1, 2>,
        (2, 1) => lay::<T, 1, 2, 1>,
        (2, _) => lay::<T, 1, 2, 2>,
        (3, 3) => lay::<T, 3, 3, 3>,
        (3, _) => lay::<T, 3, 3, 4>,
        (_, 3) => lay::<T, 3, 4, 3>,
        _ => lay::<T, 3, 4, 4>,
    };
    lay(plan, bytemuck::cast_slice(source), pitch, bytemuck::cast_slice_mut(canvas));
}

/// The pixels that are looked at together, to see whether they need the formula.
const RUN: usize = 32;

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn lay<T: Stored, const COLOURS: usize, const SOURCE: usize, const CANVAS: usize>(
    plan: &Composite,
    source: &[T],
    pitch: usize,
    canvas: &mut [T],
) {
    let canvas = canvas.as_chunks_mut::<CANVAS>().0;
    if plan.parameters.operator == Operator::Copy {
        return copy::<T, COLOURS, SOURCE, CANVAS>(plan, pixels_of(source, pitch), canvas);
    }
    let has_only_colours = SOURCE == COLOURS && pitch == COLOURS && !plan.quirks.composite_uses_opacity;
    for (under, over) in canvas.chunks_mut(RUN).zip(source.chunks(RUN * pitch)) {
        let is_done = match size_of::<T>() == size_of::<f32>() {
            true => has_only_colours && hide::<T, COLOURS, CANVAS>(plan, over, under),
            false => choose::<T, COLOURS, SOURCE, CANVAS>(plan, pixels_of(over, pitch), under),
        };
        if !is_done {
            blend::<T, COLOURS, SOURCE, CANVAS>(plan, pixels_of(over, pitch), under);
        }
    }
}

/// Does Over on floats whose source has no alpha, if the canvas is within the range. The formula then gives the source,
/// as its errors are far below a float's last bit. Otherwise this changes nothing, and returns false.
#[inline(always)]
fn hide<T: Stored, const COLOURS: usize, const CANVAS: usize>(
    plan: &Composite,
    source: &[T],
    canvas: &mut [[T; CANVAS]],
) -> bool {
    let (source, canvas): (&[f32], &mut [f32]) =
        (bytemuck::cast_slice(source), bytemuck::cast_slice_mut(canvas.as_flattened_mut()));
    let range = plan.format.range as f32;
    // As bits, a NaN and anything negative are greater than the range.
    if canvas.iter().fold(0, |most, sample| sample.to_bits().max(most)) > range.to_bits() {
        return false;
    }
    let (least, most) = if plan.parameters.clamp { (0.0, range) } else { (f32::NEG_INFINITY, f32::INFINITY) };
    // The formula adds a zero, which turns -0 into 0.
    let made = |sample: f32| (sample + 0.0).clamp(least, most);
    if CANVAS == COLOURS {
        canvas.iter_mut().zip(source).for_each(|(under, &over)| *under = made(over));
        return true;
    }
    for (under, over) in canvas.as_chunks_mut::<CANVAS>().0.iter_mut().zip(source.as_chunks::<COLOURS>().0) {
        *under = std::array::from_fn(|c| if c < COLOURS { made(over[c]) } else { range });
    }
    true
}

#[inline(always)]
fn pixels_of<T, const SAMPLES: usize>(
    samples: &[T],
    pitch: usize,
) -> impl Iterator<Item = &[T; SAMPLES]> + Clone {
    assert!(pitch >= SAMPLES);
    samples.chunks_exact(pitch).map_while(<[T]>::first_chunk)
}

/// The sample of alpha or opacity that an opaque pixel has.
fn opaque(plan: &Composite) -> f64 {
    if plan.quirks.composite_uses_opacity { 0.0 } else { plan.format.range.into() }
}

/// ImageMagick 6's Copy.
#[inline(always)]
fn copy<'a, T: Stored, const COLOURS: usize, const SOURCE: usize, const CANVAS: usize>(
    plan: &Composite,
    source: impl Iterator<Item = &'a [T; SOURCE]>,
    canvas: &mut [[T; CANVAS]],
) {
    let (has_alpha, opaque) = (plan.source.format.has_alpha(), T::store(opaque(plan)));
    for (under, over) in canvas.iter_mut().zip(source) {
        under[..COLOURS].copy_from_slice(&over[..COLOURS]);
        under[CANVAS - 1] = if has_alpha { over[SOURCE - 1] } else { opaque };
    }
    if plan.parameters.clamp && plan.format.sample == Sample::F32 {
        let range = f64::from(plan.format.range);
        canvas
            .as_flattened_mut()
            .iter_mut()
            .for_each(|sample| *sample = T::store(clipped((*sample).into(), range)));
    }
}

/// Does Over on whole numbers without arithmetic, if each pixel either hides the canvas or leaves an opaque one as it is. The formula then
/// gives one of its inputs. Otherwise this changes nothing, and returns false.
#[inline(always)]
fn choose<'a, T: Stored, const COLOURS: usize, const SOURCE: usize, const CANVAS: usize>(
    plan: &Composite,
    source: impl Iterator<Item = &'a [T; SOURCE]> + Clone,
    canvas: &mut [[T; CANVAS]],
) -> bool {
    let range = f64::from(plan.format.range);
    let [opaque, transparent] = [opaque(plan), range - opaque(plan)].map(|it| T::store(it).bits());
    let [source_has_alpha, canvas_has_alpha] =
        [&plan.source.format, &plan.canvas.format].map(Format::has_alpha);
    let last_of = |has_alpha: bool, last: T| if has_alpha { last.bits() } else { opaque };
    let is_simple = |(under, over): (&[T; CANVAS], &[T; SOURCE])| {
        let (above, below) =
            (last_of(source_has_alpha, over[SOURCE - 1]), last_of(canvas_has_alpha, under[CANVAS - 1]));
        (above == opaque) | ((above == transparent) & (below == opaque))
    };
    let mut pairs = canvas.iter().zip(source.clone());
    // Where the source is translucent, the first pixel usually shows that.
    if !pairs.next().is_none_or(is_simple)
        || pairs.map(|pair| usize::from(!is_simple(pair))).sum::<usize>() > 0
    {
        return false;
    }
    for (under, over) in canvas.iter_mut().zip(source) {
        let hides = last_of(source_has_alpha, over[SOURCE - 1]) == opaque;
        let chosen = |c: usize| select_unpredictable(hides, over[c].bits(), under[c].bits());
        *under = std::array::from_fn(|c| T::of_bits(if c < COLOURS { chosen(c) } else { opaque }));
    }
    true
}

/// Does Over by its formula, on at most [`RUN`] pixels.
#[inline(always)]
fn blend<'a, T: Stored, const COLOURS: usize, const SOURCE: usize, const CANVAS: usize>(
    plan: &Composite,
    source: impl Iterator<Item = &'a [T; SOURCE]> + Clone,
    canvas: &mut [[T; CANVAS]],
) {
    let (format, uses_opacity) = (plan.format, plan.quirks.composite_uses_opacity);
    let range = f64::from(format.range);
    let (unit, clamps) = (1.0 / range, plan.parameters.clamp && format.sample == Sample::F32);
    let opaque = opaque(plan);
    // Each step is a loop of its own, so that the compiler does it in vectors.
    let (mut lasts, mut run) = ([[opaque; RUN]; 2], [[0.0; CANVAS]; RUN]);
    if plan.source.format.has_alpha() {
        lasts[0].iter_mut().zip(source.clone()).for_each(|(last, over)| *last = over[SOURCE - 1].into());
    }
    if plan.canvas.format.has_alpha() {
        lasts[1].iter_mut().zip(&*canvas).for_each(|(last, under)| *last = under[CANVAS - 1].into());
    }
    let coverage = |last: f64| if uses_opacity { 1.0 - unit * last } else { unit * last };
    // ImageMagick 7 works on shares of the range. These factors change nothing in 6.
    let (down, up) = if uses_opacity { (1.0, 1.0) } else { (unit, range) };
    let [mut above, mut below, mut through, mut gains, mut alphas] = [[0.0; RUN]; 5];
    for i in 0..RUN {
        let (sa, da) = (coverage(lasts[0][i]), coverage(lasts[1][i]));
        let either = sa + da - sa * da;
        (above[i], below[i], through[i]) = (down * sa, down * da, 1.0 - sa);
        gains[i] = up * format.reciprocal(either);
        alphas[i] = range * if uses_opacity { 1.0 - clipped(either, 1.0) } else { either };
    }
    for ((under, over), i) in canvas.iter().zip(source).zip(0..RUN) {
        // The last lane is filled in below. Computing it too keeps a pixel in one vector.
        for c in 0..CANVAS {
            let (s, d): (f64, f64) = (over[c.min(SOURCE - 1)].into(), under[c].into());
            run[i][c] = gains[i] * (above[i] * s + below[i] * d * through[i]);
        }
    }
    if CANVAS > COLOURS {
        run.iter_mut().zip(alphas).for_each(|(made, alpha)| made[CANVAS - 1] = alpha);
    }
    if clamps {
        run.as_flattened_mut().iter_mut().for_each(|value| *value = clipped(*value, range));
    }
    store_all(run.as_flattened(), canvas.as_flattened_mut());
}

/// Limits a value to lie from 0 to `most`. A NaN stays what it is.
#[inline(always)]
pub(in crate::ops) fn clipped(value: f64, most: f64) -> f64 {
    let low = if 0.0 > value { 0.0 } else { value };
    if most < low { most } else { low }
}
