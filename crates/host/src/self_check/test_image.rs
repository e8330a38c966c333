//! The image that a self-check runs on.

use crate::magick::{Image, Owned, abi};
use base::error::Result;
use plans::image::{Alpha, Sample};
use std::ffi::{CStr, CString};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The image is a patchwork of squares of this side.
const PATCH: usize = 24;

/// A number from 0 up to 1 that depends only on its arguments.
fn random(seed: u64, place: [usize; 3]) -> f64 {
    (xxh3_64_with_seed(bytemuck::bytes_of(&place), seed) >> 40) as f64 / f64::from(1 << 24)
}

fn in_divisions(value: f64, divisions: f64) -> f64 {
    rounded(value * divisions) / divisions
}

/// The nearest whole number to a value that is not negative. Unlike `round`, this calls no function.
fn rounded(value: f64) -> f64 {
    (value + 0.5) as u32 as f64
}

/// A colour's sample, from 0 to 1.
fn colour(seed: u64, x: usize, y: usize, channel: usize) -> f64 {
    let (column, row) = (x / PATCH, y / PATCH);
    let (noise, level) = (random(seed, [x, y, channel]), random(!seed, [column, row, channel]));
    match (column + 3 * row) % 7 {
        0 => noise,
        // Photos have 8 bits, and formulas put those on rounding ties more often.
        1 => in_divisions(noise, 255.0),
        2 => in_divisions(level, 255.0),
        // Faint grain is what despeckling and thresholds act on.
        3 => in_divisions(0.95 * level + 0.05 * noise, 255.0),
        4 => in_divisions(noise, 2.0),
        5 => random(seed, [x, y, 0]),
        _ => (x % PATCH + y % PATCH * channel.min(2)) as f64 / (3 * PATCH) as f64,
    }
}

fn alpha(seed: u64, x: usize, y: usize) -> f64 {
    let noise = random(seed, [x, y, usize::MAX]);
    match (x / PATCH + 2 * (y / PATCH) + seed as usize) % 5 {
        0 => 1.0,
        1 => noise,
        2 => in_divisions(noise, 1.0),
        3 => in_divisions(noise, 255.0),
        _ => 0.0,
    }
}

/// One of 0, ±1, ±2 and ±4. In each run of 41 places, those before the middle are the opposites of those after it.
fn opposed(place: usize, channel: usize) -> f64 {
    let (run, from_middle) = (place / 41, (place % 41) as isize - 20);
    let level = (random(0, [run, from_middle.unsigned_abs(), channel]) * 7.0) as usize;
    from_middle.signum() as f64 * [0.0, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0][level]
}

/// By how many nudges a sample moves. Many stay, and some move by exactly one, which is where `>` and `>=` part.
fn nudges(x: usize, y: usize, channel: usize) -> f64 {
    const STEPS: [f64; 8] = [0.5, 0.9, 1.0, -1.0, 1.3, -1.5, 2.0, -40.0];
    STEPS.get((random(7, [x, y, channel]) * 24.0) as usize).copied().unwrap_or(0.0)
}

#[derive(Clone, Copy, Default)]
pub(super) struct Look {
    /// Whether the colours reach neither end of their range, and an opacity that is not in use is all zeros.
    pub is_dull: bool,
    /// Every sample is a whole multiple of the range divided by this: 255 gives 8-bit colours. With `None`, floats have
    /// fractions.
    pub divisions: Option<u32>,
    /// Whether one colour surrounds the rest, by another width on each side.
    pub has_margin: bool,
    /// For an image of dark lines on a light ground, the rows by which they fall from one column to the next.
    pub slant: Option<f64>,
    /// Whether the samples are floats of either sign instead, arranged so that many sums with symmetric or simple
    /// weights come to zero. Fused arithmetic shows most there.
    pub cancels: bool,
    /// For an image that is compared with the one of the same seed, about how far its samples are from that one's.
    pub nudge: Option<f64>,
    /// Whether it has one of ImageMagick 6's masks.
    pub has_mask: bool,
}

