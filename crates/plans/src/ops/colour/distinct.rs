//! An image's distinct colours, for an operation whose result depends on nothing but a pixel's colour.
//!
//! A [`Census`] counts them, a [`Palette`] numbers them, and a [`Repainting`] gives each pixel what has become of its
//! colour. None of this has a kernel. A photo of 12 million pixels has a few hundred thousand colours.

use super::converting::keep_alpha;
use crate::image::{Format, Sample, Shape};
use crate::kernelless::Kernelless;
use crate::plain::{Plain, Stored};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// A pixel's colour samples, as the bits of floats. Those that it lacks are zero.
type Colour = [u32; 4];

/// There is a slot for each colour of three 8-bit samples. Any other colour is hashed to one.
const SLOTS: usize = 1 << 24;

/// The number of pixels that are worked on at a time.
const RUN: usize = 512;

fn colour_of<T: Stored>(pixel: &[T], colours: usize) -> Colour {
    std::array::from_fn(|c| if c < colours { (pixel[c].into() as f32).to_bits() } else { 0 })
}

fn hashed(colour: Colour) -> u32 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let stir = |hash: u64, bits: u32| (hash.rotate_left(29) ^ u64::from(bits)).wrapping_mul(ODD);
    (stir(colour.into_iter().fold(0, stir), 0) >> 40) as u32
}

/// Finds the slots of up to [`RUN`] pixels. Returns false, and leaves nonsense, unless all are 8-bit colours.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn own_slots<T: Stored, const CHANNELS: usize>(
    pixels: &[u8],
    format: &Format,
    slots: &mut [u32; RUN],
) -> bool {
    const SHIFT: f32 = (1 << 23) as f32;
    let (byte_unit, colours) = (format.range as f32 / 255.0, format.colours);
    let mut misses = 0;
    for (slot, pixel) in slots.iter_mut().zip(bytemuck::cast_slice::<_, T>(pixels).as_chunks::<CHANNELS>().0)
    {
        *slot = 0;
        for (c, &sample) in pixel.iter().enumerate().take(3) {
            let (value, counts) = (sample.into() as f32, if c < colours { u32::MAX } else { 0 });
            let byte = (value * (1.0 / byte_unit) + SHIFT).to_bits() & 0xff;
            misses |= ((byte as i32 as f32 * byte_unit).to_bits() ^ value.to_bits()) & counts;
            *slot |= (byte & counts) << (8 * c);
        }
    }
    misses == 0 && colours <= 3
}

fn colours_in(pixels: &[u8], format: &Format, visit: impl FnMut(Colour)) {
    fn each<T: Stored>(samples: &[T], format: &Format, visit: impl FnMut(Colour)) {
        samples.chunks_exact(format.channels).map(|pixel| colour_of(pixel, format.colours)).for_each(visit);
    }
    match format.sample {
        Sample::U8 => each(pixels, format, visit),
        Sample::U16 => each::<u16>(bytemuck::cast_slice(pixels), format, visit),
        Sample::F32 => each::<f32>(bytemuck::cast_slice(pixels), format, visit),
    }
}

/// Counts an image's distinct colours. Several threads may give it packed pixels, in any order.
pub struct Census {
    format: Format,
    /// A bit for each slot that is in use.
    taken: Vec<AtomicU64>,
    is_eight_bit: AtomicBool,
    listed: Mutex<FxHashSet<Colour>>,
}

impl Census {
    pub fn new(format: Format) -> Self {
        let taken = (0..SLOTS / 64).map(|_| AtomicU64::new(0)).collect();
        Self { format, taken, is_eight_bit: true.into(), listed: Mutex::default() }
    }

    pub fn count(&self, pixels: &[u8]) {
        let take = |slot: u32| {
            let (word, bit) = (&self.taken[slot as usize / 64], 1 << (slot % 64));
            if word.load(Relaxed) & bit == 0 {
                word.fetch_or(bit, Relaxed);
            }
        };
        let (format, mut slots) = (&self.format, [0; RUN]);
        for run in pixels.chunks(RUN * format.pixel_bytes()) {
            if self.is_eight_bit() && for_format!(format, own_slots(run, format, &mut slots)) {
                slots[..run.len() / format.pixel_bytes()].iter().copied().for_each(take);
            } else {
                if self.is_eight_bit() {
                    self.is_eight_bit.store(false, Relaxed);
                }
                colours_in(run, format, |colour| take(hashed(colour)));
            }
        }
    }

