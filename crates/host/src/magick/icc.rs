//! What the host attaches to an image as named bytes, above all its ICC profile. We compare those and move them about,
//! but leave them to the host to interpret.

use super::abi::{ABSENT, Field};
use super::functions::RawException;
use super::image::Image;
use crate::registers::Registers;
use std::ffi::{CStr, c_void};

pub(crate) const ICC_NAMES: [&CStr; 2] = [c"icc", c"icm"];

/// ImageMagick 6 reports to an exception within the image. An `ExceptionInfo` starts with its severity.
const OWN_EXCEPTION: Field<RawException> = Field::new("exception", [12912, 12920, 12944], ABSENT);

/// Whether a call of `ProfileImage` converts the image from one ICC profile to another. Its other calls only attach or
/// remove bytes, except for a device link on an untagged image, which could be told only by reading the ICC profile.
///
/// # Safety
/// The registers hold that function's arguments: after the image come a name, the data and their length.
pub(crate) unsafe fn changes_icc(image: &Image, registers: &Registers) -> bool {
    let [_, name, data, length, ..] = registers.words;
    if name == 0 || data == 0 || length == 0 {
        return false;
    }
    // SAFETY: as the caller promises.
    let (name, data) =
        unsafe { (CStr::from_ptr(name as _), std::slice::from_raw_parts(data as *const u8, length)) };
    ICC_NAMES.iter().any(|icc| icc.to_bytes().eq_ignore_ascii_case(name.to_bytes()))
        && image.with_attachment(c"icc", |old| old != data) == Some(true)
}

impl Image {
    fn attachment(&self, name: &CStr) -> *const c_void {
        // SAFETY: the name is a C string.
        unsafe { (self.host.functions.GetImageProfile)(self.raw(), name.as_ptr()) }
    }

    /// Whether the image carries an attachment of this name, such as `icc`, `8bim` or `hdrgm`.
    pub fn has_attachment(&self, name: &CStr) -> bool {
        !self.attachment(name).is_null()
    }

    /// Lends an attachment's bytes to `look`, which must leave the image alone.
    fn with_attachment<T>(&self, name: &CStr, look: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let (attachment, functions) =
            (Some(self.attachment(name)).filter(|it| !it.is_null())?, &self.host.functions);
        // SAFETY: the attachment is the host's, and holds so many bytes.
        let bytes = unsafe {
            let start = Some((functions.GetStringInfoDatum)(attachment)).filter(|start| !start.is_null())?;
            std::slice::from_raw_parts(start, (functions.GetStringInfoLength)(attachment))
        };
        Some(look(bytes))
    }

    /// Whether the ICC profile's header names CMYK as the space of the image's samples.
    pub(crate) fn has_a_cmyk_icc(&self) -> bool {
        self.with_attachment(c"icc", |bytes| bytes.get(16..20) == Some(b"CMYK")) == Some(true)
    }

    pub(crate) fn delete_icc(&self, name: &CStr) {
        // SAFETY: the name is a C string.
        unsafe { (self.host.functions.DeleteImageProfile)(self.raw(), name.as_ptr()) };
    }

    /// Attaches the ICC profile that `probed` has under this name, unless we have the same one already.
    pub(crate) fn take_icc_of(&self, probed: &Image, name: &CStr) {
        if probed
            .with_attachment(name, |theirs| self.with_attachment(name, |ours| ours == theirs))
            .is_some_and(|same| same != Some(true))
        {
            // SAFETY: the host copies the ICC profile.
            unsafe {
                (self.host.functions.SetImageProfile)(
                    self.raw(),
                    name.as_ptr(),
                    probed.attachment(name),
                    self.exception(),
                )
            };
        }
    }

    /// Where the host reports on calls with this image.
    pub(super) fn reports(&self) -> *mut RawException {
        if self.host.is7() { self.exception() } else { self.address(OWN_EXCEPTION) }
    }

    /// Use this only on our own images.
    pub(crate) fn forget_complaints(&self) {
        // SAFETY: the exception is the host's.
        unsafe { (self.host.functions.ClearMagickException)(self.reports()) }
    }

    /// Whether the host has raised a warning or an error.
    pub(crate) fn has_complaints(&self) -> bool {
        // SAFETY: the exception is the host's, and starts with an enum.
        unsafe { self.reports().cast::<u32>().read() != 0 }
    }
}
