//! `magick-accel run`: becomes the command, with the preload library added to its environment.

use crate::on_demand;
use std::env;
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const LIBRARY: &str = "libmagick_accel_preload.so";

/// The statuses of `env` and `nice`.
const OUR_FAILURE: u8 = 125;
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

/// The preload library: beside this program as in a build, or in an installation's `lib`.
pub fn library() -> Result<PathBuf, String> {
    let program =
        env::current_exe().map_err(|error| format!("cannot find this program's folder: {error}"))?;
    let folder = program.parent().unwrap_or(Path::new("/"));
    let prefix = folder.parent().unwrap_or(folder);
    let multiarch = format!("lib/{}-linux-gnu", env::consts::ARCH);
    let folders = [folder.to_owned(), prefix.join("lib"), prefix.join("lib64"), prefix.join(multiarch)];
    let found = folders.iter().map(|folder| folder.join(LIBRARY)).find(|path| path.is_file());
    found.ok_or_else(|| {
        format!("{LIBRARY} is neither in {} nor in {}", folder.display(), folders[1].display())
    })
}

/// `list` with `entry` at its end, unless it is there already. Earlier entries keep their place:
/// sanitizers and allocators must come first.
fn appended(list: Option<OsString>, entry: &OsStr, separators: &[u8]) -> OsString {
    let mut list = list.unwrap_or_default();
    if !list.as_bytes().split(|byte| separators.contains(byte)).any(|item| item == entry.as_bytes()) {
        list.push(if list.is_empty() { "" } else { ":" });
        list.push(entry);
    }
    list
}

/// Makes `command` load the preload library.
pub fn preload(command: &mut Command) -> Result<(), String> {
    let library = library()?;
    let has_any = |bytes: &[u8]| library.as_os_str().as_bytes().iter().any(|byte| bytes.contains(byte));
    let mut add = |name, entry: &OsStr, separators| {
        command.env(name, appended(env::var_os(name), entry, separators));
    };
    match library.parent() {
        _ if !has_any(b": ") => add("LD_PRELOAD", library.as_os_str(), b": "),
        // LD_PRELOAD is split at spaces, but the search path is not.
        Some(folder) if !has_any(b":;") => {
            add("LD_LIBRARY_PATH", folder.as_os_str(), b":;");
            add("LD_PRELOAD", LIBRARY.as_ref(), b": ");
        }
        _ => return Err(format!("the loader cannot take the punctuation in {}", library.display())),
    }
    Ok(())
}

/// Returns only if the command could not be started. Otherwise it has this process, so its signals
/// and its exit status need no passing on.
pub fn run(words: &[OsString]) -> ExitCode {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    if let Err(problem) = preload(&mut command) {
        eprintln!("magick-accel: {problem}");
        return OUR_FAILURE.into();
    }
    on_demand::start_server();
    if SIGPIPE_WAS_IGNORED.load(Relaxed) {
        // SAFETY: ignoring a signal is sound at any time, and `exec` does not fork.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGPIPE, libc::SIG_IGN);
                Ok(())
            })
        };
    }
    let error = command.exec();
    eprintln!("magick-accel: cannot run {}: {error}", words[0].display());
    if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { CANNOT_RUN }.into()
}
