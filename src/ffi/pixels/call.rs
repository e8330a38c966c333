//! One operation, from the caller's arguments to the committed result.
//!
//! The result is made in memory of our own, and reaches the destination only once it is whole. That
//! is what keeps a failed call from touching the destination, and lets it be the source.

use super::format::{MACCEL_S16, maccel_format};
use super::image::{Picture, Place, maccel_image};
use super::options::{MACCEL_PRECISION_EXACT, maccel_options};
use super::resident::Held;
use super::status::{guard, maccel_status, refuse_if};
use crate::engine::{self, Operation, Pixels, Report, Resident};
use crate::error::{Error, Result, decline_if};
use crate::image::{Border, Shape};
use crate::opencl::{Context, env};
use crate::{log, panics};
use std::sync::Arc;

pub(super) struct Call<'a> {
    pub source: &'a Picture,
    pub destination: &'a Picture,
    pub options: maccel_options,
    /// What the operation reads, by the arguments' names.
    inputs: Vec<(&'static str, &'a Picture)>,
    report: Option<Report>,
}

impl<'a> Call<'a> {
    /// The body of every operation's export. `name` is the operation's in the log.
    pub unsafe fn export(
        name: &str,
        source: *const maccel_image,
        destination: *mut maccel_image,
        options: *const maccel_options,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> maccel_status {
        let attempt = || {
            // SAFETY: the API's contract.
            let (source, destination) =
                unsafe { (Picture::from_c("source", source)?, Picture::from_c("destination", destination)?) };
            let read_only = matches!(destination.place, Place::Caller { writable: false, .. });
            refuse_if(read_only, "destination", "is read-only")?;
            // SAFETY: as above.
            let options = unsafe { maccel_options::read(options, &source.shape.format)? };
            let mut call = Self { source, destination, options, inputs: Vec::new(), report: None };
            call.add_input("source", source)?;
            work(&mut call)?;
            Ok(call.report)
        };
        guard(|| {
            let outcome = panics::catch(attempt);
            match &outcome {
                Ok(Some(report)) => log::line(format_args!("{name} ran {report}")),
                Ok(None) => log::line(format_args!("{name} needed no device")),
                Err(error) => log::line(format_args!("{name} declined: {error}")),
            }
            outcome.map(drop)
        })
    }

    /// [`Self::export`] for an operation that keeps the size and the format.
    pub unsafe fn filter<O: Operation>(
        name: &str,
        source: *const maccel_image,
        destination: *mut maccel_image,
        options: *const maccel_options,
        plan: impl FnOnce(Shape, Border) -> Result<O>,
    ) -> maccel_status {
        // SAFETY: the API's contract.
        unsafe {
            Self::export(name, source, destination, options, |call| {
                let shape = call.matched_shape()?;
                call.run(plan(shape, call.border()?)?)
            })
        }
    }

    /// Makes `image` the operation's next input.
    pub fn add_input(&mut self, name: &'static str, image: &'a Picture) -> Result<()> {
        if let (Place::Caller { memory: read, .. }, Place::Caller { memory: written, .. }) =
            (&image.place, &self.destination.place)
            && read != written
            && read.overlaps(written)
        {
            return Err(Error::invalid(format!("destination overlaps {name}, and is not the same pixels")));
        }
        self.inputs.push((name, image));
        Ok(())
    }

    /// The source's shape, with the options' channels and weighting. Refuses what only the integer
    /// convolution takes.
    pub fn shape(&self) -> Result<Shape> {
        refuse_if(self.source.format & MACCEL_S16 != 0, "source", "has signed samples")?;
        self.border()?;
        Ok(Shape { format: self.options.applied_to(self.source.shape.format), ..self.source.shape })
    }

    /// [`Self::shape`], which must be the destination's too.
    pub fn matched_shape(&self) -> Result<Shape> {
        self.require_same_size()?;
        self.require_format(self.source.format)?;
        self.shape()
    }

    fn border(&self) -> Result<Border> {
        let border = self.options.border(&self.source.shape.format)?;
        border.ok_or_else(|| Error::invalid("options.border cannot be undefined for this operation"))
    }

    pub fn require_same_size(&self) -> Result<()> {
        let [from, to] = [self.source, self.destination].map(|image| (image.shape.width, image.shape.height));
        refuse_if(from != to, "destination", "differs from source in size")
    }

    /// For an operation that, like ImageMagick's, cannot be kept to some channels.
    pub fn require_all_channels(&self) -> Result<()> {
        let all = [0, self.source.shape.format.all_channels()].contains(&self.options.channels);
        decline_if(!all, "options.channels leaves a channel out, which this operation cannot")
    }

    /// The same for one that never changes alpha, so that naming the colours alone asks for nothing else.
    pub fn require_all_colours(&self) -> Result<()> {
        if self.options.channels == self.source.shape.format.colour_channels() {
            return Ok(());
        }
        self.require_all_channels()
    }

    pub fn require_format(&self, format: maccel_format) -> Result<()> {
        refuse_if(self.destination.format != format, "destination", "has the wrong format for source")
    }

    /// Runs `operation` into the destination.
    pub fn run(&mut self, operation: impl Operation) -> Result<()> {
        // The engine would fall back on floats.
        let inexact = self.options.precision == MACCEL_PRECISION_EXACT && !env::context()?.device.fp64;
        decline_if(inexact, "options.precision is exact, but the device lacks double precision")?;
        self.run_in_any_precision(operation)
    }

    /// [`Self::run`] for an operation that has no real arithmetic. A smaller result goes in the middle
    /// of a wrapped destination.
    pub fn run_in_any_precision(&mut self, operation: impl Operation) -> Result<()> {
        let context = env::context()?;
        let (shape, options) = (operation.output(), self.options.engine()?);
        // Declared before the engine's references to them, so that these are the last to go.
        let mut held = Vec::new();
        let inputs = self.inputs.iter().map(|&(name, image)| pixels(name, image, &context, &mut held));
        let (inputs, operation) = (inputs.collect::<Result<_>>()?, Arc::new(operation));
        let whole = self.destination.shape;
        self.report = Some(match &self.destination.place {
            Place::Caller { memory, .. } => {
                let (result, report) = engine::gather(&context, operation, inputs, options)?;
                let (x, y) = ((whole.width - shape.width) / 2, (whole.height - shape.height) / 2);
                // SAFETY: used within this call.
                let target = unsafe { memory.pixels(whole) };
                result.commit(0, &target.crop(x..x + shape.width, y..y + shape.height));
                report
            }
            Place::Device(contents) => {
                let result = Held::new(&context, whole)?;
                let target = Pixels::Device(Resident::clone(&result));
                let report = engine::run(&context, operation, inputs, target, options)?;
                contents.replace(result);
                report
            }
        });
        Ok(())
    }
}

/// An input for the engine. `held` keeps a device image's pixels until the call is over.
fn pixels(name: &str, image: &Picture, context: &Arc<Context>, held: &mut Vec<Arc<Held>>) -> Result<Pixels> {
    match &image.place {
        // SAFETY: used within this call. The engine stops reading before it abandons one.
        Place::Caller { memory, .. } => Ok(Pixels::Host(unsafe { memory.pixels(image.shape) })),
        Place::Device(contents) => {
            let current =
                contents.get().ok_or_else(|| Error::invalid(format!("{name} has no pixels yet")))?;
            refuse_if(!current.is_on(context), name, "is on a device that is no longer in use")?;
            let pixels = Pixels::Device(Resident::clone(&current));
            held.push(current);
            Ok(pixels)
        }
    }
}
