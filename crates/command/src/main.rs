//! The `magick-accel` command. This file parses the command line into an [`Action`], and a module carries it out.
//!
//! | Action | Module |
//! |---|---|
//! | `run` | [`run`] becomes the user's command, after [`on_demand`] has started a server if there is a GPU |
//! | `profile` | [`profiling`] runs the command as a child, and reports its time by ImageMagick function |
//! | `serve`, `status`, `stop` | [`serve`] is a thin layer over the `server` crate |
//! | `doctor` | [`doctor`] checks the installation, the devices, the server, the hosts and the cache |
//! | `warm` | [`warm`] compiles the kernels for an OpenCL device ahead of time |
//!
//! `doctor` and `warm` share the rest. [`hosts`] finds each installed ImageMagick and runs command lines on it,
//! through [`in_library`] if it is only a library. [`resources`] reads a host's limits. [`warmth`] is the note that
//! `warm` leaves in the cache folder for `doctor`.

mod doctor;
mod hosts;
mod in_library;
mod on_demand;
mod profiling;
mod resources;
mod run;
mod serve;
mod warm;
mod warmth;

use clap::{Parser, Subcommand};
use std::ffi::OsString;
use std::process::ExitCode;

const SETTINGS: &str = "\
Settings (environment variables):
  MAGICK_ACCEL            auto (default: only where it pays), always, off
  MAGICK_ACCEL_DEVICE     builtin (or cpu), gpu, or an OpenCL device's index or name
  MAGICK_ACCEL_PRECISION  exact (default), fast
  MAGICK_ACCEL_SERVER     auto (default), off, or the path of a socket
  MAGICK_ACCEL_CACHE      the folder for self-checks, timings and a GPU's kernels
  MAGICK_ACCEL_LOG        1 prints each decision on standard error";

const RUN_EXAMPLES: &str = "\
The exit status is the command's own, or 127 if it was not found, 126 if it could not be run,
and 125 if the preload library is missing.

Examples:
  magick-accel run convert photo.jpg -blur 0x8 -resize 50% out.png
  MAGICK_ACCEL_LOG=1 magick-accel run php thumbnails.php";

const PROFILE_EXAMPLES: &str = "\
The command runs as under `run`, and keeps its standard output and its exit status.

Examples:
  magick-accel profile convert photo.jpg -resize 50% -colors 64 out.png
  magick-accel profile --json --output profile.json php thumbnails.php";

/// Runs ImageMagick's heavy operations many times sooner, with the same pixels.
#[derive(Parser)]
#[command(name = "magick-accel", version, after_help = SETTINGS)]
struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Run a command, with any ImageMagick in it or its children accelerated
    #[command(after_help = RUN_EXAMPLES, arg_required_else_help = true)]
    Run {
        /// The command and its arguments, which are passed on as they are
        #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
        command: Vec<OsString>,
    },
    /// Run a command, and show its time by ImageMagick function on standard error, with advice
    #[command(after_help = PROFILE_EXAMPLES, arg_required_else_help = true)]
    Profile(profiling::Arguments),
    /// Own the GPU's driver, and run the work of this user's other processes, in the foreground
    #[command(
        after_help = "`run` starts a server by itself where there is a GPU. A socket from systemd takes the place of --socket."
    )]
    Serve(serve::Arguments),
    /// Show the server's devices, clients, calls and memory
    #[command(after_help = "The exit status is 1 if no server answers.")]
    Status(serve::Address),
    /// End the server, if there is one
    Stop(serve::Address),
    /// List the devices, the hosts and the cache, check the pixels, and give a remedy for each problem
    #[command(after_help = "The exit status is 1 if there is a problem.")]
    Doctor(doctor::Arguments),
    /// Compile the kernels for an OpenCL device ahead of time, so that no job has to
    #[command(after_help = "Run it as the user, and with the settings, that the jobs will have.")]
    Warm(warm::Arguments),
    /// Lists each operation's sample calls for the benchmarks: a name, where its result goes, and options
    #[command(hide = true)]
    ListSamples,
    /// How `doctor` and `warm` run a host that is only a library
    #[command(hide = true)]
    InLibrary {
        #[arg(required = true)]
        words: Vec<OsString>,
    },
}

fn list_samples() -> ExitCode {
    for operation in host::bindings::hooked() {
        let result = if operation.in_place { "in-place" } else { "new-image" };
        operation.samples.iter().for_each(|sample| println!("{}\t{result}\t{}", sample.name, sample.options));
    }
    ExitCode::SUCCESS
}

fn main() -> ExitCode {
    let action = Arguments::parse().action;
    if !matches!(action, Action::Serve(_)) {
        // SAFETY: no other thread runs yet. A closed pipe should end us quietly, not with a panic.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    }
    driver::env::allow_own_driver();
    let outcome = match action {
        Action::Run { command } => return run::run(&command),
        Action::Profile(arguments) => return profiling::profile(&arguments),
        Action::Serve(arguments) => serve::serve(&arguments),
        Action::Status(address) => serve::status(&address),
        Action::Stop(address) => serve::stop(&address),
        Action::Doctor(arguments) => doctor::doctor(&arguments),
        Action::Warm(arguments) => warm::warm(&arguments),
        Action::ListSamples => return list_samples(),
        Action::InLibrary { words } => in_library::convert(&words),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(problem) => {
            eprintln!("magick-accel: {problem}");
            ExitCode::FAILURE
        }
    }
}
