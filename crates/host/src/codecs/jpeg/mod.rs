//! `jpeg-read` and `jpeg-write`.
//!
//! `hooks` gets the coder's calls of libjpeg. `read` and `write` then do the work of its loops, and `check` is the
//! self-check of both.

mod check;
mod coder;
mod hooks;
mod read;
mod write;

pub(super) use hooks::attach;

use super::gate::{self, Call};
use super::trial;
use crate::kind;
use crate::magick::Image;
use crate::names::{JPEG_READ as READ, JPEG_WRITE as WRITE};
use base::error::Result;
use executor::Pipeline;
use jpeg::Division;
use process::threads;

/// The nanoseconds that a self-check takes.
const CHECK_TIME: f64 = 2e6;

/// A thread's buffers take this much for each column of the image. Those of all threads stay within the second figure, or
/// else within a byte for every three pixels.
const COLUMN_BYTES: usize = 140;
const BUFFER_BYTES: usize = 9 << 20;

fn most_threads((width, height): (usize, usize)) -> usize {
    (BUFFER_BYTES.max(width * height / 3) / (COLUMN_BYTES * width.max(1))).max(1)
}

/// Fails unless the call should run, and otherwise says how to divide it. `formula` is the operation's name, and the choices
/// that select what it does. With `needs_idle_cores`, sharing the work makes more of it: the walk that finds each
/// strip's bits adds about a quarter to the CPU time. So only the cores that other processes leave idle are then used.
fn admit(
    (call, formula): &(Call<'_>, String),
    image: &Image,
    needs_idle_cores: bool,
    pipeline: &mut Pipeline,
    check: impl FnOnce() -> Result<Option<String>>,
) -> Result<Division> {
    if trial::is_on() {
        return Ok(Division { ways: 3, ..Division::finely_among(1) });
    }
    let threads = call.admit(image.host, kind::description(formula, image), pipeline, check)?;
    Ok(match gate::is_finely_cut() {
        true => Division::finely_among(threads),
        false if needs_idle_cores && gate::is_weighed() => Division::among(threads::on_idle_cores(threads)),
        false => Division::among(threads),
    })
}

/// A frame's colours and sampling in words, such as "YCbCr 2x2,1x1,1x1".
fn sampling_of(frame: &jpeg::Frame) -> String {
    let each: Vec<_> =
        frame.components.iter().map(|it| format!("{}x{}", it.sampling.0, it.sampling.1)).collect();
    format!("{:?} {}", frame.colours, each.join(","))
}

/// The samples that a frame's blocks hold. 4:2:0 has one and a half for each pixel.
fn samples_of(frame: &jpeg::Frame) -> f64 {
    let blocks = frame.components.iter().map(|it| it.sampling.0 * it.sampling.1);
    (frame.width * frame.height * blocks.clone().sum::<usize>()) as f64 / blocks.max().unwrap_or(1) as f64
}