/// `distort:viewport` is measured in the pixels of `original`, so the test image gets one to its own scale.
fn fit_viewport(image: &Image, original: &Image) {
    const NAME: &CStr = c"distort:viewport";
    let ((width, height), own) = (image.size(), original.size());
    let area = original.artifact(NAME).and_then(|text| original.host.parse_area(&text, (own, (0, 0))));
    let Some(((across, down), (x, y))) = area else { return };
    let fitted =
        |value: f64, test: usize, own: usize| ((value / own as f64).clamp(-0.25, 1.5) * test as f64).ceil();
    let [across, x] = [across as f64, (x as f64).min(own.0 as f64 / 4.0)].map(|it| fitted(it, width, own.0));
    let [down, y] = [down as f64, (y as f64).min(own.1 as f64 / 4.0)].map(|it| fitted(it, height, own.1));
    let text = format!(
        "{}x{}{x:+}{y:+}",
        across.max(width as f64 / 2.0).ceil(),
        down.max(height as f64 / 2.0).ceil()
    );
    image.set_artifact(NAME, &CString::new(text).unwrap_or_default());
}

/// An image with the format, the settings and any colormap of `original`, but no progress monitor.
pub(super) fn like(
    original: &Image,
    size: (usize, usize),
    seed: u64,
    Look { is_dull, divisions, has_margin, slant, cancels, nudge, has_mask }: Look,
) -> Result<Owned> {
    let image = original.detached(size)?;
    image.remove_progress_monitor();
    fit_viewport(&image, original);
    let (shape, host) = (image.stored_shape()?, image.host);
    let (format, entries) = (shape.format, image.get(abi::COLORS));
    let is_gray = image.is_gray();
    let index = image.has_palette().then_some(format.colours.min(if format.bgr { 3 } else { 4 }));
    let is_inside = |x, y| {
        (size.0 / 7..size.0 - size.0 / 5).contains(&x) && (size.1 / 9..size.1 - size.1 / 4).contains(&y)
    };
    image.paint(&shape, |x, y, channel| {
        let (x, y) = if has_margin && !is_inside(x, y) { (0, 0) } else { (x, y) };
        let share = match format.alpha {
            _ if index == Some(channel) => {
                let seed = seed + u64::from(nudge.is_some() && nudges(x, y, 0) != 0.0);
                return (colour(seed, x, y, 0) * entries.saturating_sub(1) as f64).round();
            }
            _ if cancels && channel < format.colours => {
                return 1031.7f32 as f64 * opposed(x, channel) * opposed(y, channel + 8);
            }
            _ if cancels => 0.7,
            _ if channel < format.colours => {
                let colour = colour(seed, x, y, if is_gray { 0 } else { channel });
                match slant {
                    Some(slant) => {
                        0.2 * colour + 0.8 * (((y as f64 - slant * x as f64) / 12.0).floor().rem_euclid(2.0))
                    }
                    None if is_dull => 0.2 + 0.6 * colour,
                    None => colour,
                }
            }
            Alpha::Unused if is_dull => 0.0,
            _ => alpha(seed, x, y),
        };
        let value = divisions.map_or(share, |divisions| in_divisions(share, divisions.into()))
            * f64::from(host.range);
        let moved = |nudge: f64| (value + nudge * nudges(x, y, channel)).clamp(0.0, host.range.into());
        let value = nudge.map_or(value, moved);
        if host.sample == Sample::F32 && divisions.is_none() { value } else { rounded(value) }
    })?;
    if image.has_palette() {
        image.refresh_from_colormap()?;
    }
    if has_mask {
        image.attach_mask(like(original, size, seed + 2, Look::default())?);
    }
    // The original's type describes the original's pixels, and not these.
    image.set(abi::TYPE, 0);
    Ok(image)
}
