//! Shortening the loops in which the writer surveys an image, before it has made libpng's object.
//!
//! Those loops list the colours, give each pixel its index, and cut colours down for `PNG8:`. Two of them search a list for each
//! pixel. But each treats equal pixels alike, and learns nothing from a colour's second appearance. So in place of a *stretch* of
//! rows, a loop is shown each of their colours, in the order of first appearance. If it changes those, the real pixels get the
//! same changes. We need not know which loop it is, or how this release compares colours.
//!
//! The loop still counts through every row. For those that it need not see, the image has no width.

use super::distinct::{Cells, Change, Distinct};
use super::hooks::{Arrival, Hook};
use super::sessions::{Sessions, aside, quietly};
use super::{WRITE, depth, remark, write};
use crate::codecs::{gate, trial};
use crate::magick::{Image, Unidentified, abi};
use base::error::{Reason, Result, decline_if};
use plans::image::Sample;
use std::ops::Range;

/// A loop is left alone for this many pixels, since several stop at the first that is not gray.
const FIRST_PIXELS: usize = 8 << 10;

/// The pixels that a thread takes at a time, and the bands of those in a stretch. A loop's first stretch has only one.
const BAND_PIXELS: usize = 64 << 10;
const BANDS: usize = 64;

/// The bytes of a stretch, if the host has to copy it from a disk.
const COPIED_BYTES: usize = 2 << 20;

/// Nanoseconds for looking up a pixel.
const PIXEL_TIME: f64 = 2.0;

struct Survey {
    /// The image that the encoder was called with. ImageMagick 7 works on a clone of it.
    original: usize,
    /// Whether we may still step in.
    is_open: bool,
    subject: Option<Image>,
    /// The row from which the current loop's next stretch may begin, and whether it has had one.
    next: usize,
    has_had_one: bool,
    stretch: Option<Stretch>,
    spared_rows: usize,
}

struct Stretch {
    rows: Range<usize>,
    width: usize,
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
    latest: usize,
}

