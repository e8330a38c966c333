//! A thread that works on one job at a time, while its owner goes back to the host.

use crate::{signals, threads};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

/// The thread ends when this is dropped.
pub struct Helper<T> {
    link: Option<(Sender<T>, Receiver<T>, JoinHandle<()>)>,
    /// The child of a `fork` has no such thread.
    process: u32,
}

impl<T: Send + 'static> Helper<T> {
    /// Gives `None` if no thread can be started.
    pub fn start(work: fn(&mut T)) -> Option<Self> {
        let ((to, jobs), (done, from)) = (channel::<T>(), channel());
        let serve = move || {
            _ = base::panics::catch(|| {
                for mut job in jobs {
                    work(&mut job);
                    _ = done.send(job);
                }
                Ok(())
            });
        };
        let thread = signals::blocked(|| threads::builder().spawn(serve)).ok()?;
        Some(Self { link: Some((to, from, thread)), process: std::process::id() })
    }
}

impl<T> Helper<T> {
    fn link(&self) -> Option<&(Sender<T>, Receiver<T>, JoinHandle<()>)> {
        self.link.as_ref().filter(|_| self.process == std::process::id())
    }

    pub fn give(&self, job: T) {
        self.link().inspect(|link| _ = link.0.send(job));
    }

    /// Waits for the job that was given. It is lost if the work has panicked, or in the child of a `fork`.
    pub fn take(&self) -> Option<T> {
        self.link()?.1.recv().ok()
    }
}

impl<T> Drop for Helper<T> {
    fn drop(&mut self) {
        match (self.link().is_some(), self.link.take()) {
            (true, Some((to, _, thread))) => {
                drop(to);
                _ = thread.join();
            }
            (_, link) => std::mem::forget(link),
        }
    }
}
