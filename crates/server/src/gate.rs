//! A queue for something scarce. Those who came first go first, so small calls cannot starve a large one.

use base::error::{Reason, Result};
use base::limits::MAX_WAITING_CALLS;
use base::lock;
use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

/// How often a waiting client is told that we are still there. It is well within the shortest timeout that a client
/// can have.
pub(crate) const TICK: Duration = Duration::from_millis(40);

pub(crate) struct Gate {
    /// The most that may be inside at once.
    most: Load,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Load {
    pub calls: usize,
    pub bytes: usize,
}

#[derive(Default)]
struct State {
    inside: Load,
    waiting: VecDeque<u64>,
    tickets: u64,
}

/// The right to be inside, until it is dropped.
pub(crate) struct Pass<'a> {
    gate: &'a Gate,
    bytes: usize,
}

/// A place in the queue, which is given up when it is dropped.
struct Ticket<'a>(&'a Gate, u64);

impl Gate {
    pub fn new(most: Load) -> Self {
        Self { most, state: Mutex::default(), changed: Condvar::new() }
    }

    /// Waits for a place and for `bytes`. `keep_waiting` is called at each tick, and gives up by failing.
    pub fn enter(&self, bytes: usize, keep_waiting: &dyn Fn() -> Result<()>) -> Result<Pass<'_>> {
        if bytes > self.most.bytes {
            return Err(Reason::ServerMemoryBudget.into());
        }
        let ticket = self.queue()?;
        let is_blocked = |State { inside, waiting, .. }: &mut State| {
            waiting[0] != ticket.1
                || inside.calls == self.most.calls
                || bytes > self.most.bytes - inside.bytes
        };
        loop {
            let waited = self.changed.wait_timeout_while(lock(&self.state), TICK, is_blocked);
            let (mut state, wait) = waited.unwrap_or_else(PoisonError::into_inner);
            if !wait.timed_out() {
                state.inside = Load { calls: state.inside.calls + 1, bytes: state.inside.bytes + bytes };
                drop(state);
                return Ok(Pass { gate: self, bytes });
            }
            drop(state);
            keep_waiting()?;
        }
    }

    fn queue(&self) -> Result<Ticket<'_>> {
        let mut state = lock(&self.state);
        if state.waiting.len() == MAX_WAITING_CALLS {
            return Err(Reason::ServerQueueFull.into());
        }
        state.tickets += 1;
        let number = state.tickets;
        state.waiting.push_back(number);
        Ok(Ticket(self, number))
    }

    pub fn most(&self) -> Load {
        self.most
    }

    pub fn inside(&self) -> Load {
        lock(&self.state).inside
    }

    pub fn waiting(&self) -> usize {
        lock(&self.state).waiting.len()
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).waiting.retain(|&number| number != self.1);
        self.0.changed.notify_all();
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.gate.state);
        state.inside = Load { calls: state.inside.calls - 1, bytes: state.inside.bytes - self.bytes };
        self.gate.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use base::error::Kind;

    fn impatient() -> Result<()> {
        Err(Reason::Cancelled.into())
    }

    fn await_queue(gate: &Gate, length: usize) {
        while gate.waiting() < length {
            std::thread::yield_now();
        }
    }

    #[test]
    fn both_limits_hold_and_passes_come_back() {
        let gate = Gate::new(Load { calls: 2, bytes: 10 });
        assert_eq!(gate.enter(11, &impatient).err().unwrap().kind, Kind::Unsupported);
        let first = gate.enter(6, &impatient).unwrap();
        assert!(gate.enter(5, &impatient).is_err());
        let second = gate.enter(4, &impatient).unwrap();
        assert!(gate.enter(0, &impatient).is_err());
        drop((first, second));
        assert_eq!((gate.inside(), gate.waiting()), (Load::default(), 0));
    }

    #[test]
    fn a_small_call_does_not_overtake_a_large_one() {
        let gate = Gate::new(Load { calls: 9, bytes: 10 });
        let first = gate.enter(1, &impatient).unwrap();
        std::thread::scope(|scope| {
            let large = scope.spawn(|| gate.enter(10, &|| Ok(())).is_ok());
            await_queue(&gate, 1);
            let overtook = gate.enter(1, &impatient).is_ok();
            drop(first);
            assert!(large.join().unwrap() && !overtook);
        });
    }

    #[test]
    fn a_full_queue_declines_at_once() {
        let gate = Gate::new(Load { calls: 1, bytes: 0 });
        let first = gate.enter(0, &impatient).unwrap();
        std::thread::scope(|scope| {
            for _ in 0..MAX_WAITING_CALLS {
                scope.spawn(|| gate.enter(0, &|| Ok(())).map(drop).unwrap());
            }
            await_queue(&gate, MAX_WAITING_CALLS);
            let refusal = gate.enter(0, &impatient).err().map(|error| error.to_string());
            drop(first);
            assert_eq!(refusal.unwrap(), "the server's queue is full");
        });
    }
}
