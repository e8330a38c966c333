//! A host's `Image`: its fields, its settings, and the host's functions that take one.

use super::abi::{self, Code, Field};
use super::detection;
use super::functions::{RawException, RawImage};
use super::host::Host;
use super::resources::Store;
use base::error::{Error, Reason, Result, decline_if};
use plans::image::Sample;
use process::loader::Library;
use process::signals;
use std::ffi::{CStr, CString, c_char, c_void};
use std::ops::Deref;
use std::rc::Rc;

const EXCEPTION_SIGNATURE: Code = Code::new("offsetof(ExceptionInfo, signature)", 48, 48);

/// A progress monitor. It gets a text, the work done, all the work, and its client's data.
pub(super) type Monitor = unsafe extern "C-unwind" fn(*const c_char, i64, u64, usize) -> u32;

/// An `ExceptionInfo` of our own, so that the caller's never changes.
struct Exception(&'static Host, *mut RawException);

impl Drop for Exception {
    fn drop(&mut self) {
        // SAFETY: it came from this host's `AcquireExceptionInfo`.
        unsafe { (self.0.functions.DestroyExceptionInfo)(self.1) };
    }
}

/// An image that someone else owns.
#[derive(Clone)]
pub struct Image {
    pub host: &'static Host,
    raw: *mut RawImage,
    exception: Rc<Exception>,
}

impl Image {
    /// # Safety
    /// As for [`Host::of`]. If `raw` is an image, it outlives the result.
    pub unsafe fn new(raw: *const c_void) -> Result<Self> {
        // SAFETY: as the caller promises.
        let host = unsafe { Host::of(raw)? };
        // SAFETY: the function has no preconditions.
        let exception = unsafe { (host.functions.AcquireExceptionInfo)() };
        decline_if(exception.is_null(), Reason::HostOutOfMemory)?;
        Ok(Self { host, raw: raw.cast_mut().cast(), exception: Rc::new(Exception(host, exception)) })
    }

    /// [`Self::new`] for an image that must be one of the host in `core`. Two hosts of one build have images that look alike.
    ///
    /// # Safety
    /// As for [`Self::new`].
    pub(crate) unsafe fn of_host_in(core: Library, address: usize) -> Result<Self> {
        // SAFETY: as the caller promises.
        let image = unsafe { Self::new(address as _) }?;
        decline_if(image.host.library != core, Reason::ImageOfAnotherHost).map(|()| image)
    }

    /// Another image, which shares this one's exception.
    ///
    /// # Safety
    /// `address` is that of an image of the same host, which outlives the result.
    pub(super) unsafe fn neighbour(&self, address: usize) -> Self {
        Self { raw: address as _, ..self.clone() }
    }

    /// Refuses an `ExceptionInfo` argument that the host's own function would not accept.
    ///
    /// # Safety
    /// `exception` is null, or points to at least as many bytes as an `ExceptionInfo` has.
    pub unsafe fn check_exception(&self, exception: *const c_void) -> Result<()> {
        let signature =
            exception.wrapping_byte_add(EXCEPTION_SIGNATURE.on(self.host) as usize).cast::<usize>();
        // SAFETY: as the caller promises.
        if exception.is_null() || unsafe { signature.read_unaligned() } != abi::SIGNATURE {
            return Err(Error::invalid("exception is not an ExceptionInfo"));
        }
        Ok(())
    }

    pub(super) fn raw(&self) -> *mut RawImage {
        self.raw
    }

    /// The exception to pass to the host's functions.
    pub(super) fn exception(&self) -> *mut RawException {
        self.exception.1
    }

    pub(super) fn address<T>(&self, field: Field<T>) -> *mut T {
        self.raw.wrapping_byte_add(field.offset(self.host)).cast()
    }

    pub fn get<T: Copy>(&self, field: Field<T>) -> T {
        // SAFETY: the image is this host's, and the field's offset is checked against its headers.
        unsafe { self.address(field).read() }
    }

    pub fn set<T: bytemuck::Pod>(&self, field: Field<T>, value: T) {
        // SAFETY: as for `get`.
        unsafe { self.address(field).write(value) }
    }

    pub fn is(&self, field: Field<u32>, code: Code) -> bool {
        self.get(field) == code.on(self.host)
    }

    pub fn size(&self) -> (usize, usize) {
        (self.get(abi::COLUMNS), self.get(abi::ROWS))
    }

    /// The image, as an argument of one of the host's functions.
    pub(crate) fn as_word(&self) -> usize {
        self.raw as usize
    }

    pub(crate) fn exception_as_word(&self) -> usize {
        self.exception() as usize
    }

    pub fn has_palette(&self) -> bool {
        self.is(abi::STORAGE_CLASS, abi::PSEUDO_CLASS)
    }

    pub fn is_gray(&self) -> bool {
        self.is(abi::COLORSPACE, abi::GRAY) || self.is(abi::COLORSPACE, abi::LINEAR_GRAY)
    }

    /// Whether the host keeps a record of what is done to the image, for its HDR gain map.
    pub(crate) fn has_gain_map(&self) -> bool {
        self.host.quirks.records_gain_map_resize && self.has_attachment(c"hdrgm")
    }

    /// Declines an image that has a gain map, since only the host can add this call to its record.
    pub(crate) fn check_gain_map(&self) -> Result<()> {
        decline_if(self.has_gain_map(), Reason::GainMapNeedsHost)
    }

    /// The value of a `-define`.
    pub fn artifact(&self, name: &CStr) -> Option<CString> {
        // SAFETY: the function returns a C string or null.
        unsafe { owned_text((self.host.functions.GetImageArtifact)(self.raw, name.as_ptr())) }
    }

    pub(crate) fn set_artifact(&self, name: &CStr, value: &CStr) {
        // SAFETY: the host copies both strings.
        unsafe { (self.host.functions.SetImageArtifact)(self.raw, name.as_ptr(), value.as_ptr()) };
    }

    /// Deletes an artifact of the image's own, and returns it. ImageMagick 7 also gives the command's global options as
    /// artifacts, but a later `-define` changes those, so they must never be copied into an image.
    pub(crate) fn take_artifact(&self, name: &CStr) -> Option<CString> {
        let value = self.artifact(name);
        // SAFETY: the name is a C string.
        value.filter(|_| unsafe { (self.host.functions.DeleteImageArtifact)(self.raw, name.as_ptr()) } != 0)
    }

    /// Whether a `-define` is set to what the host takes for true.
    pub fn artifact_is_true(&self, name: &CStr) -> bool {
        let value = self.artifact(name).unwrap_or_default();
        ["true", "on", "yes", "1"].iter().any(|word| value.as_bytes().eq_ignore_ascii_case(word.as_bytes()))
    }

    pub fn property(&self, name: &CStr) -> Option<CString> {
        // SAFETY: the function returns a C string or null.
        unsafe {
            owned_text((self.host.functions.GetImageProperty)(self.raw, name.as_ptr(), self.exception()))
        }
    }

    /// Each property's name and value. This moves the image's iterator, so use it only on our own images.
    pub(crate) fn properties(&self) -> Vec<(String, String)> {
        // SAFETY: the image is the host's.
        unsafe { (self.host.functions.ResetImagePropertyIterator)(self.raw) };
        // SAFETY: the function returns a C string or null.
        let next = || unsafe { owned_text((self.host.functions.GetNextImageProperty)(self.raw)) };
        let (names, text) =
            (std::iter::from_fn(next).collect::<Vec<_>>(), |text: &CStr| text.to_string_lossy().into());
        names.iter().map(|name| (text(name), text(&self.property(name).unwrap_or_default()))).collect()
    }

    /// A failure is ignored, as the host's own operations ignore it.
    pub fn set_property(&self, name: &CStr, value: &CStr) {
        // SAFETY: the host copies both strings.
        unsafe {
            (self.host.functions.SetImageProperty)(self.raw, name.as_ptr(), value.as_ptr(), self.exception())
        };
    }

    /// A detached clone. With a size its pixels are undefined; with `(0, 0)` it shares ours.
    pub fn detached(&self, (width, height): (usize, usize)) -> Result<Owned> {
        // SAFETY: the host checks the size, and the clone is new.
        unsafe { self.own((self.host.functions.CloneImage)(self.raw, width, height, 1, self.exception())) }
    }

    /// What a clone of size `(0, 0)` would be, but with pixels of its own, which are undefined. That spares the host a
    /// copy of ours.
    pub(crate) fn blank_clone(&self) -> Result<Owned> {
        let clone = self.detached(self.size())?;
        self.copy_placement_to(&clone).map(|()| clone)
    }

    /// A detached DirectClass clone of any size, whose pixels are undefined. It never has two caches at once.
    pub(crate) fn direct_clone(&self, size: (usize, usize)) -> Result<Owned> {
        if !self.has_palette() {
            return self.detached(size)?.into_direct();
        }
        self.detached((1, 1))?.into_direct()?.enlarged_in_place_of(self.detached(size)?)
    }

    /// Makes a clone of our size lie on the page exactly as we do. `CloneImage` with a size scales the page through
    /// doubles, which can change it, and drops a montage's strings. This puts those back.
    pub(crate) fn copy_placement_to(&self, clone: &Image) -> Result<()> {
        clone.set(abi::PAGE, self.get(abi::PAGE));
        clone.set(abi::TILE_OFFSET, self.get(abi::TILE_OFFSET));
        if self.get(abi::MONTAGE) != [0; 2] {
            let (whole, none) = (self.detached((0, 0))?, clone.get(abi::MONTAGE));
            clone.set(abi::MONTAGE, whole.get(abi::MONTAGE));
            whole.set(abi::MONTAGE, none);
        }
        Ok(())
    }

    /// [`Self::detached`], but it keeps the image's blob and its place in its list.
    pub(crate) fn attached(&self, (width, height): (usize, usize)) -> Result<Owned> {
        // SAFETY: as for `detached`. Destroying the clone leaves its neighbours alone.
        unsafe { self.own((self.host.functions.CloneImage)(self.raw, width, height, 0, self.exception())) }
    }

    /// A new RGB image of the same host, which has none of this one's settings. Its pixels are undefined.
    pub(crate) fn blank(&self, size: (usize, usize)) -> Result<Owned> {
        // SAFETY: the function takes a null for its settings. A new image gets its size as in the host's readers.
        unsafe {
            let image = self.own((self.host.functions.AcquireImage)(std::ptr::null(), self.exception()))?;
            image.address(abi::COLUMNS).write(size.0);
            image.address(abi::ROWS).write(size.1);
            image.into_direct()
        }
    }

    /// # Safety
    /// `raw` is null, or is an image of this host that nobody else holds.
    pub(crate) unsafe fn own(&self, raw: *mut RawImage) -> Result<Owned> {
        decline_if(raw.is_null(), Reason::HostCannotMakeImage)?;
        Ok(Owned(Self { raw, ..self.clone() }))
    }

    /// Makes the image DirectClass, with pixels of its own.
    pub fn make_direct(&self) -> Result<()> {
        let class = abi::DIRECT_CLASS.on(self.host);
        // SAFETY: the image and the class are the host's.
        allocated(unsafe { (self.host.functions.SetImageStorageClass)(self.raw, class, self.exception()) })
    }

    /// Changes the colourspace without converting the samples.
    pub fn relabel(&self, colorspace: Code) -> Result<()> {
        self.relabel_as(colorspace.on(self.host))
    }

    /// The same, in the host's numbering.
    pub(crate) fn relabel_as(&self, colorspace: u32) -> Result<()> {
        // SAFETY: the image and the colourspace are the host's.
        allocated(unsafe { (self.host.functions.SetImageColorspace)(self.raw, colorspace, self.exception()) })
    }

    /// Gives each pixel of a palette image the colour of its entry.
    pub fn refresh_from_colormap(&self) -> Result<()> {
        // SAFETY: the image is the host's.
        allocated(unsafe { (self.host.functions.SyncImage)(self.raw, self.exception()) })
    }

    /// The `ImageType` that `IdentifyImageGray` finds. It changes nothing, and stops at the first colour.
    pub fn identify_gray(&self) -> u32 {
        // SAFETY: the image is the host's.
        unsafe { (self.host.functions.IdentifyImageGray)(self.raw, self.exception()) }
    }

    /// `SetImageGray`, which marks the image as gray if it is, and says whether it did.
    pub fn set_gray(&self) -> bool {
        // SAFETY: the image is the host's.
        unsafe { (self.host.functions.SetImageGray)(self.raw, self.exception()) != 0 }
    }

    /// What `GetPixelIntensity` makes of a pixel with these samples, in the host's order.
    pub fn intensity_of(&self, samples: impl Iterator<Item = f64>) -> f64 {
        let bytes = samples.flat_map(|sample| match self.host.sample {
            Sample::U8 => vec![sample as u8],
            Sample::U16 => (sample as u16).to_ne_bytes().into(),
            Sample::F32 => (sample as f32).to_ne_bytes().into(),
        });
        let mut pixel = [0u32; 64];
        bytemuck::bytes_of_mut(&mut pixel).iter_mut().zip(bytes).for_each(|(to, byte)| *to = byte);
        // SAFETY: the pixel is aligned, and is as long as any that the host has.
        unsafe { (self.host.functions.GetPixelIntensity)(self.raw, pixel.as_ptr().cast()) }
    }

    /// `Quirks::resize_divides`, which this asks the host for if its version does not tell.
    pub fn resize_divides(&self) -> Result<bool> {
        if self.host.is7() || !self.host.quirks.resize_division_is_unknown {
            return Ok(self.host.quirks.resize_divides);
        }
        // SAFETY: this is ImageMagick 6, and the result is a new image.
        Ok(unsafe { self.own(detection::resize_49(&self.host.functions, self.exception())?)? }.has_palette())
    }

    pub(crate) fn remove_progress_monitor(&self) {
        // SAFETY: the field may be null.
        unsafe { self.address(abi::PROGRESS_MONITOR).write(0) }
    }

    /// Tells the image's progress monitor, as the host would. Returns false if that asks to stop.
    pub(crate) fn report_progress(&self, tag: &CStr, done: usize, all: usize) -> bool {
        // SAFETY: the field holds a monitor, or null.
        let monitor =
            unsafe { std::mem::transmute::<usize, Option<Monitor>>(self.get(abi::PROGRESS_MONITOR)) };
        let (Some(monitor), done, all) = (monitor, done as i64, all as u64) else { return true };
        if let Some(through_host) = self.host.functions.SetImageProgress {
            // SAFETY: the tag is a C string.
            return unsafe { through_host(self.raw, tag.as_ptr(), done, all) } != 0;
        }
        // SAFETY: older hosts have that function inline, and this is what it does. The name is a C string.
        unsafe {
            let file = CStr::from_ptr(self.address(abi::FILENAME).cast());
            let text = [tag.to_bytes(), b"/", file.to_bytes_with_nul()].concat();
            monitor(text.as_ptr().cast(), done, all, self.get(abi::CLIENT_DATA)) != 0
        }
    }
}

/// Copies a string that the host has returned.
///
/// # Safety
/// `text` is null, or is a C string.
pub(super) unsafe fn owned_text(text: *const c_char) -> Option<CString> {
    // SAFETY: as the caller promises.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_owned())
}

/// Takes the result of a function that fails only if it cannot get pixels for the image.
pub(super) fn allocated(status: u32) -> Result<()> {
    decline_if(status == 0, Reason::HostCannotAllocatePixels)
}

/// An image that we made. It is destroyed unless it is handed over.
pub struct Owned(Image);

impl Owned {
    /// The image after [`Image::make_direct`].
    pub(crate) fn into_direct(self) -> Result<Self> {
        self.make_direct().map(|()| self)
    }

    pub fn into_raw(mut self) -> *mut c_void {
        std::mem::take(&mut self.0.raw).cast()
    }
}

impl Deref for Owned {
    type Target = Image;

    fn deref(&self) -> &Image {
        &self.0
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        if !self.raw.is_null() {
            // SAFETY: we hold the image's one reference.
            let destroy = || unsafe { (self.host.functions.DestroyImage)(self.raw) };
            // The host's handler for SIGTERM deadlocks if it interrupts the deleting of a cache's file.
            if self.store().is_some_and(|store| store != Store::Memory) {
                signals::blocked(destroy)
            } else {
                destroy()
            };
        }
    }
}
