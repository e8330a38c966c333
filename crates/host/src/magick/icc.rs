//! An image's ICC profile, which we compare and move about, but leave to the host to interpret.

use super::abi::{ABSENT, Field};
use super::functions::RawException;
use super::image::Image;
use crate::registers::Registers;
use std::ffi::{CStr, c_void};

pub(crate) const ICC_NAMES: [&CStr; 2] = [c"icc", c"icm"];

/// ImageMagick 6 reports to an exception within the image. An `ExceptionInfo` starts with its severity.
const OWN_EXCEPTION: Field<RawException> = Field::new("exception", [12912, 12920, 12944], ABSENT);

/// Whether a call of `ProfileImage` converts the image from one ICC profile to another. The others attach or remove
/// a profile, except for a device link on an untagged image, which only the profile itself could tell.
///
/// # Safety
/// The registers hold that function's arguments: after the image come a name, the data and their length.
pub(crate) unsafe fn changes_profile(image: &Image, registers: &Registers) -> bool {
    let [_, name, data, length, ..] = registers.words;
    if name == 0 || data == 0 || length == 0 {
        return false;
    }
    // SAFETY: as the caller promises.
    let (name, data) =
        unsafe { (CStr::from_ptr(name as _), std::slice::from_raw_parts(data as *const u8, length)) };
    ICC_NAMES.iter().any(|icc| icc.to_bytes().eq_ignore_ascii_case(name.to_bytes()))
        && image.with_profile(c"icc", |old| old != data) == Some(true)
}

impl Image {
    fn profile(&self, name: &CStr) -> *const c_void {
        // SAFETY: the name is a C string.
        unsafe { (self.host.functions.GetImageProfile)(self.raw(), name.as_ptr()) }
    }

    /// Whether the image carries an embedded profile, such as `icc`.
    pub fn has_embedded_profile(&self, name: &CStr) -> bool {
        !self.profile(name).is_null()
    }

    /// Lends a profile's bytes to `look`, which must leave the image alone.
    fn with_profile<T>(&self, name: &CStr, look: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let (profile, functions) =
            (Some(self.profile(name)).filter(|it| !it.is_null())?, &self.host.functions);
        // SAFETY: the profile is the host's, and holds so many bytes.
        let bytes = unsafe {
            let start = Some((functions.GetStringInfoDatum)(profile)).filter(|start| !start.is_null())?;
            std::slice::from_raw_parts(start, (functions.GetStringInfoLength)(profile))
        };
        Some(look(bytes))
    }

    /// Whether the ICC profile's header names CMYK as the space of the image's samples.
    pub(crate) fn has_a_cmyk_profile(&self) -> bool {
        self.with_profile(c"icc", |bytes| bytes.get(16..20) == Some(b"CMYK")) == Some(true)
    }

    pub(crate) fn delete_profile(&self, name: &CStr) {
        // SAFETY: the name is a C string.
        unsafe { (self.host.functions.DeleteImageProfile)(self.raw(), name.as_ptr()) };
    }

    /// Attaches the profile that `model` has under this name, if that is another than ours.
    pub(crate) fn take_profile_of(&self, model: &Image, name: &CStr) {
        if model
            .with_profile(name, |theirs| self.with_profile(name, |ours| ours == theirs))
            .is_some_and(|same| same != Some(true))
        {
            // SAFETY: the host copies the profile.
            unsafe {
                (self.host.functions.SetImageProfile)(
                    self.raw(),
                    name.as_ptr(),
                    model.profile(name),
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
