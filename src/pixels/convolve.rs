//! Convolutions: with the caller's kernels, with ImageMagick's, and in integers.

use super::format::{MACCEL_GRAY, MACCEL_S16, MACCEL_U8};
use super::invocation::Invocation;
use super::options::maccel_options;
use super::picture::{Place, maccel_image};
use super::status::{array, maccel_status, refuse_if};
use base::error::{Reason, Result, finite};
use base::limits::{MAX_KERNEL_ENTRIES, MAX_PASSES};
use host::bindings::convolution::blur::{BLUR, GAUSSIAN_BLUR};
use host::bindings::convolution::convolve::CONVOLVE;
use host::bindings::convolution::rectangle::CONVOLVE_RECTANGLE;
use host::bindings::convolution::sharpen::{EDGE, SHARPEN};
use plans::image::Border;
use plans::ops::convolution::rectangle::{Coefficients, Frame, Rectangle};
use plans::ops::convolution::{Convolution, Matrix, Pass, matrix};

/// A kernel for a true convolution, which reflects it: the value in column u and row v multiplies the pixel at
/// (x + origin_x - u, y + origin_y - v).
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct maccel_kernel {
    /// `width * height` finite numbers, row by row. They are not normalised.
    pub values: *const f64,
    pub width: usize,
    pub height: usize,
    pub origin_x: usize,
    pub origin_y: usize,
    /// Added to each sum, in the units of a sample.
    pub bias: f64,
}

impl maccel_kernel {
    unsafe fn pass(&self) -> Result<Pass> {
        let count = matrix::entries(self.width, self.height)?;
        refuse_if(self.origin_x >= self.width, "origin_x", "is outside the kernel")?;
        refuse_if(self.origin_y >= self.height, "origin_y", "is outside the kernel")?;
        // SAFETY: the API's contract.
        let values = unsafe { array("values", self.values, count)? };
        refuse_if(
            !values.iter().all(|value| value.is_finite()),
            "values",
            "has a number that is not finite",
        )?;
        let matrix = Matrix::new(self.width, self.height, (self.origin_x, self.origin_y), values.to_vec())?;
        let mut pass = Pass::from(&matrix);
        pass.bias = finite("bias", self.bias)?;
        Ok(pass)
    }
}

unsafe fn passes(kernels: *const maccel_kernel, count: usize) -> Result<Vec<Pass>> {
    refuse_if(count == 0, "count", "is zero")?;
    if count > MAX_PASSES {
        return Err(Reason::TooManyKernels.with(&[&MAX_PASSES]));
    }
    let mut entries = 0;
    let pass = |(i, kernel): (usize, &maccel_kernel)| {
        // SAFETY: the API's contract.
        let pass = unsafe { kernel.pass() };
        let pass = pass.map_err(|error| error.reworded(format!("kernels[{i}]: {error}")))?;
        entries += pass.count();
        if entries > MAX_KERNEL_ENTRIES {
            return Err(Reason::TooManyKernelValues.with(&[&MAX_KERNEL_ENTRIES]));
        }
        Ok(pass)
    };
    // SAFETY: the API's contract.
    unsafe { array("kernels", kernels, count)? }.iter().enumerate().map(pass).collect()
}

/// `-morphology Convolve`: applies `count` kernels in turn, each to the stored result of the one before.
/// So a separable filter is a row followed by a column. The values are used as given. But weighting by alpha divides a
/// colour by the sum of the values times alpha, which normalises the kernel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_convolve(
    source: *const maccel_image,
    destination: *mut maccel_image,
    kernels: *const maccel_kernel,
    count: usize,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::filter(CONVOLVE.name, source, destination, options, |shape, border| {
            Convolution::new(shape, border, passes(kernels, count)?)
        })
    }
}

/// `-blur`: a Gaussian along the rows, then along the columns. A `radius` of 0 suits it to `sigma`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_blur(
    source: *const maccel_image,
    destination: *mut maccel_image,
    radius: f64,
    sigma: f64,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::filter(BLUR.name, source, destination, options, |shape, border| {
            Convolution::blur(shape, border, radius, sigma)
        })
    }
}

