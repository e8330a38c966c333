//! Pixel formats as the caller spells them.

use super::status::refuse_if;
use base::error::{Error, Result};
use plans::image::{Format, Sample};

/// A sample type joined with a layout, such as `MACCEL_U8 | MACCEL_RGBA`. A layout is a number of
/// channels from 1 to 5, with any of the flags `MACCEL_ALPHA_LAST` and `MACCEL_BLUE_FIRST`.
/// Samples are interleaved, and in the machine's byte order.
pub type maccel_format = u32;

/// `uint8_t` samples, from 0 to 255.
pub const MACCEL_U8: maccel_format = 0x100;
/// `uint16_t` samples, from 0 to 65535.
pub const MACCEL_U16: maccel_format = 0x200;
/// `float` samples, from 0 to 1. Values beyond that are kept, except where ImageMagick's HDRI builds clip them.
pub const MACCEL_F32: maccel_format = 0x400;
/// `int16_t` samples: only for the result of `maccel_convolve_rectangle`, and to copy, orient, crop or pad.
pub const MACCEL_S16: maccel_format = 0x800;

/// The last of two or more channels is alpha. Colours are not premultiplied by it.
pub const MACCEL_ALPHA_LAST: maccel_format = 0x10;
/// The three colours are blue, green and red, in that order.
pub const MACCEL_BLUE_FIRST: maccel_format = 0x20;

pub const MACCEL_GRAY: maccel_format = 1;
pub const MACCEL_GRAYA: maccel_format = 2 | MACCEL_ALPHA_LAST;
pub const MACCEL_RGB: maccel_format = 3;
pub const MACCEL_RGBA: maccel_format = 4 | MACCEL_ALPHA_LAST;
pub const MACCEL_BGR: maccel_format = 3 | MACCEL_BLUE_FIRST;
pub const MACCEL_BGRA: maccel_format = 4 | MACCEL_ALPHA_LAST | MACCEL_BLUE_FIRST;
pub const MACCEL_CMYK: maccel_format = 4;
pub const MACCEL_CMYKA: maccel_format = 5 | MACCEL_ALPHA_LAST;

pub(super) const SAMPLE_TYPES: maccel_format = MACCEL_U8 | MACCEL_U16 | MACCEL_F32 | MACCEL_S16;

/// The executor's format. It holds `MACCEL_S16` as unsigned samples.
pub(super) fn decode(format: maccel_format) -> Result<Format> {
    let (sample, range) = match format & !(0xf | MACCEL_ALPHA_LAST | MACCEL_BLUE_FIRST) {
        MACCEL_U8 => (Sample::U8, 255),
        MACCEL_U16 | MACCEL_S16 => (Sample::U16, 65535),
        MACCEL_F32 => (Sample::F32, 1),
        _ => return Err(Error::invalid("format needs exactly one sample type, and no unknown bits")),
    };
    let (channels, alpha) = (format as usize & 0xf, format & MACCEL_ALPHA_LAST != 0);
    refuse_if(!(1..=5).contains(&channels), "format", "needs 1 to 5 channels")?;
    refuse_if(alpha && channels == 1, "format", "has alpha and no colour")?;
    let decoded =
        Format { bgr: format & MACCEL_BLUE_FIRST != 0, ..Format::new(sample, range, channels, alpha) };
    refuse_if(decoded.bgr && decoded.colours != 3, "format", "has blue first, but not three colours")?;
    Ok(decoded)
}

/// A valid format as a program would write it, such as `MACCEL_U8 | MACCEL_RGBA`.
pub(super) fn spelled(format: maccel_format) -> String {
    let sample = match format & SAMPLE_TYPES {
        MACCEL_U8 => "MACCEL_U8",
        MACCEL_U16 => "MACCEL_U16",
        MACCEL_F32 => "MACCEL_F32",
        _ => "MACCEL_S16",
    };
    let layout = match format & !SAMPLE_TYPES {
        MACCEL_GRAY => "MACCEL_GRAY",
        MACCEL_GRAYA => "MACCEL_GRAYA",
        MACCEL_RGB => "MACCEL_RGB",
        MACCEL_RGBA => "MACCEL_RGBA",
        MACCEL_BGR => "MACCEL_BGR",
        MACCEL_BGRA => "MACCEL_BGRA",
        MACCEL_CMYK => "MACCEL_CMYK",
        MACCEL_CMYKA => "MACCEL_CMYKA",
        other if other & MACCEL_ALPHA_LAST != 0 => &format!("{} | MACCEL_ALPHA_LAST", other & 0xf),
        other => &other.to_string(),
    };
    format!("{sample} | {layout}")
}

/// The error for two arguments whose formats do not go together. Each comes with its name.
pub(super) fn mismatch(arguments: [(&str, maccel_format); 2], rule: &str) -> Error {
    let [first, second] = arguments.map(|(name, format)| format!("{name} is {}", spelled(format)));
    Error::invalid(format!("{first} and {second}, but {rule}"))
}
