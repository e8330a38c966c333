//! Keeping a call within the room that the host's own code would have had: its limits, its policy, and the process's cap
//! on memory.

use super::forecast::{Forecast, Held, Layout, Outcome};
use super::{Input, Place, Request};
use crate::magick::{Image, Owned, Store};
use base::error::{Reason, Result, decline_if};
use pages::pixel_caches::for_a_result;
use plans::Work;
use process::{cgroup, rlimits};

/// The buffer through which pixels travel to a GPU or to the server.
const STAGING_BYTES: usize = 32 << 20;

/// What the built-in device takes for its tables, its bands and its threads.
const BUILTIN_BYTES: usize = 16 << 20;

impl Request<'_> {
    /// Says how the host's own code comes by the next result, where that is not the usual way. `replay` returns the
    /// result's cache. Call this once for each way that the host might take: they must all agree, or the call declines.
    pub(crate) fn host_allocates(&mut self, replay: impl FnOnce(&mut Forecast) -> Held) -> Result<()> {
        self.forecast(replay).map(|outcome| self.expects(outcome))
    }

    /// [`Self::host_allocates`] for an outcome that [`Self::forecast`] has given earlier.
    pub(crate) fn expects(&mut self, outcome: Outcome) {
        self.outcomes.push(outcome);
    }

    /// Replays the host's allocations against what is left of its limits, and returns where the result would lie.
    pub(crate) fn forecast(&self, replay: impl FnOnce(&mut Forecast) -> Held) -> Result<Outcome> {
        let mut forecast = Forecast::of(&self.image)?;
        let result = replay(&mut forecast);
        // Some releases send a cache that is over the policy's `max-memory-request` to a file, whatever room there is
        // in memory.
        self.check_request(forecast.largest_in_memory as usize)?;
        decline_if(self.counts_on_unfetched && forecast.has_used_disk, Reason::OnDiskUndefined)?;
        Ok(forecast.outcome(result))
    }

    /// Says whether the host's own code uses pixels that it has not fetched, as `-statistic` does for channels that are
    /// not selected. In memory those happen to be right. If any of the host's images is on disk they are undefined, so
    /// the call then declines. Call this before any forecast.
    pub(crate) fn check_unfetched(&mut self, are_used: bool) -> Result<()> {
        self.counts_on_unfetched = are_used;
        decline_if(are_used && self.image.is_on_disk(), Reason::OnDiskUndefined)
    }

    /// [`Self::host_allocates`], unless the binding has said that already.
    pub(super) fn host_usually_allocates(
        &mut self,
        replay: impl FnOnce(&mut Forecast) -> Held,
    ) -> Result<()> {
        if self.outcomes.is_empty() { self.host_allocates(replay) } else { Ok(()) }
    }

    /// [`Self::host_allocates`] for work in place that changes the layout. `replay` starts from the cache that it is given.
    pub(crate) fn host_changes_layout(&mut self, replay: impl Fn(&mut Forecast, Held) -> Held) -> Result<()> {
        self.host_allocates(|host| replay(host, host.own))?;
        // ImageMagick 7 first moves pixels that were laid out under another channel mask, which cannot be seen from here.
        if !self.quirks().channels_are_an_argument && !self.image.is_shared()? {
            let layout = Layout::of(&self.image);
            self.host_allocates(|host| {
                let own = host.moved(host.own, layout);
                replay(host, own)
            })?;
        }
        Ok(())
    }

    /// For work in place that leaves the layout as it is, and so only writes to the image. Declines if the binding has
    /// forecast that the host would leave the pixels somewhere else than a plain write does, or would fail.
    pub(super) fn check_forecast_in_place(&mut self, place: Place) -> Result<()> {
        let wanted = self.take_forecast()?;
        let ours = |host: &mut Forecast| {
            if place.drops_palette { host.direct(host.own) } else { host.written(host.own) }
        };
        decline_if(wanted.is_some() && wanted != self.forecast(ours)?, Reason::NearHostLimits)
    }

    /// Takes the forecasts, and returns where the result has to lie and its bytes. Declines unless they all agree. The
    /// result of a self-check may lie anywhere, since the caller never sees it.
    pub(crate) fn take_forecast(&mut self) -> Result<Outcome> {
        let outcomes = std::mem::take(&mut self.outcomes);
        let Some(&first) = outcomes.first().filter(|_| !self.is_check) else { return Ok(None) };
        decline_if(outcomes.contains(&None), Reason::HostMayExceedLimits)?;
        decline_if(outcomes.iter().any(|&outcome| outcome != first), Reason::NearHostLimits)?;
        Ok(first)
    }

    /// Has `make` make an image, and sees to it that its pixels lie as `wanted` says.
    pub(crate) fn placed(&self, wanted: Outcome, make: impl FnOnce() -> Result<Owned>) -> Result<Owned> {
        let _charges = wanted.map(|(store, bytes)| self.image.host.crowd_out(bytes, store));
        let image = make()?;
        image.open()?;
        decline_if(wanted.is_some_and(|(store, _)| image.store() != Some(store)), Reason::NearHostLimits)
            .map(|()| image)
    }

    /// Has `make` make a blank result, whose pixels lie where the host's own would.
    pub(crate) fn allocate(&mut self, make: impl FnOnce(&Image) -> Result<Owned>) -> Result<Owned> {
        let wanted = self.take_forecast()?;
        for_a_result(|| self.placed(wanted, || make(&self.image)))
    }

    /// Declines unless the host's policy and the cap on memory allow the copies that we make and the host would not.
    /// `in_place` says that the result replaces pixels of our image. The call has been routed.
    pub(super) fn check_copies(&self, work: &Work, inputs: &[Input<'_>], in_place: bool) -> Result<()> {
        let (outlines, output) = (work.outlines(), work.output().bytes());
        let (is_builtin, is_staged) =
            (self.pipeline.is_builtin(outlines), self.pipeline.copies_images(outlines));
        let is_gathered = in_place && !self.writes_through(work, inputs);
        let mut copies: Vec<_> = outlines[..outlines.len() - 1].iter().map(|it| it.output.bytes()).collect();
        copies.extend(outlines.iter().filter(|it| it.is_repeated).flat_map(|it| [it.output.bytes(); 2]));
        if is_staged
            || !(inputs.iter().all(Input::is_interleaved) || is_builtin && outlines[0].works_in_place)
        {
            copies.extend(
                inputs.iter().map(|input| input.part().bytes()).chain((!is_builtin).then_some(output)),
            );
        }
        // An image on disk goes through in excerpts, which keep within the limits by themselves.
        if inputs.iter().any(|input| input.image.is_on_disk()) {
            copies.clear();
        }
        copies.extend(is_staged.then_some(STAGING_BYTES));
        // A result that waits in a temporary file counts too, since that may be memory.
        copies.extend(is_gathered.then_some(output));
        self.check_request(copies.iter().copied().max().unwrap_or(0))?;
        // The host's own code would need any new image too.
        if is_builtin && copies.is_empty() {
            return cgroup::check_memory(BUILTIN_BYTES);
        }
        // Beside the copies comes the result, or the new cache of an image that was shared.
        let is_fresh = !is_gathered || self.image.is_shared()?;
        rlimits::check_run(copies.iter().sum::<usize>() + usize::from(is_fresh) * output)
    }

    /// Declines a buffer of pixels that the host's policy would not let it allocate.
    pub(crate) fn check_request(&self, bytes: usize) -> Result<()> {
        decline_if(bytes > self.image.host.largest_request(), Reason::PolicyMemoryRequest)
    }

    /// The bytes that the buffers of an excerpt may take. A self-check's images are small anyway.
    pub(super) fn room_for_excerpts(&self) -> usize {
        let left = if self.is_check { usize::MAX } else { self.image.host.memory_left() };
        left.min(self.image.host.largest_request())
    }

    /// Whether our image will be in memory once it has been written.
    pub(super) fn stays_in_memory(&self) -> Result<bool> {
        Ok(matches!(self.forecast(|host| host.written(host.own))?, Some((Store::Memory, _))))
    }
}
