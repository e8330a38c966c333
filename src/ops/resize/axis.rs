//! One direction of a resize: which pixels make each new one, and with what weights.

use super::Curve;
use crate::error::{Error, Result, decline_if};
use crate::image::{EPSILON, Format};
use crate::limits::MAX_RESIZE_WEIGHTS;
use std::collections::HashMap;
use std::ops::Range;

/// Everything here is in double and in the host's order: at simple ratios the ends of a window
/// fall on ties, which only the epsilons settle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub from: usize,
    pub to: usize,
    factor: f64,
    /// Half the window, in source pixels.
    radius: f64,
    /// From source pixels to the filter's distances.
    scale: f64,
    /// Whether the filter is wider than a pixel.
    pub blends: bool,
}

/// An axis's windows and weights, for `TABLE` in `kernels/resize.cl`.
pub(super) struct Table {
    /// For each new pixel: its first source pixel, their number, where their weights start, and
    /// the pixel that copied channels come from.
    pub spans: Vec<[i32; 4]>,
    pub weights: Vec<f64>,
    /// The largest sum of one window's absolute weights.
    pub gain: f64,
}

impl Axis {
    pub fn new(from: usize, to: usize, factor: f64, reach: f64) -> Result<Self> {
        let stretch = (1.0 / factor + EPSILON).max(1.0);
        let radius = stretch * reach;
        let scale = if radius < 0.5 { 1.0 } else { 1.0 / stretch };
        let axis = Self { from, to, factor, radius: radius.max(0.5), scale, blends: radius > 0.5 };
        if to * axis.most_taps() > MAX_RESIZE_WEIGHTS {
            return Err(Error::unsupported(format!("a side needs over {MAX_RESIZE_WEIGHTS} weights")));
        }
        Ok(axis)
    }

    /// No window is longer.
    pub fn most_taps(&self) -> usize {
        self.most_read(1)
    }

    /// The length of a typical window.
    pub fn taps(&self) -> f64 {
        (2.0 * self.radius).min(self.from as f64)
    }

    /// No run of `count` new pixels reads more.
    pub fn most_read(&self, count: usize) -> usize {
        (((count - 1) as f64 / self.factor + 2.0 * self.radius + 2.0) as usize).min(self.from)
    }

    fn centre(&self, position: usize) -> f64 {
        (position as f64 + 0.5) / self.factor + EPSILON
    }

    fn window(&self, position: usize) -> Range<usize> {
        let centre = self.centre(position);
        (centre - self.radius + 0.5) as usize..((centre + self.radius + 0.5) as usize).min(self.from)
    }

    /// The source pixels that these new ones read. Never empty.
    pub fn read_by(&self, positions: Range<usize>) -> Range<usize> {
        let start = self.window(positions.start).start.min(self.from - 1);
        start..self.window(positions.end.max(1) - 1).end.max(start + 1)
    }

    pub fn table(&self, curve: &dyn Curve, format: &Format) -> Result<Table> {
        let mut table = Table { spans: Vec::with_capacity(self.to), weights: Vec::new(), gain: 0.0 };
        // A window's start minus its centre is exact, so windows that agree in it and in their length
        // have the very same weights. At simple ratios that is nearly all of them.
        let mut known = HashMap::new();
        for position in 0..self.to {
            let (centre, window) = (self.centre(position), self.window(position));
            decline_if(window.is_empty(), "the host leaves a pixel unwritten at this ratio")?;
            let key = ((window.start as f64 - centre).to_bits(), window.len());
            let offset = *known.entry(key).or_insert_with(|| {
                let distances = window.clone().map(|i| self.scale * (i as f64 - centre + 0.5));
                table.add(distances.map(|distance| curve.weight(distance)), format)
            });
            let nearest = (centre.clamp(window.start as f64, window.end as f64 - 1.0) + 0.5) as usize;
            table.spans.push([window.start, window.len(), offset, nearest].map(|number| number as i32));
        }
        decline_if(!table.weights.iter().all(|weight| weight.is_finite()), "the filter's weights overflow")?;
        Ok(table)
    }
}

impl Table {
    /// Appends one window's weights, normalised, and returns where they start.
    fn add(&mut self, weights: impl Iterator<Item = f64>, format: &Format) -> usize {
        let offset = self.weights.len();
        self.weights.extend(weights);
        let added = &mut self.weights[offset..];
        let sum: f64 = added.iter().sum();
        let scale = if sum == 0.0 { 1.0 } else { format.reciprocal(sum) };
        added.iter_mut().for_each(|weight| *weight *= scale);
        self.gain = self.gain.max(added.iter().map(|weight| weight.abs()).sum());
        offset
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::Sample;
    use crate::ops::resize::{Filter, Tuned, Tuning};

    #[test]
    fn shared_weights_are_each_windows_own_and_bounds_hold() {
        let (mut random, format) = (fastrand::Rng::with_seed(1), Format::new(Sample::F32, 1, 1, false));
        for filter in Filter::ALL.repeat(6) {
            let curve = Tuned::new(filter, &Tuning::default()).unwrap();
            let unit = random.usize(1..30);
            let (from, to) = (unit * random.usize(1..8), unit * random.usize(1..8) + random.usize(..2));
            let axis = Axis::new(from, to, to as f64 * (1.0 / from as f64), curve.reach()).unwrap();
            let table = axis.table(&curve, &format).unwrap();
            for (position, span) in table.spans.iter().enumerate() {
                let [first, count, offset, nearest] = span.map(|number| number as usize);
                let mut own = Table { spans: Vec::new(), weights: Vec::new(), gain: 0.0 };
                let distance = |i| axis.scale * (i as f64 - axis.centre(position) + 0.5);
                own.add((first..first + count).map(|i| curve.weight(distance(i))), &format);
                assert_eq!(own.weights, table.weights[offset..offset + count], "{filter:?} {from} {to}");
                assert!((first..first + count).contains(&nearest) && count <= axis.most_taps());

                let run = random.usize(1..=to - position);
                let read = axis.read_by(position..position + run);
                assert!(
                    read.start == first && read.end >= first + count && read.len() <= axis.most_read(run)
                );
            }
        }
    }
}
