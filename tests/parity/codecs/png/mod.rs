//! `png-read` and `png-write`.

mod files;
mod read;
mod surroundings;
mod write;

/// Keeps the time of day out of a file.
const UNDATED: &str = "-define png:exclude-chunks=date,time";
