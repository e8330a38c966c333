//! A host's JPEG coder, with the libjpeg that it calls.

use crate::magick::Image;
use base::error::{Reason, Result, decline_if};
use jpeg::Libjpeg;
use once_cell::race::OnceBox;
use process::loader::{self, Library};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(super) struct Coder {
    pub core: Library,
    pub libjpeg: Library,
    /// An address in the coder's module, or 0 if the coder is part of MagickCore. A module can be loaded again elsewhere.
    pub module: AtomicUsize,
    library: OnceBox<Result<Libjpeg>>,
    fingerprint: OnceBox<u64>,
}

impl Coder {
    pub fn new(core: Library, libjpeg: Library) -> Self {
        Self {
            core,
            libjpeg,
            module: AtomicUsize::new(0),
            library: OnceBox::new(),
            fingerprint: OnceBox::new(),
        }
    }

    /// Fails if its libjpeg is not one that we know.
    pub fn library(&self) -> Result<&Libjpeg> {
        // SAFETY: the coder takes this library for libjpeg, and it stays loaded.
        let find = || Box::new(unsafe { Libjpeg::new(&|name| self.libjpeg.symbol(name)) });
        self.library.get_or_init(find).as_ref().map_err(Clone::clone)
    }

    /// A hash of the code of libjpeg, and of the coder's module.
    pub fn fingerprint(&self, library: &Libjpeg) -> u64 {
        let [own, libjpeg] = [self.module.load(Relaxed), library.functions.jpeg_destroy as usize];
        *self.fingerprint.get_or_init(|| {
            Box::new(loader::fingerprint(own).rotate_left(2) ^ loader::fingerprint(libjpeg).rotate_left(3))
        })
    }

    /// The image that the coder is at work on. Every release keeps its address right after libjpeg's part of its source or
    /// destination manager.
    ///
    /// # Safety
    /// `place` is there, and the result is not used once the coder has destroyed its libjpeg object.
    pub unsafe fn image(&self, place: *const usize) -> Result<Image> {
        // SAFETY: as the caller promises.
        let image = unsafe { Image::of_host_in(self.core, place.read()) }?;
        decline_if(image.blob().is_streamed(), Reason::JpegStream)?;
        image.require_pixels().map(|()| image)
    }
}
