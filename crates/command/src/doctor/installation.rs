//! The sections "Installation" and "Settings".

use super::findings::Doctor;
use crate::run;
use base::settings::{self, Mode, Precision};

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
        let skipped: Vec<_> =
            host::names::all().into_iter().filter(|name| host::names::is_skipped(name)).collect();
        if !skipped.is_empty() {
            self.note(format!("left to ImageMagick: {}", skipped.join(", ")), "unset MAGICK_ACCEL_SKIP");
        }
        if let Some(path) = &settings.log_file {
            self.info(format!("log: {}", path.display()));
        }
        // Standard error has had these already, but whoever reads the JSON does not see that.
        if !self.prints {
            run::warnings()
                .iter()
                .for_each(|warning| self.note(warning, "correct the variable, or unset it"));
        }
    }
}
