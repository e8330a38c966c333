//! Compiling ahead of time, by making each function's calls on a small image. The operations' descriptors name the
//! functions and give their calls.
//!
//! Building the programs would not be enough, since PoCL compiles each kernel again at its first launch.

use super::format::{SAMPLE_TYPES, spelled};
use super::invocation::Invocation;
use super::status::{guard, outcome, refuse_if};
use super::*;
use base::error::{Error, Kind, Result};
use base::settings::Precision;
use driver::env;
use host::bindings::OPERATIONS;
use host::{Descriptor, PixelFunction, Usage};
use plans::Work;
use plans::image::{Border, Shape};
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;

/// Every operation takes an image of this width and height.
const SIDE: usize = 64;

/// Compiles kernels now, so that later calls on sources of `format` do not pause for that. Without it, an
/// operation's first call on an OpenCL device takes seconds, unless the cache on disk has its kernels from an
/// earlier run. `MAGICK_ACCEL_LOG=1` prints a line that starts "magick-accel: compiling" before each such pause.
/// The built-in device has nothing to compile.
///
/// `operations` has the functions' names without `maccel_`, between spaces or commas, as in
/// "orient resize unsharp_mask". NULL is all that the format, the options and the device allow, which is slow.
/// "convert" covers every pair of formats, and "composite" overlays with and without alpha. `options` are those that
/// the later calls will have, since the precision, the flags, the channels and the border can select other kernels.
///
/// This starts the device, and runs each operation on a small image. Those calls are in the log, and the status is that
/// of the first that fails. Afterwards, calls on that device compile nothing, whatever their size. The exception is a
/// convolution or a resize that reaches hundreds of pixels, which can take another kernel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_warm(
    format: maccel_format,
    operations: *const c_char,
    options: *const maccel_options,
) -> maccel_status {
    guard(|| {
        format::decode(format)?;
        // SAFETY: the API's contract.
        let options = unsafe { maccel_options::read(options, format)? };
        let options = maccel_options { size: size_of::<maccel_options>(), ..options };
        if operations.is_null() {
            return warm_all(format, options);
        }
        // SAFETY: as above.
        let names = unsafe { CStr::from_ptr(operations) }.to_string_lossy();
        let names = names.split(|c: char| c == ',' || c.is_whitespace()).filter(|name| !name.is_empty());
        let chosen = names.map(|name| named(name, format)).collect::<Result<Vec<_>>>()?;
        refuse_if(chosen.is_empty(), "operations", "is empty, but only NULL stands for all")?;
        chosen.into_iter().try_for_each(|function| warm(function, format, options))
    })
}

/// A function of the pixel API.
#[derive(Clone, Copy)]
enum Function {
    /// `maccel_copy` has no kernel, and so no descriptor. But a machine's first call compiles one to check the driver.
    Copy,
    Of(&'static Descriptor, &'static PixelFunction),
}

impl Function {
    fn all() -> impl Iterator<Item = Self> {
        let of = |&operation: &&'static Descriptor| {
            operation.pixel_api.iter().map(move |it| Self::Of(operation, it))
        };
        [Self::Copy].into_iter().chain(OPERATIONS.iter().flat_map(of))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Copy => host::names::COPY,
            Self::Of(_, function) => function.name,
        }
    }

    /// Besides its own name, a function answers to that with hyphens, and to its name in the log, such as "unsharp".
    fn is_called(self, name: &str) -> bool {
        self.name() == name.replace('-', "_")
            || matches!(self, Self::Of(operation, _) if operation.name == name)
    }

    fn takes(self, format: maccel_format) -> bool {
        let Self::Of(_, function) = self else { return true };
        match function.usage {
            Usage::IntegerConvolution => format == MACCEL_U8 | MACCEL_GRAY,
            Usage::Moving => true,
            _ => format & MACCEL_S16 == 0,
        }
    }

    /// Makes calls that together launch every kernel that the function uses with ordinary parameters.
    fn launch_kernels(self, scratch: &Scratch, options: &maccel_options) -> Result<()> {
        let image = scratch.image;
        let Self::Of(operation, function) = self else {
            // SAFETY: the image is ours.
            return outcome(unsafe { maccel_copy(image, image) });
        };
        let run = |plan: &Planner<'_>| run_in_place(operation, function.usage, scratch, options, plan);
        match function.usage {
            Usage::Converting => convert(scratch, options),
            Usage::Compositing => composite(scratch, options),
            // SAFETY: the image and the options are ours.
            Usage::Blending => outcome(unsafe { maccel_blend(image, image, image, 0, 0, 0.5, 0.5, options) }),
            Usage::IntegerConvolution => {
                // SAFETY: the image and the options are ours, and there are 3×3 coefficients.
                outcome(unsafe { maccel_convolve_rectangle(image, image, [1; 9].as_ptr(), 3, 3, 0, options) })
            }
            _ if function.warm_ups.is_empty() => {
                operation.samples.iter().try_for_each(|sample| run(&|shape, _| sample.work(shape)))
            }
            _ => function.warm_ups.iter().try_for_each(|plan| run(plan)),
        }
    }
}

