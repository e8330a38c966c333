//! Making, describing, copying and freeing images.

use super::format::{self, maccel_format};
use super::invocation::Invocation;
use super::picture::{Contents, Picture, Place, maccel_image};
use super::status::{check_pointer, guard, maccel_status, refuse_if};
use super::wrapped::Wrapped;
use base::error::{Reason, Result, decline_if};
use base::panics;
use driver::env;
use plans::image::Shape;
use plans::ops::moving::copy::Duplicate;
use std::ffi::c_void;
use std::ptr::{null, null_mut};

/// The body of the exports that make an image. `place` is given the bytes in a row.
unsafe fn make(
    (width, height, format): (usize, usize, maccel_format),
    image: *mut *mut maccel_image,
    place: impl FnOnce(usize) -> Result<Place>,
) -> maccel_status {
    guard(|| {
        check_pointer("image", image)?;
        // SAFETY: the API's contract.
        unsafe { image.write(null_mut()) };
        let decoded = format::decode(format)?;
        let mut bytes = decoded.pixel_bytes();
        for (name, side) in [("width", width), ("height", height)] {
            refuse_if(side == 0, name, "is zero")?;
            bytes = bytes.saturating_mul(side);
            refuse_if(bytes > isize::MAX as usize, name, "overflows the address space")?;
        }
        let shape = Shape::new(width, height, decoded)?;
        let picture = Picture::new(shape, format, place(shape.row_bytes())?);
        // SAFETY: as above.
        unsafe { image.write(Box::into_raw(Box::new(picture)).cast()) };
        Ok(())
    })
}

/// Makes an image of the caller's memory. This copies nothing and needs no device. On failure `*image` is NULL.
///
/// `pixels` is the top left pixel, and needs no alignment. `stride` is the bytes from one row to the next: at least a
/// row's length, and negative if rows run upwards. For a sub-rectangle, pass its first pixel, its size and the whole
/// picture's stride. The pixels around it are neither read nor written.
///
/// The memory is used only during calls that are given the image. It is never handed to a driver, so even one that
/// hangs cannot write to it later. Instead, an OpenCL device gets a copy of a source in each call, while the built-in
/// device reads it where it lies. On either, the result is made in a buffer of the library's, and then copied to the
/// destination, so a call holds the result twice.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_image_wrap(
    pixels: *mut c_void,
    width: usize,
    height: usize,
    stride: isize,
    format: maccel_format,
    image: *mut *mut maccel_image,
) -> maccel_status {
    let place = |row_bytes| {
        Ok(Place::Caller { memory: Wrapped::new(pixels.cast(), stride, row_bytes, height)?, writable: true })
    };
    // SAFETY: the API's contract.
    unsafe { make((width, height, format), image, place) }
}

/// `maccel_image_wrap` for memory that must not be written. The image cannot be a destination.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_image_wrap_const(
    pixels: *const c_void,
    width: usize,
    height: usize,
    stride: isize,
    format: maccel_format,
    image: *mut *mut maccel_image,
) -> maccel_status {
    let place = |row_bytes| {
        let memory = Wrapped::new(pixels.cast_mut().cast(), stride, row_bytes, height)?;
        Ok(Place::Caller { memory, writable: false })
    };
    // SAFETY: the API's contract.
    unsafe { make((width, height, format), image, place) }
}

/// Makes an image that lives on the device. It has no pixels until it has been a destination, and until then is
/// refused as a source. On failure `*image` is NULL.
///
/// A chain of operations that keeps its intermediate results in such images uploads only in its first call, and
/// downloads only in its last. But once a device has been given up on, because it hung or kept failing, its images
/// cannot be downloaded. To be able to fall back on the CPU, keep a chain's source until its last call has succeeded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_image_create(
    width: usize,
    height: usize,
    format: maccel_format,
    image: *mut *mut maccel_image,
) -> maccel_status {
    let place = |row_bytes| {
        env::check_enabled().and_then(|()| env::check_not_all_off())?;
        let largest = env::chosen().ok().flatten().map(|device| device.largest_buffer);
        let too_large =
            row_bytes * height > largest.unwrap_or_else(|| super::device::builtin_memory() as usize);
        decline_if(too_large, Reason::AreaOverLargestBuffer)?;
        Ok(Place::Device(Contents::default()))
    };
    // SAFETY: the API's contract.
    unsafe { make((width, height, format), image, place) }
}

/// Frees an image, but not the memory that it wraps. NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_image_free(image: *mut maccel_image) {
    let _ = panics::catch(|| {
        // SAFETY: the API's contract, and `make` boxed whatever has the signature.
        unsafe {
            Picture::from_c("image", image)?;
            image.cast::<usize>().write_volatile(0);
            drop(Box::from_raw(image.cast::<Picture>()));
        }
        Ok(())
    });
}

/// The image's width in pixels, or 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_image_width(image: *const maccel_image) -> usize {
    // SAFETY: the API's contract.
    unsafe { Picture::from_c("image", image) }.map_or(0, |image| image.shape.width)
}

/// The image's height in pixels, or 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_image_height(image: *const maccel_image) -> usize {
    // SAFETY: the API's contract.
    unsafe { Picture::from_c("image", image) }.map_or(0, |image| image.shape.height)
}

/// The image's format, or 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_image_format(image: *const maccel_image) -> maccel_format {
    // SAFETY: the API's contract.
    unsafe { Picture::from_c("image", image) }.map_or(0, |image| image.format)
}

/// Copies between images of one size and format: an upload, a download, or within the device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_copy(
    source: *const maccel_image,
    destination: *mut maccel_image,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::export(host::names::COPY, source, destination, null(), |call| {
            call.require_same_size()?;
            call.require_same_format()?;
            call.run_in_any_precision(Duplicate(call.source.shape))
        })
    }
}
