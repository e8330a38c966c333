//! Seeded calls of the operations that move or convert samples, each checked against a plain loop.

use crate::images::{PLACES, Samples, channels, defaults, range};
use crate::support::sweep::pick;
use fastrand::Rng;
use magick_accel::pixels::*;
use std::ptr::null;

const TYPES: [maccel_format; 3] = [MACCEL_U8, MACCEL_U16, MACCEL_F32];

/// Each layout and its channels. `y` is gray, which stands for any of `r`, `g` and `b`.
const LAYOUTS: [(maccel_format, &str); 10] = [
    (MACCEL_GRAY, "y"),
    (MACCEL_GRAYA, "ya"),
    (MACCEL_RGB, "rgb"),
    (MACCEL_RGBA, "rgba"),
    (MACCEL_BGR, "bgr"),
    (MACCEL_BGRA, "bgra"),
    (MACCEL_CMYK, "CMYK"),
    (MACCEL_CMYKA, "CMYKa"),
    (2, "12"),
    (3 | MACCEL_ALPHA_LAST, "12a"),
];

/// The image of this size whose pixel at each position is the source's at `place(x, y)`.
fn taken(
    source: &Samples,
    (width, height): (usize, usize),
    options: &maccel_options,
    place: impl Fn(isize, isize) -> (isize, isize),
) -> Samples {
    let count = channels(source.format);
    let sample = |i: usize| {
        let (x, y) = place((i / count % width) as isize, (i / count / width) as isize);
        source.at(x, y, i % count, options)
    };
    Samples {
        width,
        height,
        format: source.format,
        values: (0..width * height * count).map(sample).collect(),
    }
}

pub fn upright(source: &Samples, orientation: u32) -> Samples {
    let (right, bottom) = (source.width as isize - 1, source.height as isize - 1);
    let size = if orientation < 5 { (source.width, source.height) } else { (source.height, source.width) };
    taken(source, size, &defaults(), |x, y| match orientation {
        MACCEL_ORIENTATION_TOP_RIGHT => (right - x, y),
        MACCEL_ORIENTATION_BOTTOM_RIGHT => (right - x, bottom - y),
        MACCEL_ORIENTATION_BOTTOM_LEFT => (x, bottom - y),
        MACCEL_ORIENTATION_LEFT_TOP => (y, x),
        MACCEL_ORIENTATION_RIGHT_TOP => (y, bottom - x),
        MACCEL_ORIENTATION_RIGHT_BOTTOM => (right - y, bottom - x),
        MACCEL_ORIENTATION_LEFT_BOTTOM => (right - y, x),
        _ => (x, y),
    })
}

/// Makes `count` calls of each operation, on images whose sides are up to `most`, and checks every sample.
pub fn geometry(count: usize, most: usize) {
    let random = &mut Rng::with_seed(most as u64);
    for i in 0..count {
        let format = [MACCEL_U8, MACCEL_U16, MACCEL_F32, MACCEL_S16][i / 3 % 4] | random.u32(1..=5);
        let [width, height] = [(); 2].map(|()| if random.u8(..5) == 0 { 1 } else { random.usize(2..=most) });
        let source = Samples::random(random, width, height, format);
        let places = [PLACES[i % 4], PLACES[i / 4 % 4]];

        let orientation = i as u32 % 9;
        source.assert_becomes(&upright(&source, orientation), places, |from, to| unsafe {
            maccel_orient(from, to, orientation, null())
        });

        let size = (random.usize(1..=width), random.usize(1..=height));
        let [left, top] = [width - size.0, height - size.1].map(|spare| random.usize(..=spare) as isize);
        let cropped = taken(&source, size, &defaults(), |x, y| (x + left, y + top));
        source
            .assert_becomes(&cropped, places, |from, to| unsafe { maccel_crop(from, to, left, top, null()) });

        let fill = Samples::random(random, 5, 1, format).values;
        let fill = std::array::from_fn(|c| fill[c] as f32);
        let options = maccel_options { border: i as u32 % 5 % 4, fill, ..defaults() };
        // A margin may be several times as wide as the image.
        let [left, top, right, bottom] = [(); 4].map(|()| pick(random, &[0, 1, 3, most]));
        let (size, left, top) = ((left + width + right, top + height + bottom), left as isize, top as isize);
        let padded = taken(&source, size, &options, |x, y| (x - left, y - top));
        source
            .assert_becomes(&padded, places, |from, to| unsafe { maccel_pad(from, to, left, top, &options) });
    }
}

/// Converts between every pair of layouts that allows it, for one in `step` of the pairs of sample types.
pub fn conversions(step: usize, most: usize) {
    let random = &mut Rng::with_seed(most as u64);
    let layouts = LAYOUTS.into_iter().flat_map(|from| LAYOUTS.map(|to| (from, to)));
    let cases = layouts.flat_map(|layouts| (0..9).map(move |i| (layouts, TYPES[i / 3], TYPES[i % 3])));
    for (i, (((from, had), (to, wanted)), old, new)) in cases.enumerate().step_by(step) {
        let place = |name| had.find(name).or(had.find('y').filter(|_| "rgb".contains(name)));
        if wanted.chars().any(|name| name != 'a' && place(name).is_none()) {
            continue;
        }
        let [width, height] = [(); 2].map(|()| pick(random, &[1, 7, most]));
        let source = Samples::random(random, width, height, old | from);
        let retyped = |value: f64| match (old, new) {
            (_, MACCEL_F32) => f64::from((value / range(old)) as f32),
            // ImageMagick holds a float as one from 0 to 65535.
            (MACCEL_F32, _) => (f64::from(value as f32 * 65535.0) * range(new) / 65535.0).round(),
            _ => (value * range(new) / range(old)).round(),
        };
        let pixel = |pixel: &[f64]| -> Vec<f64> {
            wanted.chars().map(|name| place(name).map_or(range(new), |c| retyped(pixel[c]))).collect()
        };
        let values = source.values.chunks(channels(from)).flat_map(pixel).collect();
        let expected = Samples { format: new | to, values, ..source };
        let places = [PLACES[i % 4], PLACES[i / 4 % 4]];
        source.assert_becomes(&expected, places, |from, to| unsafe { maccel_convert(from, to, null()) });
    }
}
