//! A host's `Image`, and the host calls on one that many operations share.

use super::Host;
use super::abi::{self, Code, Field};
use crate::error::{Error, Result, decline_if};
use std::ffi::{CStr, CString, c_char, c_void};
use std::ops::Deref;
use std::rc::Rc;

const EXCEPTION_SIGNATURE: Code = Code::new("offsetof(ExceptionInfo, signature)", 48, 48);

/// An `ExceptionInfo` of our own, so that the caller's never changes.
struct Exception(&'static Host, *mut c_void);

impl Drop for Exception {
    fn drop(&mut self) {
        // SAFETY: it came from this host's `AcquireExceptionInfo`.
        let _ = (|| unsafe { Ok::<_, Error>(call!(self.0, DestroyExceptionInfo(self.1) -> usize)) })();
    }
}

/// An image that someone else owns.
#[derive(Clone)]
pub struct Image {
    pub host: &'static Host,
    raw: *mut c_void,
    exception: Rc<Exception>,
}

impl Image {
    /// # Safety
    /// As for [`Host::of`]. If `raw` is an image, it outlives the result.
    pub unsafe fn new(raw: *const c_void) -> Result<Self> {
        // SAFETY: as the caller promises.
        let host = unsafe { Host::of(raw)? };
        // SAFETY: the signature is the host's.
        let exception = unsafe { call!(host, AcquireExceptionInfo() -> *mut c_void) };
        decline_if(exception.is_null(), "the host is out of memory")?;
        Ok(Self { host, raw: raw.cast_mut(), exception: Rc::new(Exception(host, exception)) })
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

    pub fn raw(&self) -> *mut c_void {
        self.raw
    }

    /// For host calls. Those of ImageMagick 6 that take none ignore the extra argument.
    pub fn exception(&self) -> *mut c_void {
        self.exception.1
    }

    pub fn address<T>(&self, field: Field<T>) -> *mut T {
        self.raw.wrapping_byte_add(field.offset(self.host)).cast()
    }

    pub fn get<T: Copy>(&self, field: Field<T>) -> T {
        // SAFETY: the image is this host's, and the field's offset is checked against its headers.
        unsafe { self.address(field).read() }
    }

    /// Sets an enum field, such as the type.
    pub fn set(&self, field: Field<u32>, value: u32) {
        // SAFETY: as for `get`.
        unsafe { self.address(field).write(value) }
    }

    pub fn is(&self, field: Field<u32>, code: Code) -> bool {
        self.get(field) == code.on(self.host)
    }

    pub fn has_palette(&self) -> bool {
        self.is(abi::STORAGE_CLASS, abi::PSEUDO_CLASS)
    }

    /// The value of a `-define`.
    pub fn artifact(&self, name: &CStr) -> Result<Option<CString>> {
        // SAFETY: the signature is the host's, and it returns a C string or null.
        unsafe {
            let value = call!(self.host, GetImageArtifact(self.raw, name.as_ptr()) -> *const c_char);
            Ok((!value.is_null()).then(|| CStr::from_ptr(value).to_owned()))
        }
    }

    /// Whether a `-define` is set to what the host takes for true.
    pub fn artifact_is_true(&self, name: &CStr) -> Result<bool> {
        let value = self.artifact(name)?.unwrap_or_default();
        Ok(["true", "on", "yes", "1"]
            .iter()
            .any(|word| value.as_bytes().eq_ignore_ascii_case(word.as_bytes())))
    }

    /// The number at the start of `text` as the host reads it, and the rest.
    pub fn number<'a>(&self, text: &'a CStr) -> Result<(f64, &'a [u8])> {
        let mut rest = text.as_ptr();
        // SAFETY: the signature is the host's, and it leaves `rest` within the string.
        unsafe {
            let value = call!(self.host, InterpretLocaleValue(text.as_ptr(), &raw mut rest) -> f64);
            Ok((value, CStr::from_ptr(rest).to_bytes()))
        }
    }

    /// A detached clone. With a size its pixels are undefined; with `(0, 0)` it shares ours.
    pub fn detached(&self, (width, height): (usize, usize)) -> Result<Owned> {
        // SAFETY: the signature is the host's.
        let raw = unsafe {
            call!(self.host, CloneImage(self.raw, width, height, 1u32, self.exception()) -> *mut c_void)
        };
        decline_if(raw.is_null(), "the host cannot make an image")?;
        Ok(Owned(Self { raw, ..self.clone() }))
    }

    /// Makes the image DirectClass, with pixels of its own.
    pub fn make_direct(&self) -> Result<()> {
        let class = abi::DIRECT_CLASS.on(self.host);
        // SAFETY: the signature is the host's.
        let done =
            unsafe { call!(self.host, SetImageStorageClass(self.raw, class, self.exception()) -> u32) };
        decline_if(done == 0, "the host cannot allocate the pixels")
    }

    /// Tells the image's progress monitor, as the host would. False if that asks to stop.
    pub(super) fn report_progress(&self, tag: &CStr, done: usize, all: usize) -> bool {
        type Monitor = unsafe extern "C" fn(*const c_char, i64, u64, usize) -> u32;
        let through_host = || {
            // SAFETY: the signature is the host's.
            Ok::<_, Error>(unsafe {
                call!(self.host, SetImageProgress(self.raw, tag.as_ptr(), done, all) -> u32)
            })
        };
        // SAFETY: older hosts have that function inline. The fields are a C string and a monitor or null.
        let directly = |_| unsafe {
            let file = CStr::from_ptr(self.address(abi::FILENAME).cast());
            let text = [tag.to_bytes(), b"/", file.to_bytes_with_nul()].concat();
            let monitor: Option<Monitor> = std::mem::transmute(self.get(abi::PROGRESS_MONITOR));
            monitor.map_or(1, |monitor| {
                monitor(text.as_ptr().cast(), done as i64, all as u64, self.get(abi::CLIENT_DATA))
            })
        };
        through_host().unwrap_or_else(directly) != 0
    }
}

/// An image that we made, destroyed unless it is handed over.
pub struct Owned(Image);

impl Owned {
    pub fn into_raw(mut self) -> *mut c_void {
        std::mem::take(&mut self.0.raw)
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
            let _ = (|| unsafe { Ok::<_, Error>(call!(self.host, DestroyImage(self.raw) -> usize)) })();
        }
    }
}
