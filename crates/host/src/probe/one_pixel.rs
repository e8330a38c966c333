//! Probing with one pixel, for an operation whose samples come from a formula of ours.
//!
//! An operation on colours may relabel an image, give it alpha, drop its palette or change its colormap, by rules that
//! differ between releases. What the host makes of one pixel with the image's settings shows all of that.

use super::work::{LEAST_TIME, ProbedWork};
use crate::request::Request;
use base::error::Result;
use plans::Work;
use plans::image::Channels;
use plans::ops::colour::Change;

/// Decides on the call, probes it, and plans it. `plan` is called twice. The first time the request has the caller's
/// image, and the work is only weighed. The second time it has the probed pixel, whose format is that of the result.
pub(crate) fn by_formula(
    request: &mut Request,
    plan: impl Fn(&mut Request, Change) -> Result<Work>,
) -> Result<ProbedWork> {
    let input = request.shape()?;
    let estimate = plan(request, Change::within(input))?;
    request.preparation += LEAST_TIME;
    request.decide(&estimate, false)?;
    let probed = request.probe(request.image.painted_probe((1, 1), |_, _| 0.0)?)?;
    let work =
        request.on(&probed, |request| plan(request, Change { input, format: request.shape()?.format }))?;
    Ok(ProbedWork { work, probed })
}

/// Returns a function that probes what the call makes of one sample. That is for values on which releases or C
/// libraries differ, such as a power of a negative number. It reads the first of `channels`. If that is among the
/// `inverted` ones, the probe holds the range minus the sample.
pub(crate) fn sample_prober(
    request: &Request,
    channels: Channels,
    inverted: Channels,
) -> Result<impl Fn(f64) -> Result<f64> + 'static> {
    let (call, image, channel) =
        (request.own_call()?, request.image.clone(), channels.trailing_zeros() as usize);
    let (is_inverted, range) =
        (channels & channels.wrapping_neg() & inverted != 0, f64::from(image.host.range));
    let stored = move |value: f64| if is_inverted { range - value } else { value };
    Ok(move |value: f64| {
        let pixel = image.pixel_probe()?.into_direct()?.painted_probe((1, 1), |_, _| stored(value))?;
        Ok(call.on(pixel)?.first_pixel()?.get(channel).map_or(0.0, |&sample| stored(sample.into())))
    })
}
