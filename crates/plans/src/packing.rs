//! Rows as they lie in a host's pixel cache, for work that reads and changes them there.

use crate::image::{Alpha, Format};
use crate::plain::Stored;

/// A pixel's colours in their stored order, and straight after them its alpha or opacity. The rest is zeros.
pub type Pixel = [f32; 5];

/// How the pixels of a row are stored. Each has its colours, then any alpha or opacity, then any palette index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Packing {
    /// This leaves the index out.
    pub format: Format,
    /// The samples from one pixel to the next.
    pub pitch: usize,
}

impl Packing {
    pub fn pixel_bytes(&self) -> usize {
        self.pitch * self.format.sample.bytes()
    }

    /// The bytes of some columns of a row.
    pub fn bytes_of(&self, columns: &std::ops::Range<usize>) -> std::ops::Range<usize> {
        columns.start * self.pixel_bytes()..columns.end * self.pixel_bytes()
    }

    /// Whether the sample after the colours counts up to transparent, as in ImageMagick 6.
    pub(crate) fn has_opacity(&self) -> bool {
        matches!(self.format.alpha, Alpha::Opacity | Alpha::Unused)
    }

    /// What that sample is for an opaque pixel.
    pub fn opaque(&self) -> f64 {
        if self.has_opacity() { 0.0 } else { self.format.range.into() }
    }

    pub fn transparent(&self) -> f64 {
        f64::from(self.format.range) - self.opaque()
    }

    /// The samples that are stored for a colour, which is given as red, green, blue, black, and alpha or opacity. A gray
    /// pixel keeps the blue.
    pub fn arrange(&self, [red, green, blue, black, last]: [f64; 5]) -> [f64; 5] {
        let colours = self.format.colours;
        let mut samples = if self.format.bgr || colours == 1 {
            [blue, green, red, black, 0.0]
        } else {
            [red, green, blue, black, 0.0]
        };
        samples[colours] = last;
        samples
    }

    /// The pixel with these samples. It is opaque unless `has_alpha`.
    #[inline(always)]
    pub(crate) fn pixel<T: Stored, const COLOURS: usize>(&self, samples: &[T], has_alpha: bool) -> Pixel {
        let mut pixel = Pixel::default();
        pixel.iter_mut().zip(&samples[..COLOURS]).for_each(|(to, &sample)| *to = sample.into() as f32);
        pixel[COLOURS] = if has_alpha { samples[COLOURS].into() as f32 } else { self.opaque() as f32 };
        pixel
    }
}

/// Calls `$function::<T, COLOURS>` with the sample type and the number of colours of a format.
macro_rules! for_colours {
    ($format:expr, $function:ident $arguments:tt) => {
        match $format.sample {
            $crate::image::Sample::U8 => for_colours!(u8, $format, $function $arguments),
            $crate::image::Sample::U16 => for_colours!(u16, $format, $function $arguments),
            $crate::image::Sample::F32 => for_colours!(f32, $format, $function $arguments),
        }
    };
    ($type:ty, $format:expr, $function:ident $arguments:tt) => {
        match $format.colours {
            1 => $function::<$type, 1> $arguments,
            3 => $function::<$type, 3> $arguments,
            _ => $function::<$type, 4> $arguments,
        }
    };
}
