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
    let (unit, mut values) = (1.0 / range, [[0.0; 4]; RUN]);
    for (((old, new), &[blue, green, red, _]), made) in old.iter().zip(new).zip(mask).zip(&mut values) {
        let intensity = 0.212656 * red.into() + 0.715158 * green.into() + 0.072186 * blue.into();
        let (old, new): (Packet<f64>, Packet<f64>) =
            (std::array::from_fn(|c| old[c].into()), std::array::from_fn(|c| new[c].into()));
        if (intensity - range).abs() < EPSILON {
            *made = old;
            continue;
        }
        // The mask stands for the new pixel's opacity. The old one's counts even in an image without transparency.
        let (above, below) = (1.0 - unit * intensity, 1.0 - unit * old[3]);
        let either = 1.0 - unit * unit * intensity * old[3];
        let gain = if either == 1.0 { 1.0 } else { format.reciprocal(either) };
        for c in 0..4 {
            made[c] = gain * (above * new[c] + below * old[c] * (1.0 - above));
        }
        made[3] = new[3];
    }
    store_all(values.as_flattened(), old.as_flattened_mut());
}
