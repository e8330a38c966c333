//! The section "Cache": whether the folder can be used, and has been warmed.

use super::findings::{Doctor, note};
use crate::warmth;
use base::settings;
use std::fmt::Display;
use std::os::unix::fs::MetadataExt;

impl Doctor {
    pub(super) fn cache(&mut self, has_host: bool) {
        println!("\nCache");
        let (device, remedy) = (self.device.clone(), "set MAGICK_ACCEL_CACHE to a folder of this user's own");
        let Some(folder) = &settings::get().cache else {
            return self.cache_fault("there is no folder", remedy);
        };
        let (usable, shown) = (warmth::cache_is_usable(), folder.display());
        println!("  {shown}, programs: {}", warmth::programs_in_cache());
        let purpose = if has_host { warmth::FOR_HOSTS } else { warmth::FOR_PIXELS };
        let warmed = device.as_ref().is_some_and(|device| warmth::is_done(device, purpose));
        if folder.metadata().is_ok_and(|about| about.mode() & 0o022 != 0) {
            let what = "other users can write to the folder, and it is not trusted";
            self.cache_fault(what, format!("chmod go-w {shown}, or {remedy}"));
        } else if !usable && warmed {
            note("the folder is read-only", "run `magick-accel warm` as its owner after each upgrade");
        } else if !usable {
            self.cache_fault("the folder cannot be written, or is another user's", remedy);
        } else if device.is_some() && has_host && !warmed {
            note(
                "the OpenCL device takes a kind of call only once its kernels are compiled",
                "run `magick-accel warm`",
            );
        }
    }

    /// Without a usable folder, each process makes its self-checks afresh. That is a fault only if it must compile too.
    fn cache_fault(&mut self, what: &str, remedy: impl Display) {
        match self.device {
            Some(_) => {
                self.problem(format!("{what}, so each process would have to compile its kernels"), remedy)
            }
            None => note(format!("{what}, so each process spends some milliseconds on self-checks"), remedy),
        }
    }
}
