//! `EvaluateImages`: each pixel of the result is made from the pixels at the same place in any number of frames.

use super::median::{Median, Order};
use crate::image::Format;
use crate::plain::Stored;
use base::Vectors;
use std::ops::Range;

/// The pixels that are made at a time.
pub(super) const BLOCK: usize = 64;

/// An operator that keeps one number for each sample, and takes the frames in turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fold {
    Sum,
    Mean,
    Least,
    Greatest,
    Product,
    /// The host does not square the first frame's samples.
    RootMeanSquare,
}

enum Operator {
    Fold(Fold),
    Median(Median),
}

/// Some pixels of a frame.
pub struct Frame<'a> {
    pub pixels: &'a [u8],
    /// The samples from one pixel to the next. That includes any palette index, which comes last and is not read.
    pub pitch: usize,
}

pub struct Stack {
    format: Format,
    operator: Operator,
}

impl Stack {
    pub fn fold(format: Format, fold: Fold) -> Self {
        Self { format, operator: Operator::Fold(fold) }
    }

    /// The middle one of the pixels of so many frames.
    pub fn median(format: Format, order: Order, frames: usize) -> Self {
        Self { format, operator: Operator::Median(Median::new(order, frames)) }
    }

    /// The nanoseconds for one pixel of one frame.
    pub fn time(&self) -> f64 {
        let reading = 0.5 * self.format.channels as f64;
        match &self.operator {
            Operator::Fold(_) => reading,
            Operator::Median(median) => reading + median.time(),
        }
    }

    /// Makes the pixels of `target`. Each frame has as many, and there is at least one frame.
    pub fn fill(&self, frames: &[Frame<'_>], target: &mut [u8]) {
        for_format!(self.format, fill(self, frames, target))
    }
}

/// The frames, as samples of their own type.
pub(super) struct Frames<'a, T, const CHANNELS: usize> {
    all: Vec<(&'a [T], usize)>,
    pub format: &'a Format,
}

impl<T: Stored, const CHANNELS: usize> Frames<'_, T, CHANNELS> {
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.all.len()
    }

    #[inline(always)]
    pub fn pixel(&self, frame: usize, place: usize) -> [T; CHANNELS] {
        let (samples, pitch) = self.all[frame];
        *samples[place * pitch..].first_chunk().expect("the frame has this pixel")
    }

    /// A block of one frame's pixels. They are copied to `spare` if they have gaps, or are too few to fill a block.
    #[inline(always)]
    pub fn block<'a>(
        &'a self,
        frame: usize,
        places: &Range<usize>,
        spare: &'a mut [[T; CHANNELS]; BLOCK],
    ) -> &'a [[T; CHANNELS]; BLOCK] {
        let (samples, pitch) = self.all[frame];
        if pitch == CHANNELS
            && let Some(block) = samples.as_chunks().0[places.start..].first_chunk()
        {
            return block;
        }
        for (pixel, place) in spare.iter_mut().zip(places.clone()) {
            *pixel = self.pixel(frame, place);
        }
        spare
    }

    /// Turns ImageMagick 6's opacity into the alpha that the host computes with, or back.
    #[inline(always)]
    pub fn inverted(&self, sample: T) -> T {
        let range = self.format.range;
        match size_of::<T>() {
            4 => T::store(f64::from(range) - sample.into()),
            _ => T::of_bits(range - sample.bits()),
        }
    }
}

fn fill<T: Stored, const CHANNELS: usize>(stack: &Stack, frames: &[Frame<'_>], target: &mut [u8]) {
    let all = frames.iter().map(|frame| (bytemuck::cast_slice(frame.pixels), frame.pitch)).collect();
    let (frames, target) =
        (Frames::<T, CHANNELS> { all, format: &stack.format }, bytemuck::cast_slice_mut(target));
    Vectors::best().run(
        #[inline(always)]
        || match &stack.operator {
            Operator::Fold(fold) => fold.fill(&frames, target),
            Operator::Median(median) => median.fill(&frames, target),
        },
    )
}

#[inline(always)]
fn take_in<T: Stored>(totals: &mut [f64], samples: &[T], step: impl Fn(f64, f64) -> f64) {
    for (total, &sample) in totals.iter_mut().zip(samples) {
        *total = step(*total, sample.into());
    }
}

impl Fold {
    #[inline(always)]
    fn fill<T: Stored, const CHANNELS: usize>(
        self,
        frames: &Frames<'_, T, CHANNELS>,
        target: &mut [[T; CHANNELS]],
    ) {
        let (mut spare, mut with_alpha) =
            ([[T::zeroed(); CHANNELS]; BLOCK], [[T::zeroed(); CHANNELS]; BLOCK]);
        let has_opacity = CHANNELS > 3 && frames.format.bgr;
        for (start, target) in (0..).step_by(BLOCK).zip(target.chunks_mut(BLOCK)) {
            let mut totals = [[0.0; CHANNELS]; BLOCK];
            let totals = totals.as_flattened_mut();
            for frame in 0..frames.count() {
                let mut block = frames.block(frame, &(start..start + target.len()), &mut spare);
                if has_opacity {
                    with_alpha.copy_from_slice(block);
                    with_alpha.iter_mut().for_each(|it| it[CHANNELS - 1] = frames.inverted(it[CHANNELS - 1]));
                    block = &with_alpha;
                }
                // The first frame is added to zero, whatever the operator.
                if frame == 0 { Self::Sum } else { self }.step(totals, block.as_flattened());
            }
            self.finish(totals, frames.count(), frames.format.range.into());
            for (sample, &total) in target.as_flattened_mut().iter_mut().zip(&*totals) {
                *sample = T::store(total);
            }
            if has_opacity {
                target.iter_mut().for_each(|it| it[CHANNELS - 1] = frames.inverted(it[CHANNELS - 1]));
            }
        }
    }

    #[inline(always)]
    fn step<T: Stored>(self, totals: &mut [f64], samples: &[T]) {
        match self {
            Self::Sum | Self::Mean => take_in(totals, samples, |total, sample| sample + total),
            Self::Least => {
                take_in(totals, samples, |total, sample| if sample < total { sample } else { total })
            }
            Self::Greatest => {
                take_in(totals, samples, |total, sample| if sample > total { sample } else { total })
            }
            Self::Product => take_in(totals, samples, |total, sample| sample * total),
            Self::RootMeanSquare => take_in(totals, samples, |total, sample| sample * sample + total),
        }
    }

    #[inline(always)]
    fn finish(self, totals: &mut [f64], count: usize, range: f64) {
        match self {
            Self::Sum | Self::Least | Self::Greatest => {}
            Self::Mean => totals.iter_mut().for_each(|total| *total /= count as f64),
            Self::RootMeanSquare => {
                totals.iter_mut().for_each(|total| *total = (*total / count as f64).sqrt())
            }
            Self::Product => {
                for _ in 1..count {
                    totals.iter_mut().for_each(|total| *total *= 1.0 / range);
                }
            }
        }
    }
}
