//! The self-check where there is no host: a convolution on the device, against a plain loop.

use super::InProcess;
use super::estimates::estimate;
use crate::interface::{Executor, run_on_bytes};
use admission::CallKind;
use base::error::Result;
use base::settings::{self, Precision};
use plans::image::{Border, Format, Sample, Shape};
use plans::ops::convolution::{Convolution, Matrix};
use plans::{Options, Work};
use process::loader;

/// The size of a self-check's image for a driver. Smaller ones hide a driver that cuts long loops short. Both sides
/// are multiples of 120, so that a resize by a simple ratio keeps that ratio, and with it its ties.
pub const CHECK_SIZE: (usize, usize) = (480, 240);
const WIDTH: isize = CHECK_SIZE.0 as isize;
const HEIGHT: isize = CHECK_SIZE.1 as isize;

/// The weights add up to this. It is odd, so no sum is near a half, and floats round as doubles do.
const DIVISOR: isize = 81;

fn weight(u: isize, v: isize) -> isize {
    (3 - u.abs()) * (3 - v.abs())
}

/// One sample of the blurred image.
fn expected(source: &[u8], index: isize) -> u8 {
    let (x, y, channel) = (index / 3 % WIDTH, index / 3 / WIDTH, index % 3);
    let term = |u: isize, v: isize| {
        let pixel = (y + v).clamp(0, HEIGHT - 1) * WIDTH + (x + u).clamp(0, WIDTH - 1);
        weight(u, v) * isize::from(source[(pixel * 3 + channel) as usize])
    };
    let sum: isize = (-2..3).map(|v| (-2..3).map(|u| term(u, v)).sum::<isize>()).sum();
    ((sum + DIVISOR / 2) / DIVISOR) as u8
}

fn blur() -> Result<Work> {
    let shape = Shape::new(CHECK_SIZE.0, CHECK_SIZE.1, Format::new(Sample::U8, 255, 3, false))?;
    let matrix = Matrix::centred(5, 5, |u, v| weight(u as isize, v as isize) as f64 / DIVISOR as f64)?;
    Ok(Convolution::of(shape, Border::EDGE, &[matrix])?.into())
}

/// Runs the convolution, and says how its result is wrong, if it is.
pub fn driver_fault(executor: &dyn Executor, has_doubles: bool) -> Result<Option<String>> {
    let blur = blur()?;
    let source: Vec<u8> = (0..blur.input().bytes()).map(|i| (i * i % 251) as u8).collect();
    let precision = if has_doubles { settings::get().precision } else { Precision::Fast };
    let options = Options { precision, is_check: true, ..Options::default() };
    let (result, _) = run_on_bytes(executor, &blur.finish()?, &[&source], options)?;
    let wrong = result.bytes().iter().zip(0..).filter(|&(&sample, i)| sample != expected(&source, i)).count();
    Ok((wrong > 0).then(|| format!("{wrong} of {} samples differ", source.len())))
}

/// Fails if the driver gets the convolution wrong. The cache folder keeps the verdict, so the check runs once on a
/// machine.
pub fn check_driver(executor: &InProcess) -> Result<()> {
    if settings::get().testing.skips_checks {
        return Ok(());
    }
    let description = format!("the pixel API on {}", executor.0.device.name);
    let kind = CallKind { description, code: &loader::own_fingerprint, price: 0.0, builtin_price: 0.0 };
    let check = kind.on(&estimate(&executor.0.device), &[]);
    if check.is_due()? { check.conclude(driver_fault(executor, executor.0.device.fp64)?) } else { Ok(()) }
}
