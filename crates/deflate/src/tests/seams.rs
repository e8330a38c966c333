//! Inputs in which a strip or a round begins at an awkward place.

use super::edges::{THRESHOLD, compare, plain_noise, put_match};
use super::{ZLIB, deflate, settings};
use crate::Deflater;
use crate::parse::MARGIN;
use crate::window::FARTHEST;

#[test]
fn a_round_or_a_strip_can_start_at_the_threshold() {
    // Whether the second match is hidden depends on where the first one starts.
    let (settings, mut bytes) = (settings(6, 1), plain_noise(THRESHOLD + 6000));
    put_match(&mut bytes, THRESHOLD, 12, FARTHEST);
    put_match(&mut bytes, THRESHOLD - 100, 100, 300);
    put_match(&mut bytes, THRESHOLD + 20, 2000, 1);
    let end = THRESHOLD + 163;
    assert!(compare(settings, &bytes, &[end]) != compare(settings, &bytes, &[end - 1]));

    // The first round stops within the first match, or so that the last round's two strips meet within it.
    for (stop, piece) in [(THRESHOLD - 50, 1), (THRESHOLD - 6000, 0), (THRESHOLD - 6100, 0)] {
        let (first, second) = (end.min(stop + MARGIN), end.max(stop + MARGIN));
        let (pieces, mut numbers) = ([&bytes[..first], &bytes[first..second], &bytes[second..]], 0..);
        let found = deflate(Deflater::finely_cut(settings, 1), &pieces, |_| numbers.next() == Some(piece));
        assert!(Some(found) == ZLIB.deflate(settings, &pieces), "a round stops at {stop}");
    }
}

#[test]
fn a_strip_can_start_at_a_rival() {
    // The match before the seam leaves 8 tries for its rival. A parse that starts at the seam has 32, and finds more.
    let (mut bytes, seam) = (plain_noise(12_000 + MARGIN), 6000);
    bytes.copy_within(seam..seam + 14, 1000);
    (2000..2300).step_by(20).for_each(|at| bytes.copy_within(seam..seam + 3, at));
    bytes.copy_within(seam - 1..seam + 7, 3000);
    bytes.copy_within(seam..seam + 10, 4000);
    bytes[11_000..].fill(0);
    compare(settings(5, 1), &bytes, &[]);
}

#[test]
fn tables_can_be_begun_within_a_repetition() {
    for (period, strategy) in [(2, 0), (63, 1), (65, 0), (1000, 1), (9000, 0), (FARTHEST, 1)] {
        let bytes = plain_noise(period).repeat(200_000 / period);
        compare(settings(6, strategy), &bytes, &[100_000, 150_000]);
    }
}
