//! Adds each call to the counts of `magick-accel stats`, with the time that it took and the time that it spared the host.

use base::error::{Error, Kind};
use plans::Report;
use process::counts::{self, Outcome, Place, Sums};
use std::cell::Cell;
use std::time::{Duration, Instant};

/// How long the host's own code would have taken for a call.
#[derive(Clone, Copy, Default)]
pub enum HostTime {
    /// The call takes the place of none of the host's, as in the pixel API. It then counts as neither a gain nor a loss.
    #[default]
    Unknown,
    /// So many nanoseconds, by the cost model.
    Absolute(f64),
    /// So many times as long as our own work. A codec's time depends on the picture, in much the same way on both sides.
    Relative(f64),
}

// All the time that this thread has counted so far.
thread_local!(static COUNTED: Cell<Duration> = const { Cell::new(Duration::ZERO) });

/// The clock of one call. It leaves out the calls within this one, which are counted by themselves.
pub(crate) struct Clock {
    pub began: Instant,
    counted_before: Duration,
}

impl Clock {
    pub fn start() -> Self {
        Self { began: Instant::now(), counted_before: COUNTED.get() }
    }

    /// Counts the call. One that needed no device has no report.
    pub fn stop(self, operation: &str, outcome: Result<Option<&Report>, &Error>, host_time: HostTime) {
        let spent = self.began.elapsed().saturating_sub(COUNTED.get() - self.counted_before);
        COUNTED.set(COUNTED.get() + spent);
        let spared = match (outcome, host_time) {
            (Err(_), _) => 0,
            (Ok(Some(_)), HostTime::Absolute(time)) => time as u64,
            (Ok(Some(report)), HostTime::Relative(ratio)) => {
                (ratio * report.elapsed.min(spent).as_nanos() as f64) as u64
            }
            (Ok(_), _) => spent.as_nanos() as u64,
        };
        let outcome = match outcome {
            Ok(None) => Outcome::Ran(Place::Nowhere),
            Ok(Some(report)) if report.is_served => Outcome::Ran(Place::Server),
            Ok(Some(report)) if report.schedule.is_some() => Outcome::Ran(Place::Driver),
            Ok(Some(_)) => Outcome::Ran(Place::Builtin),
            Err(error) if error.kind == Kind::Unfinished => Outcome::Failed(error.reason()),
            Err(error) => Outcome::Declined(error.reason()),
        };
        counts::add(operation, outcome, Sums { calls: 1, spent: spent.as_nanos() as u64, spared });
    }
}
