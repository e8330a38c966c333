//! Lending the rows of images to work that goes through them side by side, wherever their pixels lie.
//!
//! The closures here must be fit for another thread. So they cannot hold an [`Image`], through which they might move the
//! pixels that they are lent.

use super::image::Image;
use super::view::{Access, Region, View};
use base::error::{Result, ensure};
use base::lock;
use pages::HUGE_PAGE;
use plans::image::Shape;
use plans::ops::composite::overlap;
use plans::packing::Packing;
use process::threads::{self, runs};
use std::ops::{ControlFlow, Range};
use std::sync::Mutex;

/// The bytes that are lent at a time, where that takes a copy.
const BAND_BYTES: usize = 512 << 10;

/// The bytes of all copies together, where many images lend their rows at once.
const ALL_BANDS_BYTES: usize = 2 << 20;

/// The nanoseconds for which a progress monitor may be kept waiting.
const ROUND_TIME: f64 = 1.5e8;

/// Shares are few and large, so that two threads seldom fault in the same huge page of a new image.
const SHARES_OF_A_THREAD: usize = 2;

/// The nanoseconds that changing a byte takes, more or less whatever the work is.
const BYTE_TIME: f64 = 0.2;

/// One image's rows.
struct Rows<'a> {
    view: View<'a>,
    shape: Shape,
    row_bytes: usize,
    /// ImageMagick 6 keeps black in a plane of its own, so CMYK rows are put together here. Floats suit any sample.
    joined: Option<Vec<f32>>,
    is_copied: bool,
    /// How many rows to ask for at a time.
    band: usize,
}

impl<'a> Rows<'a> {
    fn of(image: &'a Image, access: Access) -> Result<Self> {
        let (shape, view) = (image.shape(0)?, View::new(image, access)?);
        let row_bytes = shape.width * image.packing()?.pixel_bytes();
        let joined = (!image.host.is7() && shape.format.colours == 4).then(Vec::new);
        // A shared image gets a new cache at its first write, and that may lie on disk.
        if access != Access::Read {
            view.rows(0..1, false)?;
        }
        let is_copied = joined.is_some() || image.is_on_disk();
        let band = if is_copied { BAND_BYTES.div_ceil(row_bytes) } else { shape.height };
        Ok(Self { view, shape, row_bytes, joined, is_copied, band })
    }

    fn region(&self, rows: &Range<usize>) -> Region {
        Region { x: 0, y: rows.start as isize, shape: Shape { height: rows.len(), ..self.shape } }
    }

    /// Where these rows begin, until this is asked again. There is at least one.
    fn fetch(&mut self, rows: Range<usize>) -> Result<*mut u8> {
        let (region, bytes) = (self.region(&rows), rows.len() * self.row_bytes);
        let Some(joined) = &mut self.joined else { return Ok(self.view.rows(rows, false)?[0]) };
        joined.resize(bytes.div_ceil(size_of::<f32>()), 0.0);
        // SAFETY: the pixels are only read, and at once.
        unsafe { self.view.pixels(region)? }.read(0, &mut bytemuck::cast_slice_mut(joined)[..bytes]);
        Ok(joined.as_mut_ptr().cast())
    }

    fn read(&mut self, rows: Range<usize>) -> Result<&[u8]> {
        if rows.is_empty() {
            return Ok(&[]);
        }
        let bytes = rows.len() * self.row_bytes;
        // SAFETY: so many bytes lie there until `self` is used again.
        Ok(unsafe { std::slice::from_raw_parts(self.fetch(rows)?, bytes) })
    }

    /// Has `change` change some rows, and stores them. The view is not for reading.
    fn update(&mut self, rows: Range<usize>, change: impl FnOnce(&mut [u8])) -> Result<()> {
        let (region, bytes) = (self.region(&rows), rows.len() * self.row_bytes);
        // SAFETY: as in `read`, and the host has given the image pixels that no other image shares.
        change(unsafe { std::slice::from_raw_parts_mut(self.fetch(rows)?, bytes) });
        if let Some(joined) = &self.joined {
            // SAFETY: the view is for writing, and the pixels are written at once.
            unsafe { self.view.pixels(region)? }.write(0, &bytemuck::cast_slice(joined)[..bytes]);
        }
        self.view.sync()
    }
}