/// The function that is called `name`, if it takes `format`.
fn named(name: &str, format: maccel_format) -> Result<Function> {
    let Some(function) = Function::all().find(|function| function.is_called(name)) else {
        let known = Function::all().map(Function::name).collect::<Vec<_>>().join(" ");
        return Err(Error::invalid(format!("operations has \"{name:.40}\", which is not one of: {known}")));
    };
    refuse_if(
        !function.takes(format),
        "format",
        &format!("is {}, which {name} does not take", spelled(format)),
    )?;
    Ok(function)
}

/// Passes over the operations that are unsupported with these options or on this device, unless all are.
fn warm_all(format: maccel_format, options: maccel_options) -> Result<()> {
    let mut outcomes = Vec::new();
    for function in Function::all().filter(|function| function.takes(format)) {
        match warm(function, format, options) {
            Err(error) if error.kind != Kind::Unsupported => return Err(error),
            outcome => outcomes.push(outcome),
        }
    }
    outcomes.into_iter().reduce(Result::or).unwrap_or(Ok(()))
}

fn warm(function: Function, format: maccel_format, options: maccel_options) -> Result<()> {
    let scratch = Scratch::new(format)?;
    function.launch_kernels(&scratch, &options)?;
    // Fast precision falls back on exact for some parameters, which takes other programs.
    if options.for_executor()?.precision == Precision::Fast
        && env::chosen().ok().flatten().is_some_and(|device| device.fp64)
    {
        function
            .launch_kernels(&scratch, &maccel_options { precision: MACCEL_PRECISION_EXACT, ..options })?;
    }
    Ok(())
}

/// A black image, and the memory under it.
struct Scratch {
    image: *mut maccel_image,
    _pixels: Vec<u8>,
}

impl Scratch {
    fn new(format: maccel_format) -> Result<Self> {
        let stride = SIDE * format::decode(format)?.pixel_bytes();
        let (mut image, mut pixels) = (null_mut(), vec![0; SIDE * stride]);
        let start = pixels.as_mut_ptr().cast();
        // SAFETY: the pixels are this many, and live as long as the image.
        outcome(unsafe { maccel_image_wrap(start, SIDE, SIDE, stride as isize, format, &mut image) })?;
        Ok(Self { image, _pixels: pixels })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // SAFETY: `new` made the image, and no call has it any more.
        unsafe { maccel_image_free(self.image) }
    }
}

type Planner<'a> = dyn Fn(Shape, Border) -> Result<Work> + 'a;

/// Runs one plan as the function's export would: with the same checks of the options, and the same line in the log.
fn run_in_place(
    operation: &Descriptor,
    usage: Usage,
    scratch: &Scratch,
    options: &maccel_options,
    plan: &Planner<'_>,
) -> Result<()> {
    let run = |call: &mut Invocation<'_>| {
        if usage == Usage::Moving {
            call.prepare_to_move()?;
            return call.run_in_any_precision(plan(call.source.shape, call.border()?)?);
        }
        let shape = call.matched_shape()?;
        call.require_channels_for(operation)?;
        call.run(plan(shape, call.border()?)?)
    };
    // SAFETY: the image and the options are ours.
    outcome(unsafe { Invocation::export(operation.name, scratch.image, scratch.image, options, run) })
}

/// Every pair of formats shares one kernel.
fn convert(&Scratch { image, .. }: &Scratch, options: &maccel_options) -> Result<()> {
    // SAFETY: the images and the options are ours.
    unsafe {
        let format = maccel_image_format(image);
        let other = Scratch::new(
            format & !SAMPLE_TYPES | if format & MACCEL_U8 == 0 { MACCEL_U8 } else { MACCEL_U16 },
        )?;
        outcome(maccel_convert(image, other.image, options))
    }
}

/// There is one program for two opaque images, and another for when either has alpha.
fn composite(&Scratch { image, .. }: &Scratch, options: &maccel_options) -> Result<()> {
    // SAFETY: the images and the options are ours.
    unsafe {
        let format = maccel_image_format(image);
        let lay =
            |overlay| outcome(maccel_composite(image, image, overlay, 0, 0, MACCEL_COMPOSE_OVER, options));
        lay(image)?;
        let takes_alpha = format & 0xf < 5 && options.flags & MACCEL_NO_ALPHA_WEIGHTING == 0;
        if format & MACCEL_ALPHA_LAST == 0 && takes_alpha {
            lay(Scratch::new((format + 1) | MACCEL_ALPHA_LAST)?.image)?;
        }
    }
    Ok(())
}
