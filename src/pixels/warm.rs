//! Compiling ahead of time, by making each operation's calls on a small image.
//!
//! Building the programs would not be enough, since PoCL compiles each kernel again at its first launch.

use super::format::{SAMPLE_TYPES, spelled};
use super::status::{guard, outcome, refuse_if};
use super::*;
use base::error::{Error, Kind, Result};
use base::settings::Precision;
use driver::env;
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;

/// Every operation takes an image of this width and height.
const SIDE: usize = 64;

/// Compiles kernels now, so that later calls on images of `format` do not pause for that. Without it, an
/// operation's first call on an OpenCL device takes seconds, unless the cache on disk has its kernels from an
/// earlier run. `MAGICK_ACCEL_LOG=1` announces each compilation. The built-in device has nothing to compile.
///
/// `operations` has the functions' names without `maccel_`, between spaces or commas, as in
/// "orient resize unsharp_mask". NULL is all that the format and the device allow, which is slow.
/// "convert" covers every pair of formats. `options` are those that the later calls will have.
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
        chosen.into_iter().try_for_each(|calls| warm(calls, format, options))
    })
}

/// The calls of the operation `name`, if it takes `format`.
fn named(name: &str, format: maccel_format) -> Result<Calls> {
    // The log and `magick-accel warm` have hyphens, and two shorter names.
    let function = match name {
        "unsharp" => "unsharp_mask",
        "noise" => "add_noise",
        _ => &name.replace('-', "_"),
    };
    let Some(&(function, calls)) = OPERATIONS.iter().find(|operation| operation.0 == function) else {
        let known = OPERATIONS.map(|operation| operation.0).join(" ");
        return Err(Error::invalid(format!("operations has \"{name:.40}\", which is not one of: {known}")));
    };
    refuse_if(
        !takes(function, format),
        "format",
        &format!("is {}, which {name} does not take", spelled(format)),
    )?;
    Ok(calls)
}

fn takes(operation: &str, format: maccel_format) -> bool {
    match operation {
        "convolve_rectangle" => format == MACCEL_U8 | MACCEL_GRAY,
        "copy" | "orient" | "crop" | "pad" => true,
        _ => format & MACCEL_S16 == 0,
    }
}

/// Passes over the operations that are unsupported with these options or on this device, unless all are.
fn warm_all(format: maccel_format, options: maccel_options) -> Result<()> {
    let mut outcomes = Vec::new();
    for (_, calls) in OPERATIONS.into_iter().filter(|operation| takes(operation.0, format)) {
        match warm(calls, format, options) {
            Err(error) if error.kind != Kind::Unsupported => return Err(error),
            outcome => outcomes.push(outcome),
        }
    }
    outcomes.into_iter().reduce(Result::or).unwrap_or(Ok(()))
}