/// `-gaussian-blur`: a two-dimensional Gaussian, rounded once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_gaussian_blur(
    source: *const maccel_image,
    destination: *mut maccel_image,
    radius: f64,
    sigma: f64,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::filter(GAUSSIAN_BLUR.name, source, destination, options, |shape, border| {
            Convolution::gaussian(shape, border, &Matrix::gaussian(radius, sigma, &shape.format)?, 0.0)
        })
    }
}

/// `-sharpen`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_sharpen(
    source: *const maccel_image,
    destination: *mut maccel_image,
    radius: f64,
    sigma: f64,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::filter(SHARPEN.name, source, destination, options, |shape, border| {
            Convolution::of(shape, border, &[Matrix::sharpen(radius, sigma, &shape.format)?])
        })
    }
}

/// `-edge`. Its kernel sums to 0, which makes a result with alpha invisible. So for an image with alpha, give
/// `MACCEL_NO_ALPHA_WEIGHTING`, and leave alpha out of `options.channels`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_edge(
    source: *const maccel_image,
    destination: *mut maccel_image,
    radius: f64,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::filter(EDGE.name, source, destination, options, |shape, border| {
            Convolution::of(shape, border, &[Matrix::edge(radius, &shape.format)?])
        })
    }
}

/// The integer convolution of Arm Compute Library's `convolution_rectangle`, bit for bit, on every device.
///
/// `source` is `MACCEL_U8 | MACCEL_GRAY`; `destination` is that or `MACCEL_S16 | MACCEL_GRAY`. `width` and `height` are
/// each 3, 5, 7 or 9. Unlike `maccel_convolve`, this is a centred correlation: `coefficients` go row by row, and the
/// first multiplies the top left neighbour. A matrix that is exactly a column times a row is applied as those two, with
/// the same result.
///
/// The sum is made in 32 bits, divided once by `scale` toward zero, and then saturated. So -7/2 is -3 in `MACCEL_S16`,
/// and 0 in `MACCEL_U8`. A `scale` of 0 stands for the magnitude of the coefficients' sum, or 1 if that is 0.
///
/// Under `MACCEL_BORDER_UNDEFINED`, the pixels whose neighbours are not all inside the image are left unwritten.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_convolve_rectangle(
    source: *const maccel_image,
    destination: *mut maccel_image,
    coefficients: *const i16,
    width: usize,
    height: usize,
    scale: u32,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::export(CONVOLVE_RECTANGLE.name, source, destination, options, |call| {
            let entries = array("coefficients", coefficients, Coefficients::count(width, height)?)?;
            rectangle(call, Coefficients::new(width, height, entries, scale)?)
        })
    }
}

fn rectangle(call: &mut Invocation<'_>, coefficients: Coefficients) -> Result<()> {
    let (shape, signed) = (call.source.shape, call.destination.format & MACCEL_S16 != 0);
    if call.source.format != MACCEL_U8 | MACCEL_GRAY {
        return Err(call.wrong_formats("source must be MACCEL_U8 | MACCEL_GRAY"));
    }
    call.require_same_size()?;
    if call.destination.format != if signed { MACCEL_S16 } else { MACCEL_U8 } | MACCEL_GRAY {
        return Err(
            call.wrong_formats("destination must have source's format, or be MACCEL_S16 | MACCEL_GRAY")
        );
    }
    let frame = match (call.options.border(call.source.format)?, &call.destination.place) {
        (Some(border), _) => Frame::Computed(border),
        (None, Place::Caller { .. }) => {
            let (x, y) = coefficients.reach();
            if shape.width <= 2 * x || shape.height <= 2 * y {
                return Ok(());
            }
            Frame::Cropped
        }
        (None, Place::Device(contents)) => {
            if contents.get().is_some_and(|pixels| pixels.is_current()) {
                call.add_input("destination", call.destination)?;
                Frame::Kept
            } else {
                // There is nothing to keep, and the pool's old contents must not show.
                Frame::Computed(Border::EDGE)
            }
        }
    };
    call.run_in_any_precision(Rectangle::new(shape, signed, coefficients, frame)?)
}
