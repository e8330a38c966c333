//! Handing the pixels of the host's images to the work that reads or fills them.

use super::{Input, Request};
use crate::magick::{Access, Deadline, Owned, View};
use base::error::{Kind, Result};
use executor::{Admitted, Builtin, Gathered, Monitor, Pipeline, Pixels, UNWATCHED};
use plans::Work;
use plans::image::{Channels, Shape};
use plans::ops::tone::Extent;
use std::sync::Mutex;

impl Request<'_> {
    /// Has `plans` make all pixels of a blank result.
    pub(super) fn fill(
        &mut self,
        result: Owned,
        output: Shape,
        inputs: &[Input<'_>],
        plans: Admitted,
    ) -> Result<Owned> {
        let view = View::new(&result, Access::Fill)?;
        let outcome = if result.is_on_disk() || inputs.iter().any(|input| input.image.is_on_disk()) {
            // The built-in device reads an image that is in memory where it lies, so that takes no room.
            let reads_in_place = plans.is_builtin() && inputs.iter().all(Input::is_packed_in_memory);
            self.stream((inputs, &result, output), &plans, reads_in_place)
        } else {
            // SAFETY: used while the view lives. If the call is abandoned, the result leaks below.
            let target = Pixels::Host(unsafe { view.pixels(output.into())?.lendable() });
            let ran = self.lending(inputs, |pipeline, sources, monitor| {
                pipeline.run(plans, (sources, target), monitor)
            });
            ran.and_then(|()| view.sync())
        };
        drop(view);
        match outcome {
            Err(error) if error.kind == Kind::Abandoned => {
                result.into_raw();
                Err(error)
            }
            outcome => outcome.map(|()| result),
        }
    }

    /// Runs work on our image on the built-in device, for a binding that must know something of it before it can plan.
    pub(crate) fn survey(&mut self, work: Work) -> Result<Gathered> {
        let (image, options) = (self.image.clone(), self.options());
        let (inputs, sequence) = ([Input::whole(&image, work.input())], work.finish()?);
        self.lending(&inputs, |_, sources, _| {
            Ok(executor::gather(&Builtin, &sequence, sources, options, UNWATCHED)?.0)
        })
    }

    /// Shows `visit` an input's packed rows on several threads, some at a time and in any order, until it returns false.
    pub(crate) fn scan(&mut self, input: Input<'_>, visit: &(dyn Fn(&[u8]) -> bool + Sync)) -> Result<()> {
        let threads = self.options().threads;
        self.scan_excerpts(&input, |pixels| executor::scan(&pixels, threads, visit))
    }

    /// Finds the least and the greatest samples of an input, and which channels have values that no table covers, such
    /// as 100.5. The search ends early once it finds such a value in one of the `doubted` channels.
    pub(crate) fn extent(&mut self, input: Input<'_>, doubted: Channels) -> Result<Extent> {
        let (format, all) = (input.shape.format, Mutex::new(Extent::EMPTY));
        self.scan(input, &|pixels| {
            let found = Extent::of(pixels, &format);
            all.lock().is_ok_and(|mut all| {
                *all = all.with(&found);
                all.untabled & doubted == 0
            })
        })?;
        Ok(all.into_inner().unwrap_or_else(|poison| poison.into_inner()))
    }

    /// Gives `run` the pixels of all inputs at once, which rules out an image on disk.
    pub(super) fn lending<T>(
        &mut self,
        inputs: &[Input<'_>],
        run: impl FnOnce(&mut Pipeline, Vec<Pixels>, Monitor<'_>) -> Result<T>,
    ) -> Result<T> {
        inputs.iter().try_for_each(|input| input.image.require_addressable())?;
        let views =
            inputs.iter().map(|input| View::new(input.image, Access::Read)).collect::<Result<Vec<_>>>()?;
        let lend = |(input, view): (&Input<'_>, &View<'_>)| {
            // SAFETY: only read, while the view lives. If the call is abandoned, `watched` leaks a clone.
            let whole = unsafe { view.pixels(input.shape.into())?.lendable() };
            Ok(Pixels::Host(whole.crop(input.columns.clone(), input.rows.clone())))
        };
        let sources = inputs.iter().zip(&views).map(lend).collect::<Result<_>>()?;
        self.watched(inputs, |pipeline, monitor| run(pipeline, sources, monitor))
    }

    /// Gives `run` a monitor that reports progress to the host. If a driver hangs and the run is abandoned, the driver
    /// may still read the inputs later, so their pixels are never freed.
    pub(super) fn watched<T>(
        &mut self,
        inputs: &[Input<'_>],
        run: impl FnOnce(&mut Pipeline, Monitor<'_>) -> Result<T>,
    ) -> Result<T> {
        let (image, tags) = (&self.image, self.progress_tags);
        let deadline = if self.is_check { Deadline::default() } else { Deadline::of(image)? };
        let monitor: Monitor<'_> = &|now| {
            let report = |tag| image.report_progress(tag, now.rows_done, now.rows);
            deadline.allows_more() && tags.get(now.link).or(tags.last()).copied().is_none_or(report)
        };
        let outcome = run(self.pipeline, monitor);
        if outcome.as_ref().is_err_and(|error| error.kind == Kind::Cancelled) {
            self.pipeline.stop();
        }
        let outcome = outcome.map_err(|error| deadline.explain(error));
        if outcome.as_ref().is_err_and(|error| error.kind == Kind::Abandoned) {
            for input in inputs {
                let _ = input.image.detached((0, 0)).map(Owned::into_raw);
            }
        }
        outcome
    }
}
