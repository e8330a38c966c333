//! One call of an operation, from the caller's arguments to the committed result.
//!
//! The result is made in memory of our own, and reaches the destination only once it is whole. That
//! is what keeps a failed call from touching the destination, and lets it be the source.

use super::format::{self, MACCEL_S16};
use super::options::{MACCEL_PRECISION_EXACT, MACCEL_PRECISION_FAST, maccel_options};
use super::picture::{Picture, Place, Stored, maccel_image};
use super::status::{guard, maccel_status, refuse_if};
use base::error::{Error, Reason, Result, decline_if};
use base::settings::Precision;
use driver::env;
use executor::{InProcess, Pipeline, Pixels, Resident, UNWATCHED};
use host::{Descriptor, Usage};
use plans::image::{Border, Shape};
use plans::ops::moving::copy::Duplicate;
use plans::{Options, Work};
use std::sync::Arc;

pub(super) struct Invocation<'a> {
    pub source: &'a Picture,
    pub destination: &'a Picture,
    pub options: maccel_options,
    /// What the operation reads, by the arguments' names.
    inputs: Vec<(&'static str, &'a Picture)>,
    pipeline: &'a mut Pipeline,
}

impl<'a> Invocation<'a> {
    /// The body of every operation's export. `name` is the operation's in the log.
    pub unsafe fn export(
        name: &str,
        source: *const maccel_image,
        destination: *mut maccel_image,
        options: *const maccel_options,
        work: impl Fn(&mut Invocation<'_>) -> Result<()>,
    ) -> maccel_status {
        let invoke = |pipeline: &mut Pipeline| {
            // SAFETY: the API's contract.
            let (source, destination) =
                unsafe { (Picture::from_c("source", source)?, Picture::from_c("destination", destination)?) };
            let read_only = matches!(destination.place, Place::Caller { writable: false, .. });
            refuse_if(read_only, "destination", "is read-only")?;
            // SAFETY: as above.
            let options = unsafe { maccel_options::read(options, source.format)? };
            let mut call = Invocation { source, destination, options, inputs: Vec::new(), pipeline };
            call.add_input("source", source)?;
            work(&mut call)
        };
        guard(|| executor::attempt(name, invoke))
    }

    /// [`Self::export`] for an operation that keeps the size and the format.
    pub unsafe fn filter<W: Into<Work>>(
        name: &str,
        source: *const maccel_image,
        destination: *mut maccel_image,
        options: *const maccel_options,
        plan: impl Fn(Shape, Border) -> Result<W>,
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
        if self.source.format & MACCEL_S16 != 0 {
            return Err(self.wrong_formats("this operation takes no signed samples"));
        }
        self.border()?;
        Ok(Shape { format: self.options.applied_to(self.source.shape.format), ..self.source.shape })
    }

    /// [`Self::shape`], which must be the destination's too.
    pub fn matched_shape(&self) -> Result<Shape> {
        self.require_same_size()?;
        self.require_same_format()?;
        self.shape()
    }

    pub fn border(&self) -> Result<Border> {
        let border = self.options.border(self.source.format)?;
        border.ok_or_else(|| Error::invalid("options.border cannot be undefined for this operation"))
    }

    pub fn require_same_size(&self) -> Result<()> {
        if self.destination.size() != self.source.size() {
            return Err(self.wrong_sizes("they must have the same size"));
        }
        Ok(())
    }

    pub fn require_same_format(&self) -> Result<()> {
        if self.destination.format != self.source.format {
            return Err(self.wrong_formats("they must have the same format"));
        }
        Ok(())
    }

    /// The error for a destination and a source whose sizes break `rule`.
    pub fn wrong_sizes(&self, rule: &str) -> Error {
        let [to, from] = [self.destination.size(), self.source.size()];
        Error::invalid(format!(
            "destination is {}x{} and source is {}x{}, but {rule}",
            to.0, to.1, from.0, from.1
        ))
    }

    /// The same for their formats.
    pub fn wrong_formats(&self, rule: &str) -> Error {
        format::mismatch([("destination", self.destination.format), ("source", self.source.format)], rule)
    }

    /// For an operation that, like ImageMagick's, cannot be kept to some channels.
    fn require_all_channels(&self) -> Result<()> {
        let all = [0, self.source.shape.format.all_channels()].contains(&self.options.channels);
        decline_if(!all, Reason::NeedsAllChannels)
    }

    /// Checks `options.channels` against the [`Usage`] in an operation's descriptor.
    pub fn require_channels_for(&self, operation: &Descriptor) -> Result<()> {
        // An operation that never changes alpha does all that is asked if only the colours are named.
        let are_the_colours = self.options.channels == self.source.shape.format.colour_channels();
        operation.pixel_api.iter().try_for_each(|function| match function.usage {
            Usage::Filter | Usage::IntegerConvolution => Ok(()),
            Usage::FilterOfAllColours if are_the_colours => Ok(()),
            _ => self.require_all_channels(),
        })
    }

    /// Checks the options of an operation that only moves or converts samples. Its result is the same in any
    /// precision, so it is given one, and needs only one program.
    pub fn prepare_to_move(&mut self) -> Result<()> {
        self.border()?;
        self.options.precision = MACCEL_PRECISION_EXACT;
        self.require_all_channels()
    }

    /// Runs `work` into the destination.
    pub fn run(&mut self, work: impl Into<Work>) -> Result<()> {
        let (work, precision) = (work.into(), self.options.for_executor()?.precision);
        let driver = self.pipeline.decide_in_process(&work, precision)?;
        self.run_on(driver, work)
    }

    /// [`Self::run`] for an operation that has no real arithmetic, which a device without doubles can do too. A smaller
    /// result goes in the middle of a wrapped destination.
    pub fn run_in_any_precision(&mut self, work: impl Into<Work>) -> Result<()> {
        let work = work.into();
        let driver = self.pipeline.decide_in_process(&work, Precision::Fast)?;
        if driver.as_ref().is_some_and(|driver| !driver.0.device.fp64) {
            self.options.precision = MACCEL_PRECISION_FAST;
        }
        self.run_on(driver, work)
    }

    /// The same for work of which every band needs all of the source. If that does not fit on the OpenCL device, with as much
    /// again for the result, the built-in device does the work.
    pub fn run_on_whole_source(&mut self, work: impl Into<Work>) -> Result<()> {
        let (work, options) = (work.into(), self.options.for_executor()?);
        let fits = |driver: &InProcess| {
            matches!(self.source.place, Place::Device(_))
                || self.source.shape.bytes() <= executor::memory_budget(&driver.0.device, &options) / 2
        };
        let driver = self.pipeline.decide_in_process(&work, Precision::Fast)?.filter(fits);
        if driver.is_some() {
            return self.run_in_any_precision(work);
        }
        self.pipeline.turn_to_builtin();
        self.run_on(None, work)
    }

    /// Runs `work` where that has been decided: on this driver, or else on the built-in device.
    fn run_on(&mut self, driver: Option<InProcess>, work: Work) -> Result<()> {
        let (options, whole, shape) = (self.options.for_executor()?, self.destination.shape, work.output());
        if let Some(driver) = &driver {
            driver::announce_compiling();
            executor::check_driver(driver)?;
        }
        let admitted = self.pipeline.admit(work, options)?;
        let input = |&(name, image): &(&str, &Picture)| pixels(name, image, driver.is_some(), options);
        let (inputs, _held): (Vec<_>, Vec<_>) = self.inputs.iter().map(input).collect::<Result<_>>()?;
        match (&self.destination.place, driver) {
            (Place::Caller { memory, .. }, _) => {
                let result = self.pipeline.gather(admitted, inputs, UNWATCHED)?;
                let (x, y) = ((whole.width - shape.width) / 2, (whole.height - shape.height) / 2);
                // SAFETY: used within this call.
                let target = unsafe { memory.pixels(whole) };
                result.commit(&target.crop(x..x + shape.width, y..y + shape.height));
            }
            (Place::Device(contents), None) => {
                contents.replace(Stored::Builtin(self.pipeline.gather(admitted, inputs, UNWATCHED)?))
            }
            (Place::Device(contents), Some(driver)) => {
                let result = Resident::new(&driver.0, whole)?;
                self.pipeline.run(admitted, (inputs, Pixels::Device(result.clone())), UNWATCHED)?;
                contents.replace(Stored::OpenCl(result));
            }
        }
        Ok(())
    }
}

/// The pixels of the argument called `name` as an input, and whatever must be kept while they are in use.
fn pixels(
    name: &str,
    image: &Picture,
    is_for_opencl: bool,
    options: Options,
) -> Result<(Pixels, Option<Arc<Stored>>)> {
    let mut stored = match &image.place {
        Place::Caller { memory, .. } => {
            // SAFETY: used within this call. The executor stops reading before it abandons one.
            return Ok((Pixels::Host(unsafe { memory.pixels(image.shape) }), None));
        }
        Place::Device(contents) => {
            contents.get().ok_or_else(|| Error::invalid(format!("{name} has no pixels yet")))?
        }
    };
    if let Stored::OpenCl(resident) = &*stored {
        let context = env::context_if_any()?.filter(|context| resident.is_on(context));
        let context = context
            .ok_or_else(|| Error::invalid(format!("{name} is on a device that is no longer in use")))?;
        // The image is on an OpenCL device, but this call runs on the built-in one, which can give the precision that
        // it asks for. So the pixels are downloaded first.
        if !is_for_opencl {
            let (copy, source) =
                (Work::from(Duplicate(image.shape)).finish()?, vec![Pixels::Device(resident.clone())]);
            let options = Options { precision: Precision::Fast, ..options };
            let (copy, _) = executor::gather(&InProcess(context), &copy, source, options, UNWATCHED)?;
            stored = Arc::new(Stored::Builtin(copy));
        }
    }
    let pixels = match &*stored {
        // SAFETY: only read, and the caller keeps what is returned beside it.
        Stored::Builtin(gathered) => Pixels::Host(unsafe { gathered.pixels() }),
        Stored::OpenCl(resident) => Pixels::Device(resident.clone()),
    };
    Ok((pixels, Some(stored)))
}
