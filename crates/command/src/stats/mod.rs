//! `magick-accel stats`: what all of this user's processes have counted.
//!
//! [`summary`] adds up the files of [`process::counts`], and [`table`] and [`prometheus`] print the result.

mod prometheus;
mod summary;
mod table;

use process::counts;
use std::path::PathBuf;
use summary::Summary;

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Arguments {
    /// Write one line of JSON instead of the tables
    #[arg(long)]
    json: bool,
    /// Write Prometheus's text format, for a node exporter's textfile folder
    #[arg(long)]
    prometheus: bool,
    /// Set the counts to zero. Running processes go on counting
    #[arg(long)]
    reset: bool,
}

pub fn stats(arguments: &Arguments) -> Result<(), String> {
    if arguments.reset {
        let reset = |path: &PathBuf| {
            counts::reset(path).map_err(|error| format!("cannot reset {}: {error}", path.display()))
        };
        // One that fails does not stop the other.
        counts::paths().iter().map(reset).fold(Ok(()), Result::and)?;
        println!("The counts are at zero.");
        return Ok(());
    }
    let summary = Summary::read()?;
    match arguments {
        Arguments { json: true, .. } => crate::json::print(&summary),
        Arguments { prometheus: true, .. } => print!("{}", prometheus::of(&summary)),
        _ => print!("{}", table::of(&summary)),
    }
    Ok(())
}
