//! Running the command as a child, in such a way that its user can hardly tell: signals reach it, and we end as it did.

use rustix::process::{self, Resource, Rlimit, Signal};
use std::ffi::c_int;
use std::io;
use std::mem::zeroed;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};
use std::ptr::null_mut;

const PASSED_ON: [c_int; 7] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2, libc::SIGALRM];

/// The longest wait between two calls of `meanwhile`.
const PAUSE: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 50_000_000 };

fn set_of(signals: &[c_int]) -> libc::sigset_t {
    // SAFETY: zeros are a valid set, which the calls only change.
    unsafe {
        let mut set = zeroed();
        libc::sigemptyset(&mut set);
        signals.iter().for_each(|&signal| _ = libc::sigaddset(&mut set, signal));
        set
    }
}

pub struct Child {
    process: std::process::Child,
    awaited: libc::sigset_t,
}

impl Child {
    /// From here on, this process takes signals only in [`Self::wait`]. It must have a single thread.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let awaited = set_of(&[&PASSED_ON[..], &[libc::SIGCHLD]].concat());
        let mut mask = set_of(&[]);
        // SAFETY: the sets are valid, and no handler is installed. The closure makes only system calls.
        unsafe {
            libc::sigprocmask(libc::SIG_BLOCK, &awaited, &mut mask);
            // A reader that has gone must not change our exit status. `Command` resets this for the child.
            libc::signal(libc::SIGPIPE, libc::SIG_IGN);
            // If this were ignored, the child's status would be thrown away.
            let on_child = libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            command.pre_exec(move || {
                libc::signal(libc::SIGCHLD, on_child);
                libc::sigprocmask(libc::SIG_SETMASK, &mask, null_mut());
                // SIGKILL cannot be passed on in any other way.
                let _ = process::set_parent_process_death_signal(Some(Signal::KILL));
                Ok(())
            });
        }
        Ok(Self { process: command.spawn()?, awaited })
    }

    /// Passes signals on until the command has ended, and calls `meanwhile` now and then.
    pub fn wait(&mut self, mut meanwhile: impl FnMut()) -> io::Result<ExitStatus> {
        loop {
            // SAFETY: zeros are a valid `siginfo_t`, and the call only fills it in.
            let (signal, about) = unsafe {
                let mut about = zeroed();
                (libc::sigtimedwait(&self.awaited, &mut about, &PAUSE), about)
            };
            if let Some(status) = self.process.try_wait()? {
                return Ok(status);
            }
            // The terminal sends Ctrl-C to the command as well, which should not get it twice.
            let is_typed = matches!(signal, libc::SIGINT | libc::SIGQUIT) && about.si_code == libc::SI_KERNEL;
            if PASSED_ON.contains(&signal) && !is_typed {
                // SAFETY: sending a signal touches no memory. The child has not been collected, so the number is its own.
                unsafe { libc::kill(self.process.id() as i32, signal) };
            }
            meanwhile();
        }
    }
}

/// Dies of the signal that the command died of, or else returns its exit code. A shell stops a loop for the first, and
/// not for a code of 130.
pub fn end_as(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else { return (status.code().unwrap_or(1) as u8).into() };
    // Our core file would replace the command's.
    let _ = process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    // SAFETY: the set is valid, and ending is always sound.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::sigprocmask(libc::SIG_UNBLOCK, &set_of(&[signal]), null_mut());
        libc::raise(signal);
    }
    // The first process of a container survives that.
    (128 + signal as u8).into()
}
