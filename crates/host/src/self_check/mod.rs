//! The self-check: making a call on a small image, here and in the host, and comparing what comes out.
//! `docs/internals/deciding.md` explains when that happens, and what is done with the verdict.
//!
//! The calling program must not notice a check. So it calls no progress monitor, raises no exception, and uses up none
//! of the host's random numbers. Its images do count against the host's limits.

mod animation;
mod arguments;
mod branches;
mod comparison;
mod fused_loops;
mod stack;
mod test_image;

use crate::choices::{Choices, Mark};
use crate::descriptor::Descriptor;
use crate::fusing::Ruling;
use crate::host_call::HostCall;
use crate::kind::{self, CHECK_HOST_TIME};
use crate::magick::{Image, Owned};
use crate::own_call::OwnCall;
use crate::request::{Finding, Request};
use arguments::Scaled;
use base::error::{Error, Kind, Reason, Result};
use base::settings::Precision;
pub(crate) use branches::classify;
use comparison::{Bar, Snapshot};
use executor::Pipeline;
use pages::pixel_caches;
use process::cgroup;
use std::cell::Cell;
use test_image::Look;

/// A costly call is checked on a smaller image, but not on one with a shorter side than this.
const LEAST_SIDE: usize = 4;

/// No release shares so few rows among its threads.
const ROWS_OF_ONE_THREAD: usize = 48;

/// At most, a check holds as much as so many test images in the host's caches, and so many bytes in all.
const CHECK_IMAGES: usize = 12;
const CHECK_BYTES: usize = 32 << 20;

thread_local!(static IS_RUNNING: Cell<bool> = const { Cell::new(false) });

/// Whether this thread is in a self-check. The calls that the host makes meanwhile must reach its own code.
pub(crate) fn is_running() -> bool {
    IS_RUNNING.get()
}

/// While this exists, this thread is in a self-check.
pub(crate) struct Running(());

impl Running {
    pub fn begin() -> Self {
        IS_RUNNING.set(true);
        Self(())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        IS_RUNNING.set(false);
        pixel_caches::give_back_small_blocks();
    }
}

/// How two images differ, if they do in any sample, field or property.
pub(crate) fn difference(ours: &Image, theirs: &Image) -> Result<Option<String>> {
    Snapshot::of(ours, false)?.difference(&Snapshot::of(theirs, false)?, &Bar::Identical)
}

/// The error for a check that has met `error`. If the test image was declined, that says nothing of the caller's.
pub(crate) fn unmade(error: Error) -> Error {
    match error.kind {
        Kind::Unsupported | Kind::Invalid => Reason::SelfCheckImpossible.caused_by(&error),
        _ => error,
    }
}

/// One call of an operation, as the host's own function would get it.
pub(crate) struct SelfCheck<'a> {
    pub operation: &'a Descriptor,
    pub call: &'a HostCall,
    /// The formula that the caller's own call takes.
    pub formula: &'a Choices,
    pub pipeline: &'a Pipeline,
}

/// How our side of one trial ended.
enum Ours {
    /// The result, its precision, and whether it took the formula that is to be checked.
    Made(Owned, Precision, bool),
    /// The host would take so many times longer than a check may.
    TooCostly(f64),
}

