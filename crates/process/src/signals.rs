//! Keeps our threads and the driver out of the host's signal handling.

use crate::loader::{self, Symbol};
use base::lock;
use libc::{c_int, sigaction, sigset_t};
use std::mem::zeroed;
use std::ptr::{null, null_mut};
use std::sync::Mutex;

/// Runs `spawn` with asynchronous signals blocked. A thread that it starts inherits the mask, and
/// passes it on to the driver's threads, so the host's signals still reach the host's threads.
pub fn blocked<T>(spawn: impl FnOnce() -> T) -> T {
    // SAFETY: signal sets are plain data, and only this thread's mask changes.
    let before = unsafe {
        let (mut all, mut before): (sigset_t, sigset_t) = (zeroed(), zeroed());
        libc::sigfillset(&mut all);
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL] {
            libc::sigdelset(&mut all, fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut before);
        before
    };
    let result = spawn();
    // SAFETY: restores the mask that was read above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, null_mut()) };
    result
}

/// The host's signal handlers. LLVM replaces a dozen when it first compiles.
pub(crate) struct Handlers([sigaction; 31]);

impl Handlers {
    pub fn current() -> Self {
        Self(std::array::from_fn(|index| action(index as c_int + 1)))
    }

    /// Takes out the handlers that the driver has installed since, and notes the host's changes.
    pub fn restore(&mut self) {
        for (signal, known) in (1..).zip(&mut self.0) {
            let now = action(signal);
            if now.sa_sigaction != known.sa_sigaction && belongs_to_a_driver(now.sa_sigaction) {
                install(signal, known);
            } else {
                *known = now;
            }
        }
    }
}

/// How many [`ChildrenDeferred`] exist, and the host's action that they have set aside.
static DEFERRED: Mutex<(usize, Option<sigaction>)> = Mutex::new((0, None));

/// While one exists, SIGCHLD has its default action. A host that ignores the signal, or reaps every
/// child in its handler, would take the exit status of a child that the driver is waiting for.
///
/// This cannot stop a thread of the host's that collects every child by `wait` or `signalfd`.
pub struct ChildrenDeferred;

impl ChildrenDeferred {
    pub fn begin() -> Self {
        let mut deferred = lock(&DEFERRED);
        deferred.0 += 1;
        let hosts = action(libc::SIGCHLD);
        if hosts.sa_sigaction != libc::SIG_DFL || hosts.sa_flags & libc::SA_NOCLDWAIT != 0 {
            deferred.1 = Some(hosts);
            install(libc::SIGCHLD, &sigaction { sa_sigaction: libc::SIG_DFL, sa_flags: 0, ..hosts });
        }
        Self
    }

    /// Gives the host its action back at once: after a `fork`, or when the driver hangs.
    pub(crate) fn end_all() {
        if let Ok(mut deferred) = DEFERRED.try_lock() {
            resume_children(deferred.1.take());
        }
    }
}

impl Drop for ChildrenDeferred {
    fn drop(&mut self) {
        let mut deferred = lock(&DEFERRED);
        deferred.0 -= 1;
        if deferred.0 == 0 {
            resume_children(deferred.1.take());
        }
    }
}

/// Restores the host's action, and applies it to the host's children that have ended meanwhile.
fn resume_children(hosts: Option<sigaction>) {
    let Some(hosts) = hosts.filter(|_| action(libc::SIGCHLD).sa_sigaction == libc::SIG_DFL) else { return };
    install(libc::SIGCHLD, &hosts);
    // SAFETY: `siginfo_t` is plain data. Children are reaped only for a host that wants none kept.
    unsafe {
        let mut child: libc::siginfo_t = zeroed();
        libc::waitid(libc::P_ALL, 0, &mut child, libc::WEXITED | libc::WNOHANG | libc::WNOWAIT);
        if hosts.sa_sigaction == libc::SIG_IGN || hosts.sa_flags & libc::SA_NOCLDWAIT != 0 {
            while libc::waitpid(-1, null_mut(), libc::WNOHANG) > 0 {}
        }
        if child.si_pid() != 0 {
            libc::kill(libc::getpid(), libc::SIGCHLD);
        }
    }
}

fn install(signal: c_int, action: &sigaction) {
    // SAFETY: the action is the default, or one that the kernel reported for this signal.
    unsafe { libc::sigaction(signal, action, null_mut()) };
}

fn action(signal: c_int) -> sigaction {
    // SAFETY: the struct is plain data, and a null new action changes nothing.
    unsafe {
        let mut current = zeroed();
        libc::sigaction(signal, null(), &mut current);
        current
    }
}

/// Tells the driver's handlers from one that another thread of the host has just installed.
fn belongs_to_a_driver(handler: usize) -> bool {
    let name = Symbol::new(handler as *mut _).and_then(loader::owner).unwrap_or_default().to_lowercase();
    name.starts_with("lib")
        && ["pocl", "llvm", "clang", "opencl", "ocl"].iter().any(|part| name.contains(part))
}
