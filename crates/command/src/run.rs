//! `magick-accel run`: becomes the command, with the preload library added to its environment.

use crate::on_demand;
use base::{log, settings};
use std::env;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const LIBRARY: &str = "libmagick_accel_preload.so";

/// The exit statuses for a command that did not start are those that `env` and `nice` use.
pub const OUR_FAILURE: u8 = 125;
const CANNOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;

static SIGPIPE_WAS_IGNORED: AtomicBool = AtomicBool::new(false);

/// Rust ignores SIGPIPE before `main` and resets it for a command, so look before it does.
#[used]
#[unsafe(link_section = ".init_array")]
static NOTE_SIGPIPE: extern "C" fn() = {
    extern "C" fn note() {
        // SAFETY: zeros are a valid `sigaction`, and with no new action the call only reads.
        let handler = unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(libc::SIGPIPE, std::ptr::null(), &mut action);
            action.sa_sigaction
        };
        SIGPIPE_WAS_IGNORED.store(handler == libc::SIG_IGN, Relaxed);
    }
    note
};

/// The preload library.
pub fn library() -> Result<PathBuf, String> {
    find(LIBRARY)
}

/// One of our libraries: beside this program as in a build, or in an installation's `lib`.
fn find(name: &str) -> Result<PathBuf, String> {
    let program =
        env::current_exe().map_err(|error| format!("cannot find this program's folder: {error}"))?;
    let folder = program.parent().unwrap_or(Path::new("/"));
    let prefix = folder.parent().unwrap_or(folder);
    let multiarch = format!("lib/{}-linux-gnu", env::consts::ARCH);
    let folders = [folder.to_owned(), prefix.join("lib"), prefix.join("lib64"), prefix.join(multiarch)];
    let found = folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file());
    found.ok_or_else(|| format!("{name} is neither in {} nor in {}", folder.display(), folders[1].display()))
}

/// Adds `entry` to a list in the command's environment, unless it is there already. It goes before the first entry
/// for a file named `ahead_of`, or else at the end. Earlier entries keep their place: sanitizers and allocators
/// must come first.
fn add(command: &mut Command, variable: &str, separators: &[u8], entry: &OsStr, ahead_of: Option<&str>) {
    let changed = command.get_envs().find(|(name, _)| *name == variable).and_then(|(_, list)| list);
    let list = changed.map(OsString::from).or_else(|| env::var_os(variable)).unwrap_or_default();
    let mut items: Vec<_> = match list.is_empty() {
        true => Vec::new(),
        false => list.as_bytes().split(|byte| separators.contains(byte)).map(OsStr::from_bytes).collect(),
    };
    if !items.contains(&entry) {
        let place = ahead_of.and_then(|name| items.iter().position(|item| Path::new(item).ends_with(name)));
        items.insert(place.unwrap_or(items.len()), entry);
    }
    command.env(variable, items.join(":".as_ref()));
}

/// Makes `command` load our library `name`. Any other than the preload library goes ahead of that one.
pub fn load(command: &mut Command, name: &str) -> Result<(), String> {
    let library = find(name)?;
    let has_any = |bytes: &[u8]| library.as_os_str().as_bytes().iter().any(|byte| bytes.contains(byte));
    let entry = match library.parent() {
        _ if !has_any(b": ") => library.as_os_str(),
        // LD_PRELOAD is split at spaces, but the search path is not.
        Some(folder) if !has_any(b":;") => {
            add(command, "LD_LIBRARY_PATH", b":;", folder.as_os_str(), None);
            name.as_ref()
        }
        _ => return Err(format!("the loader cannot take the punctuation in {}", library.display())),
    };
    add(command, "LD_PRELOAD", b": ", entry, (name != LIBRARY).then_some(LIBRARY));
    Ok(())
}

/// Makes `command` load the preload library.
pub fn preload(command: &mut Command) -> Result<(), String> {
    load(command, LIBRARY)
}

/// The warnings about the settings that this process has given, as `main` does first.
pub fn warnings() -> Vec<String> {
    settings::complaints().into_iter().chain(host::names::complaint()).chain(log::complaint()).collect()
}

/// The user's command, with the preload library and with SIGPIPE as we found it.
pub fn accelerated(words: &[OsString]) -> Result<Command, String> {
    let mut command = Command::new(&words[0]);
    preload(command.args(&words[1..]))?;
    let marks: Vec<_> = warnings().iter().map(|warning| log::mark(warning)).collect();
    if !marks.is_empty() {
        command.env(log::WARNED, marks.join(","));
    }
    // A relative path would give a log in each directory that the command changes to.
    command.envs(settings::get().log_file.iter().map(|path| ("MAGICK_ACCEL_LOG", path)));
    if SIGPIPE_WAS_IGNORED.load(Relaxed) {
        // SAFETY: ignoring a signal is sound at any time, even in the child of a `fork`.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGPIPE, libc::SIG_IGN);
                Ok(())
            })
        };
    }
    Ok(command)
}

/// Says why a command did not start, and returns the exit status for that.
pub fn not_started(command: &Command, error: &io::Error) -> ExitCode {
    eprintln!("magick-accel: cannot run {}: {error}", command.get_program().display());
    if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { CANNOT_RUN }.into()
}

/// Replaces this process with the command, so its signals and its exit status need no passing on. Returns only if the
/// command could not be started.
pub fn run(words: &[OsString]) -> ExitCode {
    let mut command = match accelerated(words) {
        Ok(command) => command,
        Err(problem) => {
            eprintln!("magick-accel: {problem}");
            return OUR_FAILURE.into();
        }
    };
    on_demand::start_server();
    let error = command.exec();
    not_started(&command, &error)
}
