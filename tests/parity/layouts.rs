//! The test that most operations on single pixels share.

use crate::support::parity::Suite;
use crate::support::sweep::{history, on_every_layout, sweep};
use fastrand::Rng;

/// Each case on every layout, and a sweep.
pub fn assert_exact_on_every_layout(
    operation: &'static str,
    cases: &[&str],
    seed: u64,
    mut options: impl FnMut(&mut Rng) -> String,
) {
    let swept = sweep(seed, 45, 1, |random| format!("{} {}", history(random), options(random)));
    Suite::new(operation, [on_every_layout(cases), swept].concat()).preloaded().assert_exact();
}
