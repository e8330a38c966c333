//! Inputs that are made to meet one of zlib's rules.

use super::{ZLIB, all_settings, deflate, settings};
use crate::blocks::FULL;
use crate::window::{FARTHEST, HALF};
use crate::{Deflater, Settings};
use fastrand::Rng;
use std::collections::HashSet;

/// The offset in the stream from which a refill first slides the window.
pub const THRESHOLD: usize = HALF + FARTHEST;

/// Compares both ways of dividing with zlib, for pieces that end at these offsets. Returns the stream.
#[track_caller]
pub fn compare(settings: Settings, bytes: &[u8], ends: &[usize]) -> Vec<u8> {
    let borders = [&[0], ends, &[bytes.len()]].concat();
    let pieces: Vec<_> = borders.windows(2).map(|it| &bytes[it[0]..it[1]]).collect();
    let expected = ZLIB.deflate(settings, &pieces).unwrap();
    for make in [Deflater::new, Deflater::finely_cut] {
        let found = deflate(make(settings, 1), &pieces, |_| true);
        assert!(found == expected, "{settings:?}, {} bytes, pieces ending at {ends:?}", bytes.len());
    }
    expected
}

/// Noise in which no three bytes come twice and no byte follows itself, so that it has only the matches that are put in.
pub fn plain_noise(length: usize) -> Vec<u8> {
    let (mut rng, mut seen, mut bytes) = (Rng::with_seed(0), vec![0u8; 1 << 21], vec![1, 2]);
    while bytes.len() < length {
        let [a, b, c] = [bytes[bytes.len() - 2], bytes[bytes.len() - 1], rng.u8(..)];
        let (slot, bit) =
            (&mut seen[usize::from(a) << 13 | usize::from(b) << 5 | usize::from(c / 8)], 1 << (c % 8));
        if b != c && *slot & bit == 0 {
            *slot |= bit;
            bytes.push(c);
        }
    }
    bytes.truncate(length);
    bytes
}

/// Makes the bytes at `at` a match that goes no further either way.
pub fn put_match(bytes: &mut [u8], at: usize, length: usize, distance: usize) {
    (at..at + length).for_each(|i| bytes[i] = bytes[i - distance]);
    for i in [at - 1, at + length] {
        if distance > 1 && i < bytes.len() && i >= distance && bytes[i] == bytes[i - distance] {
            bytes[i] ^= 0x80;
        }
    }
}

/// Zeros, and a match at the longest distance, which is zlib's first try.
fn with_farthest_match(at: usize) -> Vec<u8> {
    let mut bytes = vec![0; at + 3000];
    bytes[at - FARTHEST - 8..][..600].copy_from_slice(&plain_noise(600));
    put_match(&mut bytes, at, 12, FARTHEST);
    bytes[at - 4..at].copy_from_slice(b"wxyz");
    bytes
}

#[test]
fn a_slide_hides_the_farthest_candidate() {
    for (strategy, threshold) in [(0, THRESHOLD), (1, THRESHOLD + HALF)] {
        let (settings, mut bytes) = (settings(6, strategy), with_farthest_match(threshold));
        let outcomes = |bytes: &[u8], ends: &[usize]| {
            ends.iter().map(|end| compare(settings, bytes, &[threshold + end])).collect::<Vec<_>>()
        };
        // After a literal, only one end of a piece brings a refill at the threshold.
        let streams = outcomes(&bytes, &[260, 261, 262]);
        assert!(streams[0] != streams[1] && streams[0] == streams[2]);
        // After a match, any end that was enough for the step at its second byte.
        put_match(&mut bytes, threshold - 100, 100, FARTHEST - 300);
        let streams = outcomes(&bytes, &[162, 163, 261, 262]);
        assert!(streams[0] != streams[1] && streams[1] == streams[2] && streams[0] == streams[3]);
        // Near the end of the stream, every step refills.
        for rest in [12, 100, 162, 163, 261, 262] {
            compare(settings, &bytes[..threshold + rest], &[]);
        }
        for at in [threshold - 1, threshold + 1] {
            compare(settings, &with_farthest_match(at), &[at + 261]);
        }
    }
}

