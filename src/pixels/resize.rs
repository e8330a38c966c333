//! Resize, and its filters.

use super::invocation::Invocation;
use super::options::maccel_options;
use super::picture::maccel_image;
use super::status::{choice, maccel_status};
use host::bindings::resample::resize::RESIZE;
use plans::ops::resample::resize::{Filter, Resize};

/// As ImageMagick chooses: Mitchell to enlarge or with alpha, Lanczos otherwise, and a copy at the same size.
pub const MACCEL_FILTER_DEFAULT: u32 = 0;
pub const MACCEL_FILTER_POINT: u32 = 1;
pub const MACCEL_FILTER_BOX: u32 = 2;
pub const MACCEL_FILTER_TRIANGLE: u32 = 3;
pub const MACCEL_FILTER_HERMITE: u32 = 4;
pub const MACCEL_FILTER_HANN: u32 = 5;
pub const MACCEL_FILTER_HAMMING: u32 = 6;
pub const MACCEL_FILTER_BLACKMAN: u32 = 7;
pub const MACCEL_FILTER_GAUSSIAN: u32 = 8;
pub const MACCEL_FILTER_QUADRATIC: u32 = 9;
pub const MACCEL_FILTER_CUBIC: u32 = 10;
pub const MACCEL_FILTER_CATROM: u32 = 11;
pub const MACCEL_FILTER_MITCHELL: u32 = 12;
pub const MACCEL_FILTER_JINC: u32 = 13;
pub const MACCEL_FILTER_SINC: u32 = 14;
pub const MACCEL_FILTER_SINC_FAST: u32 = 15;
pub const MACCEL_FILTER_KAISER: u32 = 16;
pub const MACCEL_FILTER_WELCH: u32 = 17;
pub const MACCEL_FILTER_PARZEN: u32 = 18;
pub const MACCEL_FILTER_BOHMAN: u32 = 19;
pub const MACCEL_FILTER_BARTLETT: u32 = 20;
pub const MACCEL_FILTER_LAGRANGE: u32 = 21;
pub const MACCEL_FILTER_LANCZOS: u32 = 22;
pub const MACCEL_FILTER_LANCZOS_SHARP: u32 = 23;
pub const MACCEL_FILTER_LANCZOS2: u32 = 24;
pub const MACCEL_FILTER_LANCZOS2_SHARP: u32 = 25;
pub const MACCEL_FILTER_ROBIDOUX: u32 = 26;
pub const MACCEL_FILTER_ROBIDOUX_SHARP: u32 = 27;
pub const MACCEL_FILTER_COSINE: u32 = 28;
pub const MACCEL_FILTER_SPLINE: u32 = 29;
pub const MACCEL_FILTER_LANCZOS_RADIUS: u32 = 30;
pub const MACCEL_FILTER_CUBIC_SPLINE: u32 = 31;
pub const MACCEL_FILTER_MAGIC_KERNEL_SHARP_2013: u32 = 32;
pub const MACCEL_FILTER_MAGIC_KERNEL_SHARP_2021: u32 = 33;

/// `-resize` to the destination's size, with a `MACCEL_FILTER_*` at its default settings. The border plays no part.
/// A channel that `options.channels` leaves out is copied from a nearby pixel.
///
/// Where both sides have the same factor, ImageMagick 6 may make its two passes in the other order than 7 and this do,
/// as for 980x735 to 320x240. A few samples then differ from those of 6.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_resize(
    source: *const maccel_image,
    destination: *mut maccel_image,
    filter: u32,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::export(RESIZE.name, source, destination, options, |call| {
            call.require_same_format()?;
            let named = || choice("filter", filter, &Filter::ALL.map(|filter| (filter as u32, filter)));
            let filter = (filter != MACCEL_FILTER_DEFAULT).then(named).transpose()?;
            let to = call.destination.shape;
            call.run(Resize::to_size(call.shape()?, to.width, to.height, filter)?)
        })
    }
}
