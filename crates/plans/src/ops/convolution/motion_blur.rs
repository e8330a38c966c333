//! `MotionBlurImage`: a convolution whose taps trail off along a line.

use super::{Convolution, Pass, matrix};
use crate::image::{Border, EPSILON, Shape};
use base::error::{Error, Reason, Result, decline_if, finite};
use base::limits::MAX_KERNEL_SIDE;
use std::f64::consts::PI;

const ROOT_OF_TAU: f64 = 2.506_628_274_631_000_2;

/// ImageMagick's conversion, which rounds differently from `f64::to_radians`.
pub(super) fn radians(angle: f64) -> Result<f64> {
    finite("angle", PI * angle / 180.0)
}

/// `-motion-blur`. At 0 degrees a pixel takes from those to its right; at 90, from those below.
pub fn motion_blur(shape: Shape, border: Border, radius: f64, sigma: f64, angle: f64) -> Result<Convolution> {
    let count = matrix::entries(matrix::optimal_width(radius, sigma, 1, &shape.format)?, 1)?;
    let (sigma, angle) = (sigma.max(EPSILON), radians(angle)?);
    let bell = |i: usize| (-((i * i) as f64) / (2.0 * sigma * sigma)).exp() / (ROOT_OF_TAU * sigma);
    let total: f64 = (0..count).map(bell).sum();
    let weights: Vec<f64> = (0..count).map(|i| bell(i) / total).collect();

    // At multiples of 30 degrees, the last bit of these decides between two pixels.
    let (x, y) = (count as f64 * angle.cos(), count as f64 * angle.sin());
    let length = y.hypot(x);
    let offset = |i: usize| [x, y].map(|side| (i as f64 * side / length - 0.5).ceil() as isize);
    from_taps(shape, border, &weights, &(0..count).map(offset).collect::<Vec<_>>())
}

/// Each weight multiplies the pixel at its `[x, y]` offset.
pub fn from_taps(
    shape: Shape,
    border: Border,
    weights: &[f64],
    offsets: &[[isize; 2]],
) -> Result<Convolution> {
    if matrix::entries(weights.len(), 1)? != offsets.len() {
        return Err(Error::invalid("there is not one offset for each weight"));
    }
    let tap = |(&weight, &[x, y]): (&f64, &[isize; 2])| {
        decline_if(x.unsigned_abs().max(y.unsigned_abs()) >= MAX_KERNEL_SIDE, Reason::OffsetTooLarge)?;
        Ok((x as i32, y as i32, finite("a weight", weight)?))
    };
    let taps = weights.iter().zip(offsets).map(tap).collect::<Result<Vec<_>>>()?;
    Ok(Convolution::new(shape, border, vec![Pass::from_taps(&taps)])?.priced_as_motion_blur())
}
