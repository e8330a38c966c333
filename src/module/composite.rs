//! Composite.

use super::export::{ExceptionInfo, Image, MagickBooleanType, MagickCLEnv, export};
use base::error::Result;
use host::Policy::{self, Always, WhereItPays};
use host::bindings::composite::COMPOSITE;
use host::bindings::composite::{self, Factors, Layer, composite};
use host::magick;
use host::magick::Host;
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
    unsafe { try_composite(Always, image, compose, source, destination_dissolve, source_dissolve, exception) }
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
        try_composite(WhereItPays, image, compose, source, destination_dissolve, source_dissolve, exception)
    }
}

unsafe fn try_composite(
    policy: Policy,
    image: *mut Image,
    compose: CompositeOperator,
    source: *const Image,
    destination_dissolve: f32,
    source_dissolve: f32,
    exception: *mut ExceptionInfo,
) -> MagickBooleanType {
    let host_call = |host: &Host| {
        composite::host_call(host, source as usize, compose, true, (0, 0)).defining(
            c"compose:args",
            format!("{}x{}", 100.0 * source_dissolve, 100.0 * destination_dissolve),
        )
    };
    // SAFETY: the module's contract.
    unsafe {
        export(&COMPOSITE, policy, image, exception, host_call, |request| {
            composite(request, layer(compose, source, destination_dissolve, source_dissolve)?)
        })
    }
}
