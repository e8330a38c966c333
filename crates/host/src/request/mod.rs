//! One call from the host: what a binding uses to run its plan on the host's images.

mod direct;
mod forecast;
mod gate;
mod in_place;
mod lending;
mod room;
mod streaming;

pub(crate) use forecast::{Forecast, Held, Layout};
pub(crate) use gate::{Checker, Finding};
pub(crate) use in_place::Place;

use crate::choices::{Choices, Mark};
use crate::magick::{Cache, Image, Owned, abi};
use crate::own_call::OwnCall;
use base::error::{Reason, Result};
use base::release::Quirks;
use base::settings::{self, Mode, Precision};
use executor::Pipeline;
use forecast::Outcome;
use gate::Gate;
use plans::findings::Findings;
use plans::image::{Sample, Shape};
use plans::{Options, Work};
use std::ffi::CStr;
use std::fmt;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// `Compute*` runs whenever that is possible.
    Always,
    /// `Accelerate*` and the hooks also ask whether the device would be faster.
    WhereItPays,
    /// The same for an inner call: one that the host makes while it does a call that we declined. It must be exact,
    /// since the host's next inner call may magnify an error.
    AsAnInnerCall,
}

pub struct Request<'a> {
    pub image: Image,
    /// ImageMagick 6's channel argument.
    pub(crate) selection: u32,
    pub(crate) policy: Policy,
    /// A binding sets this to `Exact` if one of its plans would magnify the error of an earlier one.
    pub(crate) precision: Precision,
    /// The nanoseconds that the binding will take between the decision and the run.
    pub(crate) preparation: f64,
    /// The same for the host's own code.
    pub(crate) host_preparation: f64,
    /// The nanoseconds that the self-check takes, for an operation that is not checked on the usual test image.
    pub(crate) check_time: Option<f64>,
    /// The call that is being answered, unless it came through the module.
    pub(crate) own_call: Option<OwnCall>,
    /// The state of the image's pixel cache before we touched it. [`Image::cache`] can find that only once, since
    /// asking changes it.
    cache: Option<Cache>,
    /// The address of the caller's own image. It differs from `image` while [`Self::on`] puts another in its place.
    callers_image: usize,
    /// Where the host's own code would leave the next result, for each way that [`Self::host_allocates`] has replayed.
    outcomes: Vec<Outcome>,
    /// Whether the host's code uses pixels that it has not fetched. See [`Self::check_unfetched`].
    counts_on_unfetched: bool,
    name: &'a str,
    progress_tags: &'a [&'a CStr],
    /// The choices that the binding has named so far, through [`Self::selects`] and [`Self::marks`].
    choices: Choices,
    gate: Gate<'a>,
    is_check: bool,
    formula: Choices,
    host_time: f64,
    pipeline: &'a mut Pipeline,
}

/// A part of a host's image that a plan reads.
#[derive(Clone)]
pub(crate) struct Input<'a> {
    pub image: &'a Image,
    /// The shape of the whole image.
    pub shape: Shape,
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl<'a> Input<'a> {
    pub fn whole(image: &'a Image, shape: Shape) -> Self {
        Self { image, shape, columns: 0..shape.width, rows: 0..shape.height }
    }

    /// The shape of the part.
    pub fn part(&self) -> Shape {
        Shape { width: self.columns.len(), height: self.rows.len(), ..self.shape }
    }
}

