//! Convolutions. The outer functions are hooked too, for hosts whose inner calls bypass the loader.

use crate::call::Call;
use magick_accel::error::{Error, Result};
use magick_accel::magick::ops::convolve::{self, blur, edge, gaussian_blur, sharpen};
use magick_accel::magick::ops::kernel_info::KernelInfo;
use magick_accel::magick::{Owned, Request};
use magick_accel::ops::convolve::{Matrix, matrix};

interpose! {
    BlurImage, "blur" => |request, call| blur(request, call.reals[0], call.reals[1]);
    BlurImageChannel, "blur" => |request, call| blur(call.selecting(request), call.reals[0], call.reals[1]);
    GaussianBlurImage, "gaussian-blur" => |request, call| gaussian_blur(request, call.reals[0], call.reals[1]);
    GaussianBlurImageChannel, "gaussian-blur" =>
        |request, call| gaussian_blur(call.selecting(request), call.reals[0], call.reals[1]);
    SharpenImage, "sharpen" => |request, call| sharpen(request, call.reals[0], call.reals[1]);
    SharpenImageChannel, "sharpen" => |request, call| sharpen(call.selecting(request), call.reals[0], call.reals[1]);
    EdgeImage, "edge" => |request, call| edge(request, call.reals[0]);
    ConvolveImage, "convolve" => |request, call| match request.image.host.is7() {
        true => convolve::convolve(request, KernelInfo::read(call.words[1] as _)?),
        false => square(request, call.words[1], call.words[2]),
    };
    ConvolveImageChannel, "convolve" => |request, call| square(call.selecting(request), call.words[2], call.words[3]);
    MorphologyImage, "convolve" => |request, call| morphology(request, &call, 1);
    MorphologyImageChannel, "convolve" => |request, call| morphology(call.selecting(request), &call, 2);
}

/// ImageMagick 6's form of a kernel.
///
/// # Safety
/// `values` is null, or points to `order` squared doubles.
unsafe fn square(request: &mut Request, order: usize, values: usize) -> Result<Owned> {
    let count = matrix::entries(order, order)?;
    if values == 0 {
        return Err(Error::invalid("kernel is null"));
    }
    // SAFETY: as the caller promises.
    let values = unsafe { std::slice::from_raw_parts(values as *const f64, count) }.to_vec();
    let centre = (order - 1) / 2;
    convolve::convolve(request, vec![Matrix::new(order, order, (centre, centre), values)?.into()])
}

/// # Safety
/// The call's words from `first` on are a method, a count of iterations and a kernel list.
unsafe fn morphology(request: &mut Request, call: &Call, first: usize) -> Result<Owned> {
    // SAFETY: as the caller promises.
    let kernels = unsafe { KernelInfo::read(call.words[first + 2] as _)? };
    convolve::morphology(request, call.words[first] as u32, call.words[first + 1] as isize, kernels)
}
