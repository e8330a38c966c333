//! Adding noise.

use super::invocation::Invocation;
use super::options::maccel_options;
use super::picture::maccel_image;
use super::status::{choice, maccel_status};
use host::bindings::noise::add::NOISE;
use plans::ops::noise::add::{Distribution, Noise};
use plans::per_pixel::PerPixel;

pub const MACCEL_NOISE_UNIFORM: u32 = 1;
pub const MACCEL_NOISE_GAUSSIAN: u32 = 2;
pub const MACCEL_NOISE_MULTIPLICATIVE: u32 = 3;
pub const MACCEL_NOISE_IMPULSE: u32 = 4;
pub const MACCEL_NOISE_LAPLACIAN: u32 = 5;
pub const MACCEL_NOISE_POISSON: u32 = 6;
pub const MACCEL_NOISE_RANDOM: u32 = 7;

/// `+noise`, with ImageMagick's distribution for a `MACCEL_NOISE_*`, but not its pixels. An `attenuate` of 1 is its
/// default strength. The same `seed` gives the same noise on the same device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_add_noise(
    source: *const maccel_image,
    destination: *mut maccel_image,
    noise: u32,
    attenuate: f64,
    seed: u64,
    options: *const maccel_options,
) -> maccel_status {
    let distributions = Distribution::ALL.map(|distribution| (distribution as u32, distribution));
    // SAFETY: the API's contract.
    unsafe {
        Invocation::filter(NOISE.name, source, destination, options, |shape, _| {
            let distribution = choice("noise", noise, &distributions)?;
            PerPixel::new(shape, Noise { distribution, attenuate, seed, gray: false })
        })
    }
}