#[test]
fn only_the_first_try_goes_farthest() {
    let mut bytes = with_farthest_match(40_000);
    let found = compare(settings(9, 1), &bytes, &[]);
    put_match(&mut bytes, 39_000, 3, FARTHEST - 1000);
    assert!(compare(settings(9, 1), &bytes, &[]).len() > found.len());
}

/// Noise whose second block starts in the second half and ends `beyond` bytes after the second threshold. A run in the first
/// block moves it there.
fn with_block_ending(beyond: usize) -> Vec<u8> {
    let mut bytes = plain_noise(2 * HALF + 600);
    // A run's matches each save all but one of their 258 bytes.
    let saved = THRESHOLD + HALF + beyond - 2 * FULL;
    bytes.splice(10..10, std::iter::repeat_n(bytes[9], saved + saved.div_ceil(257)));
    bytes
}

/// Whether the end of a piece, at these offsets from a threshold, changes the stream.
fn depends_on_end(settings: Settings, bytes: &[u8], threshold: usize, ends: &[usize]) -> bool {
    ends.iter().map(|end| compare(settings, bytes, &[threshold + end])).collect::<HashSet<_>>().len() > 1
}

#[test]
fn a_block_whose_start_has_slid_out_is_not_stored() {
    let threshold = THRESHOLD + HALF;
    // A lazy parse ends a block in the step after its last literal.
    for (strategy, beyond) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let bytes = with_block_ending(beyond);
        assert_eq!(depends_on_end(settings(4, strategy), &bytes, threshold, &[260, 261, 262]), beyond == 0);
    }
    for beyond in 0..6 {
        let (bytes, ends) = (with_block_ending(beyond), [257, 258, 259, 260, 261, 262]);
        assert_eq!(depends_on_end(settings(4, 3), &bytes, threshold, &ends), (1..5).contains(&beyond));
    }
    let bytes = plain_noise(2 * HALF + 600);
    assert!(depends_on_end(settings(4, 2), &bytes, THRESHOLD - 1, &[0, 1, 259, 260, 261]));
}

#[test]
fn the_loop_for_runs_refills_by_its_own_steps() {
    // The second block has a run that ends at the threshold, and then one last literal.
    let (mut bytes, threshold) = (with_block_ending(1), THRESHOLD + HALF);
    bytes.drain(20..25);
    put_match(&mut bytes, threshold - 6, 6, 1);
    assert!(depends_on_end(settings(4, 3), &bytes, threshold, &[252, 253]));
}

#[test]
fn the_last_block_can_slide_out_at_the_end() {
    let plain = plain_noise(2 * HALF);
    for strategy in 0..4 {
        for length in [THRESHOLD - 1, THRESHOLD, THRESHOLD + 1, 2 * FULL - 1, 2 * FULL, 2 * FULL + 1] {
            compare(settings(4, strategy), &plain[..length], &[]);
        }
    }
}

#[test]
fn a_full_block_can_end_the_stream() {
    for strategy in 0..4 {
        for length in FULL - 1..=FULL + 1 {
            let mut bytes = plain_noise(length);
            compare(settings(4, strategy), &bytes, &[]);
            bytes.extend_from_within(length - 1..);
            (0..9).for_each(|_| bytes.push(bytes[length]));
            compare(settings(4, strategy), &bytes, &[]);
        }
    }
}

#[test]
fn the_shortest_streams_agree() {
    for settings in all_settings().filter(|settings| matches!(settings.level(), 1 | 4 | 9)) {
        for length in (0..12).chain(257..264) {
            compare(settings, &vec![0; length], &[]);
            compare(settings, &b"ab".repeat(length), &[0, length]);
        }
    }
}
