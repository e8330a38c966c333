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

/// Copies `source` into a `destination` of the same size and another format. One call can change both the sample type
/// and the layout. The result is the same on every device. It needs all channels, and ignores precision and flags.
///
/// Samples keep their share of the range. 8 bits become 16 by a factor of 257, and 16 become 8 by a division that is
/// rounded to the nearest. An integer becomes the nearest float. A float is clipped and rounded, as by ImageMagick 7,
/// and NaN becomes 0.
///
/// A new alpha is opaque. Dropping alpha leaves the colours as they are, as `-alpha off` does: to get a background
/// instead, use `maccel_composite`. RGB and BGR become each other, and gray becomes either. Other changes are refused:
/// colour becomes gray through `maccel_grayscale`, CMYK would need an ICC profile, and `MACCEL_S16` has no white.
///
/// A Q16 ImageMagick without HDRI works on an 8-bit file at 16 bits. To get its samples, convert to `MACCEL_U16` first,
/// and back last. ImageMagick 6 and 7 both round as above when they write an 8-bit file. But in 6 without HDRI,
/// `-depth 8` truncates first, so that half of the samples come out one lower. Leave that option out to compare.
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