impl SelfCheck<'_> {
    /// Compares our result with the host's. `subject` is the caller's image, which
    /// lends its format and its settings. An error means that no verdict was reached.
    ///
    /// # Safety
    /// The call's arguments suit its function in the subject's host, and what they point to is alive.
    pub unsafe fn run(&self, subject: &Image, precision: Precision) -> Result<Finding> {
        let _running = Running::begin();
        cgroup::check_memory(CHECK_BYTES)?;
        let harm = match self.operation.fusing.ruling(&subject.host.quirks, self.formula, precision) {
            Ruling::Allowed => None,
            Ruling::AllowedIfAlike(sums) => self.other_fusing_in(sums, subject)?,
            Ruling::Refused(reason) => Some(reason.text().into()),
        };
        if let Some(harm) = harm {
            return Ok(Finding::Different(harm));
        }
        if self.operation.takes_a_list {
            // SAFETY: the descriptor says so.
            return unsafe { self.run_on_animations(subject, precision) }.map_err(unmade);
        }
        if self.formula.has(Mark::OfSeveralFrames) {
            // SAFETY: as the caller promises.
            return unsafe { self.run_on_a_stack(subject, precision) }.map_err(unmade);
        }
        // SAFETY: as the caller promises.
        let at = |size, look| unsafe { self.at_most(size, look, subject, precision) };
        let trial = |look| {
            at(self.size(subject), look).or_else(|error| match error.kind {
                // The arguments, or the host's limits, may suit only an image that is shaped like the caller's.
                Kind::Unsupported | Kind::Invalid => at(self.shaped_like(subject), look),
                _ => Err(error),
            })
        };
        let mut trials = self.looks(subject).into_iter().map(trial);
        let outcome =
            trials.find(|finding| !matches!(finding, Ok(Finding::Same))).unwrap_or(Ok(Finding::Same));
        outcome.map_err(unmade)
    }

    fn size(&self, subject: &Image) -> (usize, usize) {
        let (width, height) = kind::check_size(subject.host, self.pipeline.is_all_builtin());
        if self.formula.has(Mark::RowByRow) {
            (width * height / ROWS_OF_ONE_THREAD, ROWS_OF_ONE_THREAD)
        } else {
            (width, height)
        }
    }

    /// The test images, all of which must pass. A deskew takes its angle from the image, so it gets each sign of that.
    fn looks(&self, subject: &Image) -> Vec<Look> {
        let tables = [(Mark::TableOfWholeNumbers, subject.host.range), (Mark::TableOfBytes, 255)];
        let divisions = tables.into_iter().find(|table| self.formula.has(table.0)).map(|table| table.1);
        let has_margin = self.formula.has(Mark::WithinAMargin);
        let has_mask = self.formula.has(Mark::ThroughAMask);
        let look = Look { divisions, has_margin, has_mask, ..Look::default() };
        match self.formula.has(Mark::OfSlantedLines) {
            true => [0.04, -0.03, 0.0].map(|slant| Look { slant: Some(slant), ..look }).into(),
            false => vec![look],
        }
    }

    /// The size of a test image with the subject's proportions, and no more pixels than usual.
    fn shaped_like(&self, subject: &Image) -> (usize, usize) {
        let (width, height) = subject.size();
        let usual = self.size(subject);
        let shrink = ((usual.0 * usual.1) as f64 / (width * height) as f64).sqrt().min(1.0);
        self.scaled((width, height), shrink, 1)
    }

    fn scaled(&self, size: (usize, usize), factor: f64, least: usize) -> (usize, usize) {
        let side = |side: usize| {
            ((side as f64 * factor) as usize).max(least).max(self.operation.least_side).min(side)
        };
        (side(size.0), side(size.1))
    }

    /// Checks at `size`, or at a smaller one if the host would take too long.
    ///
    /// # Safety
    /// As for [`Self::run`].
    unsafe fn at_most(
        &self,
        mut size: (usize, usize),
        mut look: Look,
        subject: &Image,
        precision: Precision,
    ) -> Result<Finding> {
        let signature = self.operation.signature(self.call.symbol, subject.host)?;
        subject.check_space_for(CHECK_IMAGES, size)?;
        loop {
            let image = test_image::like(subject, size, 1, look)?;
            self.call.define.iter().for_each(|(name, value)| image.set_artifact(name, value));
            // SAFETY: as the caller promises.
            let scaled = unsafe { Scaled::new(self.call.registers, &signature, subject, size)? };
            // SAFETY: as the caller promises, and `scaled` keeps the test images for its other arguments.
            let call = unsafe {
                OwnCall::new(
                    self.call.symbol,
                    scaled.registers,
                    signature.exception(),
                    self.operation.in_place,
                )
            };
            let may_shrink = self.scaled(size, 0.5, LEAST_SIDE) != size;
            let budget = if may_shrink { CHECK_HOST_TIME } else { f64::INFINITY };
            let ours = match self.ours(&call, &image, precision, budget) {
                // Some releases leave a result undefined where black meets white, as in a bilateral blur. So try again
                // with an image that has neither.
                Err(error) if error.kind == Kind::Unsupported && !look.is_dull => {
                    look.is_dull = true;
                    continue;
                }
                ours => ours?,
            };
            match ours {
                Ours::TooCostly(excess) => size = self.scaled(size, 0.9 / excess.sqrt(), LEAST_SIDE),
                // A thumbnail's size chooses its stages, so a small one needs a small source.
                Ours::Made(.., false) if size == self.size(subject) && size != self.shaped_like(subject) => {
                    size = self.shaped_like(subject)
                }
                Ours::Made(ours, precision, is_the_formula) => {
                    // Our side may have changed the image's virtual pixel method, as the host's call would. The host's
                    // side must start from the original one.
                    image.inherit_virtual_pixel_method(subject.virtual_pixel_method())?;
                    let our_reading = scaled.reading.take();
                    let theirs = call.on(image.detached((0, 0))?)?;
                    let their_reading = scaled.reading.get();
                    if our_reading.to_bits() != their_reading.to_bits() {
                        return Ok(Finding::Different(format!(
                            "the number is {our_reading} for {their_reading}"
                        )));
                    }
                    let _masks = [&image, &ours, &theirs].map(|image| image.lift_mask());
                    let is_on_disk = image.is_on_disk() || theirs.is_on_disk();
                    let [source, ours, theirs] = [&image, &ours, &theirs]
                        .map(|image| Snapshot::of(image, self.operation.leaves_unused_opacity_unset));
                    let (source, theirs) = (source?, theirs?);
                    let bar = match precision {
                        _ if self.operation.is_random => Bar::SameDistribution(&source),
                        Precision::Exact if self.operation.fusing.demands_every_sample(self.formula) => {
                            Bar::Identical
                        }
                        Precision::Exact => Bar::NearlyIdentical,
                        Precision::Fast => Bar::WithinAStep,
                    };
                    let vouches = self.operation.has_no_strength || self.formula.are_by_the_hosts_table();
                    return Ok(match ours?.difference(&theirs, &bar)? {
                        // Some of the host's functions go wrong only for an image on disk, so this difference says
                        // nothing about other calls.
                        Some(_) if is_on_disk => {
                            return Err(Reason::SelfCheckImageOnDisk.into());
                        }
                        Some(how) => Finding::Different(how),
                        None if is_the_formula && (vouches || theirs.shows_work_on(&source)?) => {
                            Finding::Same
                        }
                        // A stretch has nothing to do on an image that has black and white already.
                        None if is_the_formula && !look.is_dull => {
                            look.is_dull = true;
                            continue;
                        }
                        None => Finding::SameThisTime,
                    });
                }
            }
        }
    }

    fn ours(&self, call: &OwnCall, image: &Image, precision: Precision, budget: f64) -> Result<Ours> {
        let (copy, mut pipeline) = (image.detached((0, 0))?, self.pipeline.for_check());
        let mut request = Request::for_check(copy.clone(), precision, budget, &mut pipeline);
        // SAFETY: `call` holds sound arguments of this function.
        let returned =
            unsafe { self.operation.call_binding(&mut request, self.call.symbol, call.registers_for(&copy)) };
        if request.host_time() > budget {
            return Ok(Ours::TooCostly(request.host_time() / budget));
        }
        // SAFETY: the binding returns what the host's function would.
        let result = unsafe { call.result(returned?, copy)? };
        let is_the_formula = request.formula() == self.formula;
        Ok(Ours::Made(result, pipeline.precision().unwrap_or(precision), is_the_formula))
    }
}
