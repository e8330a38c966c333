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

/// The process's settings. The first call warns of senseless values. This takes no lock, so it is safe in the child of a
/// `fork`.
pub fn get() -> &'static Settings {
    static SETTINGS: OnceBox<Settings> = OnceBox::new();
    if let Some(settings) = SETTINGS.get() {
        return settings;
    }
    let (settings, complaints) = read();
    if SETTINGS.set(Box::new(settings.clone())).is_ok() {
        complaints.iter().for_each(|complaint| log::warn(complaint));
    }
    SETTINGS.get_or_init(|| Box::new(settings))
}

/// The warnings that [`get`] gives.
pub fn complaints() -> Vec<String> {
    read().1
}

fn read() -> (Settings, Vec<String>) {
    let (settings, complaints) = Settings::read(|name| std::env::var_os(name));
    match is_privileged() {
        // Whoever set the variables could otherwise have any file made or changed.
        true => (Settings { log_file: None, counts: false, ..settings }, complaints),
        false => (settings, complaints),
    }
}

/// Whether the program has privileges that whoever set its environment lacks, as a set-user-ID one does.
#[allow(unsafe_code)]
pub fn is_privileged() -> bool {
    // SAFETY: the function takes any number.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}
