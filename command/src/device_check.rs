//! A check of the device that needs no ImageMagick.

use base::error::Result;
use plans::Work;
use plans::image::{Border, Format, Sample, Shape};
use plans::ops::convolve::{Convolution, Matrix};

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
    let source: Vec<u8> = (0..shape.bytes()).map(|i| (i * i % 251) as u8).collect();
    let blur =
        Work::from(Convolution::of(shape, Border::EDGE, &[Matrix::centred(5, 5, weight)?])?).finish()?;
    let (result, _) = executor::run_on_bytes(&executor::start()?, &blur, &[&source])?;
    Ok(result.bytes().iter().zip(0..).all(|(&sample, index)| sample == expected(&source, index)))
}
