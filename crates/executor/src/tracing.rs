//! Tells `magick-accel profile` when each attempt begins, and how it ends. In any other run this does nothing.

use base::error::Error;
use plans::Report;
use process::trace::{Event, Outcome};

pub(crate) fn begin(operation: &str) {
    process::trace::write(|| Event::Attempt(operation.into()));
}

/// A call that needed no device has no report.
pub(crate) fn end(outcome: Result<Option<&Report>, &Error>) {
    process::trace::write(|| {
        Event::Outcome(match outcome {
            Ok(report) => Outcome::Ran {
                device: report.map(|report| report.device.clone()),
                is_served: report.is_some_and(|report| report.is_served),
                has_driver: report.is_some_and(|report| report.schedule.is_some()),
            },
            Err(error) => Outcome::Declined(error.clone()),
        })
    });
}

pub(crate) fn end_preparing() {
    process::trace::write(|| Event::Prepared);
}
