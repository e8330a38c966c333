//! What a composite is asked to do: the caller's arguments, together with the canvas's `compose:*` settings.

use crate::magick::Image;
use crate::request::Request;
use base::error::{Reason, Result, decline_if};
use plans::image::EPSILON;
use plans::ops::composite::{Operator, Parameters};
use std::ffi::CStr;

/// The arguments of `CompositeImage`, apart from the canvas.
pub struct Layer {
    pub source: Image,
    /// In the host's numbering.
    pub operator: u32,
    pub offset: (isize, isize),
    /// ImageMagick 7's argument. ImageMagick 6 has settings instead.
    pub clip_to_self: bool,
    /// The module's arguments, which take the place of `compose:args`.
    pub factors: Option<Factors>,
}

impl Layer {
    /// A layer that leaves the canvas as it is outside the source.
    pub fn at(source: Image, operator: u32, offset: (isize, isize)) -> Self {
        Self { source, operator, offset, clip_to_self: true, factors: None }
    }
}

/// What Blend and Dissolve multiply each image's alpha by.
#[derive(Clone, Copy)]
pub struct Factors {
    pub source: f64,
    pub canvas: f64,
}

/// What the canvas's settings ask for, and whether the canvas stays as it is outside the source.
pub(super) fn parameters(request: &Request, layer: &Layer, operator: Operator) -> Result<(Parameters, bool)> {
    use Operator::*;
    let (canvas, is_like_6) = (&request.image, request.quirks().composite_uses_opacity);
    let is_unsynced =
        if is_like_6 { !request.is_synced() } else { switch(canvas, c"compose:sync") == Some(false) };
    let by_channel = is_unsynced && is_like_6 && matches!(operator, Multiply | Screen);
    let has_unsynced_form = matches!(
        operator,
        Multiply
            | Screen
            | Plus
            | MinusDst
            | MinusSrc
            | DivideDst
            | DivideSrc
            | Difference
            | Darken
            | Lighten
    );
    decline_if(is_unsynced && has_unsynced_form && !by_channel, Reason::ComposeSyncOff)?;
    let factors = match operator {
        Blend | Dissolve => factors(canvas, operator, layer.factors),
        _ => Factors { source: 1.0, canvas: 1.0 },
    };
    let reaches_beyond = matches!(operator, Src | In | Out | DstIn | DstAtop | CopyAlpha);
    let clips = match is_like_6 {
        false => layer.clip_to_self,
        true => clipping(canvas)?.unwrap_or(!reaches_beyond && factors.canvas + EPSILON > 1.0),
    };
    let parameters = Parameters {
        source_factor: factors.source,
        canvas_factor: factors.canvas,
        clamp: is_clamped(canvas),
        by_channel,
        ..Parameters::new(operator)
    };
    Ok((parameters, clips))
}

pub(super) fn is_clamped(canvas: &Image) -> bool {
    switch(canvas, c"compose:clamp").unwrap_or(true)
}

/// Whether ImageMagick 6 leaves the canvas as it is outside the source, if a setting decides that.
pub(super) fn clipping(canvas: &Image) -> Result<Option<bool>> {
    Ok(clip_to_self(canvas)?.or(switch(canvas, c"compose:outside-overlay").map(|outside| !outside)))
}

/// The setting, in a release of ImageMagick 6 that reads it.
fn clip_to_self(canvas: &Image) -> Result<Option<bool>> {
    let setting = switch(canvas, c"compose:clip-to-self");
    Ok(if setting.is_some() && canvas.reads_clip_to_self()? { setting } else { None })
}

/// A setting that is true or false, if it is set.
fn switch(image: &Image, name: &CStr) -> Option<bool> {
    image.artifact(name).map(|_| image.artifact_is_true(name))
}

/// The module's factors are floats. Where they are the rounded `compose:args`, the host's doubles apply.
fn factors(canvas: &Image, operator: Operator, given: Option<Factors>) -> Factors {
    let set = factors_set(canvas, operator);
    let rounded = |factors: &Factors| [factors.source as f32, factors.canvas as f32];
    given.filter(|given| rounded(given) != rounded(&set)).unwrap_or(set)
}

/// The factors that `compose:args` sets.
fn factors_set(canvas: &Image, operator: Operator) -> Factors {
    let Some(text) = canvas.artifact(c"compose:args") else {
        return Factors { source: 1.0, canvas: 1.0 };
    };
    let geometry = canvas.host.parse_geometry(&text);
    let (first, second) = (geometry.first / 100.0, geometry.values[1].map(|percent| percent / 100.0));
    if operator == Operator::Blend {
        return Factors { source: first, canvas: second.unwrap_or(1.0 - first) };
    }
    // Past 100%, the source is whole and the canvas starts to dissolve.
    let snapped = |factor: f64| match factor {
        _ if factor < EPSILON => 0.0,
        _ if factor + EPSILON > 1.0 => 1.0,
        _ => factor,
    };
    Factors { source: snapped(first), canvas: snapped(second.unwrap_or(2.0 - first)) }
}
