//! When the server ends: on request, on a signal, after a driver's failure, or when nobody needs it.

use base::error::Error;
use base::lock;
use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

pub(crate) struct Life {
    pub began: Instant,
    /// How many threads are at work, and when the last one stopped.
    work: Mutex<(usize, Instant)>,
    fault: OnceLock<Error>,
    /// A pair of connected sockets. Writing a byte to the first wakes the main thread, which polls the second, and
    /// ends the server.
    bell: (UnixStream, UnixStream),
}

/// The server is not idle while one of these exists.
pub(crate) struct Busy<'a>(&'a Life);

impl Life {
    pub fn new() -> io::Result<Self> {
        let (began, bell) = (Instant::now(), UnixStream::pair()?);
        bell.0.set_nonblocking(true)?;
        for signal in [signal_hook::consts::SIGTERM, signal_hook::consts::SIGINT] {
            signal_hook::low_level::pipe::register(signal, bell.0.try_clone()?)?;
        }
        Ok(Self { began, work: Mutex::new((0, began)), fault: OnceLock::new(), bell })
    }

    pub fn busy(&self) -> Busy<'_> {
        lock(&self.work).0 += 1;
        Busy(self)
    }

    /// How long the server has been idle, or `None` while there is work.
    pub fn idle_for(&self) -> Option<Duration> {
        let (busy, since) = *lock(&self.work);
        (busy == 0).then(|| since.elapsed())
    }

    pub fn end(&self) {
        let _ = (&self.bell.0).write(&[0]);
    }

    pub fn end_for(&self, fault: Error) {
        let _ = self.fault.set(fault);
        self.end();
    }

    /// This becomes readable when the server should end.
    pub fn ending(&self) -> BorrowedFd<'_> {
        self.bell.1.as_fd()
    }

    pub fn fault(&self) -> Option<&Error> {
        self.fault.get()
    }
}

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        let mut work = lock(&self.0.work);
        *work = (work.0 - 1, Instant::now());
    }
}
