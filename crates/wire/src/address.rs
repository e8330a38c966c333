//! Where the server's socket is.

use base::settings::{self, ServerChoice};
use rustix::process::geteuid;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The socket that the settings lead to: the one that they name, or else the user's.
pub fn socket() -> PathBuf {
    let (settings, user) = (settings::get(), geteuid().as_raw());
    // After `su`, the variable may still name the other user's folder.
    let is_own = |folder: &&Path| folder.metadata().is_ok_and(|about| about.uid() == user);
    match (&settings.server, settings.runtime_folder.as_deref().filter(is_own)) {
        (ServerChoice::Only(path), _) => path.clone(),
        (_, Some(folder)) => folder.join("magick-accel/socket"),
        (_, None) => settings.temporary_folder.join(format!("magick-accel-{user}/socket")),
    }
}
