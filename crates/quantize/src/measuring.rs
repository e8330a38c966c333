//! How far a run of pixels lies from the centre of each cube that holds it. That depends on no other run.

use crate::colour::{Colour, Rules, Scale};
use crate::lanes::Lanes;

/// A byte has a bit for each level of the tree below its root.
pub(crate) const LEVELS: usize = 8;

/// What a run of equal pixels adds to the tree.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(crate) struct Measured {
    /// For each level, four at a time.
    pub distances: [[f64; 4]; 2],
    pub total: Colour,
    pub path: u32,
    pub length: u32,
    /// The length again.
    weight: f64,
}

/// The most runs that are measured at once.
pub(crate) const BATCH: usize = 32;

pub(crate) struct Measurer {
    scale: Scale,
    has_alpha: bool,
    /// For each byte, the centre of its cube along one component, at each level.
    centres: [[[f64; 4]; 2]; 256],
}

impl Measurer {
    pub fn new(scale: Scale, has_alpha: bool) -> Self {
        let centre = |byte: usize, level: usize| {
            let side = (scale.range + 1.0) / f64::from(2 << level);
            ((byte >> (LEVELS - 1 - level)) as f64 + 0.5) * side - 0.5
        };
        let centres =
            std::array::from_fn(|byte| [0, 4].map(|first| std::array::from_fn(|i| centre(byte, first + i))));
        Self { scale, has_alpha, centres }
    }

    /// Fills a batch with as many runs, for a tree of this depth. `starts` has one more column.
    #[inline(always)]
    pub fn measure<L: Lanes>(
        &self,
        firsts: &[[f32; 4]],
        starts: &[u32],
        depth: usize,
        batch: &mut [Measured],
    ) {
        match (self.has_alpha, depth > 4) {
            (false, false) => self.measure_by::<L, 3, 1>(firsts, starts, batch),
            (false, true) => self.measure_by::<L, 3, 2>(firsts, starts, batch),
            (true, _) => self.measure_by::<L, 4, 2>(firsts, starts, batch),
        }
    }

    /// Measures runs by so many components, at so many times four levels, which the lanes hold. Each loop is short enough
    /// for the processor to work on several runs at once.
    #[inline(always)]
    fn measure_by<L: Lanes, const COMPONENTS: usize, const HALVES: usize>(
        &self,
        firsts: &[[f32; 4]],
        starts: &[u32],
        batch: &mut [Measured],
    ) {
        let rules = Rules::<L>::new(self.scale, COMPONENTS == 4);
        let (opaque, mut colours) = (L::all(self.scale.opaque()), [([0.0; 4], 0); BATCH]);
        for (((run, colour), &pixel), ends) in
            batch.iter_mut().zip(&mut colours).zip(firsts).zip(starts.windows(2))
        {
            let pixel = if rules.has_alpha {
                rules.weighted(L::of_floats(pixel))
            } else {
                L::of_floats(pixel).with_last_of(opaque)
            };
            let ((samples, bytes), length) = (rules.clamped(pixel), ends[1] - ends[0]);
            (run.length, run.weight) = (length, length.into());
            (run.total, *colour) =
                ((L::all(run.weight) * rules.unit * samples).values(), (pixel.values(), bytes));
        }
        for (run, (colour, bytes)) in batch.iter_mut().zip(&colours) {
            run.path = rules.path(*bytes);
            for half in 0..HALVES {
                let mut squares = L::all(0.0);
                for (component, byte) in bytes.to_le_bytes().into_iter().enumerate().take(COMPONENTS) {
                    let offset = rules.unit
                        * (L::all(colour[component]) - L::of(self.centres[usize::from(byte)][half]));
                    squares = if component == 0 { offset * offset } else { squares + offset * offset };
                }
                run.distances[half] = squares.values();
            }
        }
        for run in batch {
            for distances in &mut run.distances[..HALVES] {
                *distances = (L::all(run.weight) * L::of(*distances).sqrt()).values();
            }
        }
    }
}
