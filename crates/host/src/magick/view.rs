//! Reaching the pixels of a host's image, through cache views so that threads do not collide.
//!
//! If the pixel cache is in memory or mapped, a view of the whole image points at the pixels themselves. If it is on
//! disk, a view is a copy.

use super::abi;
use super::functions::{RawView, need};
use super::image::Image;
use super::resources::Store;
use base::error::{Reason, Result, decline_if};
use base::limits::MAX_CHANNELS;
use executor::{HostPixels, Track};
use plans::image::{Alpha, Format, Sample, Shape};
use process::threads;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    /// For pixels that will all be written.
    Fill,
    /// For pixels that will be read and written.
    Update,
}

/// A rectangle of an image, which may lie outside it when it is only read.
#[derive(Clone, Copy)]
pub(crate) struct Region {
    pub x: isize,
    pub y: isize,
    pub shape: Shape,
}

impl From<Shape> for Region {
    fn from(shape: Shape) -> Self {
        Self { x: 0, y: 0, shape }
    }
}

pub(crate) struct View<'a> {
    image: &'a Image,
    raw: *mut RawView,
    access: Access,
}

impl<'a> View<'a> {
    pub fn new(image: &'a Image, access: Access) -> Result<Self> {
        let acquire = match access {
            Access::Read => image.host.functions.AcquireVirtualCacheView,
            _ => image.host.functions.AcquireAuthenticCacheView,
        };
        // SAFETY: the image and the exception are the host's.
        let raw = unsafe { acquire(image.raw(), image.exception()) };
        decline_if(raw.is_null(), Reason::HostOutOfMemory)?;
        Ok(Self { image, raw, access })
    }

    /// Where each of the region's channels lies. A format with a sample between its colours and
    /// its alpha has the palette index there.
    fn tracks(&self, Region { x, y, shape }: Region) -> Result<Vec<Track>> {
        let (image, host, view, exception) = (self.image, self.image.host, self.raw, self.image.exception());
        let Shape { width, height, format } = shape;
        let get_pixels = match self.access {
            Access::Read => host.functions.GetCacheViewVirtualPixels,
            Access::Fill => host.functions.QueueCacheViewAuthenticPixels,
            Access::Update => host.functions.GetCacheViewAuthenticPixels,
        };
        // SAFETY: the view is ours, and the host checks the rectangle.
        let start = unsafe { get_pixels(view, x, y, width, height, exception) };
        decline_if(start.is_null(), Reason::HostCannotProvidePixels)?;
        let bytes = host.sample.bytes();
        let track = |start: *mut u8, position: usize, samples: usize| Track {
            start: start.wrapping_add(position * bytes),
            pitch: samples * bytes,
            stride: (width * samples * bytes) as isize,
        };
        let last = usize::from(format.alpha != Alpha::None);
        if host.is7() {
            let samples = image.get(abi::NUMBER_CHANNELS);
            decline_if(format.channels > samples, Reason::ChannelsChanged)?;
            let index = format.colours + last..format.channels;
            let positions = (0..format.colours).chain(index).chain(format.colours..format.colours + last);
            return Ok(positions.map(|position| track(start, position, samples)).collect());
        }
        let mut tracks: Vec<Track> = (0..4).map(|position| track(start, position, 4)).collect();
        if format.channels > 4 {
            let get_plane = need(match self.access {
                Access::Read => host.functions.GetCacheViewVirtualIndexQueue6,
                _ => host.functions.GetCacheViewAuthenticIndexQueue6,
            })?;
            // SAFETY: this is ImageMagick 6, and the view has just been given its pixels.
            let plane = unsafe { get_plane(view) };
            decline_if(plane.is_null(), Reason::HostCannotProvideBlack)?;
            tracks.insert(3, track(plane, 0, 1));
        }
        decline_if(format.channels != tracks.len(), Reason::ChannelsChanged)?;
        Ok(tracks)
    }

    /// # Safety
    /// The result is used only until the view is dropped or asked again, and written only if the
    /// view is not for reading.
    pub unsafe fn pixels(&self, region: Region) -> Result<HostPixels> {
        let tracks = self.tracks(region)?;
        // SAFETY: the host gave these pixels for this region, for as long as the caller promises.
        Ok(unsafe { HostPixels::scattered(region.shape, |c| tracks[c]) })
    }

