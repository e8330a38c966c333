//! Which `-define`s are in force for an image.

use super::abi::{ABSENT, Field};
use super::functions::need;
use super::image::{Image, owned_text};
use base::error::Result;
use std::collections::BTreeSet;
use std::ffi::{CString, c_void};

/// ImageMagick 7 looks here for a name that is not among the image's own artifacts.
const GLOBAL_OPTIONS: Field<*const c_void> = Field::new("image_info", [ABSENT, ABSENT, ABSENT], 13360);

impl Image {
    /// Whether a define changes how the host composites. `-shadow` and some morphologies composite on their way, and we
    /// match only the default.
    pub(crate) fn has_compose_settings(&self) -> bool {
        let settings =
            [c"compose:clamp", c"compose:sync", c"compose:clip-to-self", c"compose:outside-overlay"];
        settings.iter().any(|name| self.artifact(name).is_some())
    }

    /// Every name for which [`Self::artifact`] has a value. Listing moves an iterator, so it is done on clones.
    pub(crate) fn artifact_names(&self) -> Result<BTreeSet<CString>> {
        let (clone, functions) = (self.detached((0, 0))?, &self.host.functions);
        // SAFETY: the clones are ours, and each iterator returns a C string or null.
        unsafe {
            (functions.ResetImageArtifactIterator)(clone.raw());
            let mut names: BTreeSet<_> =
                std::iter::from_fn(|| owned_text((functions.GetNextImageArtifact)(clone.raw()))).collect();
            if self.host.is7() && !self.get(GLOBAL_OPTIONS).is_null() {
                let (reset, next) =
                    (need(functions.ResetImageOptionIterator7)?, need(functions.GetNextImageOption7)?);
                let options = (functions.CloneImageInfo)(self.get(GLOBAL_OPTIONS));
                reset(options);
                names.extend(std::iter::from_fn(|| owned_text(next(options))));
                (functions.DestroyImageInfo)(options);
            }
            Ok(names)
        }
    }
}
