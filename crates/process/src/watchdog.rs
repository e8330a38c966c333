//! Threads that talk to the driver, so that the caller can give up on one that never answers.

use crate::activity::{BEATS, BUSY, Silence, TICK};
use crate::signals::{self, ChildrenDeferred, Handlers};
use crate::{exit, lifecycle};
use base::error::{Reason, Result};
use base::{lock, panics, settings};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Waking a thread takes as long as a small kernel, so both sides stay awake for this long.
const POLLING: Duration = Duration::from_micros(400);

/// Compilers recurse deeply, and the host's thread may have a small stack.
const STACK_BYTES: usize = 16 << 20;

/// Work for a driver thread. It calls its argument to say that the thread is free for the next task, before it sends
/// its result.
type Task = Box<dyn FnOnce(&dyn Fn()) + Send>;

/// The driver threads that have no task.
static IDLE: Mutex<Vec<Sender<Task>>> = Mutex::new(Vec::new());

/// What a task and its waiting caller share.
#[derive(Default)]
pub struct Watch {
    progressed: AtomicBool,
    stopped: AtomicBool,
    ended: AtomicBool,
}

impl Watch {
    /// Reports progress, which restarts the timeout. Fails once the caller wants no more.
    pub fn beat(&self) -> Result<()> {
        self.progressed.store(true, SeqCst);
        BEATS.fetch_add(1, SeqCst);
        if self.stopped.load(SeqCst) {
            return Err(Reason::Cancelled.into());
        }
        refuse_if_exiting()
    }

    /// Makes the task's next [`Self::beat`] fail.
    pub fn stop(&self) {
        self.stopped.store(true, SeqCst);
    }

    fn end(&self) {
        if !self.ended.swap(true, SeqCst) {
            BUSY.fetch_sub(1, SeqCst);
        }
    }
}

fn refuse_if_exiting() -> Result<()> {
    if lifecycle::is_exiting() {
        return Err(Reason::ProcessExiting.into());
    }
    Ok(())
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
    let mut handlers = Handlers::current();
    let task: Task = Box::new(move |free| {
        let outcome = panics::catch(|| task(&shared));
        free();
        shared.end();
        let _ = reply.send(outcome);
    });
    // Counted first, so that an exit either waits for the task or is seen here.
    BUSY.fetch_add(1, SeqCst);
    refuse_if_exiting().and_then(|()| dispatch(task)).inspect_err(|_| watch.end())?;
    let mut silence = Silence::default();
    let mut early = poll(&answer);
    loop {
        let answer = early.take().map_or_else(|| answer.recv_timeout(TICK), Ok);
        handlers.restore();
        exit::reregister_handler();
        if watch.progressed.swap(false, SeqCst) {
            silence = Silence::default();
        }
        match answer {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Timeout) if silence.may_go_on() => tick(&watch),
            Err(_) => {
                watch.stop();
                watch.end();
                ChildrenDeferred::end_all();
                return Err(Reason::DriverTimeout.with(&[&format_args!("{:?}", settings::get().timeout)]));
            }
        }
    }
}

/// [`supervise`] for a short task that reports no progress.
pub fn call<T: Send + 'static>(task: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    supervise(|_| task(), |_| ())
}

/// Looks for a message for a moment, without going to sleep.
fn poll<T>(receiver: &Receiver<T>) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < POLLING {
        if let Ok(message) = receiver.try_recv() {
            return Some(message);
        }
        std::thread::yield_now();
    }
    None
}

fn dispatch(task: Task) -> Result<()> {
    let idle = lock(&IDLE).pop();
    let thread = idle.map_or_else(spawn, Ok)?;
    thread.send(task).map_err(|_| Reason::DriverThreadGone.into())
}

fn spawn() -> Result<Sender<Task>> {
    let (sender, tasks) = mpsc::channel::<Task>();
    let own = sender.clone();
    let serve = move || {
        while let Some(task) = poll(&tasks).or_else(|| tasks.recv().ok()) {
            task(&|| lock(&IDLE).push(own.clone()));
        }
    };
    let builder = std::thread::Builder::new().name("magick-accel".into()).stack_size(STACK_BYTES);
    signals::blocked(|| builder.spawn(serve)).map_err(|error| Reason::NoThread.with(&[&error]))?;
    Ok(sender)
}
