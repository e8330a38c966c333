//! Choosing and applying row filters.
//!
//! libpng tries all five on each row. It takes the one whose bytes, as signed numbers, have the least sum of sizes, and
//! the earlier of two equals. That needs only the unfiltered row above, so strips of rows can be worked on side by side.

use crate::header::{Header, Row};
use crate::unfilter;
use base::{Vectors, lock};
use process::threads;
use std::sync::Mutex;

/// A strip has at least this many bytes, and at least this many rows, which are worth the copy of the row above it.
const STRIP: (usize, usize) = (128 << 10, 8);

/// Filters the rows of one image, in the order in which they are stored.
pub struct Filtering {
    rows: Box<dyn Iterator<Item = Row> + Send>,
    pixel_bytes: usize,
    /// The latest row, as it was before it was filtered.
    latest: Vec<u8>,
}

struct Strip<'a> {
    bytes: &'a mut [u8],
    rows: Vec<Row>,
    above: Vec<u8>,
}

impl Filtering {
    pub fn new(header: Header) -> Self {
        Self { rows: Box::new(header.rows()), pixel_bytes: header.pixel_bytes(), latest: Vec::new() }
    }

    /// Filters the next rows in place. `bytes` has whole rows, each after the byte that names its filter. That is None,
    /// but the image's very first row may have any.
    pub fn run(&mut self, mut bytes: &mut [u8], threads: usize) {
        let mut strips = Vec::new();
        while !bytes.is_empty() {
            let (mut rows, mut length) = (Vec::new(), 0);
            while length < bytes.len() && (length < STRIP.0 || rows.len() < STRIP.1 || threads == 1) {
                let row = self.rows.next().expect("the image has these rows");
                length += 1 + row.bytes;
                rows.push(row);
            }
            let strip = bytes.split_off_mut(..length).expect("the rows are whole");
            if self.latest.is_empty() {
                let (filter, row) = (std::mem::take(&mut strip[0]), &mut strip[1..=rows[0].bytes]);
                unfilter::run(filter, row, &vec![0; rows[0].bytes], self.pixel_bytes);
            }
            let last = strip[length - rows[rows.len() - 1].bytes..].to_vec();
            let above = std::mem::replace(&mut self.latest, last);
            strips.push(Mutex::new(Strip { bytes: strip, rows, above }));
        }
        let (vectors, pixel_bytes) = (Vectors::best(), self.pixel_bytes);
        threads::share_out(0..strips.len(), threads, |i| {
            vectors.run(
                #[inline(always)]
                || lock(&strips[i]).filter(pixel_bytes),
            )
        });
    }
}

impl Strip<'_> {
    #[inline(always)]
    fn filter(&mut self, pixel_bytes: usize) {
        // These two begin with a pixel of zeros, which lies to the left of the image.
        let mut above = [&vec![0; pixel_bytes][..], &self.above].concat();
        let (mut own, mut tried) = (vec![0; pixel_bytes], Vec::new());
        let mut rest = &mut *self.bytes;
        for row in &self.rows {
            let (name, best) = rest.split_off_mut(..=row.bytes).expect("the rows are whole").split_at_mut(1);
            own.truncate(pixel_bytes);
            own.extend_from_slice(best);
            if row.is_top {
                above.clear();
                above.resize(own.len(), 0);
            }
            tried.resize(row.bytes, 0);
            let mut least = cost(best);
            for filter in 1..=4 {
                if least == 0 {
                    break;
                }
                match filter {
                    1 => subtract(&own, &above, &mut tried, |left, _, _| left),
                    2 => subtract(&own, &above, &mut tried, |_, up, _| up),
                    3 => subtract(&own, &above, &mut tried, |left, up, _| left.midpoint(up)),
                    _ => subtract(&own, &above, &mut tried, paeth),
                }
                let its_cost = cost(&tried);
                if its_cost < least {
                    (least, name[0]) = (its_cost, filter);
                    best.copy_from_slice(&tried);
                }
            }
            std::mem::swap(&mut above, &mut own);
        }
    }
}

/// Takes from each byte what `guess` makes of its neighbours: to the left, above, and in the corner between those.
#[inline(always)]
fn subtract(own: &[u8], above: &[u8], to: &mut [u8], guess: impl Fn(u8, u8, u8) -> u8) {
    let (count, pixel) = (to.len(), own.len() - to.len());
    let [left, byte, corner, up] =
        [&own[..count], &own[pixel..][..count], &above[..count], &above[pixel..][..count]];
    for i in 0..count {
        to[i] = byte[i].wrapping_sub(guess(left[i], up[i], corner[i]));
    }
}

/// The neighbour nearest to left + up − corner. The corner's distance from that is the sum or the difference of the other
/// two distances. A sum past 255 loses in any case, so bytes are wide enough, and a vector holds twice as many.
#[inline(always)]
pub(crate) fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let (to_left, to_up) = (up.abs_diff(corner), left.abs_diff(corner));
    let to_corner = if (left >= corner) == (up >= corner) {
        to_left.saturating_add(to_up)
    } else {
        to_left.abs_diff(to_up)
    };
    let nearer = if to_left <= to_up { left } else { up };
    if to_left.min(to_up) <= to_corner { nearer } else { corner }
}

#[inline(always)]
fn cost(row: &[u8]) -> usize {
    // 16 bits hold the sum of a part, and narrow sums make for quick vectors.
    let (parts, rest) = row.as_chunks::<256>();
    let mut sum = rest.iter().map(|&byte| u16::from((byte as i8).unsigned_abs())).sum::<u16>().into();
    for part in parts {
        sum += usize::from(part.iter().map(|&byte| u16::from((byte as i8).unsigned_abs())).sum::<u16>());
    }
    sum
}
