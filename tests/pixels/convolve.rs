//! `maccel_convolve` against a naive reference, under every option and in every place.

use crate::images::{Buffer, PLACES, Place, Samples, channels, defaults, ok, range};
use crate::support::schedules::{everywhere, on_schedules};
use crate::support::sweep::pick;
use fastrand::Rng;
use magick_accel::pixels::*;

struct Kernel {
    /// Keeps what `raw` points to.
    values: Vec<f64>,
    raw: maccel_kernel,
}

impl Kernel {
    fn random(random: &mut Rng, bias: f64) -> Self {
        let (width, height) = (random.usize(1..6), random.usize(1..6));
        let values: Vec<f64> =
            (0..width * height).map(|_| (0.1 + random.f64()) / (width * height) as f64).collect();
        let (origin_x, origin_y) = (random.usize(..width), random.usize(..height));
        Self {
            raw: maccel_kernel { values: values.as_ptr(), width, height, origin_x, origin_y, bias },
            values,
        }
    }

    fn reference(&self, source: &Samples, options: &maccel_options) -> Samples {
        let (format, count, raw) = (source.format, channels(source.format), &self.raw);
        let weights = format & MACCEL_ALPHA_LAST != 0 && options.flags & MACCEL_NO_ALPHA_WEIGHTING == 0;
        let mut result = source.clone();
        for (i, value) in result.values.iter_mut().enumerate() {
            let (x, y, c) = (i / count % source.width, i / count / source.width, i % count);
            if options.channels != 0 && options.channels >> c & 1 == 0 {
                continue;
            }
            let (weighted, mut sum, mut coverage) = (weights && c + 1 < count, raw.bias, 0.0);
            for (j, k) in self.values.iter().enumerate().rev() {
                let column = (x + raw.origin_x) as isize - (j % raw.width) as isize;
                let row = (y + raw.origin_y) as isize - (j / raw.width) as isize;
                let alpha = 1.0 / range(format) * source.at(column, row, count - 1, options);
                let k = if weighted { alpha * k } else { *k };
                sum += k * source.at(column, row, c, options);
                coverage += k;
            }
            let exact = if weighted { 1.0 / coverage.max(1e-12) * sum } else { sum };
            *value = match format & MACCEL_F32 {
                0 => (exact.clamp(0.0, range(format)) + 0.5).floor(),
                _ => (exact as f32).into(),
            };
        }
        result
    }
}

fn convolve(from: &Buffer, to: &Buffer, kernels: &[Kernel], options: &maccel_options) -> Samples {
    let raw: Vec<_> = kernels.iter().map(|kernel| kernel.raw).collect();
    ok(unsafe { maccel_convolve(from.image.0, to.image.0, raw.as_ptr(), raw.len(), options) });
    to.read()
}

fn sweep(format: maccel_format) {
    let mut random = Rng::with_seed(format.into());
    for _ in 0..80 {
        let (width, height) = (random.usize(1..40), random.usize(1..14));
        let [source, before] = [(); 2].map(|()| Samples::random(&mut random, width, height, format));
        let mut options = maccel_options {
            flags: pick(&mut random, &[0, MACCEL_NO_ALPHA_WEIGHTING]),
            channels: if random.bool() { 0 } else { random.u32(1..1 << channels(format)) },
            threads: random.u32(..3),
            border: random.u32(..MACCEL_BORDER_UNDEFINED),
            ..defaults()
        };
        let colour = Samples::random(&mut random, 5, 1, format).values;
        options.fill = std::array::from_fn(|c| colour[c] as f32);
        let bias = pick(&mut random, &[0.0, 0.1 * range(format)]);
        let kernels: Vec<_> = (0..random.usize(1..4)).map(|_| Kernel::random(&mut random, bias)).collect();
        let expected =
            kernels.iter().fold(source.clone(), |image, kernel| kernel.reference(&image, &options));
        let [from, to] = [&source, &before].map(|samples| Buffer::new(samples, pick(&mut random, &PLACES)));
        let to = if random.u8(..4) == 0 { &from } else { &to };
        convolve(&from, to, &kernels, &options).assert_near(&expected, 0.0, &format!("{options:?}"));
    }
}

#[test]
fn floats_equal_the_reference() {
    everywhere(Some("gpu"), &[], || sweep(MACCEL_F32 | MACCEL_RGBA));
}

#[test]
fn integers_equal_the_reference() {
    let formats = [
        MACCEL_U8 | MACCEL_RGB,
        MACCEL_U16 | MACCEL_GRAY,
        MACCEL_U16 | MACCEL_RGBA,
        MACCEL_U16 | MACCEL_CMYKA,
    ];
    everywhere(Some("cpu"), &[], || formats.into_iter().for_each(sweep));
}

#[test]
#[ignore = "slow: it tests a driver"]
fn each_call_chooses_its_precision() {
    let logs = on_schedules(Some("gpu"), &[("MAGICK_ACCEL_PRECISION", "fast")], || {
        let mut random = Rng::with_seed(1);
        let source = Samples::random(&mut random, 40, 30, MACCEL_F32 | MACCEL_RGBA);
        let kernels = [Kernel::random(&mut random, 0.0)];
        let expected = kernels[0].reference(&source, &defaults());
        for precision in [MACCEL_PRECISION_DEFAULT, MACCEL_PRECISION_EXACT, MACCEL_PRECISION_FAST] {
            let buffer = Buffer::new(&source, Place::Packed);
            let ours = convolve(&buffer, &buffer, &kernels, &maccel_options { precision, ..defaults() });
            ours.assert_near(&expected, 1.0 / 65535.0, "precision");
            assert_eq!(ours == expected, precision == MACCEL_PRECISION_EXACT);
        }
    });
    for log in logs {
        let calls = log.lines().filter(|line| !line.starts_with("magick-accel: compiling "));
        let fast: Vec<_> = calls.map(|line| line.contains(", fast,")).collect();
        assert_eq!(fast, [true, false, true]);
    }
}
