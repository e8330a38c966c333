//! One call from the host, from the decision to run to the finished image.

use super::abi;
use super::pixels::{Access, View};
use super::{Image, Owned};
use crate::engine::cost::{self, Call};
use crate::engine::{self, Gathered, Monitor, Operation, Options, Pixels, Report};
use crate::error::{Kind, Result, decline_if};
use crate::image::{Sample, Shape};
use crate::opencl::{Context, env, room};
use crate::settings::{self, Mode, Precision};
use crate::{log, panics};
use std::ffi::{CStr, c_void};
use std::ops::Range;
use std::sync::Arc;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// `Compute*`: run whenever possible.
    Always,
    /// `Accelerate*` and preload: also ask whether the device would be faster.
    WhereItPays,
}

pub struct Request {
    pub image: Image,
    /// ImageMagick 6's channel argument.
    pub selection: u32,
    pub policy: Policy,
    /// Set this to `Exact` where a later step would magnify an error.
    pub precision: Precision,
    /// What the host calls the operation in progress reports.
    pub tag: &'static CStr,
    name_hash: u64,
    report: Option<Report>,
}

/// A part of a host's image that an operation reads.
pub struct Input<'a> {
    pub image: &'a Image,
    /// The whole image's.
    pub shape: Shape,
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl<'a> Input<'a> {
    pub fn whole(image: &'a Image, shape: Shape) -> Self {
        Self { image, shape, columns: 0..shape.width, rows: 0..shape.height }
    }
}

/// Tries `operation` on an image, and logs how that went. No panic escapes.
///
/// # Safety
/// As for [`Image::new`].
pub unsafe fn attempt<T>(
    name: &str,
    image: *const c_void,
    policy: Policy,
    operation: impl FnOnce(&mut Request) -> Result<T>,
) -> Result<T> {
    let outcome = panics::catch(|| {
        env::check_enabled()?;
        // Planning allocates tables, and running out of memory there would abort.
        room::to_work(0)?;
        // SAFETY: as the caller promises.
        let image = unsafe { Image::new(image)? };
        let selection = abi::DEFAULT_CHANNELS.on(image.host);
        // Rounding to 8 bits would magnify the least error into 257 steps.
        let precision =
            if image.host.sample == Sample::U8 { Precision::Exact } else { settings::get().precision };
        let (tag, name_hash) = (c"Accelerate/Image", xxh3_64(name.as_bytes()));
        let mut request = Request { image, selection, policy, precision, tag, name_hash, report: None };
        Ok((operation(&mut request)?, request.report))
    });
    match &outcome {
        Ok((_, Some(report))) => log::line(format_args!("{name} ran {report}")),
        Ok((_, None)) => log::line(format_args!("{name} needed no device")),
        Err(error) => log::line(format_args!("{name} declined: {error}")),
    }
    outcome.map(|(value, _)| value)
}

impl Request {
    /// The image's shape: see [`Image::shape`].
    pub fn shape(&self) -> Result<Shape> {
        self.image.shape(self.selection)
    }

    /// Whether the caller's channels have the Sync flag.
    pub fn is_synced(&self) -> bool {
        let channels = if self.image.host.is7() { self.image.get(abi::CHANNEL_MASK) } else { self.selection };
        channels & abi::SYNC_CHANNELS.on(self.image.host) != 0
    }

    /// Runs an operation that makes a new DirectClass image from ours, which has `shape`.
    pub fn new_image(&mut self, operation: impl Operation, shape: Shape) -> Result<Owned> {
        self.new_image_with(operation, shape, Image::make_direct)
    }

    /// [`Self::new_image`], with `prepare` settling the result's class and channels.
    pub fn new_image_with(
        &mut self,
        operation: impl Operation,
        shape: Shape,
        prepare: impl FnOnce(&Image) -> Result<()>,
    ) -> Result<Owned> {
        // Asking for a size, even the same one, spares the host a copy of the pixels.
        self.new_image_by(operation, shape, |image, size| {
            let result = image.detached(size)?;
            prepare(&result).map(|()| result)
        })
    }