impl<'a> Request<'a> {
    pub(crate) fn new(
        name: &'a str,
        progress_tags: &'a [&'a CStr],
        image: Image,
        policy: Policy,
        checker: Checker<'a>,
        pipeline: &'a mut Pipeline,
    ) -> Self {
        // Rounding to 8 bits would magnify the least error into 257 steps.
        let is_magnified = image.host.sample == Sample::U8 || policy == Policy::AsAnInnerCall;
        let precision = if is_magnified { Precision::Exact } else { settings::get().precision };
        let gate = Gate::Closed(image.clone(), checker);
        Self {
            name,
            progress_tags,
            policy,
            gate,
            is_check: false,
            ..Self::for_check(image, precision, 0.0, pipeline)
        }
    }

    /// Our side of a self-check. `budget` is the most nanoseconds that the host's side should take.
    pub(crate) fn for_check(
        image: Image,
        precision: Precision,
        budget: f64,
        pipeline: &'a mut Pipeline,
    ) -> Self {
        Self {
            selection: abi::DEFAULT_CHANNELS.on(image.host),
            callers_image: image.as_word(),
            outcomes: Vec::new(),
            counts_on_unfetched: false,
            image,
            policy: Policy::Always,
            precision,
            preparation: 0.0,
            host_preparation: 0.0,
            check_time: None,
            own_call: None,
            cache: None,
            name: "",
            progress_tags: &[],
            choices: Choices::default(),
            gate: Gate::Budget(budget),
            is_check: true,
            formula: Choices::default(),
            host_time: 0.0,
            pipeline,
        }
    }
}

/// What the call is about.
impl Request<'_> {
    pub(crate) fn quirks(&self) -> Quirks {
        self.image.host.quirks
    }

    /// The image's shape: see [`Image::shape`].
    pub(crate) fn shape(&self) -> Result<Shape> {
        self.image.shape(self.selection)
    }

    /// The shape, for an operation in which ImageMagick 6 changes a selected opacity even if the
    /// image has no transparency.
    pub(crate) fn shape_with_opacity(&self) -> Result<Shape> {
        let mut shape = self.shape()?;
        if self.selects_opacity() {
            shape.format.update |= 1 << (shape.format.channels - 1);
        }
        Ok(shape)
    }

    /// Whether the call has a channel argument, and that includes opacity.
    pub(crate) fn selects_opacity(&self) -> bool {
        self.quirks().channels_are_an_argument
            && self.channels() & abi::OPACITY_CHANNEL.on(self.image.host) != 0
    }

    /// Whether the caller's channels have the Sync flag.
    pub(crate) fn is_synced(&self) -> bool {
        self.channels() & abi::SYNC_CHANNELS.on(self.image.host) != 0
    }

    /// The caller's channels, from the argument or from the image's mask.
    pub(crate) fn channels(&self) -> u32 {
        if self.quirks().channels_are_an_argument {
            self.selection
        } else {
            self.image.get(abi::CHANNEL_MASK)
        }
    }

    /// Names a choice that selects a formula, such as an operator or a filter. Calls that differ in their
    /// choices each get a self-check of their own.
    pub(crate) fn selects(&mut self, choice: fmt::Arguments<'_>) {
        self.choices.add(choice);
    }

    /// [`Self::selects`] for a choice that also changes how the self-check is made.
    pub(crate) fn marks(&mut self, mark: Mark) {
        self.choices.mark(mark);
    }

    /// The call's choices and settings in words, once it has been planned.
    pub(crate) fn formula(&self) -> &Choices {
        &self.formula
    }

    /// The nanoseconds that one thread of the host would take, once the call has been planned.
    pub(crate) fn host_time(&self) -> f64 {
        self.host_time
    }

    pub(crate) fn own_call(&self) -> Result<OwnCall> {
        self.own_call.ok_or(Reason::NeedsHook.into())
    }

    /// Whether the caller has left the channels as they are by default on ImageMagick 7, or has Sync on 6.
    pub(crate) fn treats_channels_together(&self) -> bool {
        let all = abi::DEFAULT_CHANNELS.on(self.image.host);
        if self.quirks().channels_are_an_argument { self.is_synced() } else { self.channels() & all == all }
    }

    /// Whether the call is to run only if that pays.
    pub(crate) fn is_weighed(&self) -> bool {
        self.policy != Policy::Always && settings::get().mode != Mode::Always
    }

    fn is_on_callers_image(&self) -> bool {
        self.image.as_word() == self.callers_image
    }

    pub(crate) fn is_check(&self) -> bool {
        self.is_check
    }

    /// Tries one way of doing the call, such as by tables. If `first_way` gives up with `None`, whatever it has decided
    /// and selected is forgotten, so that the next way is weighed and checked afresh.
    pub(crate) fn trying<T>(
        &mut self,
        first_way: impl FnOnce(&mut Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let before = (self.gate.clone(), self.choices.clone(), self.preparation, self.host_preparation);
        let outcome = first_way(self)?;
        if outcome.is_none() {
            (self.gate, self.choices, self.preparation, self.host_preparation) = before;
        }
        Ok(outcome)
    }

    /// Runs `work` with another image in place of the caller's.
    pub(crate) fn on<T>(&mut self, image: &Image, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let own = std::mem::replace(&mut self.image, image.clone());
        let outcome = work(self);
        self.image = own;
        outcome
    }
}

