//! What PoCL needs in order not to abort the host.
//!
//! It keeps each kernel as a shared library in a folder of its own, and runs the system's linker to
//! make one: at a kernel's first launch, and when asked for a program's binary. It aborts if the
//! linker cannot be found, cannot write, or cannot be waited for.

mod repair;

use base::error::{Reason, Result};
use base::settings;
use once_cell::sync::OnceCell;
use process::signals::ChildrenDeferred;
use process::{exit, rlimits, variables};
use rustix::fs::{Access, AtFlags, CWD, StatVfs, StatVfsMountFlags};
use std::env::var_os;
use std::ffi::OsStr;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Once;

/// The folder that PoCL was given, once it has been loaded.
static FOLDER: OnceCell<Option<PathBuf>> = OnceCell::new();

/// Runs `load`, which may start PoCL, with the settings that PoCL reads only then.
pub(crate) fn starting<T>(load: impl FnOnce() -> T) -> T {
    if FOLDER.get().is_some() {
        return load();
    }
    // Given a folder that cannot exist, PoCL offers no device.
    let folder = FOLDER.get_or_init(choose_folder).as_deref().unwrap_or(Path::new("/dev/null/none"));
    let values = [
        ("POCL_CACHE_DIR", folder.as_os_str()),
        // With its handler, PoCL leaves an empty file in the folder for every process.
        ("POCL_SIGFPE_HANDLER", OsStr::new("0")),
        // PoCL sets this itself. Because it is listed here, its old value is put back afterwards.
        ("HWLOC_PLUGINS_PATH", OsStr::new("/dev/null")),
    ];
    variables::with_values(&values, load)
}

/// PoCL's usual folder, or else a private one: a service's user often has no home to write to.
fn choose_folder() -> Option<PathBuf> {
    let named = |name| std::path::absolute(var_os(name)?).ok();
    let usual = named("POCL_CACHE_DIR")
        .or_else(|| Some(named("XDG_CACHE_HOME")?.join("pocl/kcache")))
        .or_else(|| Some(named("HOME")?.join(".cache/pocl/kcache")));
    // PoCL makes the folder, if it is installed.
    let can_be_made = |folder: &PathBuf| match fs::metadata(folder) {
        Ok(about) => process::cache::is_private(&about) && is_usable(folder),
        Err(_) => folder.ancestors().find(|parent| parent.exists()).is_some_and(is_usable),
    };
    usual.filter(can_be_made).or_else(|| {
        let name = format!("magick-accel-pocl-{}", rustix::process::geteuid().as_raw());
        let parents = [named("TMPDIR"), Some("/tmp".into()), settings::get().cache.clone()];
        parents.into_iter().flatten().map(|parent| parent.join(&name)).find(|folder| {
            let _ = DirBuilder::new().recursive(true).mode(0o700).create(folder);
            // Not through a link, which another user could have put there.
            fs::symlink_metadata(folder).is_ok_and(|about| process::cache::is_private(&about))
                && is_usable(folder)
        })
    })
}

/// Whether libraries can be written to a folder, and loaded from it.
fn is_usable(folder: &Path) -> bool {
    let has_space = |disk: &StatVfs| {
        disk.f_blocks == 0 || disk.f_bavail.saturating_mul(disk.f_frsize) >= rlimits::FILE_BYTES
    };
    folder.is_dir()
        && rustix::fs::accessat(CWD, folder, Access::WRITE_OK | Access::EXEC_OK, AtFlags::EACCESS).is_ok()
        && rustix::fs::statvfs(folder)
            .is_ok_and(|disk| !disk.f_flag.contains(StatVfsMountFlags::NOEXEC) && has_space(&disk))
}

/// Fails unless PoCL can write its files now.
pub(crate) fn ready_to_compile() -> Result<()> {
    rlimits::check_compile()?;
    let folder = FOLDER.get().and_then(Option::as_deref);
    if !folder.and_then(|folder| folder.ancestors().find(|parent| parent.exists())).is_some_and(is_usable) {
        return Err(Reason::PoclCacheUnusable.into());
    }
    Ok(())
}

/// Call this before PoCL is given a program: its binary, or else `None` for its source.
pub(crate) fn repair_folder(binary: Option<&[u8]>) {
    /// The folder that PoCL will use for a source is not known beforehand, so every folder is repaired, once in a
    /// process.
    static EVERY_FOLDER: Once = Once::new();
    let Some(folder) = FOLDER.get().and_then(Option::as_deref) else { return };
    match binary.and_then(repair::folder_of) {
        Some(own) => repair::repair(&folder.join(own)),
        None => EVERY_FOLDER.call_once(|| {
            // The user may have named a folder that holds more than PoCL's own, whose names are two capitals.
            let is_pocls =
                |name: &OsStr| name.len() == 2 && name.as_encoded_bytes().iter().all(u8::is_ascii_uppercase);
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            entries
                .filter(|entry| is_pocls(&entry.file_name()))
                .for_each(|entry| repair::repair(&entry.path()));
        }),
    }
}

/// Runs `work`, during which PoCL may run the linker.
pub(crate) fn linking<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    ready_to_compile()?;
    // php-fpm, for one, empties the environment. Only compilers read this variable.
    let has_linker = |name| {
        var_os(name).is_some_and(|path| std::env::split_paths(&path).any(|folder| folder.join("ld").exists()))
    };
    if !has_linker("PATH") && !has_linker("COMPILER_PATH") && Path::new("/usr/bin/ld").exists() {
        variables::set(&[("COMPILER_PATH", Some(OsStr::new("/usr/bin")))]);
    }
    let _deferred = ChildrenDeferred::begin();
    exit::with_our_handler_first(work)
}
