//! Laying one image on another.

use super::format::{self, SAMPLE_TYPES};
use super::invocation::Invocation;
use super::options::{MACCEL_NO_ALPHA_WEIGHTING, maccel_options};
use super::picture::{Picture, maccel_image};
use super::status::{choice, maccel_status, share};
use base::error::{Reason, Result, decline_if, finite};
use base::release::Quirks;
use host::bindings::composite::COMPOSITE;
use plans::ops::composite::{Composite, Operator, Parameters};

pub const MACCEL_COMPOSE_OVER: u32 = 0;
pub const MACCEL_COMPOSE_MULTIPLY: u32 = 1;
pub const MACCEL_COMPOSE_SCREEN: u32 = 2;
pub const MACCEL_COMPOSE_COLOR_DODGE: u32 = 3;

const OPERATORS: [(u32, Operator); 4] = [
    (MACCEL_COMPOSE_OVER, Operator::Over),
    (MACCEL_COMPOSE_MULTIPLY, Operator::Multiply),
    (MACCEL_COMPOSE_SCREEN, Operator::Screen),
    (MACCEL_COMPOSE_COLOR_DODGE, Operator::ColorDodge),
];

/// Lays `overlay` on the call's source, with these factors for the overlay and the source.
unsafe fn lay(
    call: &mut Invocation<'_>,
    overlay: *const maccel_image,
    offset: (isize, isize),
    operator: Operator,
    [source_factor, canvas_factor]: [f64; 2],
) -> Result<()> {
    // SAFETY: the API's contract.
    let (canvas, overlay) = (call.matched_shape()?, unsafe { Picture::from_c("overlay", overlay)? });
    call.require_channels_for(&COMPOSITE)?;
    let formats = [("overlay", overlay.format), ("source", call.source.format)];
    if (overlay.format ^ call.source.format) & SAMPLE_TYPES != 0 {
        return Err(format::mismatch(formats, "they must have the same sample type"));
    }
    let (under, over) = (canvas.format, overlay.shape.format);
    let pairs =
        (over.colours, over.bgr) == (under.colours, under.bgr) || (over.colours, under.colours) == (1, 3);
    if !pairs {
        return Err(format::mismatch(formats, "overlay must have source's colours, or be gray on RGB"));
    }
    call.add_input("overlay", overlay)?;
    let unweighted = call.options.flags & MACCEL_NO_ALPHA_WEIGHTING != 0;
    decline_if(unweighted && (under.has_alpha() || over.has_alpha()), Reason::NeedsAlphaWeighting)?;
    let parameters = Parameters { offset, source_factor, canvas_factor, ..Parameters::new(operator) };
    call.run(Composite::new(canvas, overlay.shape, parameters, Quirks::for_pixel_api())?)
}

/// `-composite`: lays `overlay` on `source` by a `MACCEL_COMPOSE_*`, with its top left corner at `x`, `y`, which may be
/// outside the source. Pixels that it does not cover are copied. Results are limited to the range.
///
/// The overlay has any size, the source's sample type, and the source's colours (or gray, on RGB). Either may have
/// alpha. This, `maccel_blend` and `maccel_dissolve` need all channels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_composite(
    source: *const maccel_image,
    destination: *mut maccel_image,
    overlay: *const maccel_image,
    x: isize,
    y: isize,
    compose: u32,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::export(COMPOSITE.name, source, destination, options, |call| {
            lay(call, overlay, (x, y), choice("compose", compose, &OPERATORS)?, [1.0; 2])
        })
    }
}

/// `-compose Blend`: as `maccel_composite`, but a weighted sum of the two. A weight of 1 is 100%.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_blend(
    source: *const maccel_image,
    destination: *mut maccel_image,
    overlay: *const maccel_image,
    x: isize,
    y: isize,
    overlay_weight: f64,
    source_weight: f64,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::export(COMPOSITE.name, source, destination, options, |call| {
            let weights =
                [finite("overlay_weight", overlay_weight)?, finite("source_weight", source_weight)?];
            lay(call, overlay, (x, y), Operator::Blend, weights)
        })
    }
}

/// `-compose Dissolve`: as `MACCEL_COMPOSE_OVER`, with each image's alpha times its opacity, from 0 to 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_dissolve(
    source: *const maccel_image,
    destination: *mut maccel_image,
    overlay: *const maccel_image,
    x: isize,
    y: isize,
    overlay_opacity: f64,
    source_opacity: f64,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::export(COMPOSITE.name, source, destination, options, |call| {
            let opacities =
                [share("overlay_opacity", overlay_opacity)?, share("source_opacity", source_opacity)?];
            lay(call, overlay, (x, y), Operator::Dissolve, opacities)
        })
    }
}
