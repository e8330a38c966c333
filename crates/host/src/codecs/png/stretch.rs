//! Some rows of the image, and the colours that one of the writer's loops is shown in their place. `survey` says why.

use super::distinct::{Cells, Change, Distinct};
use super::hooks::{Arrival, Hook};
use crate::codecs::{gate, trial};
use crate::magick::Image;
use base::error::{Reason, Result, decline_if};
use plans::image::Sample;
use std::ops::Range;

/// The pixels that a thread takes at a time: a *band*.
const BAND_PIXELS: usize = 64 << 10;

/// The most bytes of a stretch, if the host has to copy it from a disk.
const COPIED_BYTES: usize = 2 << 20;

/// Nanoseconds for looking up a pixel.
const PIXEL_TIME: f64 = 2.0;

pub(super) struct Stretch {
    pub rows: Range<usize>,
    /// Whether it would have been longer, but for the number of its colours.
    pub is_cut_short: bool,
    pub width: usize,
    cells: Cells,
    band_pixels: usize,
    threads: usize,
    distinct: Distinct,
    /// Where the host has the real pixels, and their plane.
    real: [usize; 2],
    /// The rows that are shown last in the stretch, and their plane, in words that suit any sample. Each colour stands there twice,
    /// with different indices, so that it shows whether the loop sets those.
    shown: [Vec<u32>; 2],
    shown_rows: usize,
    /// The row that the loop has fetched last.
    pub latest: usize,
}

/// In ImageMagick 7 the coder changes an image's class by hand, so only the layout says whether there is an index.
fn cells_of(image: &Image) -> Option<Cells> {
    let (format, layout, bytes) =
        (image.shape(0).ok()?.format, image.layout().ok()?, image.host.sample.bytes());
    let (pixel, colour) = (layout.pitch * bytes, format.channels * bytes);
    (format.colours <= 3).then(|| Cells {
        pixel,
        colour,
        index: if layout.has_plane { bytes } else { pixel - colour },
    })
}

impl Stretch {
    /// Gives `None` if the rows from this call's on have too many colours.
    ///
    /// # Safety
    /// The call is the loop's, for a whole row of `image`.
    pub unsafe fn new(call: &Arrival, image: &Image, bands: usize) -> Result<Option<Self>> {
        let ([_, _, first, width, ..], Some(cells)) = (call.arguments, cells_of(image)) else {
            return Ok(None);
        };
        let is_finely_cut = super::is_finely_cut();
        let band_rows = if is_finely_cut { 16 } else { (BAND_PIXELS / width).max(8) };
        let most = if image.is_on_disk() {
            COPIED_BYTES / (width * (cells.pixel + cells.index))
        } else {
            usize::MAX
        };
        let count = (bands * band_rows).min(most).min(image.size().1 - first);
        if count < 2 {
            return Ok(None);
        }
        let mut arguments = call.arguments;
        arguments[4] = count;
        // SAFETY: the image has these rows. They stay where they are until the next fetch that reaches the host.
        let (real, pixels) = unsafe {
            let pixels = call.coder.call(call.hook, &arguments);
            let needs_plane = cells.has_plane() && call.hook == Hook::Fetch;
            let plane = if needs_plane { call.coder.call(Hook::Indices, &arguments[..1]) } else { 0 };
            decline_if(pixels == 0 || needs_plane && plane == 0, Reason::HostCannotProvidePixels)?;
            ([pixels, plane], std::slice::from_raw_parts(pixels as *const u8, count * width * cells.pixel))
        };
        let threads = if bands == 1 || trial::is_on() {
            1
        } else {
            gate::threads_for(image.host, PIXEL_TIME * (count * width) as f64)
        };
        let (distinct, bands) = Distinct::of(pixels, cells, band_rows * width, threads);
        let is_cut_short = bands * band_rows < count;
        let (count, shown_rows) =
            (count.min(bands * band_rows), (2 * distinct.colours.len()).div_ceil(width));
        // A sample that is not a finite number equals nothing, so each of its appearances counts.
        let mut floats =
            distinct.colours.iter().flat_map(|colour| colour.as_chunks().0).map(|it| f32::from_ne_bytes(*it));
        if count == 0
            || 2 * shown_rows > count
            || image.host.sample == Sample::F32 && !floats.all(f32::is_finite)
        {
            return Ok(None);
        }
        let shown = [cells.pixel, cells.index].map(|bytes| vec![0; (shown_rows * width * bytes).div_ceil(4)]);
        let (rows, band_pixels) = (first..first + count, band_rows * width);
        let mut stretch = Self {
            rows,
            is_cut_short,
            width,
            cells,
            band_pixels,
            threads,
            distinct,
            real,
            shown,
            shown_rows,
            latest: first,
        };
        for place in 0..shown_rows * width {
            let colours = &stretch.distinct.colours;
            let (colour, (pixel, index)) =
                (*colours.get(place / 2).unwrap_or(&colours[0]), stretch.shown_at(place));
            pixel.copy_from_slice(&colour[..cells.colour]);
            index.fill(place as u8 % 2);
        }
        Ok(Some(stretch))
    }

    /// The colour and the index of a pixel that is shown.
    fn shown_at(&mut self, place: usize) -> (&mut [u8], &mut [u8]) {
        let [pixels, plane] = self.shown.each_mut().map(|words| bytemuck::cast_slice_mut::<u32, u8>(words));
        let Cells { pixel, colour, index } = self.cells;
        let (colour, rest) = pixels[place * pixel..][..pixel].split_at_mut(colour);
        (colour, if self.cells.has_plane() { &mut plane[place * index..][..index] } else { rest })
    }

    /// The place of the latest row among those that are shown, if it is one.
    pub fn shown_row(&self) -> Option<usize> {
        (self.latest + self.shown_rows).checked_sub(self.rows.end)
    }

    /// Where the latest row begins among the pixels that are shown, or in their plane.
    pub fn address(&mut self, part: usize) -> usize {
        let offset = self.shown_row().unwrap_or(0) * self.width * [self.cells.pixel, self.cells.index][part];
        self.shown[part].as_mut_ptr() as usize + offset
    }

    /// Does to the real pixels what the loop has done to those that it was shown.
    pub fn apply(&mut self) {
        let places = 0..self.distinct.colours.len();
        let change = |place: usize| -> Change {
            let mut copies = [([0; 16], [0; 4]); 2];
            for (i, copy) in copies.iter_mut().enumerate() {
                let (colour, index) = self.shown_at(2 * place + i);
                copy.0[..colour.len()].copy_from_slice(colour);
                copy.1[..index.len()].copy_from_slice(index);
            }
            (copies[0].0, (copies[0].1 == copies[1].1).then_some(copies[0].1))
        };
        let changes: Vec<_> = places.map(change).collect();
        let plane = if self.cells.has_plane() { (self.real[1], self.cells.index) } else { (self.real[0], 0) };
        // SAFETY: the loop stores its rows, so they were fetched for writing. Nothing has been fetched since.
        let parts = [(self.real[0], self.cells.pixel), plane].map(|(start, bytes)| unsafe {
            std::slice::from_raw_parts_mut(start as *mut u8, self.rows.len() * self.width * bytes)
        });
        self.distinct.apply(&changes, parts, self.cells, self.band_pixels, self.threads);
    }
}
