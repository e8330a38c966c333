//! The command line. `--help`, the manual pages, the completions and `docs/reference/commands.md` all come from here, so
//! run `make manual` after a change. The longer texts are in `help/`.

use crate::{doctor, profiling, serve, stats, status, warm};
use clap::{Parser, Subcommand, ValueHint};
use std::ffi::OsString;
use std::sync::LazyLock;

/// A client and a server work together only if they are of one build.
pub static VERSION: LazyLock<String> =
    LazyLock::new(|| format!("{} (build {})", env!("CARGO_PKG_VERSION"), wire::BUILD));

/// Runs ImageMagick's heavy operations many times sooner, with the same pixels.
#[derive(Parser)]
#[command(name = "magick-accel", version = VERSION.as_str(), after_help = include_str!("help/main.txt"))]
pub struct Arguments {
    #[command(subcommand)]
    pub action: Action,
}

#[derive(Subcommand)]
pub enum Action {
    #[command(flatten)]
    Public(Public),
    #[command(flatten)]
    Internal(Internal),
}

#[derive(Subcommand)]
pub enum Public {
    /// Run a command, with any ImageMagick in it or its children accelerated
    #[command(after_help = include_str!("help/run.txt"), arg_required_else_help = true)]
    Run {
        /// The command and its arguments, which are passed on as they are
        #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND", value_hint = ValueHint::CommandWithArguments)]
        command: Vec<OsString>,
    },
    /// Run a command, and show its time by ImageMagick function on standard error, with advice
    #[command(after_help = include_str!("help/profile.txt"), arg_required_else_help = true)]
    Profile(profiling::Arguments),
    /// Show the calls of all of this user's processes, why any declined, and an estimate of the time saved
    #[command(after_help = include_str!("help/stats.txt"))]
    Stats(stats::Arguments),
    /// Check the devices, each ImageMagick, its codecs and the cache, and give a remedy for each problem
    #[command(after_help = include_str!("help/doctor.txt"))]
    Doctor(doctor::Arguments),
    /// Own the GPU's driver, and run the work of this user's other processes, in the foreground
    #[command(after_help = include_str!("help/serve.txt"))]
    Serve(serve::Arguments),
    /// Show the server's devices, clients, calls and memory
    #[command(after_help = include_str!("help/status.txt"))]
    Status(status::Arguments),
    /// End the server, if there is one
    Stop(serve::Address),
    /// Compile the kernels for an OpenCL device ahead of time, so that no job has to
    #[command(after_help = include_str!("help/warm.txt"))]
    Warm(warm::Arguments),
}

/// The actions that no manual names.
#[derive(Subcommand)]
pub enum Internal {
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
