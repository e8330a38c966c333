//! `ScaleImage`: each pixel of the result is the average of the area that it covers.

use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Alpha, Shape};
use crate::operation::Operation;
use crate::ops::moving;
use crate::plain::{Plain, Stored};
use crate::program::Program;
use base::error::Result;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::OnceLock;

/// The taps along one axis.
#[derive(Clone, Debug)]
struct Spans {
    /// Output `i` has the taps from `starts[i]` up to `starts[i + 1]`.
    starts: Vec<u32>,
    sources: Vec<u32>,
    weights: Vec<f64>,
}

impl Spans {
    /// Shares `from` source pixels out among `to` outputs. When 3 become 2, the first output takes source 0 and half of
    /// source 1. Rounding adds up along the axis as in the host, which leaves some taps with next to no weight. Beside
    /// a transparent area those alone decide the colour.
    fn new(from: usize, to: usize) -> Self {
        let mut spans = Self { starts: vec![0], sources: Vec::new(), weights: Vec::new() };
        let amount = to as f64 / from as f64;
        let (mut source, mut left, mut room) = (0, amount, 1.0);
        while spans.starts.len() <= to {
            spans.sources.push(source.min(from - 1) as u32);
            spans.weights.push(left.min(room));
            if left < room {
                (room, left) = (room - left, 0.0);
            } else {
                (left, room) = (left - room, 1.0);
                spans.starts.push(spans.sources.len() as u32);
            }
            if left <= 0.0 {
                (source, left) = (source + 1, amount);
            }
        }
        spans
    }

    #[inline(always)]
    fn taps(&self, output: usize) -> impl Iterator<Item = (usize, f64)> {
        let taps = self.starts[output] as usize..self.starts[output + 1] as usize;
        self.sources[taps.clone()]
            .iter()
            .map(|&source| source as usize)
            .zip(self.weights[taps].iter().copied())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scale {
    input: Shape,
    size: (usize, usize),
    /// The taps across, and those down.
    #[serde(skip)]
    spans: OnceLock<[Spans; 2]>,
}

impl Scale {
    /// Every channel is scaled, and those that the format names are weighted by alpha.
    pub fn new(input: Shape, size: (usize, usize)) -> Result<Self> {
        Self { input, size, spans: OnceLock::new() }.validated()
    }

    fn spans(&self) -> &[Spans; 2] {
        let Self { input, size, .. } = self;
        self.spans.get_or_init(|| [Spans::new(input.width, size.0), Spans::new(input.height, size.1)])
    }
}

impl Operation for Scale {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.input]
    }

    fn output(&self) -> Shape {
        Shape { width: self.size.0, height: self.size.1, ..self.input }
    }

    fn validate(&self) -> Result<()> {
        self.output().validate()
    }

    fn program(&self) -> Program {
        moving::program(&self.input.format)
    }

    fn cost(&self) -> Cost {
        let (input, output) = (self.input, self.output());
        let between = Shape { height: output.height, ..input };
        let (host, slowdown) =
            (if input.format.bgr { 0.5 } else { 1.0 }, moving::black_plane_slowdown(&input.format));
        Cost::of(input.samples(), 3.0 * host, 0.35 * slowdown, 0.005)
            + Cost::of(between.samples(), 3.0 * host, 0.6, 0.005)
            + Cost::of(output.samples(), 4.0 * host, 0.9 * slowdown, 0.01)
    }

    fn host_serial_share(&self) -> f64 {
        1.0
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let upload = |spans: &'a Spans| {
            (band.table(&spans.starts), band.table(&spans.sources), band.reals(&spans.weights))
        };
        let ([x, y], format) = (self.spans().each_ref().map(upload), &self.input.format);
        let (source, channels) = (&band.sources[0], &(format.channels as i32));
        band.launch(
            c"scale",
            moving::each_sample(band, format),
            &[source, &band.target, &band.rows, format, channels, &x.0, &x.1, &x.2, &y.0, &y.1, &y.2],
        );
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        let Spans { starts, sources, .. } = &self.spans()[1];
        sources[starts[rows.start] as usize] as usize..sources[starts[rows.end] as usize - 1] as usize + 1
    }

    fn plain(&self) -> Option<&dyn Plain> {
        Some(self)
    }
}

impl Plain for Scale {
    fn fill(&self, first: usize, source: &[u8], rows: Range<usize>, target: &mut [u8]) {
        for_format!(self.input.format, scale_rows(self, (first, source), rows, target))
    }
}