impl Image {
    /// How the rows are stored that the functions here lend.
    pub(crate) fn packing(&self) -> Result<Packing> {
        let format = self.shape(u32::MAX)?.format;
        Ok(Packing { format, pitch: if self.host.is7() { self.layout()?.pitch } else { format.channels } })
    }

    /// Has `change` change each of these rows, on several threads if that pays. The first row of `source` lies on our row
    /// `top`. `change` also gets the source's row that lies on ours, which is empty if none does.
    pub(crate) fn change_rows(
        &self,
        rows: Range<usize>,
        (source, top): (&Image, isize),
        change: impl Fn(&mut [u8], &[u8]) + Sync,
    ) -> Result<()> {
        let pixel_time = BYTE_TIME * self.packing()?.pixel_bytes() as f64;
        self.change_rows_by(rows, [(source, top)], pixel_time, |_, row, [laid]| change(row, laid))
    }

    /// The same with any number of sources, for work that takes `pixel_time` nanoseconds for a pixel. `change` gets the
    /// row's number first.
    pub(crate) fn change_rows_by<const N: usize>(
        &self,
        rows: Range<usize>,
        sources: [(&Image, isize); N],
        pixel_time: f64,
        change: impl Fn(usize, &mut [u8], [&[u8]; N]) + Sync,
    ) -> Result<()> {
        ensure(sources.iter().all(|it| it.0.as_word() != self.as_word()), "an image is its own source")?;
        let mut own = Rows::of(self, Access::Update)?;
        let mut others = sources.iter().map(|it| Rows::of(it.0, Access::Read)).collect::<Result<Vec<_>>>()?;
        let copied = others.iter().filter(|other| other.band < other.shape.height);
        let (row_bytes, band) = (own.row_bytes, copied.fold(own.band, |band, other| band.min(other.band)));
        for rows in runs(rows, band) {
            let mut laid = Vec::new();
            for (other, (_, top)) in others.iter_mut().zip(sources) {
                let (shift, height) = (top.saturating_sub_unsigned(rows.start), other.shape.height);
                let (covered, bytes) = (overlap(rows.len(), shift, height), other.row_bytes);
                laid.push((covered, bytes, other.read(overlap(height, shift.saturating_neg(), rows.len()))?));
            }
            let laid_on = |row: usize| {
                std::array::from_fn(|i| match &laid[i] {
                    (covered, bytes, pixels) if covered.contains(&row) => {
                        &pixels[(row - covered.start) * bytes..][..*bytes]
                    }
                    // Even an empty row has to be aligned for its samples.
                    _ => bytemuck::cast_slice::<f32, u8>(&[]),
                })
            };
            own.update(rows.clone(), |pixels| {
                self.share_rows(pixels, row_bytes, pixel_time, |y, row| {
                    change(rows.start + y, row, laid_on(y))
                })
            })?;
        }
        Ok(())
    }

