//! `maccel_convolve_rectangle` against a naive reference.

use crate::images::{Buffer, PLACES, Place, Samples, defaults, ok};
use crate::support::schedules::everywhere;
use crate::support::sweep::pick;
use fastrand::Rng;
use magick_accel::pixels::*;

const U8: maccel_format = MACCEL_U8 | MACCEL_GRAY;
const S16: maccel_format = MACCEL_S16 | MACCEL_GRAY;
const SIDES: [usize; 4] = [3, 5, 7, 9];
const BORDERS: [u32; 5] = [
    MACCEL_BORDER_UNDEFINED,
    MACCEL_BORDER_CONSTANT,
    MACCEL_BORDER_REPLICATE,
    MACCEL_BORDER_MIRROR,
    MACCEL_BORDER_TILE,
];

#[derive(Debug)]
struct Filter {
    width: usize,
    coefficients: Vec<i16>,
    scale: u32,
    options: maccel_options,
}

impl Filter {
    fn new(width: usize, coefficients: &[i16], scale: u32) -> Self {
        Self { width, coefficients: coefficients.to_vec(), scale, options: defaults() }
    }

    /// Small, separable, separable but for one entry, or as large as they come, by `kind`.
    fn random(random: &mut Rng, (width, height): (usize, usize), kind: usize, border: u32) -> Self {
        let factors: Vec<i16> = (0..width + height).map(|_| random.i16(-3..=6)).collect();
        let entry = |i: usize| match kind {
            0 => random.i16(-20..=30),
            1 | 2 => factors[i % width] * factors[width + i / width],
            _ => random.i16(..),
        };
        let mut coefficients: Vec<i16> = (0..width * height).map(entry).collect();
        if kind == 2 {
            coefficients[random.usize(..width * height)] += 1;
        }
        let most = if kind == 3 { 200_000 } else { 300 };
        let scale = [0, 1, random.u32(2..most), random.u32(2..most)][random.usize(..4)];
        let options = maccel_options { border, fill: [random.u8(..).into(); 5], ..defaults() };
        Self { width, coefficients, scale, options }
    }

    fn height(&self) -> usize {
        self.coefficients.len() / self.width
    }

    /// What a destination that held `before` must hold.
    fn reference(&self, source: &Samples, before: &Samples) -> Samples {
        let (reach_x, reach_y) = (self.width / 2, self.height() / 2);
        let total: i64 = self.coefficients.iter().map(|&k| i64::from(k)).sum();
        let scale = if self.scale == 0 { total.abs().max(1) } else { self.scale.into() };
        let (least, most) = if before.format == S16 { (-32768, 32767) } else { (0, 255) };
        let mut result = before.clone();
        for (i, value) in result.values.iter_mut().enumerate() {
            let (x, y) = (i % source.width, i / source.width);
            let inside =
                x >= reach_x && y >= reach_y && x + reach_x < source.width && y + reach_y < source.height;
            if !inside && self.options.border == MACCEL_BORDER_UNDEFINED {
                continue;
            }
            let mut sum = 0;
            for (j, &k) in self.coefficients.iter().enumerate() {
                let column = (x + j % self.width) as isize - reach_x as isize;
                let row = (y + j / self.width) as isize - reach_y as isize;
                sum += i64::from(k) * source.at(column, row, 0, &self.options) as i64;
            }
            *value = (sum / scale).clamp(least, most) as f64;
        }
        result
    }

    fn run(&self, from: &Buffer, to: &Buffer) -> Samples {
        let (k, height) = (self.coefficients.as_ptr(), self.height());
        let (source, destination) = (from.image.0, to.image.0);
        ok(unsafe {
            maccel_convolve_rectangle(source, destination, k, self.width, height, self.scale, &self.options)
        });
        to.read()
    }

    fn check(&self, random: &mut Rng, (width, height): (usize, usize), output: maccel_format) {
        let [source, before] = [U8, output].map(|format| Samples::random(random, width, height, format));
        let (from, to) = (pick(random, &PLACES), pick(random, &PLACES));
        let ours = self.run(&Buffer::new(&source, from), &Buffer::new(&before, to));
        let case = format!("{width}x{height} {from:?} to {output:#x} {to:?}, {self:?}");
        ours.assert_near(&self.reference(&source, &before), 0.0, &case);
    }
}

