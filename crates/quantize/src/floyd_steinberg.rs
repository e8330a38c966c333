//! Floyd and Steinberg's dither. Rows run to the right and to the left in turn, so each needs the whole of the one above.

use crate::colour::{Colour, add_weighted};
use crate::memo::Memo;
use crate::palette::Palette;
use crate::pixels::Pixels;
use base::Vectors;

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
        let (mut row, width, weights) = (vec![[0.0; 4]; pixels.width], pixels.width, self.weights);
        for (y, indices) in indices.chunks_mut(width).enumerate() {
            pixels.read(0, y, width, [&mut row[..]]);
            let ([above, errors], is_leftward) = (&mut self.errors, self.is_leftward);
            memo.latest = 0;
            Vectors::best().run(
                #[inline(always)]
                || {
                    let mut error = [0.0; 4];
                    for step in 0..width {
                        let x = if is_leftward { width - 1 - step } else { step };
                        let (ahead, behind) = if is_leftward { (x, x + 2) } else { (x + 2, x) };
                        let mut colour =
                            add_weighted(palette.prepared(row[x].map(f64::from)), weights[0], error);
                        colour = add_weighted(colour, weights[1], above[ahead]);
                        colour = add_weighted(colour, weights[2], above[x + 1]);
                        colour = add_weighted(colour, weights[3], above[behind]);
                        (indices[x], error) = memo.choose(palette, colour);
                        errors[x + 1] = error;
                    }
                },
            );
            self.errors.swap(0, 1);
            self.is_leftward ^= true;
        }
    }
}
