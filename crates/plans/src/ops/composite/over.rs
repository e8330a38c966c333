//! Over as plain work. It is what `-extent`, `-flatten`, `-coalesce` and watermarks use, and it has so little
//! arithmetic that sending two images to a GPU would take longer. This mirrors `kernels/composite/composite.cl`.

use super::{Composite, Operator, Outside};
use crate::image::{Format, Sample};
use crate::plain::{Plain, Stored};
use std::ops::Range;

impl Composite {
    /// Whether this file can do the work: the source covers exactly the canvas, both are gray or both are RGB, and all
    /// channels are selected.
    pub(super) fn is_plain_over(&self) -> bool {
        let Self { canvas, source, format, parameters, .. } = self;
        // ImageMagick 6 coalesces opaque frames with Copy, and does not take its own shortcut for that, so Copy is done
        // here too.
        let copies = parameters.operator == Operator::Copy && format.bgr && format.sample != Sample::F32;
        (parameters.operator == Operator::Over || copies)
            && (parameters.outside, parameters.offset) == (Outside::Kept, (0, 0))
            && (canvas.width, canvas.height) == (source.width, source.height)
            && [1, 3].contains(&format.colours)
            && [canvas.format.colours, source.format.colours] == [format.colours; 2]
            && canvas.format.channels == format.channels
            && format.update == format.all_channels()
            && !parameters.by_channel
    }
}

impl Plain for Composite {
    fn fill(&self, _: usize, source: &[u8], _: Range<usize>, target: &mut [u8]) {
        match self.format.sample {
            Sample::U8 => for_channels::<u8>(self, source, target),
            Sample::U16 => for_channels::<u16>(self, source, target),
            Sample::F32 => for_channels::<f32>(self, source, target),
        }
    }

    fn is_pointwise(&self) -> bool {
        true
    }
}

fn for_channels<T: Stored>(plan: &Composite, source: &[u8], canvas: &mut [u8]) {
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
    lay(plan, bytemuck::cast_slice(source), bytemuck::cast_slice_mut(canvas));
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn lay<T: Stored, const COLOURS: usize, const SOURCE: usize, const CANVAS: usize>(
    plan: &Composite,
    source: &[T],
    canvas: &mut [T],
) {
    let (format, uses_opacity) = (&plan.format, plan.quirks.composite_uses_opacity);
    let range = f64::from(format.range);
    let (unit, clamps) = (1.0 / range, plan.parameters.clamp && format.sample == Sample::F32);
    let opaque = if uses_opacity { 0.0 } else { range };
    let coverage = |has_alpha: bool, last: T| {
        let share = unit * if has_alpha { last.into() } else { opaque };
        if uses_opacity { 1.0 - share } else { share }
    };
    let [source_has_alpha, canvas_has_alpha] =
        [&plan.source.format, &plan.canvas.format].map(Format::has_alpha);
    let copies = plan.parameters.operator == Operator::Copy;
    for (under, over) in canvas.as_chunks_mut::<CANVAS>().0.iter_mut().zip(source.as_chunks::<SOURCE>().0) {
        if copies {
            under[..COLOURS].copy_from_slice(&over[..COLOURS]);
            under[CANVAS - 1] = if source_has_alpha { over[SOURCE - 1] } else { T::zeroed() };
            continue;
        }
        let (sa, da) =
            (coverage(source_has_alpha, over[SOURCE - 1]), coverage(canvas_has_alpha, under[CANVAS - 1]));
        let either = sa + da - sa * da;
        let gain = if either == 1.0 { 1.0 } else { format.reciprocal(either) };
        // The last lane is filled in below. Computing it too keeps a pixel in one vector.
        let mut made = [0.0; CANVAS];
        for c in 0..CANVAS {
            let (s, d): (f64, f64) = (over[c.min(SOURCE - 1)].into(), under[c].into());
            made[c] = match uses_opacity {
                true => gain * (sa * s + da * d * (1.0 - sa)),
                false => range * gain * (unit * sa * s + unit * da * d * (1.0 - sa)),
            };
        }
        if CANVAS > COLOURS {
            made[CANVAS - 1] = range * if uses_opacity { 1.0 - clipped(either, 1.0) } else { either };
        }
        for c in 0..CANVAS {
            under[c] = T::store(if clamps { clipped(made[c], range) } else { made[c] });
        }
    }
}

/// Limits a value to lie from 0 to `most`. A NaN stays what it is.
#[inline(always)]
fn clipped(value: f64, most: f64) -> f64 {
    let low = if 0.0 > value { 0.0 } else { value };
    if most < low { most } else { low }
}
