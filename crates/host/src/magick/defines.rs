//! Listing the `-define`s that are in force for an image.

use super::abi::{ABSENT, Field};
use super::functions::need;
use super::image::{Image, copy_of};
use base::error::Result;
use std::collections::BTreeSet;
use std::ffi::{CString, c_void};

/// ImageMagick 7 looks here for a name that is not among the image's own artifacts.
const GLOBAL_OPTIONS: Field<*const c_void> = Field::new("image_info", [ABSENT, ABSENT, ABSENT], 13360);

impl Image {
    /// Every name for which [`Self::artifact`] has a value. Listing moves an iterator, so it is done on clones.
    pub(crate) fn artifact_names(&self) -> Result<BTreeSet<CString>> {
        let (clone, functions) = (self.detached((0, 0))?, &self.host.functions);
        // SAFETY: the clones are ours, and each iterator returns a C string or null.
        unsafe {
            (functions.ResetImageArtifactIterator)(clone.raw());
            let mut names: BTreeSet<_> =
                std::iter::from_fn(|| copy_of((functions.GetNextImageArtifact)(clone.raw()))).collect();
            if self.host.is7() && !self.get(GLOBAL_OPTIONS).is_null() {
                let (reset, next) =
                    (need(functions.ResetImageOptionIterator7)?, need(functions.GetNextImageOption7)?);
                let options = (functions.CloneImageInfo)(self.get(GLOBAL_OPTIONS));
                reset(options);
                names.extend(std::iter::from_fn(|| copy_of(next(options))));
                (functions.DestroyImageInfo)(options);
            }
            Ok(names)
        }
    }
}
