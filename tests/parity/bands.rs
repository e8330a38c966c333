//! Every descriptor's calls, on an image that does not fit the device's memory at once.

use crate::support::parity::Suite;
use host::bindings::hooked;

#[test]
fn every_operation_is_the_same_in_bands() {
    // `noise.rs` checks the bands of a random result statistically.
    for operation in hooked().filter(|operation| !operation.is_random) {
        // The image is tall, so that even the operations that reach furthest have room for a band.
        let cases = operation.all_options().map(|options| format!("rgba.pam -sample 64x1400! {options}"));
        Suite::new(operation.name, cases).in_bands("400k").assert_exact();
    }
}
