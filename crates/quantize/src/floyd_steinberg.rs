//! Floyd and Steinberg's dither. Rows run to the right and to the left in turn, so each needs the whole of the one above.

use crate::colour::Colour;
use crate::lanes::{Lanes, with_lanes};
use crate::memo::Memo;
use crate::palette::Palette;
use crate::pixels::Pixels;

pub(crate) struct FloydSteinberg {
    /// The weights of the error behind a pixel, and of those above it: ahead, straight up, and behind.
    weights: [f64; 4],
    /// The errors of the row above and of this one, each with no error beyond either end.
    errors: [Vec<Colour>; 2],
    is_leftward: bool,
}

impl FloydSteinberg {
    /// Older releases leave the least weight as it is, whatever the amount.
    pub fn new(width: usize, amount: f64, scales_every_weight: bool) -> Self {
        let least = if scales_every_weight { amount } else { 1.0 };
        Self {
            weights: [7.0 * amount, least, 5.0 * amount, 3.0 * amount].map(|weight| weight / 16.0),
            errors: [0, 1].map(|_| vec![[0.0; 4]; width + 2]),
            is_leftward: false,
        }
    }

    /// Goes on through the next rows.
    pub fn map(&mut self, palette: &Palette, memo: &mut Memo, pixels: &Pixels<'_>, indices: &mut [u16]) {
        let mut row = vec![[0.0; 4]; pixels.width];
        for (y, indices) in indices.chunks_mut(pixels.width).enumerate() {
            pixels.read(0, y, pixels.width, [&mut row[..]]);
            memo.latest = 0;
            with_lanes!(L => self.dither::<L>(palette, memo, &row, indices));
            self.errors.swap(0, 1);
            self.is_leftward ^= true;
        }
    }

    #[inline(always)]
    fn dither<L: Lanes>(
        &mut self,
        palette: &Palette,
        memo: &mut Memo,
        row: &[[f32; 4]],
        indices: &mut [u16],
    ) {
        let (Self { weights, errors: [above, errors], is_leftward }, rules) = (self, palette.rules::<L>());
        let mut error = L::all(0.0);
        for step in 0..row.len() {
            let x = if *is_leftward { row.len() - 1 - step } else { step };
            let (ahead, behind) = if *is_leftward { (x, x + 2) } else { (x + 2, x) };
            let colour = rules.weighted(L::of_floats(row[x]))
                + L::all(weights[0]) * error
                + L::all(weights[1]) * L::of(above[ahead])
                + L::all(weights[2]) * L::of(above[x + 1])
                + L::all(weights[3]) * L::of(above[behind]);
            (indices[x], error) = memo.choose(palette, &rules, colour);
            errors[x + 1] = error.values();
        }
    }
}