thread_local!(static SURVEYS: Sessions<Survey> = const { Sessions::new() });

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
    unsafe fn new(call: &Arrival, image: &Image, bands: usize) -> Result<Option<Self>> {
        let ([_, _, first, width, ..], Some(cells)) = (call.arguments, cells_of(image)) else {
            return Ok(None);
        };
        let is_finely_cut = trial::is_on() || gate::is_finely_cut();
        let band_rows = if is_finely_cut { 16 } else { (BAND_PIXELS / width).max(8) };
        let most = if image.is_on_disk() {
            COPIED_BYTES / (width * (cells.pixel + cells.index))
        } else {
            usize::MAX
        };
        let count = (bands * band_rows).min(most.max(8)).min(image.size().1 - first);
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
    fn shown_row(&self) -> Option<usize> {
        (self.latest + self.shown_rows).checked_sub(self.rows.end)
    }

    /// Where the latest row begins among the pixels that are shown, or in their plane.
    fn address(&mut self, part: usize) -> usize {
        let offset = self.shown_row().unwrap_or(0) * self.width * [self.cells.pixel, self.cells.index][part];
        self.shown[part].as_mut_ptr() as usize + offset
    }

    /// Does to the real pixels what the loop has done to those that it was shown.
    fn apply(&mut self) {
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

impl Survey {
    fn end_stretch(&mut self) {
        if let Some((stretch, image)) = self.stretch.take().zip(self.subject.as_ref()) {
            image.set(abi::COLUMNS, stretch.width);
        }
    }

    fn is_showing(&self, image: usize) -> bool {
        self.stretch.is_some() && self.subject.as_ref().is_some_and(|subject| subject.as_word() == image)
    }

    fn close(&mut self) {
        self.end_stretch();
        (self.is_open, self.subject) = (false, None);
        if self.spared_rows > 0 {
            remark(format_args!(
                "{WRITE} spares the coder {} rows of its search for colours",
                std::mem::take(&mut self.spared_rows)
            ));
            trial::note(Ok(()));
        }
    }

    /// The rows to give the loop in place of the real ones, if any.
    ///
    /// # Safety
    /// The call is one of the two that fetch rows.
    unsafe fn fetch(&mut self, call: &Arrival) -> Option<usize> {
        let [image, x, y, width, height, ..] = call.arguments;
        let goes_on = self.is_showing(image)
            && self.stretch.as_ref().is_some_and(|it| y == it.latest + 1 && y < it.rows.end);
        if !goes_on {
            self.end_stretch();
            if y == 0 {
                let first = if trial::is_on() || gate::is_finely_cut() {
                    1
                } else {
                    FIRST_PIXELS.div_ceil(width.max(1))
                };
                (self.next, self.has_had_one) = (first, false);
            }
            if (x, y, height) != (0, self.next, 1) {
                return None;
            }
            let bands = if self.has_had_one { BANDS } else { 1 };
            // SAFETY: as the caller promises.
            let begin = || unsafe {
                let image = self.subject(call)?.filter(|image| image.size().0 == width);
                image.map_or(Ok(None), |image| Stretch::new(call, image, bands))
            };
            match quietly(begin) {
                Ok(stretch) => self.stretch = stretch,
                Err(_) => self.close(),
            }
        }
        let (stretch, image) = self.stretch.as_mut().zip(self.subject.as_ref())?;
        (stretch.latest, self.next, self.has_had_one) = (y, stretch.rows.end, true);
        image.set(abi::COLUMNS, if stretch.shown_row().is_some() { stretch.width } else { 0 });
        self.spared_rows += usize::from(stretch.shown_row().is_none());
        Some(stretch.address(0))
    }

    /// The image at this address, if it is the one that the coder is writing. It fails if we are not to step in.
    ///
    /// # Safety
    /// The call's first argument is an image.
    unsafe fn subject(&mut self, call: &Arrival) -> Result<Option<&Image>> {
        if self.subject.is_none() {
            // SAFETY: both are the host's images, and last until the survey is closed.
            let (original, image) = unsafe {
                (
                    write::admit(call.coder, Unidentified::new(call.coder.core, self.original))?,
                    Image::new(call.arguments[0] as _)?,
                )
            };
            // A monitor could jump out of the coder, and leave the survey open for the program's own loops.
            decline_if(original.get(abi::PROGRESS_MONITOR) != 0, Reason::PngMonitored)?;
            image.require_pixels()?;
            self.subject = (image.get(abi::BLOB) == original.get(abi::BLOB)).then_some(image);
        }
        Ok(self.subject.as_ref().filter(|image| image.as_word() == call.arguments[0]))
    }
}

/// Lets the coder's loops be, from now on.
pub(super) fn close() {
    SURVEYS.with(|all| all.with(|_| true, |it| aside(|| it.close())));
}

// Each hook has the preconditions of the function that it replaces.

pub(super) unsafe fn encode(call: Arrival) -> usize {
    let (original, is_open) = (call.arguments[1], !trial::is_the_hosts());
    let survey = || Survey {
        original,
        is_open,
        subject: None,
        next: 0,
        has_had_one: false,
        stretch: None,
        spared_rows: 0,
    };
    SURVEYS.with(|all| all.add(survey()));
    // SAFETY: the call is passed on.
    let status = unsafe { call.forward() };
    SURVEYS.with(|all| all.end(|it| it.original == original, Survey::close));
    status
}

pub(super) unsafe fn fetch(call: Arrival) -> usize {
    // SAFETY: the call is such a one, and is otherwise passed on.
    unsafe {
        let shown = SURVEYS.with(|all| all.with(|it| it.is_open, |it| it.fetch(&call)));
        shown.flatten().unwrap_or_else(|| call.forward())
    }
}

pub(super) unsafe fn depth(call: Arrival) -> usize {
    // SAFETY: the call is for an image.
    let ask = |it: &mut Survey| quietly(|| unsafe { it.subject(&call) }?.map_or(Ok(false), depth::is_eight));
    if let Some(Ok(true)) = SURVEYS.with(|all| all.with(|it| it.is_open, ask)) {
        aside(|| remark(format_args!("{WRITE} tells the coder that 8 bits are needed")));
        return 8;
    }
    // SAFETY: the call is passed on.
    unsafe { call.forward() }
}

fn with_stretch<T>(call: &Arrival, work: impl FnOnce(&mut Stretch) -> T) -> Option<T> {
    SURVEYS
        .with(|all| all.with(|it| it.is_showing(call.arguments[0]), |it| it.stretch.as_mut().map(work)))
        .flatten()
}

pub(super) unsafe fn indices(call: Arrival) -> usize {
    // SAFETY: the call is passed on.
    with_stretch(&call, |stretch| stretch.address(1)).unwrap_or_else(|| unsafe { call.forward() })
}

/// The host is told to store the whole stretch, with its last row.
pub(super) unsafe fn store(call: Arrival) -> usize {
    let status = |stretch: &mut Stretch| match stretch.latest + 1 == stretch.rows.end {
        true => (!aside(|| stretch.apply())).then_some(0),
        false => Some(1),
    };
    // SAFETY: the call is passed on.
    with_stretch(&call, status).flatten().unwrap_or_else(|| unsafe { call.forward() })
}
