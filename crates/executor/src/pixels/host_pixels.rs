//! An image in ordinary memory, and copying to and from it whatever its layout.

use super::stream;
use base::limits::MAX_CHANNELS;
use plans::image::Shape;
use std::ops::Range;
use std::ptr::copy_nonoverlapping;

/// Where the samples of one channel lie in the host's memory. Distances are in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Track {
    pub start: *mut u8,
    /// The distance from one pixel to the next in a row.
    pub pitch: usize,
    /// The distance from one row to the next. It is negative if the rows are stored bottom up.
    pub stride: isize,
}

impl Track {
    fn at(&self, x: usize, y: usize) -> *mut u8 {
        self.start.wrapping_offset(y as isize * self.stride).wrapping_add(x * self.pitch)
    }
}

/// An image in the host's memory, which someone else owns.
#[derive(Clone, Copy, Debug)]
pub struct HostPixels {
    pub(crate) shape: Shape,
    tracks: [Track; MAX_CHANNELS],
    /// Whether each row is one run of samples in the format's order.
    interleaved: bool,
    lendable: bool,
}

// SAFETY: the constructors' callers give the executor the memory for use on any thread.
unsafe impl Send for HostPixels {}
// SAFETY: threads that share one read it, or write disjoint pixels.
unsafe impl Sync for HostPixels {}

impl HostPixels {
    /// Rows of interleaved samples, `stride` bytes apart.
    ///
    /// # Safety
    /// As for [`Self::scattered`].
    pub unsafe fn new(start: *mut u8, stride: isize, shape: Shape) -> Self {
        let (pitch, bytes) = (shape.format.pixel_bytes(), shape.format.sample.bytes());
        // SAFETY: as the caller promises.
        unsafe { Self::scattered(shape, |c| Track { start: start.wrapping_add(c * bytes), pitch, stride }) }
    }

    /// An image whose channel `c` lies wherever `track(c)` says.
    ///
    /// # Safety
    /// While this or a copy is used in a call, the samples stay valid and nobody else writes them.
    /// Those of an output are writable, and nobody else reads them.
    pub unsafe fn scattered(shape: Shape, track: impl Fn(usize) -> Track) -> Self {
        let format = shape.format;
        let tracks: [Track; MAX_CHANNELS] = std::array::from_fn(|c| track(c.min(format.channels - 1)));
        let interleaved = tracks[..format.channels].iter().enumerate().all(|(c, track)| {
            track.start == tracks[0].start.wrapping_add(c * format.sample.bytes())
                && (track.pitch, track.stride) == (format.pixel_bytes(), tracks[0].stride)
        });
        Self { shape, tracks, interleaved, lendable: false }
    }

