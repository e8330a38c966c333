//! The stages of a transform, for many colours at once. Each rounds its results to floats, as in Little CMS.

#![forbid(unsafe_code)]

use crate::{Batch, RUN};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The number of 16-bit values. As a key, it stands for a sample that is none of them.
const WORDS: usize = 1 << 16;
const TOP: f32 = (WORDS - 1) as f32;

/// Builds of Little CMS differ in how they round a value that is this close below a half.
const NEAR_A_TIE: f32 = 1.0 / 16384.0;

pub(crate) enum Stage {
    Curves([Curve; 3]),
    /// The rows, and what is added to each one's sum.
    Matrix([[f64; 3]; 3], [f64; 3]),
}

/// A curve that Little CMS evaluates, but only once for each 16-bit value.
pub(crate) struct Curve {
    /// Whether it is a table, whose argument is first rounded to 16 bits. Otherwise it is a formula.
    is_table: bool,
    evaluate: Box<dyn Fn(f32) -> f32 + Send + Sync>,
    /// The inverted bits of each result so far, and otherwise zero.
    known: Box<[AtomicU32]>,
}

impl Curve {
    pub fn new(is_table: bool, evaluate: Box<dyn Fn(f32) -> f32 + Send + Sync>) -> Self {
        Self { is_table, evaluate, known: (0..=WORDS).map(|_| AtomicU32::new(0)).collect() }
    }

    /// The 16-bit value at which the curve is sure to be the same as at `sample`, or else [`WORDS`].
    #[inline(always)]
    fn key(&self, sample: f32) -> u32 {
        // Adding this leaves the nearest whole number in the lowest bits. Unlike a cast, that runs in vectors.
        const SHIFT: f32 = (1 << 23) as f32;
        // A NaN stays one, and fails both tests.
        let within = sample.clamp(0.0, 1.0);
        let shifted = within * TOP + SHIFT;
        let (word, whole) = (shifted.to_bits() % WORDS as u32, shifted - SHIFT);
        // This is how far 65535 times the sample is from that number, without the error of that product.
        let rounds_to_it = (within * WORDS as f32 - whole - within).abs() < 0.5 - NEAR_A_TIE;
        let is_it = (whole / TOP == sample) & sample.is_sign_positive();
        if (self.is_table & rounds_to_it) | is_it { word } else { WORDS as u32 }
    }

    #[inline(always)]
    fn apply(&self, samples: &mut [f32]) {
        let mut keys = [0; RUN];
        for (key, &sample) in keys.iter_mut().zip(&*samples) {
            *key = self.key(sample);
        }
        for (sample, key) in samples.iter_mut().zip(keys) {
            *sample = match self.known[key as usize].load(Relaxed) {
                0 => self.learn(key as usize, *sample),
                bits => f32::from_bits(!bits),
            };
        }
    }

    #[inline(never)]
    fn learn(&self, key: usize, sample: f32) -> f32 {
        let result = (self.evaluate)(sample);
        if key < WORDS {
            self.known[key].store(!result.to_bits(), Relaxed);
        }
        result
    }
}

impl Stage {
    /// Whether it is quick for any sample, and not only for a 16-bit one.
    pub fn is_quick(&self) -> bool {
        match self {
            Self::Curves(curves) => curves.iter().all(|curve| curve.is_table),
            Self::Matrix(..) => true,
        }
    }

    #[inline(always)]
    pub fn run(&self, [red, green, blue, _]: &mut Batch, count: usize) {
        match self {
            Self::Curves(curves) => {
                for (curve, samples) in curves.iter().zip([red, green, blue]) {
                    curve.apply(&mut samples[..count]);
                }
            }
            Self::Matrix(rows, offsets) => {
                for ((red, green), blue) in red.iter_mut().zip(green).zip(blue) {
                    let (r, g, b) = (f64::from(*red), f64::from(*green), f64::from(*blue));
                    let sum = |c: usize| {
                        (0.0 + r * rows[c][0] + g * rows[c][1] + b * rows[c][2] + offsets[c]) as f32
                    };
                    (*red, *green, *blue) = (sum(0), sum(1), sum(2));
                }
            }
        }
    }
}
