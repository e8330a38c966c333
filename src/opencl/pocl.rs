//! What PoCL needs in order not to abort the host.
//!
//! It keeps each kernel as a shared library in a folder of its own, and runs the system's linker to
//! make one: at a kernel's first launch, and when asked for a program's binary. It aborts if the
//! linker cannot be found, cannot write, or cannot be waited for.

use super::signals::ChildrenDeferred;
use super::{Device, cache, exit, room, variables};
use crate::error::{Error, Result};
use crate::settings;
use once_cell::sync::OnceCell;
use std::env::var_os;
use std::ffi::{CString, OsStr};
use std::fs::{self, DirBuilder};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

/// The folder that PoCL was given, once it has been loaded.
static FOLDER: OnceCell<Option<PathBuf>> = OnceCell::new();

impl Device {
    pub(super) fn is_pocl(&self) -> bool {
        self.platform == "Portable Computing Language"
    }
}

/// Runs `load`, which may start PoCL, with the settings that PoCL reads only then.
pub(super) fn starting<T>(load: impl FnOnce() -> T) -> T {
    if FOLDER.get().is_some() {
        return load();
    }
    // Given a folder that cannot exist, PoCL offers no device.
    let folder = FOLDER.get_or_init(choose_folder).as_deref().unwrap_or(Path::new("/dev/null/none"));
    let values = [
        ("POCL_CACHE_DIR", folder.as_os_str()),
        // With its handler, PoCL leaves an empty file in the folder for every process.
        ("POCL_SIGFPE_HANDLER", OsStr::new("0")),
        // PoCL sets this itself. Naming it here takes it out again.
        ("HWLOC_PLUGINS_PATH", OsStr::new("/dev/null")),
    ];
    variables::lending(&values, load)
}

/// PoCL's usual folder, or else a private one: a service's user often has no home to write to.
fn choose_folder() -> Option<PathBuf> {
    let named = |name| std::path::absolute(var_os(name)?).ok();
    let usual = named("POCL_CACHE_DIR")
        .or_else(|| Some(named("XDG_CACHE_HOME")?.join("pocl/kcache")))
        .or_else(|| Some(named("HOME")?.join(".cache/pocl/kcache")));
    // PoCL makes the folder, if it is installed.
    let can_be_made = |folder: &PathBuf| match fs::metadata(folder) {
        Ok(about) => cache::is_private(&about) && is_usable(folder),
        Err(_) => folder.ancestors().find(|parent| parent.exists()).is_some_and(is_usable),
    };
    usual.filter(can_be_made).or_else(|| {
        // SAFETY: `geteuid` has no preconditions.
        let name = format!("magick-accel-pocl-{}", unsafe { libc::geteuid() });
        let parents = [named("TMPDIR"), Some("/tmp".into()), settings::get().cache.clone()];
        parents.into_iter().flatten().map(|parent| parent.join(&name)).find(|folder| {
            let _ = DirBuilder::new().recursive(true).mode(0o700).create(folder);
            // Not through a link, which another user could have put there.
            fs::symlink_metadata(folder).is_ok_and(|about| cache::is_private(&about)) && is_usable(folder)
        })
    })
}

/// Whether libraries can be written to a folder, and loaded from it.
fn is_usable(folder: &Path) -> bool {
    let Ok(path) = CString::new(folder.as_os_str().as_bytes()) else { return false };
    // SAFETY: the path is a C string, and `statvfs` is plain data.
    unsafe {
        let mut disk: libc::statvfs = std::mem::zeroed();
        folder.is_dir()
            && libc::faccessat(libc::AT_FDCWD, path.as_ptr(), libc::W_OK | libc::X_OK, libc::AT_EACCESS) == 0
            && libc::statvfs(path.as_ptr(), &mut disk) == 0
            && disk.f_flag & libc::ST_NOEXEC == 0
            && (disk.f_blocks == 0 || disk.f_bavail.saturating_mul(disk.f_frsize) >= room::FILE_BYTES)
    }
}

/// Fails unless PoCL can write its files now.
pub(super) fn ready_to_compile() -> Result<()> {
    room::to_compile()?;
    let folder = FOLDER.get().and_then(Option::as_deref);
    if !folder.and_then(|folder| folder.ancestors().find(|parent| parent.exists())).is_some_and(is_usable) {
        return Err(Error::no_device("PoCL's cache folder is full, or cannot be written"));
    }
    Ok(())
}

/// Runs `work`, during which PoCL may run the linker.
pub(super) fn linking<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    ready_to_compile()?;
    // php-fpm, for one, empties the environment. Only compilers read this variable.
    let has_linker = |name| {
        var_os(name).is_some_and(|path| std::env::split_paths(&path).any(|folder| folder.join("ld").exists()))
    };
    if !has_linker("PATH") && !has_linker("COMPILER_PATH") && Path::new("/usr/bin/ld").exists() {
        variables::set(&[("COMPILER_PATH", Some(OsStr::new("/usr/bin")))]);
    }
    let _deferred = ChildrenDeferred::new();
    exit::overtaking(work)
}
