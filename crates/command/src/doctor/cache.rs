//! The section "Cache": whether the folder can be used and has been warmed, and where calls are counted.

use super::findings::Doctor;
use crate::warmth;
use base::settings;
use process::counts;
use std::fmt::Display;
use std::os::unix::fs::MetadataExt;

const OWN_FOLDER: &str = "set MAGICK_ACCEL_CACHE to a folder of this user's own";

impl Doctor {
    pub(super) fn cache(&mut self, has_host: bool) {
        self.section("Cache");
        let (device, remedy) = (self.device.clone(), OWN_FOLDER);
        let Some(folder) = &settings::get().cache else {
            return self.cache_fault("there is no folder", remedy);
        };
        let (usable, shown) = (warmth::cache_is_usable(), folder.display());
        self.info(format!("{shown}, programs: {}", warmth::programs_in_cache()));
        let purpose = if has_host { warmth::FOR_HOSTS } else { warmth::FOR_PIXELS };
        let warmed = device.as_ref().is_some_and(|device| warmth::is_done(device, purpose));
        if folder.metadata().is_ok_and(|about| about.mode() & 0o022 != 0) {
            let what = "other users can write to the folder, and it is not trusted";
            self.cache_fault(what, format!("chmod go-w {shown}, or {remedy}"));
        } else if !usable && warmed {
            self.note("the folder is read-only", "run `magick-accel warm` as its owner after each upgrade");
        } else if !usable {
            self.cache_fault("the folder cannot be written, or is another user's", remedy);
        } else if device.is_some() && has_host && !warmed {
            self.note(
                "the OpenCL device takes a kind of call only once its kernels are compiled",
                "run `magick-accel warm`",
            );
        }
    }

    pub(super) fn counts(&mut self) {
        if !settings::get().counts {
            self.info("calls are not counted, since MAGICK_ACCEL_STATS is off");
        } else if let Some(path) = counts::path_to_count_in() {
            self.info(format!("counts for `magick-accel stats`: {}", path.display()));
        } else {
            self.note("calls cannot be counted for `magick-accel stats`", OWN_FOLDER);
        }
    }

    /// Without a usable folder, each process makes its self-checks afresh. That is a fault only if it must compile too.
    fn cache_fault(&mut self, what: &str, remedy: impl Display) {
        match self.device {
            Some(_) => {
                self.problem(format!("{what}, so each process would have to compile its kernels"), remedy)
            }
            None => {
                self.note(format!("{what}, so each process spends some milliseconds on self-checks"), remedy)
            }
        }
    }
}