    /// Whether every colour so far is made of 8-bit samples. If so, counting has found the colours themselves.
    /// Otherwise they must still be [listed](Self::list).
    pub fn is_eight_bit(&self) -> bool {
        self.is_eight_bit.load(Relaxed)
    }

    /// The number of colours. For hashed ones it is an estimate, which allows for those that share a slot.
    pub fn colours(&self) -> f64 {
        let taken: f64 = self.taken.iter().map(|word| word.load(Relaxed).count_ones()).sum::<u32>().into();
        if self.is_eight_bit() { taken } else { -(SLOTS as f64) * (-taken / SLOTS as f64).ln_1p() }
    }

    pub fn list(&self, pixels: &[u8]) {
        let mut found = FxHashSet::default();
        colours_in(pixels, &self.format, |colour| _ = found.insert(colour));
        self.listed.lock().unwrap_or_else(|poison| poison.into_inner()).extend(found);
    }

    pub fn into_palette(self) -> Palette {
        if !self.is_eight_bit() {
            let colours =
                Vec::from_iter(self.listed.into_inner().unwrap_or_else(|poison| poison.into_inner()));
            return Palette(Numbering::Listed {
                numbers: colours.iter().copied().zip(0..).collect(),
                colours,
            });
        }
        let mut slots = Vec::with_capacity(self.colours() as usize);
        let number = |(word, taken): (usize, AtomicU64)| {
            let (taken, before) = (taken.into_inner(), slots.len() as u32);
            let mut rest = taken;
            while rest != 0 {
                slots.push(64 * word as u32 + rest.trailing_zeros());
                rest &= rest - 1;
            }
            (taken, before)
        };
        let words = self.taken.into_iter().enumerate().map(number).collect();
        Palette(Numbering::BySlot { words, slots, byte_unit: self.format.range as f32 / 255.0 })
    }
}

enum Numbering {
    BySlot {
        /// For every 64 slots: those that are taken, and how many are before them.
        words: Vec<(u64, u32)>,
        slots: Vec<u32>,
        byte_unit: f32,
    },
    Listed {
        numbers: FxHashMap<Colour, u32>,
        colours: Vec<Colour>,
    },
}

pub struct Palette(Numbering);

impl Palette {
    /// The number of colours.
    pub fn size(&self) -> usize {
        match &self.0 {
            Numbering::BySlot { slots, .. } => slots.len(),
            Numbering::Listed { colours, .. } => colours.len(),
        }
    }

    /// The samples of colour `number`. They are zero past the last colour, and in a channel that the colours lack.
    pub fn colour(&self, number: usize) -> [f32; 4] {
        let found = match &self.0 {
            Numbering::BySlot { slots, byte_unit, .. } => {
                slots.get(number).map(|slot| slot.to_le_bytes().map(|byte| f32::from(byte) * byte_unit))
            }
            Numbering::Listed { colours, .. } => colours.get(number).map(|colour| colour.map(f32::from_bits)),
        };
        found.unwrap_or_default()
    }

    /// Some colours, as packed pixels in `format`, in words that are aligned for any type of sample.
    pub fn pixels(&self, numbers: Range<usize>, format: &Format) -> Vec<f32> {
        fn store<T: Stored, const CHANNELS: usize>(
            palette: &Palette,
            numbers: Range<usize>,
            words: &mut [f32],
        ) {
            let pixels = bytemuck::cast_slice_mut::<_, T>(words).as_chunks_mut::<CHANNELS>().0;
            for (pixel, number) in pixels.iter_mut().zip(numbers) {
                pixel
                    .iter_mut()
                    .zip(palette.colour(number))
                    .for_each(|(to, value)| *to = T::store(value.into()));
            }
        }
        let mut words = vec![0.0; (numbers.len() * format.pixel_bytes()).div_ceil(size_of::<f32>())];
        for_format!(format, store(self, numbers, &mut words));
        words
    }

