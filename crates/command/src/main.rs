//! The `magick-accel` command. [`definition`] parses the command line into an [`Action`], and a module carries it out. The
//! manual pages and the completions are generated from that definition, by the test in `manual.rs`.
//!
//! | Action | Module |
//! |---|---|
//! | `run` | [`run`] becomes the user's command, after [`on_demand`] has started a server if there is a GPU |
//! | `profile` | [`profiling`] runs the command as a child, and reports its time by ImageMagick function |
//! | `stats` | [`stats`] reports the calls that the user's processes have counted |
//! | `serve`, `status`, `stop` | [`serve`] and [`status`] are thin layers over the `server` crate |
//! | `doctor` | [`doctor`] checks the installation, the devices, the server, the hosts and the cache |
//! | `warm` | [`warm`] compiles the kernels for an OpenCL device ahead of time |
//!
//! `doctor` and `warm` share the rest. [`hosts`] finds each installed ImageMagick and runs command lines on it,
//! through [`in_library`] if it is only a library. [`resources`] reads a host's limits. [`warmth`] is the note that
//! `warm` leaves in the cache folder for `doctor`.

mod definition;
mod doctor;
mod hosts;
mod in_library;
mod json;
#[cfg(test)]
mod manual;
mod on_demand;
mod profiling;
mod resources;
mod run;
mod serve;
mod stats;
mod status;
mod warm;
mod warmth;

use clap::Parser;
use definition::{Action, Arguments, Internal, Public};
use std::process::ExitCode;

fn list_samples() -> ExitCode {
    for operation in host::bindings::hooked() {
        let result = if operation.in_place { "in-place" } else { "new-image" };
        operation.samples.iter().for_each(|sample| println!("{}\t{result}\t{}", sample.name, sample.options));
    }
    ExitCode::SUCCESS
}

fn main() -> ExitCode {
    let action = Arguments::parse().action;
    if !matches!(action, Action::Public(Public::Serve(_))) {
        // SAFETY: no other thread runs yet. A closed pipe should end us quietly, not with a panic.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    }
    driver::env::allow_own_driver();
    // This reads the settings, which warn of their own faults.
    host::names::warn_of_unknown();
    base::log::complaint().iter().for_each(|complaint| base::log::warn(complaint));
    let outcome = match action {
        Action::Public(Public::Run { command }) => return run::run(&command),
        Action::Public(Public::Profile(arguments)) => return profiling::profile(&arguments),
        Action::Public(Public::Stats(arguments)) => stats::stats(&arguments),
        Action::Public(Public::Doctor(arguments)) => doctor::doctor(&arguments),
        Action::Public(Public::Serve(arguments)) => serve::serve(&arguments),
        Action::Public(Public::Status(arguments)) => status::status(&arguments),
        Action::Public(Public::Stop(address)) => serve::stop(&address),
        Action::Public(Public::Warm(arguments)) => warm::warm(&arguments),
        Action::Internal(Internal::ListSamples) => return list_samples(),
        Action::Internal(Internal::InLibrary { words }) => in_library::convert(&words),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(problem) => {
            eprintln!("magick-accel: {problem}");
            ExitCode::FAILURE
        }
    }
}