    /// Lets a CPU device work in this memory, with no copy.
    ///
    /// # Safety
    /// If a call ends as `Abandoned`, the memory is never freed, and an output never used.
    pub unsafe fn lendable(self) -> Self {
        Self { lendable: true, ..self }
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The part within these columns and rows.
    pub fn crop(mut self, columns: Range<usize>, rows: Range<usize>) -> Self {
        assert!(columns.end <= self.shape.width && rows.end <= self.shape.height);
        for track in &mut self.tracks {
            track.start = track.at(columns.start, rows.start);
        }
        (self.shape.width, self.shape.height) = (columns.len(), rows.len());
        self
    }

    /// Whether the two have the same top left pixel.
    pub(crate) fn starts_as(&self, other: &Self) -> bool {
        self.tracks[0].start == other.tracks[0].start
    }

    /// Whether an OpenCL buffer can be laid over this memory, so that kernels work in it with no copy.
    pub(crate) fn can_be_wrapped(&self) -> bool {
        let Track { start, stride, .. } = self.tracks[0];
        let aligned = (start as usize | stride as usize).is_multiple_of(self.shape.format.sample.bytes());
        self.lendable && self.interleaved && stride > 0 && aligned
    }

    /// The start and length of the memory that holds these rows, and their stride. Use this only on
    /// pixels that can be wrapped.
    pub(crate) fn span(&self, rows: &Range<usize>) -> (*mut u8, usize, usize) {
        let stride = self.tracks[0].stride as usize;
        (self.tracks[0].at(0, rows.start), (rows.len() - 1) * stride + self.shape.row_bytes(), stride)
    }

    /// The start of the image, if it has no gaps between its samples or its rows.
    pub(crate) fn contiguous_start(&self) -> Option<*mut u8> {
        let gapless = self.interleaved && self.tracks[0].stride == self.shape.row_bytes() as isize;
        gapless.then_some(self.tracks[0].start)
    }

    /// [`Self::contiguous_start`], if the samples are also aligned, so that the image can be taken as a slice of them.
    pub(crate) fn packed_start(&self) -> Option<*mut u8> {
        self.contiguous_start()
            .filter(|&start| (start as usize).is_multiple_of(self.shape.format.sample.bytes()))
    }

    /// The unit in which the image can be copied: a byte if its samples are interleaved, and otherwise a pixel.
    /// Offsets and lengths in the packed image must be multiples of this.
    pub(crate) fn grain(&self) -> usize {
        if self.interleaved { 1 } else { self.shape.format.pixel_bytes() }
    }

    /// Cuts a range of the packed image's bytes into pieces of at most `size`. If the image has no
    /// gaps, the cuts fall on multiples of `size` in memory, so that a piece can be one huge page.
    pub(crate) fn pieces(&self, bytes: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
        let (size, base) =
            (size / self.grain() * self.grain(), self.contiguous_start().map_or(0, |start| start as usize));
        let piece = move |start: usize| {
            (start < bytes.end).then(|| start..bytes.end.min(start + size - (base + start) % size))
        };
        std::iter::successors(piece(bytes.start), move |last| piece(last.end))
    }

    /// Fills `packed` with the image's packed rows, from byte `first` on.
    pub fn read(&self, first: usize, packed: &mut [u8]) {
        // SAFETY: the slice is writable, and the constructor's caller vouched for the image.
        unsafe { self.transfer::<false>(first, packed.as_mut_ptr(), packed.len()) }
    }

    /// The reverse of [`Self::read`].
    pub fn write(&self, first: usize, packed: &[u8]) {
        // SAFETY: the slice is only read, and the constructor's caller vouched for the image.
        unsafe { self.transfer::<true>(first, packed.as_ptr().cast_mut(), packed.len()) }
    }

    /// # Safety
    /// `packed` points to `bytes` bytes outside the image, which are writable unless `WRITE`.
    unsafe fn transfer<const WRITE: bool>(&self, first: usize, packed: *mut u8, bytes: usize) {
        let (format, row, end) = (self.shape.format, self.shape.row_bytes(), first + bytes);
        let (size, sample) = (format.pixel_bytes(), format.sample.bytes());
        assert!(
            end <= self.shape.bytes()
                && first.is_multiple_of(self.grain())
                && end.is_multiple_of(self.grain())
        );
        let copy = |image: *mut u8, packed: *mut u8, bytes: usize| {
            let (from, to) = if WRITE { (packed, image) } else { (image, packed) };
            // SAFETY: the code below stays within the image and the packed bytes.
            unsafe { copy_nonoverlapping(from, to, bytes) }
        };
        if let Some(start) = self.contiguous_start() {
            let image = start.wrapping_add(first);
            let (from, to) = if WRITE { (packed, image) } else { (image, packed) };
            // SAFETY: the assertion keeps this within the image.
            return unsafe { stream::copy(from, to, bytes) };
        }
        let mut next = first;
        while next < end {
            let (within, y) = (next % row, next / row);
            let (run, length) = (packed.wrapping_add(next - first), (row - within).min(end - next));
            next += length;
            if self.interleaved {
                copy(self.tracks[0].at(0, y).wrapping_add(within), run, length);
                continue;
            }
            for (c, track) in self.tracks[..format.channels].iter().enumerate() {
                let (image, run) = (track.at(within / size, y), run.wrapping_add(c * sample));
                let pairs = (0..length / size)
                    .map(|i| (image.wrapping_add(i * track.pitch), run.wrapping_add(i * size)));
                // A constant length makes each copy one move.
                match sample {
                    1 => pairs.for_each(|(image, run)| copy(image, run, 1)),
                    2 => pairs.for_each(|(image, run)| copy(image, run, 2)),
                    _ => pairs.for_each(|(image, run)| copy(image, run, 4)),
                }
            }
        }
    }
}