    /// [`Self::new_image`], with `make` giving a blank result for our image and a size.
    pub fn new_image_by(
        &mut self,
        operation: impl Operation,
        shape: Shape,
        make: impl FnOnce(&Image, (usize, usize)) -> Result<Owned>,
    ) -> Result<Owned> {
        let (image, output) = (self.image.clone(), operation.output());
        let inputs = [Input::whole(&image, shape)];
        let context = self.admit(&operation, &inputs, false)?;
        let result = make(&image, (output.width, output.height))?;
        let view = View::new(&result, Access::Fill)?;
        // SAFETY: not used. Asking for one row makes the host allocate the pixels, or put them on disk.
        unsafe { view.pixels(Shape { height: 1, ..output }.into())? };
        result.require_addressable()?;
        // SAFETY: used while the view lives. If the call is abandoned, the result leaks below.
        let target = Pixels::Host(unsafe { view.pixels(output.into())?.lendable() });
        let outcome = self.lending(&inputs, |sources, options| {
            Ok(((), engine::run(&context, Arc::new(operation), sources, target, options)?))
        });
        let outcome = outcome.and_then(|()| view.sync());
        drop(view);
        match outcome {
            Err(error) if error.kind == Kind::Abandoned => {
                result.into_raw();
                Err(error)
            }
            outcome => outcome.map(|()| result),
        }
    }

    /// Runs an in-place operation without touching the image. Make the host's other changes, and
    /// then [`Image::commit`] the result.
    pub fn gather(&mut self, operation: Arc<dyn Operation>, inputs: &[Input<'_>]) -> Result<Gathered> {
        inputs.iter().try_for_each(|input| input.image.require_addressable())?;
        // Such an image is mapped from a file, and may be larger than the machine's memory.
        let too_large = operation.output().bytes() as u64 > self.image.host.memory_limit()?;
        decline_if(too_large, "the result would not fit within the host's memory limit")?;
        let context = self.admit(&*operation, inputs, true)?;
        self.lending(inputs, |sources, options| engine::gather(&context, operation, sources, options))
    }

    /// Decides now, for a caller with costly work to do first. Later steps of the call run unweighed.
    pub fn decide(&mut self, operation: &dyn Operation, shape: Shape, in_place: bool) -> Result<()> {
        self.admit(operation, &[Input::whole(&self.image, shape)], in_place)?;
        self.policy = Policy::Always;
        Ok(())
    }

    /// Decides whether to run, and starts the device if so.
    fn admit(&self, operation: &dyn Operation, inputs: &[Input<'_>], in_place: bool) -> Result<Arc<Context>> {
        inputs.iter().try_for_each(|input| input.image.require_addressable())?;
        if self.policy == Policy::Always || settings::get().mode == Mode::Always {
            return cost::start();
        }
        let host = self.image.host;
        let bytes =
            |input: &Input<'_>| input.columns.len() * input.rows.len() * input.shape.format.pixel_bytes();
        let rows = inputs.iter().map(|input| input.rows.len()).fold(operation.output().height, usize::max);
        let build = format!("{:?} {:?} {}", host.version, host.sample, host.range);
        cost::admit(&Call {
            operation,
            kind: xxh3_64_with_seed(build.as_bytes(), self.name_hash),
            precision: self.precision,
            input_bytes: inputs.iter().map(bytes).sum(),
            in_place,
            host_threads: host.threads_for(rows)?,
            thread_limit: host.thread_limit()?,
            time_limit: host.time_limit()?,
        })
    }

    /// Gives `run` the inputs' pixels, and keeps those alive for ever if it is abandoned.
    fn lending<T>(
        &mut self,
        inputs: &[Input<'_>],
        run: impl FnOnce(Vec<Pixels>, Options<'_>) -> Result<(T, Report)>,
    ) -> Result<T> {
        let views =
            inputs.iter().map(|input| View::new(input.image, Access::Read)).collect::<Result<Vec<_>>>()?;
        let lend = |(input, view): (&Input<'_>, &View<'_>)| {
            // SAFETY: only read, while the view lives. If the call is abandoned, a clone leaks below.
            let whole = unsafe { view.pixels(input.shape.into())?.lendable() };
            Ok(Pixels::Host(whole.crop(input.columns.clone(), input.rows.clone())))
        };
        let sources = inputs.iter().zip(&views).map(lend).collect::<Result<_>>()?;
        let monitor: Monitor<'_> = &|done, all| self.image.report_progress(self.tag, done, all);
        let monitor = (self.image.get(abi::PROGRESS_MONITOR) != 0).then_some(monitor);
        let outcome = run(
            sources,
            Options { precision: self.precision, threads: self.image.host.thread_limit()?, monitor },
        );
        if outcome.as_ref().is_err_and(|error| error.kind == Kind::Abandoned) {
            for input in inputs {
                let _ = input.image.detached((0, 0)).map(Owned::into_raw);
            }
        }
        let (value, report) = outcome?;
        self.report = Some(report);
        Ok(value)
    }
}
