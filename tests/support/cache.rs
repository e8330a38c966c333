//! What a job leaves in its cache folder.

use std::path::{Path, PathBuf};

/// The file behind `magick-accel stats`, which every call changes.
pub const COUNTS: &str = "counts.1";

/// Everything in a cache folder that is there, apart from the counts.
pub fn apart_from_counts(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| !path.ends_with(COUNTS)).collect()
}
