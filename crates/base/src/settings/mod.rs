//! The environment variables, read once. `docs/reference/settings.md` describes them.

mod reading;
mod values;

pub use reading::{DEFAULT_TIMEOUT, bytes, seconds};
pub use values::{
    DEVICE_VARIABLES, DeviceChoice, InstructionSet, Mode, Precision, Schedule, ServerChoice, Settings,
    Testing,
};

use crate::log;
use once_cell::race::OnceBox;

/// The process's settings. This takes no lock, so it is safe in the child of a `fork`.
pub fn get() -> &'static Settings {
    static SETTINGS: OnceBox<Settings> = OnceBox::new();
    if let Some(settings) = SETTINGS.get() {
        return settings;
    }
    let (settings, complaints) = Settings::read(|name| std::env::var_os(name));
    if SETTINGS.set(Box::new(settings.clone())).is_ok() {
        for complaint in complaints {
            log::line(format_args!("{complaint}"));
        }
    }
    SETTINGS.get_or_init(|| Box::new(settings))
}
