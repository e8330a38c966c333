//! What the caller can choose for any operation.

use super::format::{MACCEL_S16, decode, maccel_format};
use super::status::{array, choice, declared_size, refuse_if};
use base::error::{Reason, Result, decline_if};
use base::settings::{self, Precision};
use plans::Options;
use plans::image::{Border, Extend, Format, Sample};

/// As `MAGICK_ACCEL_PRECISION` says: exact, unless that is set.
pub const MACCEL_PRECISION_DEFAULT: u32 = 0;
/// Double precision, in ImageMagick's order of operations. If the OpenCL device has none, the built-in device does the
/// call. The integer convolution, and the operations that only move or convert samples, need none.
pub const MACCEL_PRECISION_EXACT: u32 = 1;
/// Single precision wherever that stays within one step of the exact result, and exact precision elsewhere. A step is
/// 1 for integer samples, and 1/65535 for `MACCEL_F32`. The built-in device is always exact.
pub const MACCEL_PRECISION_FAST: u32 = 2;

/// Pixels outside the image are the nearest one inside.
pub const MACCEL_BORDER_REPLICATE: u32 = 0;
/// They are `fill`.
pub const MACCEL_BORDER_CONSTANT: u32 = 1;
/// The image is reflected, and its outermost pixels repeat.
pub const MACCEL_BORDER_MIRROR: u32 = 2;
/// The image repeats.
pub const MACCEL_BORDER_TILE: u32 = 3;
/// Results that would need them are left unwritten. Only for `maccel_convolve_rectangle`.
pub const MACCEL_BORDER_UNDEFINED: u32 = 4;

/// Filters treat alpha as one more channel, and do not weight colours by it. Right for premultiplied pixels.
/// With it, laying one image on another is `MACCEL_UNSUPPORTED` if either has alpha.
pub const MACCEL_NO_ALPHA_WEIGHTING: u32 = 1;

/// Every operation takes these last, or NULL for the defaults. Zero is each field's default, so write
/// `maccel_options options = {.size = sizeof options};`. Later versions may add fields at the end.
/// An older library accepts a newer struct as long as the fields that it does not know are zero, and otherwise returns
/// `MACCEL_UNSUPPORTED`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct maccel_options {
    /// `sizeof(maccel_options)`, which tells the library what the program was built with.
    pub size: usize,
    /// A `MACCEL_PRECISION_*`.
    pub precision: u32,
    /// Flags such as `MACCEL_NO_ALPHA_WEIGHTING`.
    pub flags: u32,
    /// The channels to change: bit 0 is a pixel's first sample. The others are copied. 0 is all, alpha included.
    /// An operation that "needs all channels" returns `MACCEL_UNSUPPORTED` if this leaves one out.
    pub channels: u32,
    /// The most CPU threads to keep busy. 0 is no limit.
    pub threads: u32,
    /// A `MACCEL_BORDER_*`: what filters read outside the image, and what `maccel_pad` adds.
    pub border: u32,
    /// The samples of `MACCEL_BORDER_CONSTANT`, in the format's order and range. For an integer format they must be
    /// whole numbers within that range.
    pub fill: [f32; 5],
}

impl maccel_options {
    /// A copy of the caller's, checked against the source's `format`.
    pub(super) unsafe fn read(options: *const Self, format: maccel_format) -> Result<Self> {
        if options.is_null() {
            return Ok(Self::default());
        }
        // SAFETY: the API's contract.
        let (known, bytes) = unsafe {
            let size = declared_size("options", options)?;
            (options.read(), array("options", options.cast::<u8>(), size)?)
        };
        let newer = bytes[size_of::<Self>()..].iter().any(|&byte| byte != 0);
        decline_if(newer, Reason::UnknownOptionField)?;
        refuse_if(known.flags & !MACCEL_NO_ALPHA_WEIGHTING != 0, "options.flags", "has an unknown flag")?;
        let lacking = known.channels & !decode(format)?.all_channels() != 0;
        refuse_if(lacking, "options.channels", "names a channel that source lacks")?;
        known.for_executor()?;
        known.border(format)?;
        Ok(known)
    }

    pub(super) fn for_executor(&self) -> Result<Options> {
        let precisions = [
            (MACCEL_PRECISION_DEFAULT, settings::get().precision),
            (MACCEL_PRECISION_EXACT, Precision::Exact),
            (MACCEL_PRECISION_FAST, Precision::Fast),
        ];
        Ok(Options {
            precision: choice("options.precision", self.precision, &precisions)?,
            threads: (self.threads != 0).then_some(self.threads as usize),
            ..Options::default()
        })
    }

    /// `format` with the chosen channels and weighting.
    pub(super) fn applied_to(&self, format: Format) -> Format {
        let update = if self.channels == 0 { format.update } else { self.channels };
        let weighted = if self.flags & MACCEL_NO_ALPHA_WEIGHTING == 0 { format.weighted & update } else { 0 };
        Format { update, weighted, ..format }
    }

    /// `None` for `MACCEL_BORDER_UNDEFINED`.
    pub(super) fn border(&self, format: maccel_format) -> Result<Option<Border>> {
        let borders = [
            (MACCEL_BORDER_REPLICATE, Some(Extend::Edge)),
            (MACCEL_BORDER_CONSTANT, Some(Extend::Fill)),
            (MACCEL_BORDER_MIRROR, Some(Extend::Mirror)),
            (MACCEL_BORDER_TILE, Some(Extend::Tile)),
            (MACCEL_BORDER_UNDEFINED, None),
        ];
        let Some(extend) = choice("options.border", self.border, &borders)? else { return Ok(None) };
        let mut border = Border::new(extend, extend);
        if extend == Extend::Fill {
            let (is_signed, format) = (format & MACCEL_S16 != 0, decode(format)?);
            let range = if is_signed { i16::MIN.into()..=i16::MAX.into() } else { 0.0..=format.range as f32 };
            for (to, &value) in border.fill.iter_mut().zip(&self.fill[..format.channels]) {
                refuse_if(!value.is_finite(), "options.fill", "is not a finite number")?;
                let storable = value.fract() == 0.0 && range.contains(&value);
                let fault = "is not a whole number within the format's range";
                refuse_if(format.sample != Sample::F32 && !storable, "options.fill", fault)?;
                // The executor holds signed samples as unsigned ones with the same bits.
                *to = if is_signed { f32::from(value as i16 as u16) } else { value };
            }
        }
        Ok(Some(border))
    }
}