#[test]
fn every_shape_output_and_border_equals_the_reference() {
    everywhere(None, &[], || {
        let mut random = Rng::with_seed(1);
        for shape in SIDES.into_iter().flat_map(|width| SIDES.map(|height| (width, height))) {
            for (output, border) in [U8, S16].into_iter().flat_map(|output| BORDERS.map(|b| (output, b))) {
                for kind in 0..4 {
                    let size = (random.usize(30..50), random.usize(10..13));
                    Filter::random(&mut random, shape, kind, border).check(&mut random, size, output);
                }
            }
        }
    });
}

#[test]
fn any_width_and_height_will_do() {
    everywhere(None, &[], || {
        let mut random = Rng::with_seed(2);
        let wide = [255, 256, 257, 530];
        let low = (1..=41).chain(wide).map(|width| (width, 1..12));
        for (width, heights) in low.chain(wide.map(|width| (width, 30..70))) {
            for border in BORDERS {
                let shape = (pick(&mut random, &SIDES), pick(&mut random, &SIDES));
                let (height, output) = (random.usize(heights.clone()), pick(&mut random, &[U8, S16]));
                Filter::random(&mut random, shape, width % 4, border).check(
                    &mut random,
                    (width, height),
                    output,
                );
            }
        }
    });
}

#[test]
fn bands_leave_no_seams() {
    let logs = everywhere(None, &[("MAGICK_ACCEL_MEMORY", "5k")], || {
        let mut random = Rng::with_seed(3);
        for border in BORDERS[..4].repeat(6) {
            let output = pick(&mut random, &[U8, S16]);
            Filter::random(&mut random, (3, 7), 0, border).check(&mut random, (101, 67), output);
        }
    });
    let banded = |line: &str| line.contains("convolve-rectangle ran") && !line.contains("bands: 1,");
    assert!(logs.iter().all(|log| log.lines().filter(|line| banded(line)).count() >= 12));
}

#[test]
fn the_arithmetic_is_as_documented() {
    everywhere(None, &[], || {
        let centre = |values: Vec<f64>, filter: Filter, output| {
            let source = Samples { width: filter.width, height: filter.height(), format: U8, values };
            let to = Buffer::new(&Samples { format: output, ..source.clone() }, Place::Packed);
            filter.run(&Buffer::new(&source, Place::Packed), &to).values[source.values.len() / 2]
        };
        let counting = || (7..16).map(f64::from).collect();
        let top_left = |k, scale| Filter::new(3, &[k, 0, 0, 0, 0, 0, 0, 0, 0], scale);
        assert_eq!(centre(counting(), top_left(1, 1), U8), 7.0);
        assert_eq!(centre(counting(), top_left(-1, 2), S16), -3.0);
        assert_eq!(centre(counting(), top_left(-1, 2), U8), 0.0);
        assert_eq!(centre(counting(), top_left(-5, 0), S16), -7.0);
        assert_eq!(centre(counting(), top_left(0, 0), S16), 0.0);
        assert_eq!(centre(counting(), Filter::new(3, &[-1, 0, 1, -2, 0, 2, -1, 0, 1], 0), S16), 8.0);
        let nearly_separable = [[2, 3, 2, 2, 2], [1; 5], [1; 5], [1; 5], [1; 5]].concat();
        assert_eq!(centre(vec![10.0; 25], Filter::new(5, &nearly_separable, 1), S16), 310.0);
        for (k, scale, expected) in [
            (i16::MIN, 1, -32768.0),
            (i16::MAX, 1, 32767.0),
            (i16::MIN, 81 * 32768 * 255, -1.0),
            (i16::MIN, 81 * 32768 * 255 + 1, 0.0),
            (i16::MIN, u32::MAX, 0.0),
        ] {
            assert_eq!(centre(vec![255.0; 81], Filter::new(9, &[k; 81], scale), S16), expected);
        }
    });
}

#[test]
fn the_destination_may_be_the_source() {
    everywhere(None, &[], || {
        let mut random = Rng::with_seed(4);
        for (place, border) in PLACES.into_iter().flat_map(|place| BORDERS.map(|border| (place, border))) {
            let (source, filter) =
                (Samples::random(&mut random, 45, 20, U8), Filter::random(&mut random, (7, 5), 0, border));
            let buffer = Buffer::new(&source, place);
            filter.run(&buffer, &buffer).assert_near(&filter.reference(&source, &source), 0.0, "in place");
        }
    });
}
