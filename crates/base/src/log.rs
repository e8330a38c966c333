//! The log and the warnings. This is the only code in the libraries that writes to standard error.
//!
//! Each line goes out in one `write`, so that threads and processes do not interleave, and a forked child inherits no lock.

use crate::settings;
use rustix::fs::{Mode, OFlags};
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

/// Adds a line to the log. Callers ask the settings whether logging is on.
pub fn line(message: Arguments<'_>) {
    match &settings::get().log_file {
        Some(path) => to_file(path, message),
        None => to_stderr(message),
    }
}

/// Tells the user of a setting that cannot be followed, or of a server that cannot go on, whether or not logging is on. A service often has no standard error
/// that anyone reads, so the log's file gets the line too.
pub fn warn(text: &str) {
    if !std::env::var(WARNED).is_ok_and(|marks| marks.contains(&mark(text))) {
        to_stderr(format_args!("{text}"));
        settings::get().log_file.iter().for_each(|path| to_file(path, format_args!("{text}")));
    }
}

/// A short word that stands for a warning.
pub fn mark(text: &str) -> String {
    format!("{:016x}", xxh3_64(text.as_bytes()))
}

fn to_stderr(message: Arguments<'_>) {
    // A failed write loses only this line.
    let _ = rustix::io::write(rustix::stdio::stderr(), format!("magick-accel: {message}\n").as_bytes());
}

fn to_file(path: &Path, message: Arguments<'_>) {
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);
    let time = humantime::format_rfc3339_millis(SystemTime::now().max(SystemTime::UNIX_EPOCH));
    let (name, process) = (rustix::thread::name().unwrap_or_default(), std::process::id());
    let start = format!("{time} {}[{process}] magick-accel:", name.to_string_lossy());
    // A compiler's complaint has many lines.
    let lines: String = message.to_string().lines().map(|line| format!("{start} {line}\n")).collect();
    if let Err(error) = append(path, OFlags::CREATE, lines.as_bytes())
        && !HAS_FAILED.swap(true, Relaxed)
    {
        to_stderr(format_args!("MAGICK_ACCEL_LOG: cannot write to {}: {error}", path.display()));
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
