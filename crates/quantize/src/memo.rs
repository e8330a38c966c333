//! A dither searches the palette only once for each *cell*, which is the cube of colours that share the top 6 bits of each
//! component. The first colour to reach a cell decides it for all later ones, so the memo is part of the result.
//!
//! The host fills a table of all cells, with 128 MiB. This has a plane of 512 KiB for each alpha that occurs.

use crate::colour::{Colour, Rules};
use crate::lanes::{Lanes, with_lanes};
use crate::palette::Palette;
use std::collections::BTreeSet;

const PLANE_CELLS: usize = 1 << 18;

/// For each cell, one more than its index, or 0 if it has none yet.
type Plane = [u16; PLANE_CELLS];

pub(crate) struct Memo {
    /// The plane that was used last, with its number, and the others that have been used.
    current: (usize, Box<Plane>),
    others: [Option<Box<Plane>>; 64],
    /// The cells whose index is 65535, which a plane cannot hold.
    of_last_entry: BTreeSet<(usize, usize)>,
    /// What the host answers if its search finds nothing: the result of the search before.
    pub latest: u16,
}

impl Memo {
    pub fn new() -> Self {
        Self {
            current: (0, empty_plane()),
            others: [const { None }; 64],
            of_last_entry: BTreeSet::new(),
            latest: 0,
        }
    }

    /// The index for a pixel that has had errors added to it, and the error that it leaves in turn.
    #[inline(always)]
    pub fn choose<L: Lanes>(&mut self, palette: &Palette, rules: &Rules<L>, colour: L) -> (u16, L) {
        let (samples, bytes) = rules.clamped(colour);
        let cell = (bytes >> 2 & 0x3f | bytes >> 4 & 0xfc0 | bytes >> 6 & 0x3f000) as usize;
        let plane = if rules.has_alpha { bytes as usize >> 26 } else { 0 };
        // Alpha seldom changes, so this branch spares most pixels the wait for their plane.
        if plane != self.current.0 {
            self.turn_to(plane);
        }
        let known = match self.current.1[cell] {
            0 => usize::from(self.search(palette, samples.values(), cell)) + 1,
            known => known.into(),
        };
        ((known - 1) as u16, samples - L::of(palette.weighted[known - 1]))
    }

    #[inline(never)]
    fn turn_to(&mut self, plane: usize) {
        let next = (plane, self.others[plane].take().unwrap_or_else(empty_plane));
        let (place, cells) = std::mem::replace(&mut self.current, next);
        self.others[place] = Some(cells);
    }

    #[cold]
    #[inline(never)]
    fn search(&mut self, palette: &Palette, samples: Colour, cell: usize) -> u16 {
        let place = (self.current.0, cell);
        if self.of_last_entry.contains(&place) {
            return u16::MAX;
        }
        self.latest =
            with_lanes!(L => palette.nearest(&palette.rules(), L::of(samples))).unwrap_or(self.latest);
        match self.latest.checked_add(1) {
            Some(known) => self.current.1[cell] = known,
            None => _ = self.of_last_entry.insert(place),
        }
        self.latest
    }
}

fn empty_plane() -> Box<Plane> {
    vec![0; PLANE_CELLS].try_into().expect("that is its length")
}
