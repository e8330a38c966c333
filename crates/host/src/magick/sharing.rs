//! Whether an image has its pixels to itself. If it has, the host changes them where they lie. If not, it copies them.
//!
//! The host has no function that tells, short of making the copy, and its cache's struct differs with every release. So
//! the count of references is found as the one word of a probe's cache that a clone raises from 1 to 2.

use super::abi::SIGNATURE;
use super::adopt::CACHE;
use super::image::Image;
use super::resources::Store;
use base::error::{Reason, Result};
use std::num::NonZeroUsize;

/// The struct has two paths of 4 KiB and, in ImageMagick 7, a map of channels.
const MOST_WORDS: usize = 2048;

impl Image {
    /// # Safety
    /// The cache's struct has a word at this place.
    unsafe fn cache_word(&self, place: usize) -> usize {
        // SAFETY: as the caller promises. Another thread may be changing the word, which is then either value.
        unsafe { (self.get(CACHE) as *const usize).add(place).read_volatile() }
    }

    fn place_of_references(&self) -> Result<NonZeroUsize> {
        let pixel = self.detached((1, 1))?;
        // SAFETY: the struct has a signature after the count, and no word beyond that is read.
        let words =
            || (0..MOST_WORDS).map(|i| unsafe { pixel.cache_word(i) }).take_while(|&word| word != SIGNATURE);
        let alone: Vec<_> = words().collect();
        let _clone = pixel.detached((0, 0))?;
        let place = alone.into_iter().zip(words()).position(|pair| pair == (1, 2));
        place.and_then(NonZeroUsize::new).ok_or(Reason::PixelCacheLayout.into())
    }

    /// Whether a first write would give the image a new cache, and leave the old one as it is.
    pub(crate) fn is_shared(&self) -> Result<bool> {
        let place = self.host.answers.place_of_references.get_or_try_init(|| self.place_of_references())?;
        // The pixels of an MPC file are only ever read.
        let is_read_only = || {
            self.store().is_some_and(|store| store != Store::Memory)
                && self.cache_file().is_ok_and(|path| path.as_bytes().ends_with(b".cache"))
        };
        // SAFETY: all of a host's caches have one layout.
        Ok(unsafe { self.cache_word(place.get()) } > 1 || is_read_only())
    }
}
