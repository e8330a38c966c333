//! Turns records into calls, and says which call each thread was working on at each moment.
//!
//! The host's functions call each other, and an inner one counts as part of the outer one. There are two exceptions,
//! whose time is taken out of the outer call: a function that we made an attempt at, and an encoder's quantizing. So
//! `ExtentImage` and the `CompositeImage` that we ran for it are two calls. A declined `BlurImage` and the
//! `MorphologyImage` that does its work are one. Whatever happens during an attempt, such as a self-check, is its own.

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use std::collections::HashMap;
use std::ops::Range;
use trace::{DiskCache, Event, Outcome, Record, Role};

pub struct Call {
    pub function: String,
    pub role: Role,
    /// The operation that we tried, if any.
    pub operation: Option<String>,
    pub outcome: Option<Outcome>,
    pub has_returned: bool,
}

/// A time during which one thread worked on one call.
pub struct Span {
    pub time: Range<u64>,
    /// A place among the calls.
    pub call: usize,
}

/// A function that a thread is in.
struct Frame {
    /// The call that its time goes to.
    call: usize,
    /// The function's name and role, for as long as that call is an outer function's.
    folded: Option<(String, Role)>,
    /// A program that calls the module or the pixel API makes attempts outside any hooked function.
    ends_with_attempt: bool,
}

#[derive(Default)]
struct Thread {
    frames: Vec<Frame>,
    /// The attempts that have begun and not ended. A progress monitor can begin a second.
    attempts: usize,
    /// The time of its last record.
    since: u64,
    /// When its process was first found to be gone.
    died: Option<u64>,
}

#[derive(Default)]
pub struct Timeline {
    calls: Vec<Call>,
    spans: Vec<Span>,
    /// The threads that are in some function, by their process and their own number.
    threads: HashMap<(i32, i32), Thread>,
    pub disk_caches: Vec<DiskCache>,
}

impl Timeline {
    pub fn add(&mut self, record: Record) {
        let key = (record.process, record.thread);
        let mut thread = self.threads.remove(&key).unwrap_or_default();
        self.advance(&mut thread, record.time);
        match record.event {
            Event::DiskCache(cache) => self.disk_caches.push(cache),
            Event::Attempt(operation) if thread.attempts == 0 => self.attempt(&mut thread, operation),
            Event::Attempt(_) => thread.attempts += 1,
            Event::Outcome(outcome) if thread.attempts == 1 => self.conclude(&mut thread, outcome),
            Event::Outcome(_) => thread.attempts = thread.attempts.saturating_sub(1),
            _ if thread.attempts > 0 => {}
            Event::Enter(function, role) => self.enter(&mut thread, function, role),
            Event::Leave => self.leave(&mut thread),
        }
        if !thread.frames.is_empty() {
            self.threads.insert(key, thread);
        }
    }

    /// A killed process writes no last record. This keeps its call from lasting until the whole command ends.
    pub fn note_deaths(&mut self) {
        for (&(process, _), thread) in &mut self.threads {
            if Pid::from_raw(process).is_some_and(|process| test_kill_process(process) == Err(Errno::SRCH)) {
                thread.died.get_or_insert_with(trace::now);
            }
        }
    }

    /// Ends the calls that have not returned.
    pub fn finish(mut self, time: u64) -> (Vec<Call>, Vec<Span>) {
        for mut thread in std::mem::take(&mut self.threads).into_values() {
            let end = thread.died.unwrap_or(time);
            self.advance(&mut thread, end);
        }
        (self.calls, self.spans)
    }

    fn advance(&mut self, thread: &mut Thread, time: u64) {
        if let Some(frame) = thread.frames.last() {
            self.spans.push(Span { time: thread.since..time, call: frame.call });
        }
        (thread.since, thread.died) = (time, None);
    }

    fn new_call(&mut self, function: String, role: Role) -> usize {
        self.calls.push(Call { function, role, operation: None, outcome: None, has_returned: false });
        self.calls.len() - 1
    }

    fn enter(&mut self, thread: &mut Thread, function: String, role: Role) {
        let outer = thread.frames.last().map(|frame| frame.call);
        let makes_palette = |outer: usize| role == Role::Quantizes && self.calls[outer].role == Role::Writes;
        let (call, folded) = match outer {
            Some(outer) if !makes_palette(outer) => (outer, Some((function, role))),
            _ => (self.new_call(function, role), None),
        };
        thread.frames.push(Frame { call, folded, ends_with_attempt: false });
    }

    /// The child of a `fork` may leave a function that it never entered.
    fn leave(&mut self, thread: &mut Thread) {
        if let Some(Frame { call, folded: None, .. }) = thread.frames.pop() {
            self.calls[call].has_returned = true;
        }
    }

    fn attempt(&mut self, thread: &mut Thread, operation: String) {
        let role =
            |frame: &Frame| frame.folded.as_ref().map_or(self.calls[frame.call].role, |folded| folded.1);
        if thread.frames.last().map(role) != Some(Role::Hooked) {
            let call = self.new_call(operation.clone(), Role::Hooked);
            thread.frames.push(Frame { call, folded: None, ends_with_attempt: true });
        }
        let Some(frame) = thread.frames.last_mut() else { return };
        if let Some((function, role)) = frame.folded.take() {
            frame.call = self.new_call(function, role);
        }
        self.calls[frame.call].operation = Some(operation);
        thread.attempts = 1;
    }

    fn conclude(&mut self, thread: &mut Thread, outcome: Outcome) {
        thread.attempts = 0;
        let Some(frame) = thread.frames.last() else { return };
        self.calls[frame.call].outcome = Some(outcome);
        if frame.ends_with_attempt {
            self.leave(thread);
        }
    }
}
