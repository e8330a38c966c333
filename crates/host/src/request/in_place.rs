//! Changing the caller's own image, all at once or not at all. There are three ways, and the first that suits is taken:
//!
//! 1. Plain threads cannot fail, so pointwise work goes straight into the image, unless that is on disk.
//! 2. A result for the whole image is made as a new one, whose pixels the image then adopts.
//! 3. Any other result is gathered in memory of our own, and copied into the image once it is complete.

use super::lending::Runnable;
use super::{Input, Request};
use crate::magick::{Cache, Image, Owned, Region, abi};
use base::error::{Error, Result, decline_if};
use executor::{Pixels, Progress, UNWATCHED};
use pages::pixel_caches::for_a_result;
use plans::{Plain, Work};

/// Where in the image a result goes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    pub corner: (usize, usize),
    /// Whether the image is DirectClass afterwards.
    pub drops_palette: bool,
}

impl Request<'_> {
    /// What the host makes of a stand-in for our image, in the call that is being answered. That is the *model* for
    /// the result. Decide on the call first.
    pub(crate) fn rehearse(&mut self, stand_in: Owned) -> Result<Owned> {
        let call = self.own_call()?;
        let cache = match self.cache {
            _ if !call.in_place => Cache::Current,
            Some(known) => known,
            None => *self.cache.insert(self.image.cache()?),
        };
        if cache == Cache::Stale {
            stand_in.make_stale()?;
        }
        let _sharer = (cache == Cache::Shared).then(|| stand_in.detached((0, 0))).transpose()?;
        call.on(stand_in)
    }

    /// Replaces the samples of our image with the work's result.
    pub(crate) fn rewrite(&mut self, work: impl Into<Work>) -> Result<()> {
        let (image, work) = (self.image.clone(), work.into());
        let input = Input::whole(&image, work.input());
        self.overwrite(work, &[input], Place::default())
    }

    /// Also makes the image like `model`, which is what the host has made of a stand-in. The work may read a `second`
    /// image.
    pub(crate) fn rewrite_like(
        &mut self,
        work: Work,
        second: Option<Input<'_>>,
        model: &Image,
    ) -> Result<()> {
        let (image, input) = (self.image.clone(), work.input());
        let inputs: Vec<_> = [Input::whole(&image, input)].into_iter().chain(second).collect();
        if image.is_laid_out_as(model) {
            self.overwrite(work, &inputs, Place::default())?;
        } else {
            let result = self.fill_new_image(work, &inputs, |image, _| model.enlarged(image))?;
            self.check_defined()?;
            image.adopt(result, None);
        }
        image.take_after(model);
        Ok(())
    }

    /// [`Self::rewrite_like`] for pointwise work that has no kernel. The call has been decided on.
    pub(crate) fn rewrite_on_threads(&mut self, work: &dyn Plain, model: &Image) -> Result<()> {
        let (image, [input, output]) = (self.image.clone(), work.shapes());
        let inputs = [Input::whole(&image, input)];
        if image.is_laid_out_as(model) && !image.is_on_disk() {
            self.write_through(work, &inputs, Place::default())?;
        } else {
            let blank = for_a_result(|| model.enlarged(&image))?;
            let result = self.fill(blank, output, &inputs, Runnable::Plain(work))?;
            image.adopt(result, None);
        }
        image.take_after(model);
        Ok(())
    }

    /// Puts the work's result into our image, whose layout it has. An input that is our image lies at the same place.
    pub(crate) fn overwrite(&mut self, work: Work, inputs: &[Input<'_>], place: Place) -> Result<()> {
        let (image, output) = (self.image.clone(), work.output());
        let is_on_disk = image.is_on_disk() || inputs.iter().any(|input| input.image.is_on_disk());
        if executor::runs_on_threads(&work) && work.outlines()[0].is_pointwise && !is_on_disk {
            self.pass_gate(&work, inputs, false)?;
            let sequence = work.finish()?;
            let plain = sequence.steps()[0].plan.plain().expect("the outline says so");
            return self.write_through(plain, inputs, place);
        }
        let keeps_palette = image.has_palette() && !place.drops_palette;
        let is_whole = (output.width, output.height) == image.size()
            && (!keeps_palette || output.format.channels == image.stored_shape()?.format.channels);
        // Past the host's limit on memory, a new image would be a file, and slow for all that follows. That is no
        // loss to an image which is in a file already.
        if is_whole && (!image.is_in_memory() || (!keeps_palette && output.bytes() < image.host.room())) {
            let result = self.fill_new_image(work, inputs, |image, size| {
                if keeps_palette { image.detached(size) } else { image.detached(size)?.into_direct() }
            })?;
            self.check_defined()?;
            // The host would have left a mapped image mapped. If the copy fails half-way, adopting mends that.
            let would_move = result.is_on_disk() && !image.is_on_disk() && image.is_laid_out_as(&result);
            if would_move && self.copy_back(&result, output).is_ok() {
                return Ok(());
            }
            // Only the host can tell whether it would have reset the type.
            if image.may_keep_its_type()? {
                if place.drops_palette { image.make_direct() } else { image.touch() }?;
                result.set(abi::TYPE, image.get(abi::TYPE));
            }
            image.adopt(result, None);
            return Ok(());
        }
        decline_if(
            is_on_disk,
            "the pixel cache is on disk, where changing a part of it could fail half-way",
        )?;
        let work = self.as_required(work);
        self.pass_gate(&work, inputs, true)?;
        let admitted = self.pipeline.admit(work, self.options())?;
        let result =
            self.lending(inputs, |pipeline, sources, monitor| pipeline.gather(admitted, sources, monitor))?;
        self.check_defined()?;
        if place.drops_palette {
            image.make_direct()?;
        }
        image.commit(&result, place.corner)
    }

    /// The events that in-place work counts are pixels for which it has no answer.
    fn check_defined(&self) -> Result<()> {
        decline_if(self.events() > 0, "the host's result is undefined for some pixels")
    }

    fn write_through(&mut self, work: &dyn Plain, inputs: &[Input<'_>], place: Place) -> Result<()> {
        let (image, [_, shape], options) = (self.image.clone(), work.shapes(), self.options());
        // There is no going back once the first pixel is written, so the monitor has its one say now.
        let progress = Progress { step: 0, rows_done: shape.height - 1, rows: shape.height };
        self.watched(&[], |_, monitor| if monitor(progress) { Ok(()) } else { Err(Error::cancelled()) })?;
        if place.drops_palette {
            image.make_direct()?;
        }
        let region = Region { x: place.corner.0 as isize, y: place.corner.1 as isize, shape };
        image.update(region, |target| {
            // Our image's pixels may have moved by now, so they are not asked for a second time.
            let target = Pixels::Host(target);
            let is_own = inputs[0].image.as_word() == image.as_word();
            self.lending(&inputs[usize::from(is_own)..], |pipeline, others, _| {
                let sources = is_own.then(|| target.clone()).into_iter().chain(others).collect();
                pipeline.run_plain(work, (sources, target), options, UNWATCHED)
            })
        })
    }
}
