//! Laying one image on another through a mask, as ImageMagick 6 does it. That composes a row as usual, and then mixes
//! the result with what the row held before. Where the mask is white, the canvas stays as it was.

use super::{Composite, overlap};
use crate::image::{EPSILON, Format, Sample};
use crate::plain::{Stored, store_all};

/// The pixels that are composed at a time.
const RUN: usize = 128;

/// Blue, green, red and opacity.
type Packet<T> = [T; 4];

/// All three images have such pixels.
pub struct Masked {
    pub format: Format,
    /// The canvas's column at which the source begins.
    pub offset: isize,
    /// Without a plan, the source's pixels are copied, and the rest of their rows is not even mixed.
    pub plan: Option<Composite>,
}

impl Masked {
    /// Changes one row of the canvas, given the rows of the source and of the mask that lie on it.
    pub fn apply(&self, canvas: &mut [u8], source: &[u8], mask: &[u8]) {
        match self.format.sample {
            Sample::U8 => apply::<u8>(self, canvas, source, mask),
            Sample::U16 => apply::<u16>(self, canvas, source, mask),
            Sample::F32 => apply::<f32>(self, canvas, source, mask),
        }
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn apply<T: Stored>(masked: &Masked, canvas: &mut [u8], source: &[u8], mask: &[u8]) {
    let canvas: &mut [Packet<T>] = bytemuck::cast_slice_mut(canvas);
    let [source, mask]: [&[Packet<T>]; 2] = [source, mask].map(bytemuck::cast_slice);
    let covered = overlap(canvas.len(), masked.offset, source.len());
    let source = &source[overlap(source.len(), masked.offset.saturating_neg(), canvas.len())];
    let columns = if masked.plan.is_some() { 0..canvas.len() } else { covered.clone() };
    let mut composed = [[T::zeroed(); 4]; RUN];
    for (old, left) in canvas[columns.clone()].chunks_mut(RUN).zip(columns.step_by(RUN)) {
        let (new, shift) = (&mut composed[..old.len()], covered.start as isize - left as isize);
        new.copy_from_slice(old);
        let over = &source[overlap(source.len(), -shift, old.len())];
        let under = &mut new[overlap(old.len(), shift, source.len())];
        match &masked.plan {
            Some(plan) => plan.lay(bytemuck::cast_slice(over), 4, bytemuck::cast_slice_mut(under)),
            None => under.copy_from_slice(over),
        }
        mix(masked.format, old, new, &mask[left..]);
    }
}

#[inline(always)]
fn mix<T: Stored>(format: Format, old: &mut [Packet<T>], new: &[Packet<T>], mask: &[Packet<T>]) {
    let range = f64::from(format.range);
    // Each step is a loop of its own, so that the compiler does it in vectors.
    let (unit, [mut intensities, mut opacities]) = (1.0 / range, [[0.0; RUN]; 2]);
    for (intensity, &[blue, green, red, _]) in intensities.iter_mut().zip(mask) {
        *intensity = 0.212656 * red.into() + 0.715158 * green.into() + 0.072186 * blue.into();
    }
    // The old pixel's opacity counts even in an image without transparency. The mask stands for the new one's.
    opacities.iter_mut().zip(&*old).for_each(|(opacity, old)| *opacity = old[3].into());
    let [mut above, mut below, mut gains] = [[0.0; RUN]; 3];
    for i in 0..RUN {
        (above[i], below[i]) = (1.0 - unit * intensities[i], 1.0 - unit * opacities[i]);
        gains[i] = format.reciprocal(1.0 - unit * unit * intensities[i] * opacities[i]);
    }
    let (mut values, mut mixed) = ([[0.0; 4]; RUN], [[T::zeroed(); 4]; RUN]);
    for ((old, new), i) in old.iter().zip(new).zip(0..RUN) {
        for c in 0..4 {
            values[i][c] =
                gains[i] * (above[i] * new[c].into() + below[i] * old[c].into() * (1.0 - above[i]));
        }
    }
    store_all(values.as_flattened(), mixed.as_flattened_mut());
    for ((old, new), i) in old.iter_mut().zip(new).zip(0..RUN) {
        let is_white = (intensities[i] - range).abs() < EPSILON;
        if !is_white {
            *old = mixed[i];
            old[3] = new[3];
        }
    }
}
