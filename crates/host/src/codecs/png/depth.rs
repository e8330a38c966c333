//! A quick answer to the writer's question of how many bits an image needs.
//!
//! With float samples, the host tries one depth after another on each sample, with a division each time. It stops early only at the
//! greatest depth, so that an ordinary 8-bit photo takes longest.

use crate::codecs::gate;
use crate::magick::{Access, Image, View, abi};
use base::Vectors;
use base::error::Result;
use plans::image::Sample;
use process::threads;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The samples that a thread takes at a time, and the nanoseconds for each.
const BAND: usize = 64 << 10;
const SAMPLE_TIME: f64 = 0.4;

/// Whether `GetImageDepth` is sure to give 8. It is if each sample is a byte times 257, and one of those bytes is no multiple
/// of 17: only such multiples are also levels of a lesser depth.
pub(super) fn is_eight(image: &Image) -> Result<bool> {
    let (host, pitch) = (image.host, image.layout()?.pitch);
    let counts_first_channel = image.shape(abi::ALL_CHANNELS.on(host))?.format.update & 1 != 0;
    if (host.sample, host.range) != (Sample::F32, 65535) || image.has_palette() || !counts_first_channel {
        return Ok(false);
    }
    image.require_addressable()?;
    let ((width, height), view) = (image.size(), View::new(image, Access::Read)?);
    // SAFETY: the view has these samples while it lives.
    let samples = unsafe {
        std::slice::from_raw_parts(view.rows(0..height, false)?[0].cast::<f32>(), width * height * pitch)
    };
    let (bands, vectors) = (samples.chunks(BAND).collect::<Vec<_>>(), Vectors::best());
    let has_failed = AtomicBool::new(!are_bytes(bands[0]));
    let threads = if has_failed.load(Relaxed) {
        1
    } else {
        gate::threads_for(host, SAMPLE_TIME * samples.len() as f64)
    };
    threads::share_out(1..bands.len(), threads, |i| {
        let passes = || {
            vectors.run(
                #[inline(always)]
                || are_bytes(bands[i]),
            )
        };
        if !has_failed.load(Relaxed) && !passes() {
            has_failed.store(true, Relaxed);
        }
    });
    Ok(!has_failed.into_inner()
        && samples.iter().step_by(pitch).any(|&sample| !(sample as u32).is_multiple_of(17 * 257)))
}

#[inline(always)]
fn are_bytes(samples: &[f32]) -> bool {
    // Adding this rounds a small float to a whole number.
    const WHOLE: f32 = (1 << 23) as f32;
    let is_byte = |sample: f32| {
        ((sample * (1.0 / 257.0) + WHOLE - WHOLE) * 257.0 == sample) & (0.0..=65535.0).contains(&sample)
    };
    samples.iter().fold(true, |all, &sample| all & is_byte(sample))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_byte_times_257_passes() {
        for whole in -300..70_000 {
            let sample = whole as f32;
            assert_eq!(super::are_bytes(&[0.0, sample]), whole % 257 == 0 && (0..=65535).contains(&whole));
            assert!(
                ![sample.next_up(), sample.next_down(), f32::NAN].iter().any(|&it| super::are_bytes(&[it]))
            );
        }
    }
}