/// Running plans.
impl Request<'_> {
    /// Runs work that makes a new DirectClass image from ours.
    pub(crate) fn new_image(&mut self, work: impl Into<Work>) -> Result<Owned> {
        self.new_image_with(work.into(), None)
    }

    /// The same for work that may read a second image.
    pub(crate) fn new_image_with(&mut self, work: Work, second: Option<Input<'_>>) -> Result<Owned> {
        let (image, input) = (self.image.clone(), work.input());
        let inputs: Vec<_> = [Input::whole(&image, input)].into_iter().chain(second).collect();
        let size = (work.output().width, work.output().height);
        let keeps_size = size == image.size();
        self.host_usually_allocates(|host| {
            if keeps_size { host.copy(host.own) } else { host.direct_clone(host.own, size) }
        })?;
        self.fill_new_image(work, &inputs, |image, size| {
            let result = image.direct_clone(size)?;
            if keeps_size { image.copy_placement_to(&result) } else { Ok(()) }.map(|()| result)
        })
    }

    /// [`Self::new_image`] for a result of our size that is like `probed`, which is what the host has made of a probe.
    pub(crate) fn new_image_like(&mut self, work: Work, probed: &Image) -> Result<Owned> {
        self.host_usually_allocates(|host| {
            let copy = host.copy(host.own);
            host.towards(copy, Layout::of(probed))
        })?;
        let result = self.new_image_by(work, |image, _| probed.enlarged_to_clone_of(image))?;
        result.set(abi::TYPE, probed.get(abi::TYPE));
        Ok(result)
    }

    /// [`Self::new_image`], where `make` is given our image and a size, and returns the blank result.
    pub(crate) fn new_image_by(
        &mut self,
        work: impl Into<Work>,
        make: impl FnOnce(&Image, (usize, usize)) -> Result<Owned>,
    ) -> Result<Owned> {
        let (image, work) = (self.image.clone(), work.into());
        let input = Input::whole(&image, work.input());
        self.fill_new_image(work, &[input], make)
    }

    /// [`Self::new_image_by`] for work that reads any parts of any images.
    pub(crate) fn fill_new_image(
        &mut self,
        work: Work,
        inputs: &[Input<'_>],
        make: impl FnOnce(&Image, (usize, usize)) -> Result<Owned>,
    ) -> Result<Owned> {
        let output = work.output();
        let size = (output.width, output.height);
        self.pass_gate(&work, inputs, false)?;
        self.host_usually_allocates(|host| host.sized(host.own, size))?;
        let admitted = self.pipeline.admit(work, self.options())?;
        let result = self.allocate(|image| make(image, size))?;
        self.fill(result, output, inputs, admitted)
    }

    /// What the plans that have just run found out.
    pub(crate) fn findings(&self) -> &[Findings] {
        self.pipeline.findings()
    }

    /// Whether a repeated plan among those has stopped early, as an erosion does once it changes nothing.
    pub(crate) fn has_settled(&self) -> bool {
        self.pipeline.has_settled()
    }

    /// The number of events that those plans have counted, such as pixels that the host would leave undefined.
    pub(crate) fn events(&self) -> u64 {
        self.findings().iter().map(Findings::events).sum()
    }

    pub(crate) fn options(&self) -> Options {
        let threads = self.image.host.thread_limit();
        Options { precision: self.precision, threads, is_check: self.is_check, ..Options::default() }
    }
}
