//! A check of the device that needs no ImageMagick.

use magick_accel::engine::{self, HostPixels, Options, Pixels};
use magick_accel::error::Result;
use magick_accel::image::{Border, Format, Sample, Shape};
use magick_accel::opencl::env;
use magick_accel::ops::convolve::{Convolution, Matrix, Pass};
use std::sync::Arc;

const WIDTH: isize = 97;
const HEIGHT: isize = 61;

/// The divisor is odd, so no sum is near a half: floats and doubles round to the same samples.
fn weight(u: f64, v: f64) -> f64 {
    (3.0 - u.abs()) * (3.0 - v.abs()) / 81.0
}

/// One sample of the blurred image.
fn expected(source: &[u8], index: isize) -> u8 {
    let (x, y, channel) = (index / 3 % WIDTH, index / 3 / WIDTH, index % 3);
    let term = |(u, v): (isize, isize)| {
        let pixel = (y + v).clamp(0, HEIGHT - 1) * WIDTH + (x + u).clamp(0, WIDTH - 1);
        weight(u as f64, v as f64) * f64::from(source[(pixel * 3 + channel) as usize])
    };
    (-2..=2).flat_map(|v| (-2..=2).map(move |u| (u, v))).map(term).sum::<f64>().round() as u8
}

/// Whether the device blurs a small RGB image as a plain loop does.
pub fn blurs_correctly() -> Result<bool> {
    let shape = Shape::new(WIDTH as usize, HEIGHT as usize, Format::new(Sample::U8, 255, 3, false))?;
    let mut source: Vec<u8> = (0..shape.bytes()).map(|i| (i * i % 251) as u8).collect();
    let mut result = vec![0; shape.bytes()];
    let [from, to] = [&mut source, &mut result].map(|samples| {
        // SAFETY: the samples fill the shape and outlive the call, and they are not lent to the device.
        unsafe { HostPixels::new(samples.as_mut_ptr(), shape.row_bytes() as isize, shape) }
    });
    let blur = Convolution::new(shape, Border::EDGE, vec![Pass::from(&Matrix::centred(5, 5, weight)?)])?;
    let (blurred, _) =
        engine::gather(&env::context()?, Arc::new(blur), vec![Pixels::Host(from)], Options::default())?;
    blurred.commit(0, &to);
    Ok(result.iter().zip(0..).all(|(&sample, index)| sample == expected(&source, index)))
}
