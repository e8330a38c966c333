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

pub(super) const READ: &str = "jpeg-read";
pub(super) const WRITE: &str = "jpeg-write";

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
