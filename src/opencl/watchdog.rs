//! Threads that talk to the driver, so that the caller can give up on one that never answers.

use super::exit;
use super::signals::{self, ChildrenDeferred, Handlers};
use crate::error::{Error, Kind, Result, lock};
use crate::{panics, settings};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// How often the caller wakes. Counting ticks, not reading a clock, forgives a suspended process.
const TICK: Duration = Duration::from_millis(20);

/// Waking a thread takes as long as a small kernel, so both sides stay awake for this long.
const POLLING: Duration = Duration::from_micros(400);

/// A driver that keeps a core busy gets this many timeouts. It may be compiling on a loaded machine,
/// or it may be spinning for ever.
const SLOWNESS_ALLOWED: u32 = 10;

/// Compilers recurse deeply, and the host's thread may have a small stack.
const STACK_BYTES: usize = 16 << 20;

/// A task, given what to call once its thread is free for the next.
type Task = Box<dyn FnOnce(&dyn Fn()) + Send>;

static IDLE: Mutex<Vec<Sender<Task>>> = Mutex::new(Vec::new());

/// The tasks that have neither ended nor been given up on.
static BUSY: AtomicUsize = AtomicUsize::new(0);

/// Counts the progress of all tasks.
static BEATS: AtomicUsize = AtomicUsize::new(0);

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
            return Err(Error::new(Kind::Cancelled, "cancelled"));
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
    if exit::has_begun() {
        return Err(Error::no_device("the process is exiting"));
    }
    Ok(())
}

/// How long a task has shown no progress.
#[derive(Default)]
struct Silence {
    ticks: u32,
    /// Those of the ticks during which the driver was computing, waiting for a core, or serving others.
    excused: u32,
    beats: usize,
}

impl Silence {
    /// Counts a tick, and says whether the wait goes on.
    fn is_bearable(&mut self) -> bool {
        let timeout = settings::get().timeout;
        self.ticks += 1;
        // A task may be queued behind another that is getting on.
        let beats = BEATS.load(SeqCst);
        if std::mem::replace(&mut self.beats, beats) != beats {
            self.excused = self.ticks;
        }
        let counted = TICK * (self.ticks - self.excused);
        if counted > timeout / 2 && self.ticks.is_multiple_of(2) && driver_is_running() {
            self.excused = self.ticks.min(self.excused + 2);
        }
        counted < timeout && TICK * self.ticks < timeout * SLOWNESS_ALLOWED
    }
}

/// Whether a thread of ours, or one of the driver's (they inherit the name), is ready to run.
fn driver_is_running() -> bool {
    std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten().any(|thread| {
        let status = std::fs::read_to_string(thread.path().join("stat")).unwrap_or_default();
        status.contains(" (magick-accel") && status.contains(") R ")
    })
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
        exit::overtake_handlers();
        if watch.progressed.swap(false, SeqCst) {
            silence = Silence::default();
        }
        match answer {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Timeout) if silence.is_bearable() => tick(&watch),
            Err(_) => {
                watch.stop();
                watch.end();
                ChildrenDeferred::end_all();
                let reason = format!("the driver did not answer within {:?}", settings::get().timeout);
                return Err(Error::new(Kind::Abandoned, reason));
            }
        }
    }
}

/// Waits for every task, for as long as its caller would.
pub(super) fn wait_until_idle() {
    wait_while(|| true);
}

/// Waits while `condition` holds and the driver is computing, unless this is the driver's thread.
pub(super) fn wait_for_running_driver(condition: impl Fn() -> bool) {
    let is_drivers =
        || std::fs::read("/proc/thread-self/comm").is_ok_and(|name| name.starts_with(b"magick-accel"));
    wait_while(|| condition() && !is_drivers() && driver_is_running());
}

fn wait_while(condition: impl Fn() -> bool) {
    let mut silence = Silence::default();
    while BUSY.load(SeqCst) > 0 && condition() && silence.is_bearable() {
        std::thread::sleep(TICK);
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
    thread.send(task).map_err(|_| Error::failed("a driver thread has gone"))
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
    signals::blocked(|| builder.spawn(serve))
        .map_err(|error| Error::failed(format!("cannot start a thread: {error}")))?;
    Ok(sender)
}
