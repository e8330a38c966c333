//! The log and the warnings. This is the only code in the libraries that writes to standard error.
//!
//! Each line goes out in one `write`, so that threads and processes do not interleave, and a forked child inherits no lock.

use crate::settings;
use rustix::fs::{Access, Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{Resource, getrlimit};
use std::fmt::Arguments;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::SystemTime;
use xxhash_rust::xxh3::xxh3_64;

/// The variable in which `magick-accel run` lists the [`mark`] of each warning that it has given, so that the processes of
/// its command do not give that one again.
pub const WARNED: &str = "MAGICK_ACCEL_WARNED";

/// Opening this again fails for a socket or for another user's pipe, and loses the place in a file.
const STDERR: &str = "/dev/stderr";

/// Adds a line to the log. Callers ask the settings whether logging is on.
pub fn line(message: Arguments<'_>) {
    match &settings::get().log_file {
        Some(path) => to_file(path, message),
        None => to_stderr(message),
    }
}

/// Tells the user of a setting that cannot be followed, or of a server that cannot go on, whether or not logging is on. A
/// service often has no standard error that anyone reads, so the log's file gets the line too.
pub fn warn(text: &str) {
    if !has_been_given(text) {
        to_stderr(format_args!("{text}"));
        if let Some(path) = settings::get().log_file.as_deref().filter(|path| *path != Path::new(STDERR)) {
            let _ = append(path, OFlags::CREATE, stamped(format_args!("{text}")).as_bytes());
        }
    }
}

fn has_been_given(warning: &str) -> bool {
    std::env::var(WARNED).is_ok_and(|marks| marks.contains(&mark(warning)))
}

/// The warning that the log's first line would give, if any. This makes no file, which would then be this user's.
pub fn complaint() -> Option<String> {
    let path = settings::get().log_file.as_deref().filter(|path| *path != Path::new(STDERR))?;
    let changed = if path.exists() { path } else { path.parent()? };
    let error =
        if path.is_dir() { Errno::ISDIR } else { rustix::fs::access(changed, Access::WRITE_OK).err()? };
    Some(cannot_write(path, error))
}

fn cannot_write(path: &Path, error: Errno) -> String {
    format!("MAGICK_ACCEL_LOG: cannot write to {}: {error}", path.display())
}

/// A short word that stands for a warning.
pub fn mark(text: &str) -> String {
    format!("{:016x}", xxh3_64(text.as_bytes()))
}

fn to_stderr(message: Arguments<'_>) {
    // A failed write loses only this line.
    let _ = rustix::io::write(rustix::stdio::stderr(), format!("magick-accel: {message}\n").as_bytes());
}

/// Each line of a message behind the time and the process. A compiler's complaint has many.
fn stamped(message: Arguments<'_>) -> String {
    let time = humantime::format_rfc3339_millis(SystemTime::now().max(SystemTime::UNIX_EPOCH));
    let (name, process) = (rustix::thread::name().unwrap_or_default(), std::process::id());
    let start = format!("{time} {}[{process}] magick-accel:", name.to_string_lossy());
    message.to_string().lines().map(|line| format!("{start} {line}\n")).collect()
}

fn to_file(path: &Path, message: Arguments<'_>) {
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);
    let lines = stamped(message);
    if path == Path::new(STDERR) {
        let _ = rustix::io::write(rustix::stdio::stderr(), lines.as_bytes());
    } else if let Err(error) = append(path, OFlags::CREATE, lines.as_bytes())
        && !HAS_FAILED.swap(true, Relaxed)
    {
        warn(&cannot_write(path, error));
    }
}

/// Adds `bytes` to a file that other processes add to as well. The file is opened each time, since the host may close any
/// descriptor that we keep. That also lets a log be rotated.
pub fn append(path: &Path, more_flags: OFlags, bytes: &[u8]) -> rustix::io::Result<()> {
    /// What other processes may add between our look at the size and our write.
    const MARGIN: u64 = 16 << 10;
    // Without `O_NONBLOCK`, opening a named pipe would wait for a reader.
    let flags = OFlags::WRONLY | OFlags::APPEND | OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOCTTY;
    let file = rustix::fs::open(path, flags | more_flags, Mode::from_raw_mode(0o644))?;
    // A write past `ulimit -f` would kill the host.
    if let Some(limit) = getrlimit(Resource::Fsize).current
        && rustix::fs::fstat(&file)?.st_size as u64 + MARGIN + bytes.len() as u64 >= limit
    {
        return Err(Errno::FBIG);
    }
    rustix::io::write(&file, bytes).map(drop)
}
