//! The records that the processes of a profiled command leave for `magick-accel profile`.
//!
//! The command makes a file, and names it in [`VARIABLE`]. The profiler library adds a line of JSON when a host's
//! function is entered or left, and the executor adds one when an attempt of ours begins or ends. Each is written at
//! once, so a process that is killed loses none. The format is private to one build.

#![forbid(unsafe_code)]

use base::error::Error;
use once_cell::race::OnceBox;
use rustix::fs::OFlags;
use rustix::process::getpid;
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

pub const VARIABLE: &str = "MAGICK_ACCEL_TRACE_FILE";

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub process: i32,
    pub thread: i32,
    /// As from [`now`].
    pub time: u64,
    pub event: Event,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    /// The host's function of this name has been called.
    Enter(String, Role),
    /// The innermost function has returned.
    Leave,
    /// We have begun to try the operation of this name.
    Attempt(String),
    Outcome(Outcome),
    /// The innermost attempt has only prepared for one that is yet to come.
    Prepared,
    /// The host has more pixels in disk caches than when this thread last said so.
    DiskCache(DiskCache),
}

/// What one of the host's functions is to us.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Reads,
    Writes,
    /// The preload library has a hook for it.
    Hooked,
    Other,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    Ran {
        /// The device's name, or `None` for a call that had no pixels to change.
        device: Option<String>,
        is_served: bool,
        /// Whether the call ran on an OpenCL device, rather than on the built-in one.
        has_driver: bool,
    },
    Declined(Error),
}

/// The host's limits, at a moment when it kept pixels on disk.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct DiskCache {
    /// The bytes of all pixel caches together, wherever they are.
    pub bytes: u64,
    pub memory_limit: u64,
    /// The pixels of the image that got a cache last.
    pub area: u64,
    pub area_limit: u64,
}

/// Nanoseconds on a clock that all processes share.
pub fn now() -> u64 {
    let time = clock_gettime(ClockId::Monotonic);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

fn file() -> Option<&'static Path> {
    static FILE: OnceBox<Option<PathBuf>> = OnceBox::new();
    let named = || std::env::var_os(VARIABLE).filter(|_| !base::settings::is_privileged());
    FILE.get_or_init(|| Box::new(named().map(PathBuf::from))).as_deref()
}

/// Adds a record if this process is being profiled. Otherwise `event` is not even called.
pub fn write(event: impl FnOnce() -> Event) {
    if let Some(path) = file() {
        let (process, thread) = (getpid().as_raw_pid(), rustix::thread::gettid().as_raw_pid());
        // A failure loses only this record.
        let _ = append(path, &Record { process, thread, time: now(), event: event() });
    }
}

/// The file is never made here, so a process that outlives the command writes nothing.
fn append(path: &Path, record: &Record) -> std::io::Result<()> {
    let mut line = serde_json::to_vec(record)?;
    line.push(b'\n');
    Ok(base::log::append(path, OFlags::NOFOLLOW, &line)?)
}
