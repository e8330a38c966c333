//! Where the server's socket is, and whether someone else could have put it there.

use base::settings::{self, ServerChoice};
use rustix::process::geteuid;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The socket that the settings lead to: the one that they name, or else the user's.
pub fn socket() -> PathBuf {
    match &settings::get().server {
        ServerChoice::Only(path) => path.clone(),
        _ => users_socket(),
    }
}

/// Whether the user has chosen this path.
pub(crate) fn is_named(path: &Path) -> bool {
    matches!(settings::get().server, ServerChoice::Only(_)) || path != users_socket()
}

/// Where the server is if nobody names a path.
fn users_socket() -> PathBuf {
    let (settings, user) = (settings::get(), geteuid().as_raw());
    // After `su`, the variable may still name the other user's folder.
    let is_own = |folder: &&Path| folder.metadata().is_ok_and(|about| about.uid() == user);
    match settings.runtime_folder.as_deref().filter(is_own) {
        Some(folder) => folder.join("magick-accel/socket"),
        None => settings.users_temporary_folder().join("socket"),
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn is_trusted(about: &Metadata) -> bool {
    [geteuid().as_raw(), 0].contains(&about.uid())
}

/// Whether nobody else can put a socket of their own in our place. A shared folder such as `/tmp` is good
/// enough, since it keeps users from each other's files.
pub fn is_safe_folder(folder: &Path) -> bool {
    let is_safe = |about: Metadata| {
        let (is_shared, is_sticky) = (about.mode() & 0o022 != 0, about.mode() & 0o1000 != 0);
        about.is_dir() && is_trusted(&about) && (!is_shared || is_sticky)
    };
    fs::metadata(folder).is_ok_and(is_safe)
        && fs::symlink_metadata(folder).is_ok_and(|link| is_trusted(&link))
}

/// Whether no other user could have planted what is at `path`, such as a link to their own server.
pub(crate) fn is_safe_socket(path: &Path) -> std::io::Result<bool> {
    Ok(is_trusted(&fs::symlink_metadata(path)?) && is_safe_folder(folder_of(path)))
}
