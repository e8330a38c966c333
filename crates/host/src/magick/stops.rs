//! The colours of a gradient, as ImageMagick 7 passes them.

use super::abi::{self, ABSENT, Build, Code};
use super::colour::Colour;
use base::error::{Reason, Result, decline_if, ensure};

const STOP_BYTES: Code = Code::new("sizeof(StopInfo)", ABSENT, 96);
const PLACE: Code = Code::new("offsetof(StopInfo, offset)", ABSENT, 88);
const COLORSPACE: Code = Code::new("offsetof(StopInfo, color.colorspace)", ABSENT, 4);

/// The colours at the two ends of a gradient that has no others.
pub(crate) struct Stops {
    pub colours: [Colour; 2],
    /// Whether the host mixes their blacks. It goes by the second colour's colourspace.
    pub mixes_black: bool,
}

impl Stops {
    /// # Safety
    /// `start` is null, or points to `count` of ImageMagick 7's `StopInfo`.
    pub unsafe fn read(host: &Build, start: *const u8, count: usize) -> Result<Self> {
        ensure(!start.is_null(), "the argument is null")?;
        decline_if(count != 2, Reason::GradientUnusual)?;
        let stops = [start, start.wrapping_add(STOP_BYTES.on(host) as usize)];
        let field = |stop: *const u8, offset: Code| stop.wrapping_add(offset.on(host) as usize);
        // SAFETY: as the caller promises. Each stop begins with its colour.
        unsafe {
            let places = stops.map(|stop| field(stop, PLACE).cast::<f64>().read_unaligned());
            decline_if(places != [0.0, 1.0], Reason::GradientUnusual)?;
            Ok(Self {
                colours: [Colour::of_pixel_info(stops[0])?, Colour::of_pixel_info(stops[1])?],
                mixes_black: field(stops[1], COLORSPACE).cast::<u32>().read_unaligned() == abi::CMYK.on(host),
            })
        }
    }
}
