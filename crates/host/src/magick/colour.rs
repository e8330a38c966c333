//! Single colours, as each series passes and stores them.

use super::abi::{ABSENT, Build, Code, Field};
use super::frames::BACKGROUND_TRAIT;
use super::functions::need;
use super::image::Image;
use super::likeness::{ALPHA_SWITCH, CHANNELS_OFFSET_6, Info};
use base::error::{Reason, Result, decline_if, ensure};
use plans::image::Sample;
use plans::ops::colour::PerChannel;
use std::ffi::CStr;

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

    /// # Safety
    /// `packet` is null, or points to a `PixelPacket` of this ImageMagick 6.
    pub unsafe fn of_packet_at(host: &Build, packet: *const u8) -> Result<Self> {
        ensure(!packet.is_null(), "the argument is null")?;
        // SAFETY: as the caller promises. A packet has four samples.
        Ok(Self::of_packet(host, unsafe { std::slice::from_raw_parts(packet, 4 * host.sample.bytes()) }))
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
                false => Colour::of_packet_at(self.host, start),
            }
        }
    }

    /// Whether the background colour says that its alpha counts. Only ImageMagick 7's can.
    pub(crate) fn background_has_alpha(&self) -> bool {
        self.host.is7() && self.get(BACKGROUND_TRAIT) != 0
    }

    /// The background as ImageMagick 7 paints it: opaque, unless the colour says that its alpha counts.
    pub(crate) fn painted_background(&self) -> Result<Colour> {
        let Colour(mut samples) = self.background()?;
        if self.host.is7() && !self.background_has_alpha() {
            samples[4] = self.host.range.into();
        }
        Ok(Colour(samples))
    }

    /// The colour that the host paints for a name such as `#f00` or `SeaGreen`.
    pub(crate) fn colour_named(&self, name: &CStr) -> Result<Colour> {
        const ALL_NAMES: Code = Code::new("AllCompliance", 0x7fff_ffff, 0x7fff_ffff);
        let (host, mut info) = (self.host, Info::default());
        // SAFETY: each series gets the function that fills its own struct, for which there is room.
        let status = unsafe {
            let (name, info) = (name.as_ptr(), info.as_mut_ptr().cast());
            match host.is7() {
                true => {
                    (host.functions.QueryColorCompliance)(name, ALL_NAMES.on(host), info, self.exception())
                }
                false => need(host.functions.QueryMagickColor6)?(name, info, self.exception()),
            }
        };
        decline_if(status == 0, Reason::ColourUnknown)?;
        let first = if host.is7() { CHANNELS_OFFSET } else { CHANNELS_OFFSET_6 } / size_of::<f64>();
        let mut samples: PerChannel = std::array::from_fn(|c| info[first + c]);
        if !host.is7() {
            samples.swap(3, 4);
        } else if bytemuck::cast_slice::<_, u32>(&info)[ALPHA_SWITCH / size_of::<u32>()] == 0 {
            samples[4] = host.range.into();
        }
        Ok(Colour(samples))
    }
}