fn warm(calls: Calls, format: maccel_format, options: maccel_options) -> Result<()> {
    let scratch = Scratch::new(format)?;
    calls(scratch.image, &options)?;
    // Fast precision falls back on exact for some parameters, which takes other programs.
    if options.for_executor()?.precision == Precision::Fast
        && env::chosen().ok().flatten().is_some_and(|device| device.fp64)
    {
        calls(scratch.image, &maccel_options { precision: MACCEL_PRECISION_EXACT, ..options })?;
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

/// Calls that work in place on a [`Scratch`] image. Together they launch every kernel that an operation
/// uses with ordinary parameters.
type Calls = fn(*mut maccel_image, &maccel_options) -> Result<()>;

/// The [`Calls`] of `function(image, image, ARGUMENTS, options)`, with one call for each list of arguments.
macro_rules! calls {
    ($function:ident $(($($argument:expr),*))+) => {
        |image, options| {
            // SAFETY: the image and the options are ours, and so is any array among the arguments.
            $(outcome(unsafe { $function(image, image, $($argument,)* options) })?;)+
            Ok(())
        }
    };
}

/// A radius that is too large for a GPU's local memory, which takes another kernel. Half of it is enough for a square.
const WIDE: f64 = 64.0;

/// Each first call is mild, so that fast precision applies wherever it can.
const OPERATIONS: [(&str, Calls); 28] = [
    ("copy", copy),
    ("convert", convert),
    ("orient", calls!(maccel_orient(MACCEL_ORIENTATION_RIGHT_TOP))),
    ("crop", calls!(maccel_crop(0, 0))),
    ("pad", calls!(maccel_pad(0, 0))),
    ("convolve", convolve),
    ("convolve_rectangle", calls!(maccel_convolve_rectangle([1; 9].as_ptr(), 3, 3, 0))),
    ("blur", calls!(maccel_blur(0.0, 1.0)(WIDE, 9.0))),
    ("gaussian_blur", calls!(maccel_gaussian_blur(0.0, 1.0))),
    ("sharpen", calls!(maccel_sharpen(1.0, 0.5)(WIDE / 2.0, 9.0))),
    ("edge", calls!(maccel_edge(1.0)(WIDE / 2.0))),
    ("unsharp_mask", calls!(maccel_unsharp_mask(0.0, 1.0, 1.0, 0.0)(WIDE, 9.0, 1.0, 0.0))),
    ("motion_blur", calls!(maccel_motion_blur(0.0, 1.0, 30.0)(WIDE, 9.0, 45.0))),
    ("rotational_blur", calls!(maccel_rotational_blur(5.0))),
    ("local_contrast", calls!(maccel_local_contrast(50.0, 10.0))),
    ("despeckle", calls!(maccel_despeckle())),
    ("wavelet_denoise", calls!(maccel_wavelet_denoise(0.1, 0.0))),
    ("resize", calls!(maccel_resize(MACCEL_FILTER_TRIANGLE))),
    ("add_noise", calls!(maccel_add_noise(MACCEL_NOISE_GAUSSIAN, 1.0, 0))),
    ("contrast", calls!(maccel_contrast(1))),
    ("contrast_stretch", calls!(maccel_contrast_stretch(0.02, 0.01, MACCEL_HISTOGRAM_INTENSITY))),
    ("equalize", calls!(maccel_equalize(MACCEL_HISTOGRAM_INTENSITY))),
    ("function", calls!(maccel_function(MACCEL_FUNCTION_POLYNOMIAL, [1.0, 0.0].as_ptr(), 2))),
    ("grayscale", calls!(maccel_grayscale(MACCEL_INTENSITY_REC709_LUMA))),
    ("modulate", calls!(maccel_modulate(100.0, 50.0, 100.0, MACCEL_MODEL_HSL))),
    ("composite", composite),
    ("blend", blend),
    ("dissolve", blend),
];

/// A copy has no kernel, but the first call on a machine compiles one to check the driver.
fn copy(image: *mut maccel_image, _: &maccel_options) -> Result<()> {
    // SAFETY: the image is ours.
    outcome(unsafe { maccel_copy(image, image) })
}

/// Every pair of formats shares one kernel.
fn convert(image: *mut maccel_image, options: &maccel_options) -> Result<()> {
    // SAFETY: the images and the options are ours.
    unsafe {
        let format = maccel_image_format(image);
        let other = Scratch::new(
            format & !SAMPLE_TYPES | if format & MACCEL_U8 == 0 { MACCEL_U8 } else { MACCEL_U16 },
        )?;
        outcome(maccel_convert(image, other.image, options))
    }
}

/// On a GPU, a row, a column, a small square and a large one each have a kernel.
fn convolve(image: *mut maccel_image, options: &maccel_options) -> Result<()> {
    let values = [1.0 / 9.0; SIDE * SIDE];
    [(3, 1), (1, 3), (3, 3), (SIDE, SIDE)].into_iter().try_for_each(|(width, height)| {
        let kernel =
            maccel_kernel { values: values.as_ptr(), width, height, origin_x: 0, origin_y: 0, bias: 0.0 };
        // SAFETY: the image and the options are ours, and there are enough values.
        outcome(unsafe { maccel_convolve(image, image, &kernel, 1, options) })
    })
}

/// There is one program for two opaque images, and another for when either has alpha.
fn composite(image: *mut maccel_image, options: &maccel_options) -> Result<()> {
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

/// Dissolve shares its kernel.
fn blend(image: *mut maccel_image, options: &maccel_options) -> Result<()> {
    // SAFETY: the image and the options are ours.
    outcome(unsafe { maccel_blend(image, image, image, 0, 0, 0.5, 0.5, options) })
}
