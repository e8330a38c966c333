//! What a codec's call has to pass before it may run: admission, and the self-check. Times are in nanoseconds.

use crate::kind;
use crate::magick::Host;
use crate::self_check::{self, Running};
use base::error::{Reason, Result, decline_if};
use base::settings::{self, Mode};
use executor::{CallKind, Pipeline};
use process::{cgroup, rlimits, threads};

/// What it takes to set a call up, however small its image is.
const SETUP_TIME: f64 = 1e5;

/// Each thread sets up a codec's tables, and so needs this many times the work that a kernel's does.
const THREAD_PRICE: f64 = 3.0;

/// The memory that a codec may take beyond what the host's would.
const WORKING_BYTES: usize = 16 << 20;

pub(super) struct Call<'a> {
    /// Gives a hash of the coder's code and of its library's.
    pub code: &'a dyn Fn() -> u64,
    pub host_time: f64,
    /// Our time on one thread, and the part of it that threads can share.
    pub time: f64,
    pub shared_time: f64,
    /// What its self-check takes.
    pub check_time: f64,
    pub most_threads: usize,
    /// The most bytes that it allocates in place of some which the host has reserved, but will now never touch.
    pub replacing_bytes: usize,
}

/// Whether a call runs only if it pays.
pub(super) fn is_weighed() -> bool {
    settings::get().mode != Mode::Always
}

/// Whether a test has asked for even a tiny image to be cut up, and shared among threads.
pub(super) fn is_finely_cut() -> bool {
    settings::get().testing.slab_rows.is_some()
}

/// The threads for work that takes one of them this long.
pub(super) fn threads_for(host: &Host, time: f64) -> usize {
    match is_finely_cut() {
        true => host.thread_limit().unwrap_or(3),
        false => threads::for_work(time / THREAD_PRICE, host.thread_limit()),
    }
}

/// Fails unless the process may fill so many more bytes.
pub(super) fn check_memory(bytes: usize) -> Result<()> {
    cgroup::check_memory(WORKING_BYTES + bytes).and_then(|()| rlimits::check_call(bytes))
}

impl Call<'_> {
    /// Declines a small call before the host is looked at, which takes a millisecond the first time.
    pub fn glance(&self) -> Result<()> {
        let is_weighed = is_weighed() && !self_check::is_running();
        if is_weighed { executor::glance(SETUP_TIME + self.time, self.host_time) } else { Ok(()) }
    }

    /// Fails unless the call should run, and otherwise gives its number of threads. `description` names its kind, and `check`
    /// says how our result differs from the host's on a test image.
    pub fn admit(
        &self,
        host: &'static Host,
        description: String,
        pipeline: &mut Pipeline,
        check: impl FnOnce() -> Result<Option<String>>,
    ) -> Result<usize> {
        let threads = threads_for(host, self.shared_time).min(self.most_threads);
        let time = SETUP_TIME + self.time - self.shared_time + self.shared_time / threads as f64;
        let code = || kind::code(host, &[]) ^ (self.code)();
        let kind =
            CallKind { description, code: &code, price: self.check_time, builtin_price: self.check_time };
        let kind = (!settings::get().testing.skips_checks).then_some(&kind);
        let verdict = pipeline.decide_on_codec((time, self.host_time), is_weighed(), kind)?;
        // Nothing overwrites our buffers.
        decline_if(host.shreds(), Reason::PolicyShreds)?;
        // At the very worst those bytes are a few more than the host would have touched.
        cgroup::check_memory(WORKING_BYTES + self.replacing_bytes / 8)?;
        rlimits::check_call(self.replacing_bytes)?;
        if let Some(verdict) = verdict
            && verdict.is_due()?
        {
            let _running = Running::begin();
            verdict.conclude(check().map_err(self_check::unmade)?)?;
        }
        Ok(threads)
    }
}
