//! Random inputs, and random ways of cutting them into pieces.

use crate::Settings;
use crate::window::{FARTHEST, HALF};
use fastrand::Rng;

/// A number below `most`, with each order of magnitude as likely as the next.
fn scaled(rng: &mut Rng, most: usize) -> usize {
    (most as f64).powf(rng.f64()) as usize
}

pub fn noise(rng: &mut Rng, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    rng.fill(&mut bytes);
    bytes
}

fn copy(bytes: &mut Vec<u8>, distance: usize, length: usize) {
    for _ in 0..length {
        bytes.push(bytes.len().checked_sub(distance).map_or(0, |at| bytes[at]));
    }
}

/// Adds about `length` bytes of one kind.
fn add_stretch(rng: &mut Rng, bytes: &mut Vec<u8>, length: usize, settings: Settings) {
    let (kind, letters, period) = (rng.usize(..11), 1 + scaled(rng, 256), scaled(rng, 40_000));
    let (scale, rarity) = (scaled(rng, 600), scaled(rng, 20_000));
    // With few letters, zlib takes microseconds for a byte at its highest levels.
    let is_slow = settings.is_lazy() && settings.level() > 7 && matches!(kind, 1 | 2 | 4 | 8);
    let end = bytes.len() + if is_slow { length.min(40_000) } else { length };
    if kind == 3 {
        bytes.extend(noise(rng, period.min(length)));
    }
    while bytes.len() < end {
        match kind {
            0 => bytes.extend(noise(rng, end - bytes.len())),
            1 => bytes.push(rng.usize(..letters) as u8),
            // Small differences, as in a filtered photo.
            2 => bytes.push((rng.usize(..letters) / 8).wrapping_sub(rng.usize(..letters) / 8) as u8),
            // A repeated row with rare changes.
            3 => {
                copy(bytes, period, (rng.usize(..rarity) * 20).min(end - bytes.len()));
                bytes.push(rng.u8(..));
            }
            4 => bytes.extend(std::iter::repeat_n(rng.usize(..letters) as u8, rng.usize(1..=scale))),
            5 => bytes.resize(end, rng.u8(..2)),
            6 => {
                copy(bytes, scaled(rng, 40_000), scaled(rng, scale + 3));
                bytes.extend((0..rng.usize(..3)).map(|_| rng.u8(..)));
            }
            // Noise with just enough matches to leave it in doubt whether a block is stored.
            7 => {
                bytes.extend(noise(rng, rarity.min(end - bytes.len())));
                let distance = rng.choice([1, 4096, 4097, FARTHEST - 1, FARTHEST, FARTHEST + 1]).unwrap();
                copy(bytes, distance, rng.usize(3..10));
            }
            // Stripes of pixels.
            8 => {
                let size = 1 + period % 4;
                bytes.extend((0..size).map(|_| rng.usize(..letters.min(4)) as u8));
                copy(bytes, size, rng.usize(..scale));
            }
            // Counts so uneven that codes outgrow their limit.
            9 => bytes.push(if rng.u8(..3) == 0 { rng.u8(..) } else { rng.u32(..).trailing_zeros() as u8 }),
            // Triples that share zlib's hash.
            _ => bytes.extend([rng.u8(..) << 4, 7, 9, rng.usize(..letters) as u8]),
        }
    }
}

pub fn bytes(rng: &mut Rng, settings: Settings) -> Vec<u8> {
    let length = match rng.usize(..40) {
        0 => rng.usize(1 << 20..3 << 20),
        1..8 => scaled(rng, 5000) - 1,
        8..16 => rng.usize(1..5) * HALF + 10 - scaled(rng, 600),
        _ => rng.usize(..300_000),
    };
    let (mut bytes, stretches) = (Vec::new(), scaled(rng, 30));
    while bytes.len() < length {
        let stretch = rng.usize(1..=length.div_ceil(stretches) * 2).min(length - bytes.len());
        add_stretch(rng, &mut bytes, stretch, settings);
    }
    bytes.truncate(length);
    // Matches that a slide of the window can hide.
    for threshold in (HALF + FARTHEST..length.saturating_sub(20)).step_by(HALF) {
        if rng.u8(..3) == 0 {
            let old = threshold - FARTHEST;
            rng.fill(&mut bytes[old..old + 12]);
            bytes.copy_within(old..old + 12, threshold);
        }
    }
    bytes
}

pub fn pieces<'a>(rng: &mut Rng, bytes: &'a [u8]) -> Vec<&'a [u8]> {
    let (habit, usual) = (rng.usize(..4), scaled(rng, 200_000));
    let (mut pieces, mut rest) = (Vec::new(), bytes);
    while !rest.is_empty() {
        let length = match habit {
            0 => rng.usize(..=2 * usual),
            // To just before the end of the window.
            1 => HALF - (bytes.len() - rest.len() + scaled(rng, 300) - 1) % HALF,
            _ => usual,
        };
        pieces.extend(rest.split_off(..length.min(rest.len())));
    }
    pieces
}
