//! The host's samples, where they lie. The rest of the crate sees each pixel as four floats, which hold any sample exactly.

use crate::colour::{Colour, Rounding, Scale};
use base::Vectors;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use process::threads;
use std::sync::Mutex;

/// Where a pixel keeps what. Each place counts samples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub scale: Scale,
    /// The samples of a pixel.
    pub pitch: usize,
    /// Red, green and blue. A gray pixel may have all three in one place.
    pub colours: [usize; 3],
    /// The alpha or opacity, which may be stored although it is not in use.
    pub last: Option<usize>,
    pub has_alpha: bool,
    /// A black that tells otherwise equal pixels apart.
    pub black: Option<usize>,
    /// The index, unless that lies in a plane of its own.
    pub index: Option<usize>,
    /// Neighbours form a *run* if their samples differ by less than this, and are then counted together.
    pub tolerance: f32,
    /// Whether fully transparent neighbours form a run, whatever their colours.
    pub joins_transparent: bool,
}

/// A rectangle of pixels, whose first lies at the start of the bytes. Those are aligned for a sample.
#[derive(Clone, Copy)]
pub struct Pixels<'a> {
    pub layout: &'a Layout,
    pub bytes: &'a [u8],
    /// The pixels from one row to the next.
    pub stride: usize,
    pub width: usize,
    pub height: usize,
}

trait Sample: Pod + Into<f32> + Send + Sync {
    fn of(value: f64) -> Self;
}

macro_rules! samples {
    ($($type:ty)*) => {$(
        impl Sample for $type {
            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }
        }
    )*};
}
samples!(u8 u16 f32);

/// Evaluates `$work` with `$sample` as the layout's type of sample.
macro_rules! with_sample {
    ($layout:expr, $sample:ident => $work:expr) => {
        match $layout.sample_bytes() {
            1 => with_sample!(@u8, $sample => $work),
            2 => with_sample!(@u16, $sample => $work),
            _ => with_sample!(@f32, $sample => $work),
        }
    };
    (@$type:ty, $sample:ident => $work:expr) => {{
        type $sample = $type;
        $work
    }};
}

impl Pixels<'_> {
    fn samples<S: Sample>(&self, x: usize, y: usize, count: usize) -> &[S] {
        &cast_slice(self.bytes)[(y * self.stride + x) * self.layout.pitch..][..count * self.layout.pitch]
    }

    /// Fills the start of each of `rows` with so many pixels, from a place on downwards.
    pub(crate) fn read<'a>(
        &self,
        x: usize,
        y: usize,
        width: usize,
        rows: impl IntoIterator<Item = &'a mut [[f32; 4]]>,
    ) {
        let vectors = Vectors::best();
        (y..).zip(rows).for_each(|(y, row)| self.read_row(x, y, &mut row[..width], vectors));
    }

    fn read_row(&self, x: usize, y: usize, pixels: &mut [[f32; 4]], vectors: Vectors) {
        let Layout { scale, pitch, colours, last, .. } = *self.layout;
        let opaque = scale.opaque() as f32;
        with_sample!(self.layout, S => {
            let samples = self.samples::<S>(x, y, pixels.len());
            // With constants for the usual layouts, the loop becomes a few shuffles.
            macro_rules! copy {
                ($pitch:expr, $colours:expr, $last:expr) => {
                    for (pixel, from) in pixels.iter_mut().zip(samples.chunks_exact($pitch)) {
                        let ([red, green, blue], last): ([usize; 3], Option<usize>) = ($colours, $last);
                        let at = |place: usize| -> f32 { from[place].into() };
                        *pixel = [at(red), at(green), at(blue), last.map_or(opaque, at)];
                    }
                };
            }
            vectors.run(
                #[inline(always)]
                || match (pitch, colours, last) {
                    (4, [2, 1, 0], Some(3)) => copy!(4, [2, 1, 0], Some(3)),
                    (1.., [0, 0, 0], None) => copy!(pitch, [0, 0, 0], None),
                    (_, [0, 1, 2], None) if pitch >= 3 => copy!(pitch, [0, 1, 2], None),
                    _ => copy!(pitch, colours, last),
                },
            )
        })
    }

    /// Every pixel's samples, for a loop that need not be fast.
    pub fn each(&self, mut visit: impl FnMut([f32; 4])) {
        let mut row = vec![[0.0; 4]; self.width];
        for y in 0..self.height {
            self.read(0, y, self.width, [&mut row[..]]);
            row.iter().copied().for_each(&mut visit);
        }
    }

    /// Whether every sample is a number, and finite.
    pub fn are_finite(&self) -> bool {
        let is_finite =
            |y| self.samples::<f32>(0, y, self.width).iter().fold(true, |all, it| all & it.is_finite());
        self.layout.scale.rounding == Rounding::Whole || (0..self.height).all(is_finite)
    }

    /// One sample of a pixel.
    pub(crate) fn sample(&self, x: usize, y: usize, place: usize) -> f32 {
        with_sample!(self.layout, S => widened(self.samples::<S>(x, y, 1)[place]))
    }

    /// Has the processor fetch a rectangle that will be read soon. It foresees only reads along a row.
    #[inline(always)]
    pub(crate) fn prefetch(&self, (x, y): (usize, usize), (width, height): (usize, usize)) {
        let bytes = self.layout.pitch * self.layout.sample_bytes();
        for y in y..y + height {
            base::read_soon(&self.bytes[(y * self.stride + x) * bytes..][..width * bytes]);
        }
    }
}

