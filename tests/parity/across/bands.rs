//! Every descriptor's calls, on an image that does not fit the device's memory at once.

use crate::support::hosts::{Host, hosts};
use crate::support::parity::{Suite, TRANSPOSING};
use host::bindings::hooked;

/// Every band needs all of this table.
const LARGE_TABLE: &str = "( hald:8 ) -hald-clut";

#[test]
fn every_operation_is_the_same_in_bands() {
    // `noise.rs` checks the bands of a random result statistically.
    for operation in hooked().filter(|operation| !operation.is_random) {
        // The image is tall, so that even the operations that reach furthest have room for a band.
        let banded = operation
            .all_options()
            .filter(|options| !TRANSPOSING.contains(options) && *options != LARGE_TABLE);
        let banded: Vec<_> = banded.collect();
        // A Q8 host needs a larger image to take about as many bytes.
        for (is_q8, image) in [(false, "tall.pam"), (true, "tall.pam -sample 120%x150%")] {
            let suits = move |host: &Host| host.q8 == is_q8 && host.has(operation);
            if !banded.is_empty() && hosts().iter().any(suits) {
                let cases = banded.iter().map(|options| format!("{image} {options}"));
                Suite::new(operation.name, cases).only(suits).in_bands(400).assert_exact();
            }
        }
    }
}

#[test]
fn a_source_that_a_band_needs_whole_declines_if_it_does_not_fit() {
    let cases = TRANSPOSING
        .into_iter()
        .chain(["-rotate 80", LARGE_TABLE])
        .map(|options| format!("tall.pam {options}"));
    Suite::mixed(cases)
        // A Q8 host's image is small enough to fit.
        .only(|host| !host.q8 && !host.rebuilt)
        .on_a_driver_in_the_process()
        .env("MAGICK_ACCEL_MEMORY", "400k")
        .assert_declines("even one band");
}
