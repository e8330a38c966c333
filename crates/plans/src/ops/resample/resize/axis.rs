//! One direction of a resize: which pixels make each new one, and with what weights.

use super::filter::Curve;
use crate::raw;
use serde::{Deserialize, Serialize};

use crate::image::{EPSILON, Format, Sample};
use base::error::{Reason, Result, decline_if, ensure};
use base::limits::{MAX_FILTER_SUPPORT, MAX_RESIZE_WEIGHTS};
use std::collections::HashMap;
use std::ops::Range;

/// Everything here is in double and in the host's order: at simple ratios the ends of a window
/// fall on ties, which only the epsilons settle.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Axis {
    pub from: usize,
    pub to: usize,
    factor: f64,
    /// How far the filter reaches, in its own distances.
    reach: f64,
    /// Half the window, in source pixels.
    radius: f64,
    /// From source pixels to the filter's distances.
    scale: f64,
    /// Whether the filter is wider than a pixel.
    pub blends: bool,
}

/// An axis's windows and weights, for `TABLE` in `kernels/resample/resize.cl`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Table {
    /// For each new pixel: its first source pixel, their number, where their weights start, and
    /// the pixel that copied channels come from.
    #[serde(with = "raw")]
    pub spans: Vec<[i32; 4]>,
    #[serde(with = "raw")]
    pub weights: Vec<f64>,
    /// For each pixel that the spans count, its place in the source. That is its own number, unless the source stands
    /// for an enlargement of itself.
    #[serde(with = "raw")]
    pub places: Vec<u32>,
    /// The largest sum of one window's absolute weights.
    pub gain: f64,
}

impl Axis {
    pub fn new(from: usize, to: usize, factor: f64, reach: f64) -> Result<Self> {
        let stretch = (1.0 / factor + EPSILON).max(1.0);
        let radius = stretch * reach;
        let scale = if radius < 0.5 { 1.0 } else { 1.0 / stretch };
        let axis = Self { from, to, factor, reach, radius: radius.max(0.5), scale, blends: radius > 0.5 };
        if to * axis.most_taps() > MAX_RESIZE_WEIGHTS {
            return Err(Reason::TooManyWeights.with(&[&MAX_RESIZE_WEIGHTS]));
        }
        Ok(axis)
    }

    pub fn validate(&self) -> Result<()> {
        let Self { from, to, factor, reach, .. } = *self;
        let is_near = (factor * from as f64 / to as f64 - 1.0).abs() <= 4.0 * f64::EPSILON;
        ensure(is_near && (0.0..=MAX_FILTER_SUPPORT).contains(&reach), "a factor or a reach is wrong")?;
        ensure(*self == Self::new(from, to, factor, reach)?, "an axis does not follow from its factor")
    }

    /// Checks that a table's spans lie within this axis's windows and have weights, and that it reads a source of this
    /// `length`. Neither spans nor places may go backwards, and no place may be skipped.
    pub fn check(&self, table: &Table, length: usize) -> Result<()> {
        let fits = |(position, span): (usize, &[i32; 4])| {
            let ([first, count, offset, nearest], window) =
                (span.map(|n| n as u32 as usize), self.window(position));
            (window.start <= first && first + count <= window.end)
                && (first..first + count).contains(&nearest)
                && offset + count <= table.weights.len()
        };
        let Table { spans, places, weights, .. } = table;
        let is_whole =
            spans.len() == self.to && places.len() == self.from && weights.len() <= MAX_RESIZE_WEIGHTS;
        let suits = is_whole
            && spans.iter().enumerate().all(fits)
            && spans.is_sorted_by(|[first, count, ..], [next, more, ..]| {
                first <= next && first + count <= next + more
            })
            && places.is_sorted_by(|place, next| next.checked_sub(*place).is_some_and(|step| step <= 1))
            && places.last().is_some_and(|&last| (last as usize) < length);
        ensure(suits, "a table does not suit its axis")
    }

    /// An upper bound on the length of a window.
    pub fn most_taps(&self) -> usize {
        self.most_read(1)
    }

    /// The length of a typical window.
    pub fn taps(&self) -> f64 {
        (2.0 * self.radius).min(self.from as f64)
    }

    /// An upper bound on the number of source pixels that `count` neighbouring new pixels read.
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

    /// The weights of one new pixel's window, before they are normalised.
    fn weights(&self, position: usize, curve: &dyn Curve) -> impl Iterator<Item = f64> {
        let centre = self.centre(position);
        self.window(position).map(move |i| curve.weight(self.scale * (i as f64 - centre + 0.5)))
    }

    /// An estimate of [`Table::gain`] from three windows. Admission uses it to guess which precision's
    /// program will be needed. The precision itself follows from the whole table.
    pub fn likely_gain(&self, curve: &dyn Curve, format: &Format) -> f64 {
        let mut table = Table::default();
        for position in [0, self.to / 3, self.to / 2] {
            table.add(self.weights(position, curve), format);
        }
        table.gain
    }

