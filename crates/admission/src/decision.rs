//! The decision itself: whether a way of running a call beats its rival, which is the host or the built-in device.

use crate::checks::Check;
use crate::missed;
use crate::rates::{CAUTION, EXPECTED_CALLS, FIRST_LOOK, MS};
use base::error::{Error, Reason, Result};

/// A self-check that has still to be made.
#[derive(Clone, Copy)]
struct Due {
    price: f64,
    /// What this process's earlier calls would have saved, had it been made.
    missed: f64,
    /// Whether the cache folder would keep the verdict for later processes.
    is_kept: bool,
}

/// Why a call stays with its rival although it would save `saving`, or `None` if we should take it.
fn objection(saving: f64, check: Option<Due>) -> Option<Reason> {
    let is_paid_for =
        |due: Due| (saving + due.missed) * if due.is_kept { EXPECTED_CALLS } else { 1.0 } >= due.price;
    if saving <= 0.0 {
        Some(Reason::NoSaving)
    } else {
        (!check.is_none_or(is_paid_for)).then_some(Reason::SelfCheckTooCostly)
    }
}

fn declined(reason: Reason, time: f64, rival: f64, more: &str) -> Error {
    let error = Error::from(reason);
    error.reworded(format!("{error} (expected: {:.1} ms against {:.1} ms{more})", time / MS, rival / MS))
}

/// A process's first look for a verdict takes `FIRST_LOOK`. So this fails until its calls together would have saved that
/// much. Account 0 adds their savings up.
fn check_first_look(time: f64, rival: f64) -> Result<()> {
    let (saving, first_look) = (rival - CAUTION * time, missed::of(0));
    if saving > 0.0 && first_look.get() < FIRST_LOOK {
        first_look.set(first_look.get() + saving);
        if first_look.get() < FIRST_LOOK {
            return Err(declined(Reason::JobTooSmall, time, rival, ""));
        }
    }
    Ok(())
}

/// The part of [`weigh`] that needs no self-check, for a caller that would have to prepare for the rest.
pub fn glance(time: f64, rival: f64) -> Result<()> {
    if rival <= CAUTION * time {
        Err(declined(Reason::NoSaving, time, rival, ""))
    } else {
        check_first_look(time, rival)
    }
}

/// Fails with `NotWorthIt` unless a way that takes `time` should have the call, rather than one that takes `rival`.
/// `check` gives that way's self-check. If that has found a mismatch, this fails too.
pub fn weigh(time: f64, rival: f64, check: impl FnOnce() -> Result<Option<Check>>) -> Result<()> {
    check_first_look(time, rival)?;
    let saving = rival - CAUTION * time;
    let check = if saving > 0.0 { check()? } else { None };
    let unmade =
        check.map(|check| check.is_due().map(|is_due| is_due.then_some(check))).transpose()?.flatten();
    let due = unmade.as_ref().map(|check| {
        let (price, missed) = (check.price, missed::of(check.key).get());
        Due { price, missed, is_kept: saving + missed < price && process::cache::is_writable() }
    });
    let objection = objection(saving, due);
    if let Some((check, due)) = unmade.zip(due) {
        // A check that reaches no lasting verdict is made again, and must then be paid for again.
        missed::of(check.key).set(objection.map_or(0.0, |_| due.missed + saving));
    }
    let Some(reason) = objection else { return Ok(()) };
    let check = due.map_or(String::new(), |due| {
        let unkept = if due.is_kept { "" } else { ", whose verdict the cache folder cannot keep" };
        format!(", and {:.0} ms for the check{unkept}", due.price / MS)
    });
    Err(declined(reason, time, rival, &check))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_check_is_paid_for_by_the_call_by_what_was_missed_or_by_later_processes() {
        let due = |missed, is_kept| Some(Due { price: 30.0, missed, is_kept });
        for (saving, check, expected) in [
            (0.0, None, Some(Reason::NoSaving)),
            (-1.0, due(1e9, true), Some(Reason::NoSaving)),
            (1.0, None, None),
            (20.0, due(0.0, false), Some(Reason::SelfCheckTooCostly)),
            (20.0, due(10.0, false), None),
            (40.0, due(0.0, false), None),
            (5.0, due(0.0, true), None),
            (1.0, due(0.0, true), Some(Reason::SelfCheckTooCostly)),
        ] {
            assert_eq!(objection(saving, check), expected, "{saving}");
        }
    }
}