    /// Finds the numbers of up to [`RUN`] pixels of the image.
    fn number(&self, run: &[u8], format: &Format, numbers: &mut [u32; RUN]) {
        match &self.0 {
            Numbering::BySlot { words, .. } => {
                for_format!(format, own_slots(run, format, numbers));
                rank(words, &mut numbers[..run.len() / format.pixel_bytes()]);
            }
            Numbering::Listed { numbers: known, .. } => {
                let mut numbers = numbers.iter_mut();
                colours_in(run, format, |colour| {
                    *numbers.next().expect("the run is short") = known.get(&colour).copied().unwrap_or(0);
                });
            }
        }
    }
}

/// Replaces each slot with the number of taken slots before it.
#[multiversion::multiversion(targets("x86_64+avx2+popcnt"))]
fn rank(words: &[(u64, u32)], slots: &mut [u32]) {
    for slot in slots {
        let (taken, before) = words[*slot as usize / 64];
        *slot = before + (taken & !(u64::MAX << (*slot % 64))).count_ones();
    }
}

/// Gives each pixel of an image the new colour of its entry in the palette. Alpha stays.
pub struct Repainting {
    pub input: Shape,
    /// The result's format. It has alpha if the input does.
    pub format: Format,
    pub palette: Palette,
    /// A packed pixel in `format` for each colour of the palette. The type is `f32` only so that the pixels are aligned
    /// for any type of sample.
    pub entries: Vec<f32>,
}

impl Kernelless for Repainting {
    fn shapes(&self) -> [Shape; 2] {
        [self.input, Shape { format: self.format, ..self.input }]
    }
}

impl Plain for Repainting {
    fn fill(&self, _: usize, source: &[u8], _: Range<usize>, target: &mut [u8]) {
        let (from, to, mut numbers) = (&self.input.format, &self.format, [0; RUN]);
        for (run, made) in
            source.chunks(RUN * from.pixel_bytes()).zip(target.chunks_mut(RUN * to.pixel_bytes()))
        {
            self.palette.number(run, from, &mut numbers);
            for_format!(to, paint(self, run, &numbers, made));
        }
    }

    fn is_pointwise(&self) -> bool {
        true
    }
}

fn paint<T: Stored, const CHANNELS: usize>(
    work: &Repainting,
    source: &[u8],
    numbers: &[u32],
    target: &mut [u8],
) {
    let entries = bytemuck::cast_slice::<_, T>(&work.entries).as_chunks::<CHANNELS>().0;
    let made = bytemuck::cast_slice_mut::<_, T>(target).as_chunks_mut::<CHANNELS>().0;
    made.iter_mut().zip(numbers).for_each(|(pixel, &number)| *pixel = entries[number as usize]);
    keep_alpha::<T, CHANNELS>(source, &work.input.format, target, &work.format);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repainting_with_the_palette_itself_gives_the_image_back() {
        let (format, mut random) = (Format::new(Sample::U16, 65535, 3, false), fastrand::Rng::with_seed(1));
        for (last, is_eight_bit) in [(257, true), (258, false)] {
            let mut samples: Vec<u16> = (0..3 * 2000).map(|_| 257 * 28 * random.u16(..10)).collect();
            samples[3 * 2000 - 1] = last;
            let (pixels, census) = (bytemuck::cast_slice(&samples), Census::new(format));
            census.count(pixels);
            census.list(pixels);
            assert_eq!(census.is_eight_bit(), is_eight_bit);
            let palette = census.into_palette();
            assert_eq!(palette.size(), FxHashSet::from_iter(samples.chunks(3)).len());
            let entries: Vec<u16> =
                (0..3 * palette.size()).map(|i| palette.colour(i / 3)[i % 3] as u16).collect();
            let (input, mut made) = (Shape::new(2000, 1, format).unwrap(), vec![0u16; samples.len()]);
            let repainting =
                Repainting { input, format, palette, entries: bytemuck::pod_collect_to_vec(&entries) };
            repainting.fill(0, pixels, 0..1, bytemuck::cast_slice_mut(&mut made));
            assert_eq!(made, samples);
        }
    }
}