    pub fn table(&self, curve: &dyn Curve, format: &Format) -> Result<Table> {
        let mut table = Table { places: (0..self.from as u32).collect(), ..Table::default() };
        // A window's start minus its centre is exact, so windows that agree in it and in their length
        // have the very same weights. At simple ratios that is nearly all of them.
        let mut known = HashMap::new();
        for position in 0..self.to {
            let (centre, window) = (self.centre(position), self.window(position));
            decline_if(window.is_empty(), Reason::PixelUnwritten)?;
            let key = ((window.start as f64 - centre).to_bits(), window.len());
            let offset =
                *known.entry(key).or_insert_with(|| table.add(self.weights(position, curve), format));
            let nearest = (centre.clamp(window.start as f64, window.end as f64 - 1.0) + 0.5) as usize;
            table.spans.push([window.start, window.len(), offset, nearest].map(|number| number as i32));
        }
        decline_if(!table.weights.iter().all(|weight| weight.is_finite()), Reason::FilterWeightsOverflow)?;
        // Zero times an infinite sample is not zero, and only floats can be infinite.
        if format.sample != Sample::F32 {
            table.drop_zeros();
        }
        Ok(table)
    }
}

impl Table {
    /// The places in the source that these of its pixels, as the spans count them, are at.
    pub fn places_of(&self, numbers: Range<usize>) -> Range<usize> {
        self.places[numbers.start] as usize..self.places[numbers.end - 1] as usize + 1
    }

    /// Drops the weights of zero from both ends of each span, as far as the spans stay in order. They are half of all
    /// weights in a Triangle with a `filter:support` of 2, which WordPress uses.
    fn drop_zeros(&mut self) {
        let needed = |&[first, count, offset, nearest]: &[i32; 4]| {
            let counts = |i: &i32| *i == nearest || self.weights[(offset + i - first) as usize] != 0.0;
            let mut taps = (first..first + count).filter(counts);
            let start = taps.next().unwrap_or(first);
            start..taps.next_back().unwrap_or(start) + 1
        };
        let mut ranges: Vec<_> = self.spans.iter().map(needed).collect();
        for i in 1..ranges.len() {
            let back = ranges.len() - 1 - i;
            ranges[i].end = ranges[i].end.max(ranges[i - 1].end);
            ranges[back].start = ranges[back].start.min(ranges[back + 1].start);
        }
        for ([first, count, offset, _], range) in self.spans.iter_mut().zip(ranges) {
            (*first, *count, *offset) =
                (range.start, range.end - range.start, *offset + range.start - *first);
        }
    }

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
    use crate::ops::resample::resize::{Filter, Tuned, Tuning};

    #[test]
    fn whole_samples_get_the_same_weights_without_the_zeros() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut dropped = 0;
        for filter in Filter::ALL.repeat(4) {
            let curve = Tuned::new(filter, &Tuning { support: Some(3.0), ..Tuning::default() }).unwrap();
            let (from, to) = (6 * random.usize(1..8), 6 * random.usize(1..8));
            let axis = Axis::new(from, to, to as f64 / from as f64, curve.reach()).unwrap();
            let tables = [Sample::F32, Sample::U16]
                .map(|it| axis.table(&curve, &Format::new(it, 65535, 1, false)).unwrap());
            axis.check(&tables[1], from).unwrap();
            let [(all, all_taps), (kept, kept_taps)] = tables.each_ref().map(|table| {
                let taps = table.spans.iter().flat_map(|&[first, count, offset, _]| {
                    (0..count).map(move |t| (first + t, table.weights[(offset + t) as usize]))
                });
                (taps.clone().count(), Vec::from_iter(taps.filter(|tap| tap.1 != 0.0)))
            });
            assert_eq!(all_taps, kept_taps, "{filter:?} {from} {to}");
            dropped += all - kept;
        }
        assert!(dropped > 0);
    }

    #[test]
    fn shared_weights_are_each_windows_own_and_bounds_hold() {
        let (mut random, format) = (fastrand::Rng::with_seed(1), Format::new(Sample::F32, 1, 1, false));
        for filter in Filter::ALL.repeat(6) {
            let curve = Tuned::new(filter, &Tuning::default()).unwrap();
            let unit = random.usize(1..30);
            let (from, to) = (unit * random.usize(1..8), unit * random.usize(1..8) + random.usize(..2));
            let axis = Axis::new(from, to, to as f64 * (1.0 / from as f64), curve.reach()).unwrap();
            let table = axis.table(&curve, &format).unwrap();
            axis.validate().and(axis.check(&table, from)).unwrap();
            for (position, span) in table.spans.iter().enumerate() {
                let [first, count, offset, nearest] = span.map(|number| number as usize);
                let mut own = Table::default();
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
