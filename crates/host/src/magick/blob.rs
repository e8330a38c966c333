//! The file that a coder has open for an image, which the host calls its *blob*; and images to and from bytes.

use super::abi::Field;
use super::functions::{FileFunctions, RawImage};
use super::image::{Image, Owned};
use base::error::{Reason, Result, decline_if};
use process::loader::Library;
use std::ffi::{CStr, c_void};

/// The name of the image's format.
const MAGICK: Field<u8> = Field::new("magick", [8800, 8808, 8832], 9208);

/// An image's open file. It needs none of the host's layouts, so the host need not have been looked at.
pub(crate) struct Blob {
    functions: FileFunctions,
    image: *mut RawImage,
}

impl Blob {
    /// # Safety
    /// `image` is an image of the host in `core`, and outlives the result.
    pub unsafe fn new(core: Library, image: usize) -> Result<Self> {
        // SAFETY: every release has these functions with the same signatures.
        Ok(Self { functions: unsafe { FileFunctions::resolve(core) }?, image: image as _ })
    }

    /// Whether the program is handed each row as the coder makes it, or each byte as the coder writes it. A ping counts as that.
    pub fn is_streamed(&self) -> bool {
        // SAFETY: the image is the host's.
        !unsafe { (self.functions.GetBlobStreamHandler)(self.image) }.is_null()
    }

    /// How far the file has been read, if it can be read again from there. One that is gzipped cannot once zlib has met an
    /// error. Such a file shows by refusing a move from its end.
    pub fn position(&self) -> Option<i64> {
        let Self { functions, image } = self;
        // SAFETY: the image is the host's.
        unsafe {
            let position = ((functions.IsBlobSeekable)(*image) != 0).then(|| (functions.TellBlob)(*image))?;
            let is_in_memory = !(functions.GetBlobStreamData)(*image).is_null();
            let can_jump = || (functions.SeekBlob)(*image, -1, libc::SEEK_END) >= 0 && self.move_to(position);
            (position >= 0 && (is_in_memory || can_jump())).then_some(position)
        }
    }

    /// Says whether that worked. The host refuses a move to the very end of a blob in memory, even if it is there.
    pub fn move_to(&self, position: i64) -> bool {
        // SAFETY: the image is the host's.
        unsafe {
            (self.functions.TellBlob)(self.image) == position
                || (self.functions.SeekBlob)(self.image, position, libc::SEEK_SET) == position
        }
    }

    /// Says whether the file had enough bytes left.
    pub fn read(&self, bytes: &mut [u8]) -> bool {
        // SAFETY: the image is the host's, and there is room for this many.
        unsafe {
            (self.functions.ReadBlob)(self.image, bytes.len(), bytes.as_mut_ptr().cast())
                == bytes.len() as isize
        }
    }
}

impl Image {
    pub(crate) fn blob(&self) -> Blob {
        Blob { functions: self.host.functions.files, image: self.raw() }
    }

    /// Calls `work` with an `ImageInfo` that has no settings.
    fn with_default_settings<T>(&self, work: impl FnOnce(*const c_void) -> T) -> Result<T> {
        // SAFETY: the function takes a null, and then makes new settings.
        let settings = unsafe { (self.host.functions.CloneImageInfo)(std::ptr::null()) };
        decline_if(settings.is_null(), Reason::HostOutOfMemory)?;
        let result = work(settings);
        // SAFETY: they are ours.
        unsafe { (self.host.functions.DestroyImageInfo)(settings) };
        Ok(result)
    }

    /// The image that this one's host reads from a file's bytes.
    pub(crate) fn decode(&self, file: &[u8]) -> Result<Owned> {
        // SAFETY: the host only reads the bytes, and the result is a new image or null.
        unsafe {
            let read = |settings| {
                (self.host.functions.BlobToImage)(
                    settings,
                    file.as_ptr().cast(),
                    file.len(),
                    self.exception(),
                )
            };
            self.own(self.with_default_settings(read)?)
        }
    }
}

impl Owned {
    /// The bytes of the file that the host writes of this image. The name of the format is short.
    pub(crate) fn encode(&self, format: &CStr) -> Result<Vec<u8>> {
        let (functions, name, mut length) = (&self.host.functions, format.to_bytes_with_nul(), 0);
        // SAFETY: the field has room for thousands of bytes. The result is null, or has this length and is ours to free.
        unsafe {
            self.address(MAGICK).copy_from_nonoverlapping(name.as_ptr(), name.len());
            let write =
                |settings| (functions.ImageToBlob)(settings, self.raw(), &raw mut length, self.exception());
            let start = self.with_default_settings(write)?;
            decline_if(start.is_null(), Reason::HostFunctionFailed)?;
            let file = std::slice::from_raw_parts(start.cast::<u8>(), length).to_vec();
            (functions.RelinquishMagickMemory)(start);
            Ok(file)
        }
    }
}
