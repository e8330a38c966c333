//! How warm the cache is: what `warm` notes there, and what `doctor` reads.

use base::settings;
use driver::Device;

/// The files in the cache that say what it was last warmed for.
pub const FOR_HOSTS: &str = "warmed";
pub const FOR_PIXELS: &str = "warmed-pixels";

fn note(device: &Device) -> Vec<u8> {
    format!("{} {}", env!("CARGO_PKG_VERSION"), device.compiler().identity).into()
}

/// Notes that all operations have been warmed for this device.
pub fn mark_done(device: &Device, purpose: &str) {
    process::cache::write(purpose, &note(device));
}

/// Whether all operations were warmed for this device, driver and release. `purpose` is [`FOR_HOSTS`] or
/// [`FOR_PIXELS`].
pub fn is_done(device: &Device, purpose: &str) -> bool {
    process::cache::read(purpose) == Some(note(device))
}

/// Whether the cache folder can be written, and is trusted.
pub fn cache_is_usable() -> bool {
    process::cache::write(FOR_HOSTS, &process::cache::read(FOR_HOSTS).unwrap_or_default())
}

pub fn programs_in_cache() -> usize {
    let entries = settings::get().cache.iter().flat_map(std::fs::read_dir).flatten().flatten();
    entries.filter(|entry| entry.path().extension().is_some_and(|extension| extension == "bin")).count()
}
