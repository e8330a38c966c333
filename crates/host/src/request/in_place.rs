//! Changing the caller's own image, all at once or not at all.
//!
//! A program may hold a pointer to the pixels, so they move only where the host's own code would move them: when the
//! image is shared, or its layout changes. There are four ways:
//!
//! 1. The built-in device has no driver that could fail, so work on each pixel alone goes straight into the image.
//! 2. Any other result is gathered in memory of our own, and copied into the image once it is complete.
//! 3. If the image is in a file, the result waits in a second image of the host's instead.
//! 4. A result with another layout is made as a new image, whose pixels ours then adopts.

use super::forecast::Layout;
use super::streaming::excerpts;
use super::{Input, Request};
use crate::magick::{Access, Cache, Deadline, Image, Owned, Store, View, abi};
use base::error::{Reason, Result, decline_if};
use executor::{Admitted, HostPixels, Pipeline, Pixels};
use pages::pixel_caches::for_a_result;
use plans::image::Shape;
use plans::{Outline, Work};
use std::ops::Range;

/// The nanoseconds of one core for which a progress monitor may be kept waiting.
const MOST_UNWATCHED_TIME: f64 = 2e8;

/// Where in the image a result goes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    pub corner: (usize, usize),
    /// Whether the image is DirectClass afterwards.
    pub drops_palette: bool,
}

pub(crate) type Relabelling<'a> = &'a dyn Fn(&Image) -> Result<()>;

/// What writes an image's rows: the call's own work, which the log reports, or a copy of its finished result.
enum Change {
    Work,
    Copy,
}