    /// Where the first of these whole rows begins, and where its part of ImageMagick 6's plane of indices or black does.
    /// The second is null unless it `has_plane`. Both hold until the view is dropped or asked again.
    pub fn rows(&self, rows: Range<usize>, has_plane: bool) -> Result<[*mut u8; 2]> {
        self.rectangle(0..self.image.size().0, rows, has_plane)
    }

    /// [`Self::rows`] for some of their columns, which the host copies.
    pub fn rectangle(
        &self,
        columns: Range<usize>,
        rows: Range<usize>,
        has_plane: bool,
    ) -> Result<[*mut u8; 2]> {
        let mut shape = Shape { width: columns.len(), height: rows.len(), ..self.image.shape_of_samples()? };
        shape.format.channels += usize::from(has_plane);
        let tracks = self.tracks(Region { x: columns.start as isize, y: rows.start as isize, shape })?;
        Ok([tracks[0].start, if has_plane { tracks[3].start } else { std::ptr::null_mut() }])
    }

    pub fn sync(&self) -> Result<()> {
        self.storing()()
    }

    /// Stores the pixels on another thread while `work` runs, where the host allows that. `work` must not use this
    /// view.
    pub fn sync_during(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        if !self.image.host.shares_views_with_new_threads() {
            return self.sync().and_then(|()| work());
        }
        let (stored, done) = threads::beside(self.storing(), work);
        done.and(stored)
    }

    fn storing(&self) -> impl Fn() -> Result<()> + Sync {
        let store = self.image.host.functions.SyncCacheViewAuthenticPixels;
        let (view, exception) = (self.raw as usize, self.image.exception() as usize);
        move || {
            // SAFETY: the view is ours, and outlives the closure. The host locks what views and exceptions share.
            let status = unsafe { store(view as _, exception as _) };
            decline_if(status == 0, Reason::HostCannotStorePixels)
        }
    }
}

impl Drop for View<'_> {
    fn drop(&mut self) {
        // SAFETY: the view is ours.
        unsafe { (self.image.host.functions.DestroyCacheView)(self.raw) };
    }
}

impl Image {
    /// Whether the pixels are in ordinary memory, rather than in a file.
    pub(crate) fn is_in_memory(&self) -> bool {
        self.store() == Some(Store::Memory)
    }

    pub(crate) fn is_on_disk(&self) -> bool {
        self.store() == Some(Store::Disk)
    }

    /// Declines unless the host can hand out the whole image without copying it into memory.
    pub(crate) fn require_addressable(&self) -> Result<()> {
        decline_if(self.store().is_none_or(|store| store == Store::Disk), Reason::OnDiskOrEmpty)
    }

    /// Declines unless the host can at least hand out parts of the image.
    pub(crate) fn require_pixels(&self) -> Result<()> {
        if self.is_on_disk() { Ok(()) } else { self.require_addressable() }
    }

    /// The type that a clone which shares our pixels has, once it is DirectClass and has been
    /// written. Releases and distributions differ, so this tries it on one pixel.
    pub fn type_after_writing(&self) -> Result<u32> {
        let pixel = self.detached((1, 1))?;
        let region = Region::from(pixel.shape_of_samples()?);
        View::new(&pixel, Access::Fill)?.tracks(region)?;
        pixel.set(abi::TYPE, self.get(abi::TYPE));
        pixel.make_direct()?;
        View::new(&pixel, Access::Fill)?.tracks(region)?;
        Ok(pixel.get(abi::TYPE))
    }

    /// Has a new image's pixels allocated, or put on disk. Older releases put that off until they are asked for.
    pub(crate) fn open(&self) -> Result<()> {
        if self.store().is_none() {
            View::new(self, Access::Fill)?.tracks(Shape { height: 1, ..self.shape_of_samples()? }.into())?;
        }
        self.require_pixels()
    }

    /// Has the side effects of changing pixels in place, such as a reset type, without changing any.
    pub fn touch(&self) -> Result<()> {
        let view = View::new(self, Access::Update)?;
        view.tracks(Shape { height: 1, ..self.shape_of_samples()? }.into())?;
        view.sync()
    }

