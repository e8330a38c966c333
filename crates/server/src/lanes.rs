//! Sharing one device's memory and time, so that a huge job does not starve thumbnails.
//!
//! A call first takes memory for its images, and holds it until they have gone back. Light calls have a
//! quarter of the budget to themselves. It then takes a turn on the device, for its kernels alone. Long
//! calls never have all the turns.

use crate::gate::{Gate, Load, Pass};
use base::error::Result;

/// A call is *long* if its kernels take more nanoseconds than this. It is *light* if it is not long, and its images
/// take at most a sixteenth of the budget.
const SHORT: f64 = 50e6;

pub(crate) struct Lanes {
    light: Gate,
    heavy: Gate,
    long_turns: Gate,
    turns: Gate,
}

/// What a call asks of the device.
#[derive(Clone, Copy)]
pub(crate) struct Demand {
    pub bytes: usize,
    /// The nanoseconds for which the call is expected to keep its turn on the device.
    pub time: f64,
}

impl Lanes {
    /// `budget` is in bytes, and the device runs `turns` calls at once, which is at least two.
    pub fn new(budget: usize, turns: usize) -> Self {
        Self {
            light: Gate::new(Load { calls: 16, bytes: budget / 4 }),
            heavy: Gate::new(Load { calls: 8, bytes: budget - budget / 4 }),
            long_turns: Gate::new(Load { calls: turns - 1, bytes: 0 }),
            turns: Gate::new(Load { calls: turns, bytes: 0 }),
        }
    }

    pub fn memory(&self, demand: Demand, keep_waiting: &dyn Fn() -> Result<()>) -> Result<Pass<'_>> {
        let is_light = demand.time <= SHORT && demand.bytes <= self.light.most().bytes / 4;
        if is_light { &self.light } else { &self.heavy }.enter(demand.bytes, keep_waiting)
    }

    pub fn turn(
        &self,
        demand: Demand,
        keep_waiting: &dyn Fn() -> Result<()>,
    ) -> Result<impl Sized + use<'_>> {
        let long = (demand.time > SHORT).then(|| self.long_turns.enter(0, keep_waiting)).transpose()?;
        Ok((self.turns.enter(0, keep_waiting)?, long))
    }

    /// The most bytes that one call's images may have.
    pub fn most_bytes(&self) -> usize {
        self.heavy.most().bytes
    }

    pub fn budget(&self) -> usize {
        self.light.most().bytes + self.heavy.most().bytes
    }

    pub fn bytes_in_use(&self) -> usize {
        self.light.inside().bytes + self.heavy.inside().bytes
    }

    pub fn computing(&self) -> usize {
        self.turns.inside().calls
    }

    pub fn waiting(&self) -> usize {
        [&self.light, &self.heavy, &self.long_turns, &self.turns].map(Gate::waiting).iter().sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use base::error::Reason;

    #[test]
    fn huge_calls_leave_memory_and_a_turn_for_a_thumbnail() {
        let (lanes, impatient) = (Lanes::new(1600, 2), &|| Err(Reason::Cancelled.into()));
        let (huge, thumbnail) = (Demand { bytes: 1200, time: 1e10 }, Demand { bytes: 100, time: 1e6 });
        let _held = (lanes.memory(huge, impatient).unwrap(), lanes.turn(huge, impatient).unwrap());
        assert!(lanes.memory(Demand { bytes: 1, ..huge }, impatient).is_err());
        assert!(lanes.turn(huge, impatient).is_err());
        assert!(lanes.memory(thumbnail, impatient).is_ok() && lanes.turn(thumbnail, impatient).is_ok());
    }
}
