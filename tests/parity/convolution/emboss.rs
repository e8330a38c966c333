//! `-emboss`, which equalizes the result of a convolution.

use crate::support::parity::Suite;
use crate::support::sweep::{between, sweep};
use fastrand::Rng;

#[test]
fn emboss() {
    let emboss = |random: &mut Rng| format!("-emboss {}x{}", random.u8(..3), between(random, 0.3, 2.0));
    Suite::new("emboss", sweep(38, 18, 1, emboss)).assert_exact();
    Suite::new("emboss", ["rgb.pam -emboss 0x1"]).env("MAGICK_ACCEL_PRECISION", "fast").assert_exact();
}
