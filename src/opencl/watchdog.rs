//! Threads that talk to the driver, so that the caller can give up on one that never answers.

use super::signals;
use crate::error::{Error, Kind, Result, lock};
use crate::{panics, settings};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// How often the caller wakes. Counting ticks, not reading a clock, forgives a suspended process.
const TICK: Duration = Duration::from_millis(20);

/// Compilers recurse deeply, and the host's thread may have a small stack.
const STACK_BYTES: usize = 16 << 20;

/// A task, given what to call once its thread is free for the next.
type Task = Box<dyn FnOnce(&dyn Fn()) + Send>;

static IDLE: Mutex<Vec<Sender<Task>>> = Mutex::new(Vec::new());

/// What a task and its waiting caller share.
#[derive(Default)]
pub struct Watch {
    silent_ticks: AtomicU32,
    stopped: AtomicBool,
}

impl Watch {
    /// Reports progress, which restarts the timeout. Fails once the caller wants no more.
    pub fn beat(&self) -> Result<()> {
        self.silent_ticks.store(0, SeqCst);
        if self.stopped.load(SeqCst) {
            return Err(Error::new(Kind::Cancelled, "cancelled"));
        }
        Ok(())
    }

    /// Makes the task's next [`Self::beat`] fail.
    pub fn stop(&self) {
        self.stopped.store(true, SeqCst);
    }
}

/// Runs `task` on a driver thread, calling `tick` on this one while it waits.
/// The error is `Abandoned` if the task went silent, and may still be running.
pub fn supervise<T: Send + 'static>(
    task: impl FnOnce(&Watch) -> Result<T> + Send + 'static,
    mut tick: impl FnMut(&Watch),
) -> Result<T> {
    let watch = Arc::new(Watch::default());
    let (reply, answer) = mpsc::channel();
    let shared = watch.clone();
    dispatch(Box::new(move |free| {
        let outcome = panics::catch(|| task(&shared));
        free();
        let _ = reply.send(outcome);
    }))?;
    let timeout = settings::get().timeout;
    loop {
        match answer.recv_timeout(TICK) {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Timeout) if TICK * watch.silent_ticks.fetch_add(1, SeqCst) < timeout => {
                tick(&watch);
            }
            Err(_) => {
                watch.stop();
                let reason = format!("the driver did not answer within {timeout:?}");
                return Err(Error::new(Kind::Abandoned, reason));
            }
        }
    }
}

/// [`supervise`] for a short task that reports no progress.
pub fn call<T: Send + 'static>(task: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    supervise(|_| task(), |_| ())
}

fn dispatch(task: Task) -> Result<()> {
    let idle = lock(&IDLE).pop();
    let thread = idle.map_or_else(spawn, Ok)?;
    thread.send(task).map_err(|_| Error::failed("a driver thread has gone"))
}

fn spawn() -> Result<Sender<Task>> {
    let (sender, tasks) = mpsc::channel::<Task>();
    let own = sender.clone();
    let serve = move || {
        for task in tasks {
            task(&|| lock(&IDLE).push(own.clone()));
        }
    };
    let builder = std::thread::Builder::new().name("magick-accel".into()).stack_size(STACK_BYTES);
    signals::blocked(|| builder.spawn(serve))
        .map_err(|error| Error::failed(format!("cannot start a thread: {error}")))?;
    Ok(sender)
}
