//! Composite.

use super::{ExceptionInfo, Image, MagickBooleanType, MagickCLEnv, export};
use crate::magick::Policy::{Always, WhereItPays};
use crate::magick::ops::composite::{Factors, Layer, composite};
use std::ffi::c_uint;

/// cbindgen:no-export
pub type CompositeOperator = c_uint;

fn layer(
    operator: CompositeOperator,
    source: *const Image,
    destination_dissolve: f32,
    source_dissolve: f32,
) -> Layer {
    let factors = Some(Factors { source: source_dissolve.into(), canvas: destination_dissolve.into() });
    Layer { source: source.cast(), operator, offset: (0, 0), clip_to_self: true, factors }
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
        export("composite", Always, image, exception, |request| {
            composite(request, layer(compose, source, destination_dissolve, source_dissolve))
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
        export("composite", WhereItPays, image, exception, |request| {
            composite(request, layer(compose, source, destination_dissolve, source_dissolve))
        })
    }
}
