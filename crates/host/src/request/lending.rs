//! Handing the pixels of the host's images to the work that reads or fills them.

use super::streaming::Cut;
use super::{Input, Request};
use crate::magick::{Access, Deadline, Owned, View};
use base::error::{Kind, Result};
use executor::{Admitted, Gathered, Monitor, Pipeline, Pixels};
use plans::image::Shape;
use plans::{Plain, PlainExcerpt};
use std::ops::Range;

/// Work that is ready to fill an image.
pub(super) enum Runnable<'a> {
    Plans(Admitted),
    /// Pointwise work that has no kernel.
    Plain(&'a dyn Plain),
}

impl Request<'_> {
    /// Has `work` make all pixels of a blank result.
    pub(super) fn fill(
        &mut self,
        result: Owned,
        output: Shape,
        inputs: &[Input<'_>],
        work: Runnable<'_>,
    ) -> Result<Owned> {
        let view = View::new(&result, Access::Fill)?;
        let (options, images) = (self.options(), (inputs, &*result, output));
        let is_on_disk = result.is_on_disk() || inputs.iter().any(|input| input.image.is_on_disk());
        let outcome = match work {
            Runnable::Plans(plans) if is_on_disk => {
                // Plain threads read an image that is in memory where it lies, so that takes no room.
                let reads_in_place = plans.is_on_threads() && inputs.iter().all(Input::is_packed_in_memory);
                let cut = |rows| {
                    let (work, parts) = plans.excerpt(rows, !reads_in_place)?;
                    let [given, made] = work.image_bytes();
                    Ok(Cut { parts, bytes: made + if reads_in_place { 0 } else { given }, work })
                };
                self.stream(images, cut, Pipeline::run)
            }
            Runnable::Plain(whole) if is_on_disk => {
                let cut = |rows: Range<usize>| {
                    let work = PlainExcerpt { whole, rows: rows.clone(), held: rows.clone() };
                    let bytes = work.shapes().iter().map(Shape::bytes).sum();
                    Ok(Cut { parts: vec![(0..output.width, rows)], bytes, work })
                };
                self.stream(images, cut, |pipeline, work, images, monitor| {
                    pipeline.run_plain(&work, images, options, monitor)
                })
            }
            work => {
                // SAFETY: used while the view lives. If the call is abandoned, the result leaks below.
                let target = Pixels::Host(unsafe { view.pixels(output.into())?.lendable() });
                let outcome = self.lending(inputs, |pipeline, sources, monitor| match work {
                    Runnable::Plans(plans) => pipeline.run(plans, (sources, target), monitor),
                    Runnable::Plain(work) => pipeline.run_plain(work, (sources, target), options, monitor),
                });
                outcome.and_then(|()| view.sync())
            }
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

    /// Reads our image on plain threads, for a binding that must know something of it before it can plan.
    pub(crate) fn survey(&mut self, work: &dyn Plain) -> Result<Gathered> {
        let (image, threads) = (self.image.clone(), self.options().threads);
        let inputs = [Input::whole(&image, work.shapes()[0])];
        self.lending(&inputs, |_, sources, _| executor::gather_on_threads(work, &sources[0], threads))
    }

    /// Shows `visit` an input's packed rows on plain threads, some at a time and in any order, until it returns false.
    pub(crate) fn scan(&mut self, input: Input<'_>, visit: &(dyn Fn(&[u8]) -> bool + Sync)) -> Result<()> {
        let threads = self.options().threads;
        if input.image.is_on_disk() {
            return self.scan_excerpts(&input, |pixels| {
                executor::scan_on_threads(&Pixels::Host(pixels), threads, visit)
            });
        }
        self.lending(&[input], |_, sources, _| {
            executor::scan_on_threads(&sources[0], threads, visit).map(drop)
        })
    }

    /// Gives `run` the whole of the inputs' pixels.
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

    /// Gives `run` a monitor that tells the host of progress. If it is abandoned, the inputs' pixels live for ever.
    pub(super) fn watched<T>(
        &mut self,
        inputs: &[Input<'_>],
        run: impl FnOnce(&mut Pipeline, Monitor<'_>) -> Result<T>,
    ) -> Result<T> {
        let (image, tags) = (&self.image, self.progress_tags);
        let deadline = if self.is_check { Deadline::default() } else { Deadline::of(image)? };
        let monitor: Monitor<'_> = &|now| {
            let report = |tag| image.report_progress(tag, now.rows_done, now.rows);
            deadline.allows_more() && tags.get(now.step).or(tags.last()).copied().is_none_or(report)
        };
        let outcome = run(self.pipeline, monitor).map_err(|error| deadline.explain(error));
        if outcome.as_ref().is_err_and(|error| error.kind == Kind::Abandoned) {
            for input in inputs {
                let _ = input.image.detached((0, 0)).map(Owned::into_raw);
            }
        }
        outcome
    }
}