/// This mirrors the kernel `scale`, but shares each sum down a column among the pixels that need it.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn scale_rows<T: Stored, const CHANNELS: usize>(
    plan: &Scale,
    (first_row, source): (usize, &[u8]),
    rows: Range<usize>,
    target: &mut [u8],
) {
    let source: &[[T; CHANNELS]] = bytemuck::cast_slice(source);
    let target: &mut [[T; CHANNELS]] = bytemuck::cast_slice_mut(target);
    let ([across, down], Shape { width, format, .. }) = (plan.spans(), plan.input);
    let (range, is_opacity) = (f64::from(format.range), format.alpha == Alpha::Opacity);
    let unit = 1.0 / range;
    let alpha_of = |last: f64| unit * if is_opacity { range - last } else { last };
    // A channel that is not weighted is multiplied by one. Choosing by bits keeps a pixel in one vector.
    let weighted: [u64; CHANNELS] = std::array::from_fn(|c| u64::MAX * u64::from(format.weighted >> c & 1));
    let ones = weighted.map(|bits| !bits & 1f64.to_bits());
    let times = |factor: f64, pixel: [f64; CHANNELS]| -> [f64; CHANNELS] {
        std::array::from_fn(|c| f64::from_bits(factor.to_bits() & weighted[c] | ones[c]) * pixel[c])
    };
    let covered = |pixel: &[T; CHANNELS]| {
        // Without this, the compiler makes vectors across pixels, and spends its time shuffling them.
        std::hint::black_box(());
        times(alpha_of(pixel[CHANNELS - 1].into()), pixel.map(T::into))
    };
    let (mut sums, mut averages) = (vec![[0.0; CHANNELS]; width + 1], vec![[0.0; CHANNELS]; plan.size.0]);
    // Every pixel gets the same number of taps, so that the processor can predict the loop over them. The extra ones
    // read a sum that stays zero.
    let most_taps = (0..plan.size.0).map(|x| across.taps(x).count()).max().unwrap_or(1);
    let evened = |x| across.taps(x).chain(std::iter::repeat((width, 0.0))).take(most_taps);
    let even_taps: Vec<_> = (0..plan.size.0).flat_map(evened).collect();
    for (y, row) in rows.zip(target.chunks_exact_mut(plan.size.0)) {
        let mut is_first = true;
        let mut lines =
            down.taps(y).map(|(line, weight)| (&source[(line - first_row) * width..][..width], weight));
        while let Some((pixels, weight)) = lines.next() {
            let starts = std::mem::take(&mut is_first);
            let so_far = |sum: f64| if starts { 0.0 } else { sum };
            // Two lines at once halve the passes over the sums, and keep the memory busier.
            match (lines.next(), format.weighted) {
                (Some((below, its_weight)), 0) => {
                    let pairs = sums.as_flattened_mut().iter_mut().zip(pixels.as_flattened());
                    for ((sum, &first), &second) in pairs.zip(below.as_flattened()) {
                        *sum = so_far(*sum) + weight * first.into() + its_weight * second.into();
                    }
                }
                (None, 0) => {
                    let pairs = sums.as_flattened_mut().iter_mut().zip(pixels.as_flattened());
                    pairs.for_each(|(sum, &sample)| *sum = so_far(*sum) + weight * sample.into());
                }
                (Some((below, its_weight)), _) => {
                    for ((sum, first), second) in sums.iter_mut().zip(pixels).zip(below) {
                        let (first, second) = (covered(first), covered(second));
                        *sum = std::array::from_fn(|c| {
                            so_far(sum[c]) + weight * first[c] + its_weight * second[c]
                        });
                    }
                }
                (None, _) => {
                    for (sum, pixel) in sums.iter_mut().zip(pixels) {
                        let pixel = covered(pixel);
                        *sum = std::array::from_fn(|c| so_far(sum[c]) + weight * pixel[c]);
                    }
                }
            }
        }
        for (pixel, taps) in averages.iter_mut().zip(even_taps.chunks_exact(most_taps)) {
            let mut sum = [0.0; CHANNELS];
            for &(column, weight) in taps {
                let part = &sums[column];
                (0..CHANNELS).for_each(|c| sum[c] += weight * part[c]);
            }
            if format.weighted != 0 {
                sum = times(format.reciprocal(alpha_of(sum[CHANNELS - 1])), sum);
            }
            if format.alpha == Alpha::Unused {
                sum[CHANNELS - 1] = 0.0;
            }
            *pixel = sum;
        }
        let pairs = row.as_flattened_mut().iter_mut().zip(averages.as_flattened());
        pairs.for_each(|(sample, &average)| *sample = T::store(average));
    }
}
