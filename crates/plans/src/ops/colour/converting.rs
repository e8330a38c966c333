//! Giving each pixel the colour that the caller's own function makes of it, as for an ICC profile. It has no kernel.

use crate::image::{Alpha, Format, Shape};
use crate::kernelless::Kernelless;
use crate::plain::{Plain, Stored};
use std::ops::Range;

/// `convert` changes the first so many colours of a batch. That has a row of `RUN` samples from 0 to 1 for each channel,
/// with red before blue. Alpha stays.
pub struct Converting<F, const RUN: usize> {
    pub input: Shape,
    /// The result's format. It has alpha if the input does.
    pub format: Format,
    /// The channels that `convert` makes. A single one serves for red, green and blue.
    pub made: usize,
    /// The nanoseconds that a pixel takes.
    pub time: f64,
    pub convert: F,
}

type Batch<const RUN: usize> = [[f32; RUN]; 4];

/// The row of a batch that has this sample of a pixel.
fn row_of(format: &Format, sample: usize) -> usize {
    if format.bgr && sample < 3 { 2 - sample } else { sample }
}

impl<F: Fn(&mut Batch<RUN>, usize) + Send + Sync, const RUN: usize> Kernelless for Converting<F, RUN> {
    fn shapes(&self) -> [Shape; 2] {
        [self.input, Shape { format: self.format, ..self.input }]
    }

    fn time_per_sample(&self) -> f64 {
        self.time / self.input.format.channels as f64
    }
}

impl<F: Fn(&mut Batch<RUN>, usize) + Send + Sync, const RUN: usize> Plain for Converting<F, RUN> {
    fn fill(&self, _: usize, source: &[u8], _: Range<usize>, target: &mut [u8]) {
        let (from, to, mut batch) = (&self.input.format, &self.format, [[0.0; RUN]; 4]);
        for (run, made) in
            source.chunks(RUN * from.pixel_bytes()).zip(target.chunks_mut(RUN * to.pixel_bytes()))
        {
            for (c, row) in (0..from.colours).map(|c| (c, row_of(from, c))) {
                for_format!(from, spread(run, c, from, &mut batch[row]));
            }
            (self.convert)(&mut batch, run.len() / from.pixel_bytes());
            for c in 0..to.colours {
                for_format!(to, gather(made, c, to, &batch[row_of(to, c).min(self.made - 1)]));
            }
            for_format!(to, keep_alpha(run, from, made, to));
        }
    }

    fn is_pointwise(&self) -> bool {
        true
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn spread<T: Stored, const CHANNELS: usize>(pixels: &[u8], channel: usize, format: &Format, row: &mut [f32]) {
    let (pixels, unit) = (bytemuck::cast_slice::<_, [T; CHANNELS]>(pixels), 1.0 / f64::from(format.range));
    for (sample, pixel) in row.iter_mut().zip(pixels) {
        *sample = (unit * pixel[channel.min(CHANNELS - 1)].into()) as f32;
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn gather<T: Stored, const CHANNELS: usize>(pixels: &mut [u8], channel: usize, format: &Format, row: &[f32]) {
    let (pixels, range) = (bytemuck::cast_slice_mut::<_, [T; CHANNELS]>(pixels), f64::from(format.range));
    for (pixel, &sample) in pixels.iter_mut().zip(row) {
        pixel[channel.min(CHANNELS - 1)] = T::store(range * f64::from(sample));
    }
}

/// Copies the last sample of each pixel, if the result has alpha.
pub(super) fn keep_alpha<T: Stored, const CHANNELS: usize>(
    source: &[u8],
    from: &Format,
    target: &mut [u8],
    to: &Format,
) {
    if to.alpha != Alpha::None {
        let pixels = bytemuck::cast_slice::<_, T>(source).chunks_exact(from.channels);
        let made = bytemuck::cast_slice_mut::<_, [T; CHANNELS]>(target);
        made.iter_mut().zip(pixels).for_each(|(pixel, old)| pixel[CHANNELS - 1] = old[old.len() - 1]);
    }
}
