//! Conversion between formats.

use super::format::MACCEL_S16;
use super::invocation::Invocation;
use super::options::maccel_options;
use super::picture::maccel_image;
use super::status::maccel_status;
use base::error::Result;
use host::bindings::moving::buffers::CONVERT;
use plans::ops::moving::copy::Duplicate;
use plans::ops::moving::reformat::Reformat;

/// Copies `source` into a `destination` of the same size and another format.
///
/// Samples keep their share of the range: 8 bits become 16 by a factor of 257, and a narrower sample is
/// rounded to the nearest, as by ImageMagick 7's `-depth`. Floats are clipped on the way to integers, and
/// NaN becomes 0. A new alpha is opaque, and dropping alpha leaves the colours as they are. RGB and BGR
/// become each other, and gray becomes either. Other changes of colour are refused: see `maccel_grayscale`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_convert(
    source: *const maccel_image,
    destination: *mut maccel_image,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe { Invocation::export(CONVERT.name, source, destination, options, convert) }
}

fn convert(call: &mut Invocation<'_>) -> Result<()> {
    let (source, destination) = (call.source, call.destination);
    call.require_same_size()?;
    call.prepare_to_move()?;
    if source.format == destination.format {
        return call.run_in_any_precision(Duplicate(source.shape));
    }
    let (from, to) = (&source.shape.format, &destination.shape.format);
    let rule = match (from.colours, to.colours) {
        _ if (source.format | destination.format) & MACCEL_S16 != 0 => "signed samples cannot be converted",
        _ if Reformat::keeps_colours(from, to) => {
            return call.run_in_any_precision(Reformat::new(source.shape, *to)?);
        }
        (3, 1) => "colours become gray only through maccel_grayscale",
        (4, 1 | 3) | (1 | 3, 4) => "converting to or from CMYK takes a colour profile, which this API lacks",
        _ => "they must have the same number of colours",
    };
    Err(call.wrong_formats(rule))
}
