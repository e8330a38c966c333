//! Turns records into calls, and says which call each thread was working on at each moment.
//!
//! The host's functions call each other, and an inner one counts as part of the outer one. There are two exceptions,
//! whose time is taken out of the outer call: a function that we made an attempt at, and an encoder's quantizing. So
//! `ExtentImage` and the `CompositeImage` that we ran for it are two calls. A declined `BlurImage` and the
//! `MorphologyImage` that does its work are one. So are the two if both declined for the same reason.
//! Whatever happens during an attempt, such as a self-check, is the attempt's own.

use process::trace::{DiskCache, Event, Outcome, Record, Role};
use procfs_core::FromRead;
use procfs_core::process::Stat;
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use std::collections::HashMap;
use std::ops::Range;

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
    /// The call's index in the timeline's list of calls.
    pub call: usize,
}

/// A function that a thread is in.
struct Frame {
    /// The call that its time goes to.
    call: usize,
    /// The function's own name and role, while its time is counted as part of an outer function's call.
    folded: Option<(String, Role)>,
}

#[derive(Default)]
struct Thread {
    frames: Vec<Frame>,
    /// The operations of the attempts that have begun and not ended. A progress monitor can begin a second.
    attempts: Vec<String>,
    /// The end of its last span.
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
        // In another PID namespace, a process only seems to be gone.
        thread.died = None;
        match record.event {
            Event::DiskCache(cache) => self.disk_caches.push(cache),
            Event::Attempt(operation) => {
                if thread.attempts.is_empty() {
                    self.advance(&mut thread, record.time);
                }
                thread.attempts.push(operation);
            }
            Event::Outcome(outcome) => {
                if let Some(operation) = thread.attempts.pop().filter(|_| thread.attempts.is_empty()) {
                    self.conclude(&mut thread, operation, Some(outcome), record.time);
                }
            }
            Event::Prepared => _ = thread.attempts.pop(),
            _ if !thread.attempts.is_empty() => {}
            Event::Enter(function, role) => self.enter(&mut thread, function, role, record.time),
            Event::Leave => self.leave(&mut thread, record.time),
        }
        if !thread.frames.is_empty() || !thread.attempts.is_empty() {
            self.threads.insert(key, thread);
        }
    }

    /// A killed process writes no last record. This keeps its call from lasting until the whole command ends.
    pub fn note_deaths(&mut self) {
        for (&(process, _), thread) in &mut self.threads {
            if thread.died.is_none() && has_ended(process) {
                thread.died.get_or_insert_with(process::trace::now);
            }
        }
    }

    /// Ends the calls that have not returned.
    pub fn finish(mut self, time: u64) -> (Vec<Call>, Vec<Span>) {
        for mut thread in std::mem::take(&mut self.threads).into_values() {
            let end = thread.died.unwrap_or(time);
            match thread.attempts.first().cloned() {
                Some(operation) => self.conclude(&mut thread, operation, None, end),
                None => self.advance(&mut thread, end),
            }
        }
        (self.calls, self.spans)
    }

    /// Gives the thread's time so far to the call that it is in.
    fn advance(&mut self, thread: &mut Thread, time: u64) {
        if let Some(frame) = thread.frames.last() {
            self.spans.push(Span { time: thread.since..time, call: frame.call });
        }
        thread.since = time;
    }

    fn new_call(&mut self, function: String, role: Role) -> usize {
        self.calls.push(Call { function, role, operation: None, outcome: None, has_returned: false });
        self.calls.len() - 1
    }

    fn enter(&mut self, thread: &mut Thread, function: String, role: Role, time: u64) {
        self.advance(thread, time);
        let outer = thread.frames.last().map(|frame| frame.call);
        let (call, folded) = match outer {
            Some(outer) => (outer, Some((function, role))),
            None => (self.new_call(function, role), None),
        };
        thread.frames.push(Frame { call, folded });
    }

    /// The child of a `fork` may leave a function that it never entered.
    fn leave(&mut self, thread: &mut Thread, time: u64) {
        self.advance(thread, time);
        if let Some(Frame { call, folded: None }) = thread.frames.pop() {
            self.calls[call].has_returned = true;
        }
    }

    /// Finds the call that an attempt was for. There is no outcome if the process ended first.
    fn conclude(&mut self, thread: &mut Thread, operation: String, outcome: Option<Outcome>, time: u64) {
        let is_hooked = |frame: &&mut Frame| {
            frame.folded.as_ref().map_or(self.calls[frame.call].role, |folded| folded.1) == Role::Hooked
        };
        let call = match thread.frames.last_mut().filter(is_hooked) {
            Some(frame) if have_one_reason(&self.calls[frame.call].outcome, &outcome) => return,
            Some(frame) => {
                if let Some((function, role)) = frame.folded.take() {
                    frame.call = self.new_call(function, role);
                }
                frame.call
            }
            // The program has called the module or the pixel API.
            None => {
                let call = self.new_call(operation.clone(), Role::Hooked);
                self.calls[call].has_returned = outcome.is_some();
                call
            }
        };
        (self.calls[call].operation, self.calls[call].outcome) = (Some(operation), outcome);
        self.spans.push(Span { time: thread.since..time, call });
        thread.since = time;
    }
}

fn have_one_reason(a: &Option<Outcome>, b: &Option<Outcome>) -> bool {
    matches!((a, b), (Some(Outcome::Declined(a)), Some(Outcome::Declined(b))) if a.to_string() == b.to_string())
}

/// Whether a process is gone, or only waits for its parent to collect it.
fn has_ended(process: i32) -> bool {
    Pid::from_raw(process).is_some_and(|process| test_kill_process(process) == Err(Errno::SRCH))
        || Stat::from_file(format!("/proc/{process}/stat")).is_ok_and(|stat| stat.state == 'Z')
}

#[cfg(test)]
mod tests {
    use super::*;
    use rustix::process::{WaitId, WaitIdOptions, waitid};

    /// Whether a call that a process has entered is taken to last until the command ends.
    fn lasts(process: u32) -> bool {
        let mut timeline = Timeline::default();
        let event = Event::Enter("Read".into(), Role::Reads);
        timeline.add(Record { process: process as i32, thread: 1, time: 0, event });
        timeline.note_deaths();
        timeline.finish(u64::MAX).1[0].time.end == u64::MAX
    }

    #[test]
    fn a_call_ends_with_its_process_even_if_nobody_collects_that() {
        assert!(lasts(std::process::id()));
        let mut child = std::process::Command::new("true").spawn().unwrap();
        waitid(WaitId::Pid(Pid::from_child(&child)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT).unwrap();
        assert!(!lasts(child.id()));
        child.wait().unwrap();
        assert!(!lasts(child.id()));
    }
}
