//! A codec's self-check has the host's own coder read or write a small image twice, once with us and once without. Each
//! such run is a *trial*. It passes through the same hooks as any call, but is neither weighed nor logged.

use base::error::{Reason, Result};
use base::{log, panics, settings};
use executor::Pipeline;
use std::cell::RefCell;
use std::fmt::Arguments;
use xxhash_rust::xxh3::xxh3_64;

struct Trial {
    is_ours: bool,
    /// How our attempts have ended. One success is enough.
    outcome: Option<Result<()>>,
}

thread_local!(static TRIAL: RefCell<Option<Trial>> = const { RefCell::new(None) });

pub(super) fn is_on() -> bool {
    TRIAL.try_with(|trial| trial.borrow().is_some()).unwrap_or(false)
}

/// Whether this is the trial without us.
pub(super) fn is_the_hosts() -> bool {
    is_on() && TRIAL.with_borrow(|trial| trial.as_ref().is_some_and(|trial| !trial.is_ours))
}

/// Makes one call of the operation `name`, and says whether that succeeded. It is logged, unless it is a trial.
pub(super) fn attempt(name: &str, mut call: impl FnMut(&mut Pipeline) -> Result<()>) -> bool {
    if !is_on() {
        return executor::attempt(name, call).is_ok();
    }
    !is_the_hosts() && {
        let outcome = panics::catch(|| call(&mut Pipeline::default()));
        note(outcome.clone());
        outcome.is_ok()
    }
}

/// Records how an attempt has ended, if it was part of a trial.
pub(super) fn note(outcome: Result<()>) {
    _ = TRIAL.try_with(|trial| {
        if let Some(trial) =
            trial.borrow_mut().as_mut().filter(|trial| !matches!(trial.outcome, Some(Ok(()))))
        {
            trial.outcome = Some(outcome);
        }
    });
}

/// What `run` gives with us, and without. It fails if we did not run.
pub(super) fn both_ways<T>(run: impl Fn() -> Result<T>) -> Result<(T, T)> {
    let hold = |is_ours| {
        TRIAL.set(Some(Trial { is_ours, outcome: None }));
        let result = panics::catch(&run);
        (result, TRIAL.take().and_then(|trial| trial.outcome))
    };
    let (theirs, (ours, outcome)) = (hold(false).0?, hold(true));
    outcome.unwrap_or(Err(Reason::HostFunctionFailed.into()))?;
    Ok((ours?, theirs))
}

pub(super) fn difference(ours: &[u8], theirs: &[u8]) -> Option<String> {
    let same = ours.iter().zip(theirs).take_while(|(ours, theirs)| ours == theirs).count();
    (ours != theirs).then(|| format!("the files differ after {same} of {} bytes", theirs.len()))
}

pub(super) fn random(place: [usize; 3]) -> u64 {
    xxh3_64(bytemuck::bytes_of(&place))
}

/// A byte of a patchwork: noise, a ramp through every value, and flat parts.
pub(super) fn byte(x: usize, y: usize, channel: usize) -> u8 {
    match (x / 32 + y / 16) % 3 {
        0 => random([x, y, channel]) as u8,
        1 => (x % 16 + 16 * y + 85 * channel) as u8,
        _ => random([x / 32, y / 16, channel]) as u8,
    }
}

/// Adds a line to the log, beside the one that says how a call has ended.
pub(super) fn remark(text: Arguments<'_>) {
    if settings::get().log && !is_on() {
        log::line(text);
    }
}
