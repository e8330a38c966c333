//! Every descriptor's calls, on an image that does not fit the device's memory at once.

use crate::support::parity::Suite;
use host::bindings::hooked;

/// Its result differs from run to run, so `noise.rs` checks its bands statistically.
const RANDOM: &str = "noise";

#[test]
fn every_operation_is_the_same_in_bands() {
    for operation in hooked().filter(|operation| operation.name != RANDOM) {
        // The image is tall, so that even the operations that reach furthest have room for a band.
        let cases = operation.all_options().map(|options| format!("rgba.pam -sample 64x1400! {options}"));
        Suite::new(operation.name, cases).in_bands("400k").assert_exact();
    }
}
