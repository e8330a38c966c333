//! Composite.

use super::export::{ExceptionInfo, Image, MagickBooleanType, MagickCLEnv, export};
use base::error::Result;
use host::Policy::{Always, WhereItPays};
use host::bindings::composite::COMPOSITE;
use host::bindings::composite::{Factors, Layer, composite};
use host::magick;
use std::ffi::c_uint;

/// cbindgen:no-export
pub type CompositeOperator = c_uint;

unsafe fn layer(
    operator: CompositeOperator,
    source: *const Image,
    destination_dissolve: f32,
    source_dissolve: f32,
) -> Result<Layer> {
    let factors = Some(Factors { source: source_dissolve.into(), canvas: destination_dissolve.into() });
    // SAFETY: the module's contract.
    Ok(Layer { factors, ..Layer::at(unsafe { magick::Image::new(source.cast())? }, operator, (0, 0)) })
}

/// `CompositeImage` at +0+0 on the device, or MagickFalse. Blend and Dissolve take the factors, where 1 is 100%.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ComputeCompositeImage(
    image: *mut Image,
    _env: MagickCLEnv,
    compose: CompositeOperator,
    source: *const Image,
    destination_dissolve: f32,
    source_dissolve: f32,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe {
        export(&COMPOSITE, Always, image, exception, |request| {
            composite(request, layer(compose, source, destination_dissolve, source_dissolve)?)
        })
    }
}

/// `ComputeCompositeImage`, if that would be faster than the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AccelerateCompositeImage(
    image: *mut Image,
    compose: CompositeOperator,
    source: *const Image,
    destination_dissolve: f32,
    source_dissolve: f32,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    // SAFETY: the module's contract.
    unsafe {
        export(&COMPOSITE, WhereItPays, image, exception, |request| {
            composite(request, layer(compose, source, destination_dissolve, source_dissolve)?)
        })
    }
}
