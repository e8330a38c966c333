//! Starting the user's server for `magick-accel run`, as a process that has nothing more to do with the command.

use base::settings::{self, Mode, ServerChoice};
use rustix::process::{self, Resource};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

const IDLE_SECONDS: &str = "300";

/// These belong to the one command. The server would apply them to everyone.
const LEFT_BEHIND: [&str; 8] = [
    "MAGICK_ACCEL",
    "MAGICK_ACCEL_DEVICE",
    "MAGICK_ACCEL_LOG",
    "MAGICK_ACCEL_MEMORY",
    "MAGICK_ACCEL_PRECISION",
    "MAGICK_ACCEL_SCHEDULE",
    "MAGICK_OCL_DEVICE",
    "LD_PRELOAD",
];

fn is_wanted() -> bool {
    // The first process of a container, or one that adopts orphans, would get the server as its child.
    let adopts =
        process::getpid().is_init() || process::child_subreaper().is_ok_and(|reaper| reaper.is_some());
    // The server would inherit these limits, and fail everyone.
    let limits = [Resource::Cpu, Resource::As, Resource::Data, Resource::Fsize];
    let is_limited = limits.into_iter().any(|limit| process::getrlimit(limit).current.is_some());
    settings::get().server == ServerChoice::Auto
        && settings::get().mode != Mode::Off
        && !adopts
        && !is_limited
}

/// The socket is made here, so that the command finds it at once, and so that many `run`s start one server.
fn start() -> io::Result<()> {
    let path = wire::address::socket();
    let Some(listener) = server::socket::bind(&path)? else { return Ok(()) };
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["serve", "--idle", IDLE_SECONDS, "--handed-over", "--socket"]).arg(path).current_dir("/");
    command.stdin(OwnedFd::from(listener)).stdout(Stdio::null()).stderr(Stdio::null());
    LEFT_BEHIND.iter().for_each(|name| _ = command.env_remove(name));
    if settings::get().timeout < settings::DEFAULT_TIMEOUT {
        command.env_remove("MAGICK_ACCEL_TIMEOUT");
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

/// Starts a server if there should be one and there is none. The command works without, too.
pub fn start_server() {
    if let (Some(Err(error)), true) = (is_wanted().then(start), settings::get().log) {
        base::log::line(format_args!(
            "no server was started at {}: {error}",
            wire::address::socket().display()
        ));
    }
}
