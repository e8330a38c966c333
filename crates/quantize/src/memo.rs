//! A dither searches the palette only once for each *cell*, which is the cube of colours that share the top 6 bits of each
//! component. The first colour to reach a cell decides it for all later ones, so the memo is part of the result.
//!
//! The host fills a table of all cells, with 128 MiB. This has a plane of 512 KiB for each alpha that occurs.

use crate::colour::{Colour, zip};
use crate::palette::Palette;
use base::Vectors;
use std::collections::BTreeSet;

const PLANE_CELLS: usize = 1 << 18;

/// For each cell, one more than its index, or 0 if it has none yet.
type Plane = [u16; PLANE_CELLS];

pub(crate) struct Memo {
    planes: [Option<Box<Plane>>; 64],
    /// The cells whose index is 65535, which a plane cannot hold.
    of_last_entry: BTreeSet<(usize, usize)>,
    /// What the host answers if its search finds nothing: the result of the search before.
    pub latest: u16,
}

impl Memo {
    pub fn new() -> Self {
        Self { planes: [const { None }; 64], of_last_entry: BTreeSet::new(), latest: 0 }
    }

    /// The index for a pixel that has had errors added to it, and the error that it leaves in turn.
    #[inline(always)]
    pub fn choose(&mut self, palette: &Palette, colour: Colour) -> (u16, Colour) {
        let samples = palette.scale.clamped(colour);
        let [red, green, blue, last] = palette.scale.bytes(samples);
        let cell = ((red & 0xfc) >> 2 | (green & 0xfc) << 4 | (blue & 0xfc) << 10) as usize;
        let plane = if palette.has_alpha { (last as usize & 0xfc) >> 2 } else { 0 };
        let index = match self.planes[plane].as_ref().map_or(0, |plane| plane[cell]) {
            0 => self.search(palette, samples, (plane, cell)),
            known => known - 1,
        };
        (index, zip(samples, palette.weighted[usize::from(index)], |sample, entry| sample - entry))
    }

    #[cold]
    #[inline(never)]
    fn search(&mut self, palette: &Palette, samples: Colour, place: (usize, usize)) -> u16 {
        if self.of_last_entry.contains(&place) {
            return u16::MAX;
        }
        let nearest = Vectors::best().run(
            #[inline(always)]
            || palette.nearest(samples),
        );
        self.latest = nearest.unwrap_or(self.latest);
        match self.latest.checked_add(1) {
            Some(known) => self.planes[place.0].get_or_insert_with(empty_plane)[place.1] = known,
            None => _ = self.of_last_entry.insert(place),
        }
        self.latest
    }
}

fn empty_plane() -> Box<Plane> {
    vec![0; PLANE_CELLS].try_into().expect("that is its length")
}