    /// Has `make` make all our pixels, some rows at a time, from the same rows of `sources`, which have our size. That
    /// takes one thread `time` nanoseconds. `proceed` hears now and then how many rows are done, and may stop the work.
    pub(crate) fn fill_rows(
        &self,
        sources: &[Image],
        time: f64,
        proceed: &dyn Fn(usize) -> Result<()>,
        make: impl Fn(&mut [u8], &[&[u8]]) + Sync,
    ) -> Result<()> {
        let is_fit = |source: &Image| source.size() == self.size() && source.as_word() != self.as_word();
        ensure(sources.iter().all(is_fit), "a source has another size, or is the result")?;
        let mut own = Rows::of(self, Access::Fill)?;
        let mut others = sources.iter().map(|it| Rows::of(it, Access::Read)).collect::<Result<Vec<_>>>()?;
        let (height, row_bytes) = (own.shape.height, own.row_bytes);
        let threads = threads::for_work(time, self.host.thread_limit());
        let copied = others.iter().chain([&own]).filter(|it| it.is_copied).map(|it| it.row_bytes);
        let room = ALL_BANDS_BYTES.min(self.host.largest_request());
        let fitting = room.checked_div(copied.sum()).unwrap_or(height);
        let timely = (ROUND_TIME * (threads * height) as f64 / time) as usize;
        for rows in runs(0..height, fitting.min(timely.max(threads)).clamp(1, height)) {
            proceed(rows.start)?;
            let lent = others.iter_mut().map(|it| it.read(rows.clone())).collect::<Result<Vec<_>>>()?;
            own.update(rows.clone(), |pixels| {
                // Two threads that fault in the same huge page wait for each other.
                let share_rows = rows.len().div_ceil(threads * (pixels.len() / (threads * HUGE_PAGE)).max(1));
                let shares: Vec<_> = pixels.chunks_mut(share_rows * row_bytes).map(Mutex::new).collect();
                threads::share_out(0..shares.len(), threads, |share| {
                    let parts = lent
                        .iter()
                        .filter_map(|all| all.chunks(share_rows * (all.len() / rows.len())).nth(share));
                    make(&mut lock(&shares[share]), &parts.collect::<Vec<_>>());
                });
            })?;
        }
        proceed(height - 1)
    }

    /// What `measure` makes of each of our rows and the same row of `other`, which has our size.
    pub(crate) fn measure_rows(
        &self,
        other: &Image,
        pixel_time: f64,
        measure: impl Fn(&[u8], &[u8]) -> f64 + Sync,
    ) -> Result<Vec<f64>> {
        let (mut own, mut other) = (Rows::of(self, Access::Read)?, Rows::of(other, Access::Read)?);
        let (own_bytes, other_bytes, mut found) =
            (own.row_bytes, other.row_bytes, vec![0.0; own.shape.height]);
        for rows in runs(0..found.len(), own.band.min(other.band)) {
            let (own, other) = (own.read(rows.clone())?, other.read(rows.clone())?);
            self.share_rows(&mut found[rows], 1, pixel_time, |y, found| {
                found[0] =
                    measure(&own[y * own_bytes..][..own_bytes], &other[y * other_bytes..][..other_bytes]);
            });
        }
        Ok(found)
    }

    /// Shares out `items`, of which each row has `per_row`. `work` gets a row's place among them, and its items.
    fn share_rows<T: Send>(
        &self,
        items: &mut [T],
        per_row: usize,
        pixel_time: f64,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) {
        let rows = items.len() / per_row;
        let threads = threads::for_work(pixel_time * (rows * self.size().0) as f64, self.host.thread_limit());
        let share_rows = rows.div_ceil(SHARES_OF_A_THREAD * threads);
        let shares: Vec<_> = items.chunks_mut(share_rows * per_row).map(Mutex::new).collect();
        threads::share_out(0..shares.len(), threads, |share| {
            lock(&shares[share])
                .chunks_mut(per_row)
                .zip(share * share_rows..)
                .for_each(|(row, y)| work(y, row));
        });
    }

    /// Shows `visit` the number of each of these rows, our pixels there and those of `other`, until it breaks off.
    pub(crate) fn compare_rows(
        &self,
        other: &Image,
        rows: Range<usize>,
        mut visit: impl FnMut(usize, &[u8], &[u8]) -> ControlFlow<()> + Send,
    ) -> Result<()> {
        let (mut own, mut other) = (Rows::of(self, Access::Read)?, Rows::of(other, Access::Read)?);
        let (own_bytes, other_bytes) = (own.row_bytes, other.row_bytes);
        for rows in runs(rows, own.band.min(other.band)) {
            let pairs =
                own.read(rows.clone())?.chunks(own_bytes).zip(other.read(rows.clone())?.chunks(other_bytes));
            if pairs.zip(rows).try_for_each(|((own, other), y)| visit(y, own, other)).is_break() {
                break;
            }
        }
        Ok(())
    }
}
