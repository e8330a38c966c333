//! Single colours, as each series passes and stores them.

use super::abi::{ABSENT, Build, Code, Field};
use super::image::Image;
use base::error::{Result, ensure};
use plans::image::Sample;
use plans::ops::colour::PerChannel;

const BACKGROUND: Field<u8> = Field::new("background_color", [80, 80, 80], 160);

/// A `PixelInfo` has its five channels side by side, from this offset on.
pub(super) const CHANNELS_OFFSET: usize = 40;
const _: [Code; 2] =
    [Code::new("offsetof(PixelInfo, red)", ABSENT, 40), Code::new("offsetof(PixelInfo, black)", ABSENT, 64)];

/// In sample units. The last is alpha in ImageMagick 7, and opacity in 6.
#[derive(Clone, Copy)]
pub(crate) struct Colour(pub PerChannel);

impl Colour {
    /// # Safety
    /// `info` is null, or points to a `PixelInfo` of ImageMagick 7.
    pub unsafe fn of_pixel_info(info: *const u8) -> Result<Self> {
        ensure(!info.is_null(), "the argument is null")?;
        // SAFETY: as the caller promises.
        Ok(Self(unsafe { info.add(CHANNELS_OFFSET).cast::<PerChannel>().read_unaligned() }))
    }

    /// `bytes` start with a `PixelPacket` of ImageMagick 6, which has no black.
    pub fn of_packet(host: &Build, bytes: &[u8]) -> Self {
        let sample = |i: usize| {
            let bytes = &bytes[i * host.sample.bytes()..][..host.sample.bytes()];
            match host.sample {
                Sample::U8 => bytes[0].into(),
                Sample::U16 => bytemuck::pod_read_unaligned::<u16>(bytes).into(),
                Sample::F32 => bytemuck::pod_read_unaligned::<f32>(bytes).into(),
            }
        };
        Self([sample(2), sample(1), sample(0), 0.0, sample(3)])
    }
}

impl Image {
    pub(crate) fn background(&self) -> Result<Colour> {
        let start = self.address(BACKGROUND);
        // SAFETY: the field is a `PixelInfo` in ImageMagick 7, and four samples in 6.
        unsafe {
            match self.host.is7() {
                true => Colour::of_pixel_info(start),
                false => Ok(Colour::of_packet(
                    self.host,
                    std::slice::from_raw_parts(start, 4 * self.host.sample.bytes()),
                )),
            }
        }
    }
}