#[inline(always)]
fn widened(sample: impl Sample) -> f32 {
    sample.into()
}

impl Layout {
    pub fn sample_bytes(&self) -> usize {
        match self.scale.rounding {
            Rounding::Whole if self.scale.range == 255.0 => 1,
            Rounding::Whole => 2,
            _ => 4,
        }
    }

    /// Replaces the samples in these places of each pixel.
    pub fn edit(&self, bytes: &mut [u8], places: &[usize], edit: impl Fn(f64) -> f64) {
        with_sample!(self, S => {
            for pixel in cast_slice_mut::<_, S>(bytes).chunks_exact_mut(self.pitch) {
                for &place in places {
                    pixel[place] = S::of(edit(widened(pixel[place]).into()));
                }
            }
        })
    }

    /// [`Self::edit`] by a table, which has an entry for every sample. Those must be whole numbers.
    pub fn look_up(&self, bytes: &mut [u8], places: &[usize], table: &[u16]) {
        fn through<S: Pod + Into<usize>>(
            row: &mut [S],
            pitch: usize,
            places: &[usize],
            entry: impl Fn(usize) -> S,
        ) {
            for &place in places {
                row.chunks_exact_mut(pitch).for_each(|pixel| pixel[place] = entry(pixel[place].into()));
            }
        }
        match self.sample_bytes() {
            1 => through(bytes, self.pitch, places, |sample| table[sample] as u8),
            _ => through(cast_slice_mut(bytes), self.pitch, places, |sample| table[sample]),
        }
    }

    /// Stores the indices of a rectangle, and the first `components` of their entries: none, 3 or 4. The rectangle
    /// lies in `bytes` and in the plane of indices as [`Pixels`] do, and the plane may be empty.
    pub fn paint(
        &self,
        [bytes, plane]: [&mut [u8]; 2],
        (stride, width): (usize, usize),
        indices: &[u16],
        (entries, components): (&[Colour], usize),
        threads: usize,
    ) {
        const PIECE: usize = 1 << 16;
        let rows = PIECE.div_ceil(width);
        let last = self.last.filter(|_| components == 4);
        with_sample!(self, S => {
            let entries: Vec<_> = entries.iter().map(|entry| entry.map(S::of)).collect();
            let mut planes = cast_slice_mut::<_, S>(plane).chunks_mut(rows * stride);
            let pieces = cast_slice_mut::<_, S>(bytes).chunks_mut(rows * stride * self.pitch).zip(indices.chunks(rows * width));
            let pieces = Mutex::new(pieces.map(|piece| (piece, planes.next().unwrap_or_default())));
            threads::share_out(0..indices.len().div_ceil(rows * width), threads, |_| {
                let Some(((samples, indices), plane)) = base::lock(&pieces).next() else { return };
                for (row, indices) in samples.chunks_mut(stride * self.pitch).zip(indices.chunks(width)) {
                    self.paint_row(row, indices, &entries, components > 0, last);
                }
                for (row, indices) in plane.chunks_mut(stride).zip(indices.chunks(width)) {
                    row.iter_mut().zip(indices).for_each(|(to, &index)| *to = S::of(index.into()));
                }
            });
        })
    }

    fn paint_row<S: Sample>(
        &self,
        row: &mut [S],
        indices: &[u16],
        entries: &[[S; 4]],
        has_colours: bool,
        last: Option<usize>,
    ) {
        let Self { pitch, colours: [red, green, blue], index: place, .. } = *self;
        for (pixel, &index) in row.chunks_exact_mut(pitch).zip(indices) {
            let entry = entries[usize::from(index)];
            if has_colours {
                // A gray pixel ends up with the blue.
                pixel[red] = entry[0];
                pixel[green] = entry[1];
                pixel[blue] = entry[2];
            }
            last.inspect(|&last| pixel[last] = entry[3]);
            place.inspect(|&place| pixel[place] = S::of(index.into()));
        }
    }
}
