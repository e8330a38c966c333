//! The picture that `-compare` makes: the first image, under one colour where the second differs from it and under
//! another elsewhere. The host makes a whole image for each step. Here a run of pixels goes through them all.

use super::distortion::{RUN, Table};
use super::{Composite, Gaps, Resemblance};
use crate::image::Sample::{F32, U8, U16};
use crate::packing::Packing;
use crate::plain::Stored;

/// When two pixels count as different.
pub enum Criterion<'a> {
    /// The square of a gap reaches this.
    Gap(f64),
    Unlike(Resemblance<'a>),
}

/// The images are gray or RGB. The result has the same colours, an alpha and no palette.
pub struct Highlights<'a> {
    pub gaps: Gaps,
    pub criterion: Criterion<'a>,
    /// A background colour, and the plan that lays the first image on it. Without these, its colours are copied.
    pub background: Option<([f64; 5], Composite)>,
    /// The colours for pixels that are the same and for those that differ, as [`Packing::arrange`] gives them.
    pub lights: [[f64; 5]; 2],
    /// The plan that lays those on the result.
    pub plan: Composite,
}

impl Highlights<'_> {
    /// Makes one row of the result from the same row of each image.
    pub fn make(&self, result: &mut [u8], rows: [&[u8]; 2]) {
        let Packing { format, .. } = self.gaps.images[0];
        let make = match (format.sample, format.colours) {
            (U8, 1) => make::<u8, 1, 2>,
            (U8, _) => make::<u8, 3, 4>,
            (U16, 1) => make::<u16, 1, 2>,
            (U16, _) => make::<u16, 3, 4>,
            (F32, 1) => make::<f32, 1, 2>,
            (F32, _) => make::<f32, 3, 4>,
        };
        make(self, result, rows);
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn make<T: Stored, const COLOURS: usize, const CHANNELS: usize>(
    highlights: &Highlights<'_>,
    result: &mut [u8],
    rows: [&[u8]; 2],
) {
    let gaps @ Gaps { images, have_alpha, .. } = highlights.gaps;
    let stored = |colour: [f64; 5]| std::array::from_fn::<_, CHANNELS, _>(|c| T::store(colour[c]));
    let (colours, opaque) = (highlights.lights.map(stored), T::store(images[0].opaque()));
    let result = bytemuck::cast_slice_mut::<_, T>(result).as_chunks_mut::<CHANNELS>().0;
    let (mut table, mut marks, mut lights) = (Table::new(&gaps), [false; RUN], [colours[0]; RUN]);
    for (made, (first, second)) in result.chunks_mut(RUN).zip(gaps.runs::<T>(rows)) {
        match &highlights.criterion {
            &Criterion::Gap(threshold) => marks = table.marks((first, second), threshold),
            Criterion::Unlike(resemblance) => {
                let pairs = first.chunks_exact(images[0].pitch).zip(second.chunks_exact(images[1].pitch));
                for (mark, (own, other)) in marks.iter_mut().zip(pairs) {
                    let own = images[0].pixel::<T, COLOURS>(own, have_alpha[0]);
                    *mark = !resemblance
                        .holds::<COLOURS>(&own, &images[1].pixel::<T, COLOURS>(other, have_alpha[1]));
                }
            }
        }
        lights.iter_mut().zip(&marks).for_each(|(light, &differs)| *light = colours[usize::from(differs)]);
        if let Some((colour, plan)) = &highlights.background {
            made.fill(stored(*colour));
            plan.lay(
                bytemuck::cast_slice(first),
                images[0].pitch,
                bytemuck::cast_slice_mut(made.as_flattened_mut()),
            );
            made.iter_mut().for_each(|pixel| pixel[COLOURS] = opaque);
        } else {
            for (pixel, own) in made.iter_mut().zip(first.chunks_exact(images[0].pitch)) {
                pixel[..COLOURS].copy_from_slice(&own[..COLOURS]);
                pixel[COLOURS] = opaque;
            }
        }
        let lights = bytemuck::cast_slice(lights[..made.len()].as_flattened());
        highlights.plan.lay(lights, CHANNELS, bytemuck::cast_slice_mut(made.as_flattened_mut()));
    }
}
