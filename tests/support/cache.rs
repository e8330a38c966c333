//! What a job leaves in its cache folder.

use std::path::{Path, PathBuf};

/// The file behind `magick-accel stats`, which every call changes.
pub const COUNTS: &str = "counts.1";

/// The folder must exist.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path())
}

pub fn apart_from_counts(folder: &Path) -> Vec<PathBuf> {
    entries(folder).filter(|path| !path.ends_with(COUNTS)).collect()
}

/// The programs that a driver has compiled.
pub fn programs(folder: &Path) -> Vec<PathBuf> {
    entries(folder).filter(|path| path.extension().is_some_and(|extension| extension == "bin")).collect()
}