    /// A shape with which the host's samples can be asked for, whatever they stand for.
    fn shape_of_samples(&self) -> Result<Shape> {
        let channels = if self.host.is7() { 1 } else { 4 };
        let format = Format::new(self.host.sample, self.host.range, channels, false);
        Shape::new(self.get(abi::COLUMNS), self.get(abi::ROWS), format)
    }

    /// The samples of one pixel, inside the image or not.
    pub(super) fn virtual_pixel(&self, x: isize, y: isize, format: &Format) -> Result<[f32; MAX_CHANNELS]> {
        let view = View::new(self, Access::Read)?;
        let tracks = view.tracks(Region { x, y, shape: Shape::new(1, 1, *format)? })?;
        // SAFETY: the view is alive.
        Ok(unsafe { self.samples(&tracks, 0) })
    }

    /// Whether `test` holds for the samples of every pixel. It stops at the first that fails.
    pub fn every_pixel(
        &self,
        shape: &Shape,
        mut test: impl FnMut([f32; MAX_CHANNELS]) -> bool,
    ) -> Result<bool> {
        let view = View::new(self, Access::Read)?;
        for y in 0..shape.height as isize {
            let tracks = view.tracks(Region { x: 0, y, shape: Shape { height: 1, ..*shape } })?;
            // SAFETY: the view is alive, and the row has this many pixels.
            if !(0..shape.width).all(|x| test(unsafe { self.samples(&tracks, x) })) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Replaces `samples` with the first `channels` of each pixel of row `y`.
    pub(crate) fn read_row(
        &self,
        shape: &Shape,
        y: usize,
        channels: usize,
        samples: &mut Vec<f32>,
    ) -> Result<()> {
        let view = View::new(self, Access::Read)?;
        let tracks = view.tracks(Region { x: 0, y: y as isize, shape: Shape { height: 1, ..*shape } })?;
        samples.clear();
        for x in 0..shape.width {
            // SAFETY: the view is alive, and the row has this many pixels.
            samples.extend(unsafe { self.samples(&tracks, x) }.into_iter().take(channels));
        }
        Ok(())
    }

    /// Sets every sample to what `value` gives for its column, its row and its channel.
    pub(crate) fn paint(&self, shape: &Shape, value: impl Fn(usize, usize, usize) -> f64) -> Result<()> {
        let view = View::new(self, Access::Fill)?;
        for y in 0..shape.height {
            let tracks = view.tracks(Region { x: 0, y: y as isize, shape: Shape { height: 1, ..*shape } })?;
            for (channel, track) in tracks.iter().enumerate() {
                for x in 0..shape.width {
                    let (place, value) = (track.start.wrapping_add(x * track.pitch), value(x, y, channel));
                    // SAFETY: the view is for writing, and has a sample of the host's type there.
                    unsafe {
                        match self.host.sample {
                            Sample::U8 => place.write(value as u8),
                            Sample::U16 => place.cast::<u16>().write(value as u16),
                            Sample::F32 => place.cast::<f32>().write(value as f32),
                        }
                    }
                }
            }
            view.sync()?;
        }
        Ok(())
    }

    /// # Safety
    /// The tracks are the latest of a live view, and reach as far as column `x`.
    unsafe fn samples(&self, tracks: &[Track], x: usize) -> [f32; MAX_CHANNELS] {
        let mut pixel = [0.0; MAX_CHANNELS];
        for (value, track) in pixel.iter_mut().zip(tracks) {
            let place = track.start.wrapping_add(x * track.pitch);
            // SAFETY: as the caller promises, there is a sample of the host's type there.
            *value = unsafe {
                match self.host.sample {
                    Sample::U8 => place.read().into(),
                    Sample::U16 => place.cast::<u16>().read().into(),
                    Sample::F32 => place.cast::<f32>().read(),
                }
            };
        }
        pixel
    }

    /// The packed rows of a small image, in words that are aligned for any sample.
    pub(crate) fn packed(&self, shape: &Shape) -> Result<Vec<f32>> {
        let (view, mut words) =
            (View::new(self, Access::Read)?, vec![0f32; shape.bytes().div_ceil(size_of::<f32>())]);
        // SAFETY: only read, while the view lives.
        unsafe { view.pixels((*shape).into())? }
            .read(0, &mut bytemuck::cast_slice_mut(&mut words)[..shape.bytes()]);
        Ok(words)
    }
}
