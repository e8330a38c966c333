//! The distinct colours of some rows, in the order in which they first appear; and replacing each with another.

#![forbid(unsafe_code)]

use base::lock;
use process::threads;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Rows with more colours than this are left to the host. `PNG8:` first cuts a photo down to 4096.
const MOST: usize = 4200;
const SLOT_BITS: u32 = 15;

/// A pixel's bytes without its index, and then zeros.
pub(super) type Colour = [u8; 16];

/// Where a colour and its index lie. All are numbers of bytes.
#[derive(Clone, Copy)]
pub(super) struct Cells {
    /// A pixel, and the colour at its start.
    pub pixel: usize,
    pub colour: usize,
    /// An index, or 0 if there is none. It follows the colour, or lies in a plane of its own if there is no room.
    pub index: usize,
}

impl Cells {
    pub fn has_plane(&self) -> bool {
        self.index > 0 && self.pixel == self.colour
    }
}

/// What a pixel is to become: its colour, and its index if it gets one.
pub(super) type Change = (Colour, Option<[u8; 4]>);

pub(super) struct Distinct {
    pub colours: Vec<Colour>,
    /// A hash table. Each slot has a place in `colours` plus 1, or 0.
    slots: Box<[u16; 1 << SLOT_BITS]>,
}

/// Evaluates `$work` with `$n` as a constant that has the value of `$bytes`.
macro_rules! with_length {
    ($bytes:expr, $n:ident => $work:expr) => {
        with_length!(@ $bytes, $n => $work, 1 2 3 4 6 8 12 16)
    };
    (@ $bytes:expr, $n:ident => $work:expr, $($length:literal)*) => {
        match $bytes {
            $($length => { const $n: usize = $length; $work })*
            _ => unreachable!("a colour has up to four samples"),
        }
    };
}

#[inline(always)]
fn colour_of<const N: usize>(pixel: &[u8]) -> Colour {
    let mut colour = [0; 16];
    colour[..N].copy_from_slice(&pixel[..N]);
    colour
}

impl Distinct {
    fn new() -> Self {
        Self { colours: Vec::new(), slots: bytemuck::zeroed_box() }
    }

    /// The colour's place, or else the slot that it would get.
    #[inline(always)]
    fn find(&self, colour: Colour) -> Result<usize, usize> {
        let number = u128::from_le_bytes(colour);
        let mixed = number as u64 ^ ((number >> 64) as u64).wrapping_mul(0xd6e8_feb8_6659_fd93);
        let mut slot = (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize;
        loop {
            let place = usize::from(self.slots[slot]).wrapping_sub(1);
            match self.colours.get(place) {
                None => return Err(slot),
                Some(&known) if u128::from_le_bytes(known) == number => return Ok(place),
                Some(_) => slot = (slot + 1) % self.slots.len(),
            }
        }
    }

    /// Says whether there was room.
    #[inline(always)]
    fn add(&mut self, colour: Colour) -> bool {
        if let Err(slot) = self.find(colour) {
            self.colours.push(colour);
            self.slots[slot] = self.colours.len() as u16;
            return self.colours.len() <= MOST;
        }
        true
    }

    /// Lists the colours of one band of `pixels` after another, until there are too many. Also gives the number of bands that are
    /// listed in full. Some colours of the next may follow, which does no harm: they are the next to appear in any case.
    pub fn of(pixels: &[u8], cells: Cells, band_pixels: usize, threads: usize) -> (Self, usize) {
        let bands: Vec<_> =
            pixels.chunks(band_pixels * cells.pixel).map(|band| (band, Mutex::new(None))).collect();
        let has_too_many = AtomicBool::new(false);
        threads::share_out(0..bands.len(), threads, |i| {
            if has_too_many.load(Relaxed) {
                return;
            }
            let (mut own, mut pixels) = (Self::new(), bands[i].0.chunks_exact(cells.pixel));
            match with_length!(cells.colour, N => pixels.all(|pixel| own.add(colour_of::<N>(pixel)))) {
                true => *lock(&bands[i].1) = Some(own.colours),
                false => has_too_many.store(true, Relaxed),
            }
        });
        let mut all = Self::new();
        let lists = bands.iter().map_while(|band| lock(&band.1).take());
        let count = lists.take_while(|list| list.iter().all(|&colour| all.add(colour))).count();
        (all, count)
    }

    /// Gives each pixel the change that stands at its colour's place. `plane` is empty unless the indices lie there.
    pub fn apply(
        &self,
        changes: &[Change],
        [pixels, plane]: [&mut [u8]; 2],
        cells: Cells,
        band_pixels: usize,
        threads: usize,
    ) {
        let mut planes = plane.chunks_mut((band_pixels * cells.index).max(1));
        let band = |pixels| Mutex::new([pixels, planes.next().unwrap_or_default()]);
        let bands: Vec<_> = pixels.chunks_mut(band_pixels * cells.pixel).map(band).collect();
        threads::share_out(0..bands.len(), threads, |i| {
            let [pixels, plane] = &mut *lock(&bands[i]);
            with_length!(cells.colour, N => match cells.index {
                0 => self.change::<N, 0>(changes, pixels, plane, cells.pixel),
                1 => self.change::<N, 1>(changes, pixels, plane, cells.pixel),
                2 => self.change::<N, 2>(changes, pixels, plane, cells.pixel),
                _ => self.change::<N, 4>(changes, pixels, plane, cells.pixel),
            })
        });
    }

    fn change<const N: usize, const INDEX: usize>(
        &self,
        changes: &[Change],
        pixels: &mut [u8],
        plane: &mut [u8],
        pitch: usize,
    ) {
        for (i, pixel) in pixels.chunks_exact_mut(pitch).enumerate() {
            let (colour, index) =
                &changes[self.find(colour_of::<N>(pixel)).expect("each colour has been listed")];
            pixel[..N].copy_from_slice(&colour[..N]);
            if let Some(index) = index.filter(|_| INDEX > 0) {
                let place = if pitch == N { &mut plane[i * INDEX..] } else { &mut pixel[N..] };
                place[..INDEX].copy_from_slice(&index[..INDEX]);
            }
        }
    }
}
