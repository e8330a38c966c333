//! The sections "Installation" and "Settings".

use super::findings::Doctor;
use crate::run;
use base::settings::{self, Mode, Precision};
use rustix::fs::Access;
use std::path::Path;

impl Doctor {
    /// Returns whether the preload library is there.
    pub(super) fn installation(&mut self) -> bool {
        self.section("Installation");
        let library = run::library();
        match &library {
            Ok(path) => self.info(format!("preload library: {}", path.display())),
            Err(problem) => {
                self.problem(problem, "run `make install` again, and do not move the command alone")
            }
        }
        library.is_ok()
    }

    pub(super) fn settings(&mut self) {
        self.section("Settings");
        let settings = settings::get();
        match settings.mode {
            Mode::Auto => self.info("mode: auto (only calls that would finish sooner than in ImageMagick)"),
            Mode::Always => self.info("mode: always (even calls that ImageMagick would finish first)"),
            Mode::Off => self.problem("acceleration is switched off", "set MAGICK_ACCEL=auto"),
        }
        self.info(if settings.precision == Precision::Exact {
            "precision: exact"
        } else {
            "precision: fast"
        });
        if !settings.skip.is_empty() {
            self.note(
                format!("left to ImageMagick: {}", settings.skip.join(", ")),
                "unset MAGICK_ACCEL_SKIP",
            );
        }
        match &settings.log_file {
            Some(path) if can_be_written(path) => self.info(format!("log: {}", path.display())),
            Some(path) => self.note(
                format!("the log cannot be written to {}", path.display()),
                "set MAGICK_ACCEL_LOG to a file in a folder that this user can write to",
            ),
            None => {}
        }
        // Standard error has had these already, but whoever reads the JSON does not see that.
        if !self.prints {
            run::warnings()
                .iter()
                .for_each(|warning| self.note(warning, "correct the variable, or unset it"));
        }
    }
}

fn can_be_written(file: &Path) -> bool {
    let changed = if file.exists() { Some(file) } else { file.parent().filter(|folder| folder.is_dir()) };
    !file.is_dir() && changed.is_some_and(|path| rustix::fs::access(path, Access::WRITE_OK).is_ok())
}