impl Request<'_> {
    /// Has the host make the caller's own call on `probe`, and returns the outcome. Decide on the call first. Some
    /// releases treat an image by whether its cache is stale or shared, so the probe's is made to match the caller's.
    pub(crate) fn probe(&mut self, probe: Owned) -> Result<Owned> {
        let call = self.own_call()?;
        let cache = match self.cache {
            _ if !call.in_place => Cache::Current,
            Some(known) => known,
            None => *self
                .cache
                .insert(self.image.cache(|| self.avoid_a_needless_copy().and_then(|()| self.image.touch()))?),
        };
        if cache == Cache::Stale {
            probe.make_stale()?;
        }
        let _sharer = (cache == Cache::Shared).then(|| probe.detached((0, 0))).transpose()?;
        let probed = call.on(probe)?;
        decline_if(self.counts_on_unfetched && probed.is_on_disk(), Reason::OnDiskUndefined).map(|()| probed)
    }

    /// Leaves the image as the host's own call will need it after a decline. If its cache was stale, the host would have
    /// reset the type on moving the pixels, and we have moved them already.
    pub(crate) fn restore_for_the_host(&self) {
        if self.cache == Some(Cache::Stale) {
            self.image.set(abi::TYPE, 0);
        }
    }

    /// Replaces the samples of our image with the work's result.
    pub(crate) fn rewrite(&mut self, work: impl Into<Work>) -> Result<()> {
        self.rewrite_at(work.into(), Place::default())
    }

    /// The same for work after which the image is DirectClass.
    pub(crate) fn rewrite_as_direct(&mut self, work: impl Into<Work>) -> Result<()> {
        self.rewrite_at(work.into(), Place { drops_palette: true, ..Place::default() })
    }

    fn rewrite_at(&mut self, work: Work, place: Place) -> Result<()> {
        let image = self.image.clone();
        let input = Input::whole(&image, work.input());
        self.overwrite(work, &[input], place)
    }

    /// Replaces the samples, and also makes the image like `probed`, which is what the host has made of a probe. The
    /// work may read a `second` image.
    pub(crate) fn rewrite_like(
        &mut self,
        work: Work,
        second: Option<Input<'_>>,
        probed: &Image,
    ) -> Result<()> {
        let (image, input) = (self.image.clone(), work.input());
        // Otherwise some of the result's channels would be left unset.
        decline_if(work.output().format.colours != probed.shape(0)?.format.colours, Reason::ChannelsChanged)?;
        let inputs: Vec<_> = [Input::whole(&image, input)].into_iter().chain(second).collect();
        if image.is_laid_out_as(probed) {
            self.overwrite(work, &inputs, Place::default())?;
        } else {
            self.host_lays_out_as(probed)?;
            let result = self.fill_new_image(work, &inputs, |image, _| probed.enlarged(image))?;
            self.check_defined()?;
            self.adopt(result, None);
        }
        image.take_side_effects_of(probed);
        Ok(())
    }

    /// The usual forecast for an image that becomes like `probed`. The host may or may not write to it beforehand.
    fn host_lays_out_as(&mut self, probed: &Image) -> Result<()> {
        if self.outcomes.is_empty() {
            let goal = Layout::of(probed);
            self.host_changes_layout(|host, own| host.towards(own, goal))?;
            self.host_allocates(|host| {
                let own = host.written(host.own);
                host.towards(own, goal)
            })?;
        }
        Ok(())
    }

    /// A clone of our image for [`Self::adopt`], to which each of `changes` has been made in turn. They change its
    /// layout, as the host would change that of the image itself.
    pub(crate) fn relabelled(&mut self, changes: &[Relabelling<'_>]) -> Result<Owned> {
        let probed = self.image.pixel_probe()?;
        let layouts = changes
            .iter()
            .map(|change| change(&probed).map(|()| Layout::of(&probed)))
            .collect::<Result<Vec<_>>>()?;
        self.host_changes_layout(|host, own| {
            layouts.iter().fold(own, |own, &layout| host.written_as(own, layout))
        })?;
        let wanted = self.take_forecast()?;
        self.placed(wanted, || {
            let clone = self.image.detached((0, 0))?;
            changes.iter().try_for_each(|change| change(&clone)).map(|()| clone)
        })
    }

    /// As [`Image::adopt`], for our image.
    pub(crate) fn adopt(&mut self, clone: Owned, relabel: Option<abi::Code>) {
        self.begin_changing();
        self.image.adopt(clone, relabel);
    }

    /// Puts the work's result into our image, whose layout it has. An input that is our image lies at the same place.
    pub(crate) fn overwrite(&mut self, work: Work, inputs: &[Input<'_>], place: Place) -> Result<()> {
        self.pass_gate(&work, inputs, true)?;
        self.check_forecast_in_place(place)?;
        if self.writes_through(&work, inputs) {
            return self.write_through(work, inputs, place);
        }
        let (output, admitted) = (work.output(), self.pipeline.admit(work, self.options())?);
        if inputs.iter().any(|input| input.image.is_on_disk()) || !self.stays_in_memory()? {
            return self.keeping_fields(|request| request.copy_in(admitted, output, inputs, place));
        }
        let result =
            self.lending(inputs, |pipeline, sources, monitor| pipeline.gather(admitted, sources, monitor))?;
        self.check_defined()?;
        self.keeping_fields(|request| {
            request.prepare(place)?;
            request.change(
                Change::Copy,
                (output, place),
                &[],
                |rows| Ok((rows, Vec::new())),
                |_, rows, target, _| {
                    result.commit_rows(rows, &target);
                    Ok(())
                },
            )
        })
    }

    /// Declines if the work has counted any events. In work in place, each is a pixel that the host would leave
    /// undefined.
    fn check_defined(&self) -> Result<()> {
        decline_if(self.events() > 0, Reason::SomePixelsUndefined)
    }

    /// Runs the plans into a second image of the host's, and copies that into ours.
    fn copy_in(&mut self, plans: Admitted, output: Shape, inputs: &[Input<'_>], place: Place) -> Result<()> {
        // If the host's own code would give the image a new cache, that comes first. Our second image would otherwise
        // take up room, and could push that cache into a file.
        self.prepare(place)?;
        let blank =
            for_a_result(|| self.placed(None, || self.image.detached((output.width, output.height))))?;
        blank.reserve_space()?;
        let result = self.fill(blank, output, inputs, plans)?;
        self.check_defined()?;
        let (others, cut) = ([Input::whole(&result, output)], |rows| Ok(((), vec![rows])));
        self.change(Change::Copy, (output, place), &others, cut, |_, (), target, sources| {
            let mut row = vec![0; output.row_bytes()];
            for start in (0..target.shape().bytes()).step_by(row.len()) {
                sources[0].read(start, &mut row);
                target.write(start, &row);
            }
            Ok(())
        })
    }

    /// Whether work in place goes straight into our image. The call has been decided on.
    ///
    /// A call that its monitor cancels has changed nothing, so long work that has a monitor does not go this way.
    pub(super) fn writes_through(&self, work: &Work, inputs: &[Input<'_>]) -> bool {
        let (image, outlines) = (&self.image, work.outlines());
        let is_watched = image.get(abi::PROGRESS_MONITOR) != 0;
        let is_long = !outlines[0].is_plain && outlines[0].cost.cpu > MOST_UNWATCHED_TIME;
        Outline::work_in_place(outlines)
            && self.pipeline.is_builtin(outlines)
            && !(is_watched && is_long)
            && inputs[1..].iter().all(|input| input.image.as_word() != image.as_word())
    }

    fn write_through(&mut self, work: Work, inputs: &[Input<'_>], place: Place) -> Result<()> {
        let (shape, plans) = (work.output(), self.pipeline.admit(work, self.options())?);
        // There is no going back once the first pixel is written, so the progress monitor gets its only chance to
        // cancel now.
        self.ask_monitor(shape.height)?;
        // Past the time limit, the call fails half way, as the host's own would.
        let deadline = if self.is_check() { Deadline::default() } else { Deadline::of(&self.image)? };
        let is_own = inputs[0].image.as_word() == self.image.as_word();
        self.keeping_fields(|request| {
            request.prepare(place)?;
            let others = &inputs[usize::from(is_own)..];
            // All rows at once need no excerpt, which some plans cannot make.
            let cut = |rows: Range<usize>| match rows.len() == shape.height {
                true => Ok((plans.clone(), others.iter().map(|input| 0..input.rows.len()).collect())),
                false => plans.excerpt(rows, false).map(|(part, read)| {
                    (part, read.into_iter().skip(usize::from(is_own)).map(|(_, rows)| rows).collect())
                }),
            };
            request.change(Change::Work, (shape, place), others, cut, |pipeline, part, target, others| {
                let sources = is_own.then_some(target).into_iter().chain(others).map(Pixels::Host).collect();
                let ran = pipeline.run(part, (sources, Pixels::Host(target)), &|_| deadline.allows_more());
                ran.map_err(|error| deadline.explain(error))
            })
        })
    }

    /// Runs `write`. Merely asking for an image's pixels resets its type and sets its taint, so this restores both if
    /// `write` declines. The exception is a host that resets the type only when it moves the pixels: it would not do
    /// that a second time, so there the new type stays.
    fn keeping_fields(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let before = [abi::TYPE, abi::TAINT].map(|field| (field, self.image.get(field)));
        write(self).inspect_err(|_| {
            let after = self.image.get(abi::TYPE);
            before.iter().for_each(|&(field, value)| self.image.set(field, value));
            if self.image.may_keep_its_type().unwrap_or(false) {
                self.image.set(abi::TYPE, after);
            }
        })
    }

    /// Does what the host's own code does first: gives a shared image pixels of its own, and drops a palette if the
    /// operation does.
    fn prepare(&self, place: Place) -> Result<()> {
        self.avoid_a_needless_copy()?;
        if place.drops_palette {
            self.image.make_direct()?;
        }
        self.image.touch()?;
        self.image.require_pixels()
    }

    /// Spares ImageMagick 7 the copy that follows a new channel mask, if that would lie in memory as the image does.
    fn avoid_a_needless_copy(&self) -> Result<()> {
        let (image, layout) = (&self.image, Layout::of(&self.image));
        let would_stay = || {
            let moved = self.forecast(|host| host.moved(host.own, layout));
            image.store() == Some(Store::Memory) && matches!(moved, Ok(Some((Store::Memory, _))))
        };
        if image.host.is7() && !image.is_shared()? && would_stay() {
            image.bring_mask_up_to_date()
        } else {
            Ok(())
        }
    }

    /// Has `write` change the part of our image that has this `shape`, which is the point of no return. That happens all at
    /// once, or in excerpts if an image is on disk. For some rows, `cut` gives the work, and the rows that it reads of each
    /// of the `others`. `write` is given that work, our pixels and theirs.
    fn change<T>(
        &mut self,
        change: Change,
        (shape, Place { corner: (x, y), .. }): (Shape, Place),
        others: &[Input<'_>],
        cut: impl Fn(Range<usize>) -> Result<(T, Vec<Range<usize>>)>,
        write: impl Fn(&mut Pipeline, T, HostPixels, Vec<HostPixels>) -> Result<()>,
    ) -> Result<()> {
        let (image, (width, height)) = (self.image.clone(), self.image.size());
        let (columns, rows) = (x..x + shape.width, y..y + shape.height);
        let own = Input { image: &image, shape: Shape { width, height, ..shape }, columns, rows };
        let buffered = |(input, rows): (&Input<'_>, Range<usize>)| {
            if input.image.is_on_disk() { rows.len() * input.part().row_bytes() } else { 0 }
        };
        let bytes = |rows: Range<usize>| {
            Ok(others.iter().zip(cut(rows.clone())?.1).chain([(&own, rows)]).map(buffered).sum())
        };
        let is_streamed = others.iter().chain([&own]).any(|input| input.image.is_on_disk());
        let runs = excerpts(shape.height, is_streamed.then(|| self.room_for_excerpts()), bytes)?;
        let target = View::new(&image, Access::Update)?;
        let views =
            others.iter().map(|other| View::new(other.image, Access::Read)).collect::<Result<Vec<_>>>()?;
        let is_callers = self.is_on_callers_image();
        let one = |pipeline: &mut Pipeline, rows: Range<usize>| {
            let (work, read) = cut(rows.clone())?;
            // SAFETY: used within this closure, and only the pixels of the view for updating are written.
            let lend =
                |((input, view), rows): ((&Input<'_>, &View<'_>), _)| unsafe { input.lend_rows(view, rows) };
            let (pixels, sources) = (
                lend(((&own, &target), rows))?,
                others.iter().zip(&views).zip(read).map(lend).collect::<Result<_>>()?,
            );
            if is_callers {
                pipeline.begin_changing();
            }
            write(pipeline, work, pixels, sources).and_then(|()| target.sync())
        };
        match change {
            Change::Work if is_streamed => self.pipeline.in_excerpts(runs, one),
            _ => runs.into_iter().try_for_each(|rows| one(self.pipeline, rows)),
        }
    }

    fn begin_changing(&mut self) {
        if self.is_on_callers_image() {
            self.pipeline.begin_changing();
        }
    }
}
