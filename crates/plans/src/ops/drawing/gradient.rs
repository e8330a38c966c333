//! A gradient between two colours, which is laid over what the canvas holds.

use crate::image::{Alpha, Format};
use crate::ops::composite::clipped;
use crate::packing::Packing;
use crate::plain::{Stored, store_all};

/// The pixels whose weights are computed at a time, in vectors.
const RUN: usize = 64;

/// A column and a row.
pub type Point = [f64; 2];

/// Where a gradient has its first colour, and where its last.
#[derive(Clone, Copy, Debug)]
pub enum Course {
    Linear {
        end: Point,
    },
    /// An ellipse, turned by an angle in radians.
    Radial {
        centre: Point,
        radii: Point,
        angle: f64,
    },
}

pub struct Gradient {
    /// It has no palette.
    pub canvas: Packing,
    /// Where a linear gradient begins. In any gradient, the host gives this pixel the colour of the one to its left.
    pub start: Point,
    pub course: Course,
    /// The two colours, as [`Packing::arrange`] gives them.
    pub stops: [[f64; 5]; 2],
}

impl Gradient {
    /// A narrower row takes as long as one of this width.
    pub const LEAST_WIDTH: usize = RUN;

    /// Paints row `y` of the canvas.
    pub fn paint(&self, y: usize, row: &mut [u8]) {
        for_format!(self.canvas.format, paint(self, y as f64, row))
    }

    /// How far along the gradient each of these columns lies: 0 at the first colour, and 1 at the last.
    #[inline(always)]
    fn progress(&self, columns: [f64; RUN], y: f64) -> [f64; RUN] {
        let (format, mut all) = (self.canvas.format, columns);
        match self.course {
            Course::Linear { end } => {
                let (across, down) = (end[0] - self.start[0], end[1] - self.start[1]);
                let length = (across * across + down * down).sqrt();
                let (per_length, dy) = (format.reciprocal(length), y - self.start[1]);
                for x in &mut all {
                    // The distance cancels, but leaves its rounding errors.
                    let dx = *x - self.start[0];
                    let distance = (dx * dx + dy * dy).sqrt();
                    *x = format.reciprocal(length * distance)
                        * (across * dx + down * dy)
                        * distance
                        * per_length;
                }
            }
            Course::Radial { centre, radii, angle } => {
                let ((sine, cosine), dy) = (angle.sin_cos(), y - centre[1]);
                let scales = radii.map(|radius| format.reciprocal(radius));
                for x in &mut all {
                    let dx = *x - centre[0];
                    let (u, v) =
                        ((dx * cosine + dy * sine) * scales[0], (dx * sine - dy * cosine) * scales[1]);
                    *x = (u * u + v * v).sqrt();
                }
            }
        }
        all
    }
}

/// The arithmetic of the sample after the colours, which is alpha in ImageMagick 7 and opacity in 6.
#[derive(Clone, Copy)]
struct Coverage {
    range: f64,
    is_opacity: bool,
}

impl Coverage {
    /// The share of a pixel that is covered, from 0 to 1.
    #[inline(always)]
    fn of(self, sample: f64) -> f64 {
        let share = 1.0 / self.range * sample;
        if self.is_opacity { 1.0 - share } else { share }
    }

    #[inline(always)]
    fn sample(self, coverage: f64) -> f64 {
        self.range * if self.is_opacity { 1.0 - coverage } else { coverage }
    }

    /// The sample of a pixel that counts only with this weight.
    #[inline(always)]
    fn faded(self, sample: f64, weight: f64) -> f64 {
        if self.is_opacity { self.range - weight * (self.range - sample) } else { weight * sample }
    }
}

/// What each pixel of a run is mixed with.
struct Mixes {
    /// The weights of the two stops, and the reciprocal of their sum.
    weights: [[f64; RUN]; 2],
    gain: [f64; RUN],
    /// How much of the canvas the mix hides.
    coverage: [f64; RUN],
}

impl Mixes {
    #[inline(always)]
    fn new(progress: [f64; RUN], [first, last]: [f64; 2], coverage: Coverage, format: Format) -> Self {
        let mut mixes = Self { weights: [[0.0; RUN]; 2], gain: [0.0; RUN], coverage: [0.0; RUN] };
        for (i, at) in progress.into_iter().enumerate() {
            let (a, b) =
                (coverage.of(coverage.faded(first, 1.0 - at)), coverage.of(coverage.faded(last, at)));
            let sum = clipped(a + b, 1.0);
            let mixed = (a, b, format.reciprocal(sum), coverage.sample(sum));
            // Beyond either end, the stop counts as it is.
            let end = if at < 0.0 { (1.0, 0.0, 1.0, first) } else { (0.0, 1.0, 1.0, last) };
            let (a, b, gain, sample) = if (0.0..1.0).contains(&at) { mixed } else { end };
            (mixes.weights[0][i], mixes.weights[1][i]) = (a, b);
            (mixes.gain[i], mixes.coverage[i]) = (gain, coverage.of(sample));
        }
        mixes
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn paint<T: Stored, const CHANNELS: usize>(gradient: &Gradient, y: f64, row: &mut [u8]) {
    let (canvas @ Packing { format, .. }, [first, last]) = (gradient.canvas, gradient.stops);
    let coverage = Coverage { range: format.range.into(), is_opacity: canvas.has_opacity() };
    let (has_last, ends) = (format.alpha != Alpha::None, [first[format.colours], last[format.colours]]);
    let [first, last] = [first, last].map(|stop| std::array::from_fn::<_, CHANNELS, _>(|c| stop[c.min(4)]));
    let [start_x, start_y] = gradient.start.map(|place| (place - 0.5).ceil());
    let repeating = if y == start_y && start_x > 0.0 { start_x } else { -1.0 };
    let pixels = bytemuck::cast_slice_mut::<_, T>(row).as_chunks_mut::<CHANNELS>().0;
    let mut values = [[0.0; CHANNELS]; RUN];
    for (run, left) in pixels.chunks_mut(RUN).zip((0..).step_by(RUN)) {
        let mut columns = [0.0; RUN];
        for (i, column) in columns.iter_mut().enumerate() {
            let x = f64::from(left + i as i32);
            *column = if x == repeating { x - 1.0 } else { x };
        }
        let mixes = Mixes::new(gradient.progress(columns, y), ends, coverage, format);
        let (mut below, mut gains, mut lasts) = ([canvas.opaque(); RUN], [0.0; RUN], [0.0; RUN]);
        if has_last {
            below.iter_mut().zip(&*run).for_each(|(below, pixel)| *below = pixel[CHANNELS - 1].into());
        }
        for i in 0..RUN {
            below[i] = coverage.of(below[i]);
            let either = mixes.coverage[i] + below[i] - mixes.coverage[i] * below[i];
            (gains[i], lasts[i]) = (format.reciprocal(either), coverage.sample(clipped(either, 1.0)));
        }
        for (pixel, i) in run.iter().zip(0..RUN) {
            let (above, made) = (mixes.coverage[i], &mut values[i]);
            // Computing the last lane too keeps a pixel in one vector.
            for c in 0..CHANNELS {
                let mixed = mixes.gain[i] * (mixes.weights[0][i] * first[c] + mixes.weights[1][i] * last[c]);
                made[c] = gains[i] * (above * mixed + below[i] * pixel[c].into() * (1.0 - above));
            }
            if has_last {
                made[CHANNELS - 1] = lasts[i];
            }
        }
        store_all(values.as_flattened(), run.as_flattened_mut());
    }
}
