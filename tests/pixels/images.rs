//! Buffers, and the API's images of them.

use fastrand::Rng;
use magick_accel::pixels::*;
use std::ffi::CStr;
use std::ptr::null_mut;

/// What lies between and around a buffer's rows.
const GUARD: u8 = 0xa5;

pub fn message() -> String {
    unsafe { CStr::from_ptr(maccel_message()) }.to_str().unwrap().into()
}

#[track_caller]
pub fn ok(status: maccel_status) {
    assert_eq!((status, message().as_str()), (MACCEL_OK, ""));
}

pub fn defaults() -> maccel_options {
    maccel_options { size: size_of::<maccel_options>(), ..Default::default() }
}

pub fn channels(format: maccel_format) -> usize {
    format as usize & 0xf
}

pub fn sample_bytes(format: maccel_format) -> usize {
    match format & 0xf00 {
        MACCEL_U8 => 1,
        MACCEL_F32 => 4,
        _ => 2,
    }
}

/// The value of white.
pub fn range(format: maccel_format) -> f64 {
    match format & 0xf00 {
        MACCEL_U8 => 255.0,
        MACCEL_F32 => 1.0,
        _ => 65535.0,
    }
}

pub struct Image(pub *mut maccel_image);

// The API lets threads share an image.
unsafe impl Sync for Image {}

impl Image {
    pub fn on_device(width: usize, height: usize, format: maccel_format) -> Self {
        let mut image = null_mut();
        ok(unsafe { maccel_image_create(width, height, format, &mut image) });
        Self(image)
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        unsafe { maccel_image_free(self.0) }
    }
}

/// Samples in the format's own units, row by row.
#[derive(Clone, Debug, PartialEq)]
pub struct Samples {
    pub width: usize,
    pub height: usize,
    pub format: maccel_format,
    pub values: Vec<f64>,
}

impl Samples {
    pub fn random(random: &mut Rng, width: usize, height: usize, format: maccel_format) -> Self {
        let mut value = || match format & 0xf00 {
            MACCEL_F32 => random.f32().into(),
            MACCEL_S16 => random.i16(..).into(),
            _ => random.u16(..=range(format) as u16).into(),
        };
        Self {
            width,
            height,
            format,
            values: (0..width * height * channels(format)).map(|_| value()).collect(),
        }
    }

    /// Sample `c` of the pixel at any position, under the options' border.
    pub fn at(&self, x: isize, y: isize, c: usize, options: &maccel_options) -> f64 {
        let inside = |i: isize, n: isize| match options.border {
            MACCEL_BORDER_REPLICATE => Some(i.clamp(0, n - 1)),
            MACCEL_BORDER_TILE => Some(i.rem_euclid(n)),
            MACCEL_BORDER_MIRROR => Some(i.rem_euclid(2 * n).min((-1 - i).rem_euclid(2 * n))),
            _ => (0..n).contains(&i).then_some(i),
        };
        match (inside(x, self.width as isize), inside(y, self.height as isize)) {
            (Some(x), Some(y)) => {
                self.values[(y as usize * self.width + x as usize) * channels(self.format) + c]
            }
            _ => options.fill[c].into(),
        }
    }

    /// Checks that `call` makes exactly `expected` of these samples, with the two images in these places.
    #[track_caller]
    pub fn assert_becomes(
        &self,
        expected: &Self,
        places: [Place; 2],
        call: impl FnOnce(*const maccel_image, *mut maccel_image) -> maccel_status,
    ) {
        let before = Self::random(&mut Rng::with_seed(0), expected.width, expected.height, expected.format);
        let (from, to) = (Buffer::new(self, places[0]), Buffer::new(&before, places[1]));
        ok(call(from.image.0, to.image.0));
        to.read().assert_near(
            expected,
            0.0,
            &format!("{:#x} to {:#x}, {places:?}", self.format, expected.format),
        );
    }

    /// Checks that no sample is further than `tolerance` from the one expected.
    #[track_caller]
    pub fn assert_near(&self, expected: &Self, tolerance: f64, case: &str) {
        assert_eq!((self.width, self.values.len()), (expected.width, expected.values.len()), "{case}");
        for (i, (ours, theirs)) in self.values.iter().zip(&expected.values).enumerate() {
            assert!((ours - theirs).abs() <= tolerance, "{case}: sample {i} is {ours} for {theirs}");
        }
    }
}

/// Where an image's pixels are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Packed,
    /// Rows with gaps between them, at an odd address.
    Strided,
    BottomUp,
    Device,
}

pub const PLACES: [Place; 4] = [Place::Packed, Place::Strided, Place::BottomUp, Place::Device];

/// An image, and any memory under it.
pub struct Buffer {
    pub image: Image,
    shape: Samples,
    bytes: Vec<u8>,
    /// Where each row starts in `bytes`. None do for a device image.
    rows: Vec<usize>,
}

impl Buffer {
    pub fn new(samples: &Samples, place: Place) -> Self {
        let Samples { width, height, format, .. } = *samples;
        let shape = Samples { width, height, format, values: Vec::new() };
        if place == Place::Device {
            let image = Image::on_device(width, height, format);
            ok(unsafe { maccel_copy(Self::new(samples, Place::Packed).image.0, image.0) });
            return Self { image, shape, bytes: Vec::new(), rows: Vec::new() };
        }
        let size = sample_bytes(format);
        let (before, gap) = if place == Place::Packed { (16, 0) } else { (17, 13) };
        let stride = width * channels(format) * size + gap;
        let mut bytes = vec![GUARD; before + stride * height + 16];
        let mut rows: Vec<usize> = (0..height).map(|y| before + y * stride).collect();
        if place == Place::BottomUp {
            rows.reverse();
        }
        for (&start, row) in rows.iter().zip(samples.values.chunks(width * channels(format))) {
            for (to, &value) in bytes[start..].chunks_mut(size).zip(row) {
                let word = if size == 4 { (value as f32).to_bits() } else { value as i32 as u32 };
                to.copy_from_slice(&word.to_le_bytes()[..size]);
            }
        }
        let stride = if place == Place::BottomUp { -(stride as isize) } else { stride as isize };
        let (top, mut image) = (bytes.as_mut_ptr().wrapping_add(rows[0]), null_mut());
        ok(unsafe { maccel_image_wrap(top.cast(), width, height, stride, format, &mut image) });
        Self { image: Image(image), shape, bytes, rows }
    }

    /// The image's samples. Checks that nothing around them was written.
    pub fn read(&self) -> Samples {
        let Samples { width, height, format, .. } = self.shape;
        let count = width * channels(format);
        if self.rows.is_empty() {
            let copy = Self::new(&Samples { values: vec![0.0; count * height], ..self.shape }, Place::Packed);
            ok(unsafe { maccel_copy(self.image.0, copy.image.0) });
            return copy.read();
        }
        let decode = |sample: &[u8]| match *sample {
            [byte] => f64::from(byte),
            [a, b] if format & MACCEL_S16 != 0 => i16::from_le_bytes([a, b]).into(),
            [a, b] => u16::from_le_bytes([a, b]).into(),
            _ => f32::from_le_bytes(sample.try_into().unwrap()).into(),
        };
        let (size, mut rest, mut values) = (sample_bytes(format), self.bytes.clone(), Vec::new());
        for &start in &self.rows {
            values.extend(self.bytes[start..][..count * size].chunks(size).map(decode));
            rest[start..][..count * size].fill(GUARD);
        }
        assert!(rest.iter().all(|&byte| byte == GUARD), "a byte outside the image was written");
        Samples { values, ..self.shape }
    }
}
