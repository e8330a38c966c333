//! The parse of zlib's strategy for runs. Three or more repeats of the byte before are a match, and are taken at once.

use crate::parse::{LONGEST, Match, Parse, Text, eight};

/// Carries a parse on to `stop`, or to the end of the match that covers it.
pub fn extend(text: &Text, parse: &mut Parse, stop: usize) {
    const LOW: u64 = u64::from_ne_bytes([0x7f; 8]);
    let changes = |place: usize| eight(text.bytes, place) ^ eight(text.bytes, place - 1);
    let mut place = parse.end.max(text.first() + 1);
    while place < stop {
        // The top bit of each byte that equals the one before, and then of each that begins three such.
        let changed = changes(place);
        let repeats = !(((changed & LOW) + LOW) | changed | LOW);
        let starts = repeats & repeats >> 8 & repeats >> 16;
        if starts == 0 {
            place = stop.min(place + 6);
            continue;
        }
        place = stop.min(place + starts.trailing_zeros() as usize / 8);
        if place == stop || place + 3 > text.end {
            place = stop;
            break;
        }
        let mut length = 0;
        while length < LONGEST && changes(place + length) == 0 {
            length += 8;
        }
        length += changes(place + length).trailing_zeros() as usize / 8;
        length = length.min(LONGEST).min(text.end - place);
        parse.matches.push(Match::new(place, length, 1, 0));
        place += length;
    }
    parse.end = place;
}
