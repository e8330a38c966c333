//! Starting the user's server for `magick-accel run`, as a process that has nothing more to do with the command.

use ::process::rlimits;
use base::settings::{self, DEVICE_VARIABLES, DeviceChoice, Mode, ServerChoice};
use driver::icd;
use rustix::process::{self, Resource};
use std::ffi::OsStr;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

const IDLE_SECONDS: &str = "300";

/// The variables that a driver needs beside [`DEVICE_VARIABLES`]. The server outlives the command and serves others, so
/// it gets nothing else of that environment: neither its secrets nor its own settings. A final `_` makes a prefix.
const FOR_THE_DRIVER: [&str; 15] = [
    "PATH",
    "COMPILER_PATH",
    "LD_LIBRARY_PATH",
    "HOME",
    "TMPDIR",
    "XDG_CACHE_HOME",
    "XDG_RUNTIME_DIR",
    "OPENCL_VENDOR_PATH",
    "OCL_ICD_",
    "POCL_",
    "RUSTICL_",
    "CUDA_CACHE_",
    "CUDA_DEVICE_ORDER",
    "HIP_VISIBLE_DEVICES",
    "HSA_OVERRIDE_GFX_VERSION",
];

fn is_for_the_driver(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    let is_meant = |known: &&str| if known.ends_with('_') { name.starts_with(known) } else { name == *known };
    FOR_THE_DRIVER.iter().chain(&DEVICE_VARIABLES).any(is_meant)
}

/// Whether this process is under a filter on its system calls, or another sandbox that its children cannot leave.
fn is_sandboxed() -> bool {
    // SAFETY: the request only returns a number.
    let has_filter = unsafe { libc::prctl(libc::PR_GET_SECCOMP, 0, 0, 0, 0) } > 0;
    has_filter || rustix::thread::no_new_privs().unwrap_or(false)
}

fn is_wanted() -> bool {
    // The first process of a container, or one that adopts orphans, would get the server as its child.
    let adopts =
        process::getpid().is_init() || process::child_subreaper().is_ok_and(|reaper| reaper.is_some());
    // The server would inherit these limits, and fail everyone.
    let limits = [Resource::Cpu, Resource::As, Resource::Data, Resource::Fsize];
    let is_limited = limits.into_iter().any(|limit| process::getrlimit(limit).current.is_some());
    settings::get().server == ServerChoice::Auto
        && settings::get().mode != Mode::Off
        && settings::get().device != DeviceChoice::Builtin
        && icd::has_a_gpu()
        && !adopts
        && !is_limited
        && !is_sandboxed()
        && rlimits::has_room_for_a_server()
}

/// The socket is made here, so that the command finds it at once, and so that many `run`s start one server. The server
/// keeps none of the command's descriptors, terminal or directory. It does inherit its control group, cores and priority.
fn start() -> io::Result<()> {
    let path = wire::address::socket();
    let Some(listener) = server::socket::bind(&path)? else { return Ok(()) };
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["serve", "--idle", IDLE_SECONDS, "--handed-over", "--socket"]).arg(path).current_dir("/");
    command.stdin(OwnedFd::from(listener)).stdout(Stdio::null()).stderr(Stdio::null());
    command.env_clear().envs(std::env::vars_os().filter(|(name, _)| is_for_the_driver(name)));
    if settings::get().timeout > settings::DEFAULT_TIMEOUT {
        command.env("MAGICK_ACCEL_TIMEOUT", settings::get().timeout.as_secs_f64().to_string());
    }
    // The variables may name it relative to the directory that the server leaves.
    command.envs(settings::get().cache.iter().map(|folder| ("MAGICK_ACCEL_CACHE", folder)));
    let detach = || {
        process::setsid()?;
        close_fds::set_fds_cloexec(3, &[]);
        // SAFETY: this process has one thread.
        match unsafe { libc::fork() } {
            0 => Ok(()),
            -1 => Err(io::Error::last_os_error()),
            // SAFETY: ending is always sound.
            _ => unsafe { libc::_exit(0) },
        }
    };
    // SAFETY: the closure makes only system calls.
    let mut between = unsafe { command.pre_exec(detach) }.spawn()?;
    // This fails if SIGCHLD is ignored, and then there is nothing to collect.
    let _ = between.wait();
    Ok(())
}

/// Starts a server if there is a GPU to serve, and no server yet. The command works without, too.
pub fn start_server() {
    if let (Some(Err(error)), true) = (is_wanted().then(start), settings::get().log) {
        base::log::line(format_args!(
            "no server was started at {}: {error}",
            wire::address::socket().display()
        ));
    }
}
