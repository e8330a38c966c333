//! Riemersma's dither: each pixel along a curve gets a weighted sum of the 16 errors before it.
//!
//! Every pixel waits for the error of the one before, so no second thread can help. But that error is the last term of the
//! sum. The other 15 are added up one pixel ahead, while the processor waits. The speed is then that of one chain of
//! dependent instructions, about 65 cycles for each pixel.

use crate::colour::Colour;
use crate::curve::{Square, TILE};
use crate::lanes::{Lanes, with_lanes};
use crate::memo::Memo;
use crate::palette::Palette;
use crate::pixels::Pixels;

const QUEUE: usize = 16;
const TILE_PIXELS: usize = TILE * TILE;

/// The weight of each error, oldest first.
pub(crate) type Weights = [f64; QUEUE];

/// 1, and then ever less, down to the reciprocal of `ratio`.
fn falling(ratio: f64) -> Weights {
    let (factor, mut divisor) = ((ratio.ln() / (QUEUE - 1) as f64).exp(), 1.0);
    std::array::from_fn(|_| {
        let weight = 1.0 / divisor;
        divisor *= factor;
        weight
    })
}

/// In older releases the newest error weighs most, and the weights add up to 1.
pub(crate) fn steep_weights(range: f64) -> Weights {
    let mut weights = falling(range + 1.0);
    weights.reverse();
    let sum: f64 = weights.iter().sum();
    weights = weights.map(|weight| weight / sum);
    weights[0] += 1.0 - weights.iter().sum::<f64>();
    weights
}

/// In newer ones the oldest weighs most, and less of each error is passed on.
pub(crate) fn gentle_weights(amount: f64) -> Weights {
    falling(QUEUE as f64).map(|weight| amount / QUEUE as f64 * weight)
}

#[repr(C, align(32))]
pub(crate) struct Riemersma {
    /// Each weight four times.
    weights: [Colour; QUEUE],
    /// The errors before a tile, and then those of its own pixels.
    errors: [Colour; QUEUE + TILE_PIXELS],
    /// A tile's pixels in the curve's order, and a spare one.
    colours: [Colour; TILE_PIXELS + 1],
    chosen: [u16; TILE_PIXELS],
}

impl Riemersma {
    pub fn new(weights: Weights) -> Box<Self> {
        let (errors, colours) = ([[0.0; 4]; QUEUE + TILE_PIXELS], [[0.0; 4]; TILE_PIXELS + 1]);
        Box::new(Self {
            weights: weights.map(|weight| [weight; 4]),
            errors,
            colours,
            chosen: [0; TILE_PIXELS],
        })
    }

    /// Goes on through the next square of the curve, which has these pixels in its top left corner.
    pub fn map(
        &mut self,
        palette: &Palette,
        memo: &mut Memo,
        square: Square,
        pixels: &Pixels<'_>,
        indices: &mut [u16],
    ) {
        let (mut tile, mut inside) = ([[0.0; 4]; TILE_PIXELS], Vec::new());
        let mut parts = Vec::new();
        square.parts(TILE, (square.x + pixels.width, square.y + pixels.height), &mut |part| parts.push(part));
        let extent = |part: &Square| {
            let (left, top) = (part.x - square.x, part.y - square.y);
            ((left, top), (TILE.min(pixels.width - left), TILE.min(pixels.height - top)))
        };
        for (i, part) in parts.iter().enumerate() {
            let ((left, top), (width, height)) = extent(part);
            pixels.read(left, top, width, tile.chunks_mut(TILE).take(height));
            let place = |step: u8| (usize::from(step) % TILE, usize::from(step) / TILE);
            let steps = if width * height == TILE_PIXELS {
                &part.steps()[..]
            } else {
                inside.clear();
                inside.extend(
                    part.steps().iter().filter(|&&step| place(step).0 < width && place(step).1 < height),
                );
                &inside
            };
            with_lanes!(L => {
                parts.get(i + 1).map(extent).inspect(|&(corner, size)| pixels.prefetch(corner, size));
                self.dither::<L>(palette, memo, &tile, steps)
            });
            let indices = &mut indices[top * pixels.width + left..];
            for (&step, &index) in steps.iter().zip(&self.chosen) {
                indices[place(step).1 * pixels.width + place(step).0] = index;
            }
        }
    }

    #[inline(always)]
    fn dither<L: Lanes>(
        &mut self,
        palette: &Palette,
        memo: &mut Memo,
        tile: &[[f32; 4]; TILE_PIXELS],
        steps: &[u8],
    ) {
        let (Self { weights, errors, colours, chosen }, rules) = (self, palette.rules::<L>());
        let count = steps.len().min(TILE_PIXELS);
        for (colour, &step) in colours.iter_mut().zip(steps) {
            *colour = rules.weighted(L::of_floats(tile[usize::from(step)])).values();
        }
        let is_none = |error: &Colour| {
            (error[0] == 0.0) & (error[1] == 0.0) & (error[2] == 0.0) & (error[3] == 0.0 || !rules.has_alpha)
        };
        // As long as the palette has every colour, no pixel waits for another.
        let (mut first, mut is_calm) = (0, errors[..QUEUE].iter().all(is_none));
        while is_calm && first < count {
            let (index, error) = memo.choose(palette, &rules, L::of(colours[first]));
            (chosen[first], errors[QUEUE + first], is_calm) =
                (index, error.values(), is_none(&error.values()));
            first += 1;
        }
        let mut older = all_but_newest::<L>(weights, colours[first], &errors[first..]);
        let mut newest = L::of(errors[QUEUE + first - 1]);
        for i in first..count {
            (chosen[i], newest) = memo.choose(palette, &rules, older + L::of(weights[QUEUE - 1]) * newest);
            older = all_but_newest(weights, colours[i + 1], &errors[i + 1..]);
            errors[QUEUE + i] = newest.values();
        }
        errors.copy_within(count..count + QUEUE, 0);
    }
}

#[inline(always)]
fn all_but_newest<L: Lanes>(weights: &[Colour; QUEUE], colour: Colour, errors: &[Colour]) -> L {
    let mut sum = L::of(colour);
    for (&weight, &error) in weights.iter().zip(&errors[..QUEUE - 1]) {
        sum = sum + L::of(weight) * L::of(error);
    }
    sum
}
