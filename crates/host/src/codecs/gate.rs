//! What a codec's call has to pass before it may run: admission, and the self-check. Times are in nanoseconds.

use crate::kind;
use crate::magick::Image;
use crate::self_check::{self, Running};
use base::error::{Reason, Result, decline_if};
use base::settings::{self, Mode};
use executor::{CallKind, Pipeline};
use jpeg::Division;
use process::{cgroup, rlimits, threads};

/// What a self-check takes.
const CHECK_TIME: f64 = 2e6;

/// What it takes to set a call up, however small its image is.
const SETUP_TIME: f64 = 1e5;

/// Each thread sets up an object of the codec's library, and so needs this many times the work that a kernel's does.
const THREAD_PRICE: f64 = 3.0;

/// The memory that a codec may take beyond what the host's would.
const WORKING_BYTES: usize = 16 << 20;

/// A thread's buffers take this much for each column of the image. Those of all threads stay within the second figure, or
/// else within a byte for every three pixels.
const COLUMN_BYTES: usize = 140;
const BUFFER_BYTES: usize = 9 << 20;

pub(super) struct Call<'a> {
    /// The operation's name, and the choices that select what it does.
    pub formula: String,
    /// Gives a hash of the coder's code and of its library's.
    pub code: &'a dyn Fn() -> u64,
    pub host_time: f64,
    /// Our time on one thread, and the part of it that threads can share.
    pub time: f64,
    pub shared_time: f64,
    /// Whether sharing the work makes more of it, so that only idle cores should.
    pub needs_idle_cores: bool,
    /// The most bytes that it allocates in place of some which the host has reserved, but will now never touch.
    pub replacing_bytes: usize,
}

impl Call<'_> {
    /// Declines a small call before the host is looked at, which takes a millisecond the first time.
    pub fn glance(&self) -> Result<()> {
        let is_weighed = settings::get().mode != Mode::Always && !self_check::is_running();
        if is_weighed { executor::glance(SETUP_TIME + self.time, self.host_time) } else { Ok(()) }
    }

    /// Fails unless the call should run, and otherwise says how to divide it. `check` says how our result differs from the
    /// host's on a test image.
    pub fn admit(
        &self,
        image: &Image,
        pipeline: &mut Pipeline,
        check: impl FnOnce() -> Result<Option<String>>,
    ) -> Result<Division> {
        let (host, settings) = (image.host, settings::get());
        let (is_weighed, is_finely_cut) =
            (settings.mode != Mode::Always, settings.testing.slab_rows.is_some());
        let (width, height) = image.size();
        let most = (BUFFER_BYTES.max(width * height / 3) / (COLUMN_BYTES * width)).max(1);
        let threads = match is_finely_cut {
            true => host.thread_limit().unwrap_or(3),
            false => threads::for_work(self.shared_time / THREAD_PRICE, host.thread_limit()).min(most),
        };
        let time = SETUP_TIME + self.time - self.shared_time + self.shared_time / threads as f64;
        let code = || kind::code(host, &[]) ^ (self.code)();
        let description = kind::description(&self.formula, image);
        let kind = CallKind { description, code: &code, price: CHECK_TIME, builtin_price: CHECK_TIME };
        let times = is_weighed.then_some((time, self.host_time));
        let verdict = pipeline.decide_on_codec(times, (!settings.testing.skips_checks).then_some(&kind))?;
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
        Ok(match is_finely_cut {
            true => Division::finely_among(threads),
            false if self.needs_idle_cores && is_weighed => Division::among(threads::on_idle_cores(threads)),
            false => Division::among(threads),
        })
    }
}
