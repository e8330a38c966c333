//! `magick-accel profile`: runs a command as `run` would, and reports its time by ImageMagick function.
//!
//! The command's processes write the records of [`process::trace`]. [`timeline`] turns those into calls, [`rows`] adds
//! the calls up, and [`report`] prints the sums with any [`advice`].

mod advice;
mod child;
mod report;
mod rows;
mod timeline;

use crate::{on_demand, run, warmth};
use child::Child;
use report::Report;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};
use tempfile::NamedTempFile;
use timeline::Timeline;

const LIBRARY: &str = "libmagick_accel_profiler.so";

#[derive(clap::Args)]
pub struct Arguments {
    /// Write one line of JSON instead of the table
    #[arg(long)]
    json: bool,
    /// Write to this file instead of standard error; `-` is standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The command and its arguments, which are passed on as they are
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND", value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

/// The file of records, which is read while it grows.
struct Records {
    file: BufReader<NamedTempFile>,
    /// The beginning of a line that is still being written.
    line: Vec<u8>,
}

impl Records {
    fn new() -> io::Result<Self> {
        let file = NamedTempFile::with_prefix("magick-accel-profile-")?;
        Ok(Self { file: BufReader::new(file), line: Vec::new() })
    }

    fn read_into(&mut self, timeline: &mut Timeline) {
        while self.file.read_until(b'\n', &mut self.line).is_ok() && self.line.ends_with(b"\n") {
            // A full disk may have cut a line short.
            if let Ok(record) = serde_json::from_slice(&self.line) {
                timeline.add(record);
            }
            self.line.clear();
        }
    }
}

fn open(output: Option<&Path>) -> Result<Box<dyn Write>, String> {
    Ok(match output {
        None => Box::new(io::stderr()),
        Some(path) if path == Path::new("-") => Box::new(io::stdout()),
        Some(path) => {
            Box::new(File::create(path).map_err(|error| format!("cannot write {}: {error}", path.display()))?)
        }
    })
}

/// Says what went wrong on our side, and returns the exit status for that.
fn failure(problem: String) -> ExitCode {
    eprintln!("magick-accel: {problem}");
    run::OUR_FAILURE.into()
}

fn measure(arguments: &Arguments) -> Result<ExitStatus, ExitCode> {
    let mut command = run::accelerated(&arguments.command).map_err(failure)?;
    run::load(&mut command, LIBRARY).map_err(failure)?;
    let mut output = open(arguments.output.as_deref()).map_err(failure)?;
    let mut records =
        Records::new().map_err(|error| failure(format!("cannot make a temporary file: {error}")))?;
    command.env(process::trace::VARIABLE, records.file.get_ref().path());
    let programs_before = warmth::programs_in_cache();
    on_demand::start_server();

    let (mut timeline, began) = (Timeline::default(), process::trace::now());
    let mut child = Child::spawn(&mut command).map_err(|error| run::not_started(&command, &error))?;
    let waited = child.wait(|| {
        records.read_into(&mut timeline);
        timeline.note_deaths();
    });
    let ended = process::trace::now();
    let status = waited.map_err(|error| failure(format!("cannot wait for the command: {error}")))?;
    records.read_into(&mut timeline);
    drop(records);

    let disk_caches = std::mem::take(&mut timeline.disk_caches);
    let rows = rows::of(timeline, began..ended);
    let report = Report {
        command: arguments.command.iter().map(|word| word.to_string_lossy().into()).collect(),
        exit_code: status.code(),
        signal: status.signal(),
        seconds: rows::seconds(ended - began),
        advice: advice::of(&rows, &disk_caches, warmth::programs_in_cache() > programs_before),
        rows,
    };
    let text = if arguments.json { report.json() } else { report.table() };
    // The command has done its work, so its status stands even if the report is lost.
    if let Err(error) = output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        let _ = writeln!(io::stderr(), "magick-accel: cannot write the profile: {error}");
    }
    Ok(status)
}

pub fn profile(arguments: &Arguments) -> ExitCode {
    measure(arguments).map_or_else(|failure| failure, child::end_as)
}
