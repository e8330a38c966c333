//! What decides whether the host changes an image's pixels where they lie, or first copies them: whether they are shared
//! with a clone, and whether they were laid out under another channel mask.
//!
//! The host has no function that tells, short of making the copy, and its cache's struct differs with every release. So
//! each field is found by looking at a probe's cache. The count of references, for example, is the one word that a clone
//! raises from 1 to 2.

use super::abi::{self, ChannelMap, SIGNATURE};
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

    fn cache_words(&self) -> Vec<usize> {
        // SAFETY: the struct has a signature near its end, and no word beyond that is read.
        (0..MOST_WORDS).map(|i| unsafe { self.cache_word(i) }).take_while(|&word| word != SIGNATURE).collect()
    }

    fn place_of_references(&self) -> Result<NonZeroUsize> {
        let pixel = self.detached((1, 1))?;
        let (alone, _clone) = (pixel.cache_words(), pixel.detached((0, 0))?);
        let place = alone.into_iter().zip(pixel.cache_words()).position(|pair| pair == (1, 2));
        place.and_then(NonZeroUsize::new).ok_or(Reason::PixelCacheLayout.into())
    }

    /// The entries of ImageMagick 7's map of channels that the host compares with its cache's copy of them.
    fn channels(&self) -> &[ChannelMap] {
        // SAFETY: an image with pixels has a map, with at least an entry for each sample.
        unsafe { std::slice::from_raw_parts(self.get(abi::CHANNEL_MAP), self.get(abi::NUMBER_CHANNELS)) }
    }

    /// Where a cache has that copy: at the first word that changes with the mask of red.
    fn place_of_channels(&self) -> Result<NonZeroUsize> {
        let pixel = self.pixel_probe()?;
        let red = |ChannelMap { channel, traits, .. }| channel as usize | (traits as usize) << 32;
        let (before, old) = (pixel.cache_words(), red(pixel.channels()[0]));
        pixel.make_stale()?;
        let has_changed =
            |(was, is): (usize, usize)| was == old && is != old && is as u32 == old as u32 && is >> 40 == 0;
        let place = before.into_iter().zip(pixel.cache_words()).position(has_changed);
        place.and_then(NonZeroUsize::new).ok_or(Reason::PixelCacheLayout.into())
    }

    /// After `-channel`, ImageMagick 7 copies all samples one by one into a new cache, although none has to move. This
    /// tells the cache of the new mask instead, and resets the image's type as that copy would. The pixels must not be
    /// [shared](Self::is_shared).
    pub(crate) fn bring_mask_up_to_date(&self) -> Result<()> {
        let place = self.host.answers.place_of_channels.get_or_try_init(|| self.place_of_channels())?;
        let own = self.channels();
        // SAFETY: all of a host's caches have their map there, and it is as long as an image's. This cache is our image's
        // alone, and the host is not called while the slice is in use.
        let noted = || unsafe {
            std::slice::from_raw_parts_mut(
                (self.get(CACHE) as *mut usize).add(place.get()).cast::<ChannelMap>(),
                own.len(),
            )
        };
        let layout = |entry: &ChannelMap| (entry.channel, entry.offset, entry.traits == 0);
        let is_stale = noted() != own && noted().iter().map(layout).eq(own.iter().map(layout));
        // The host would also make the image's map afresh, as it does a probe's.
        if is_stale && self.pixel_probe()?.channels() == own {
            noted().copy_from_slice(own);
            self.set(abi::TYPE, 0);
        }
        Ok(())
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
