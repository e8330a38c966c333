//! Having the host make the caller's own call on one pixel.
//!
//! An operation on colours may relabel an image, give it alpha, drop its palette or change its colormap, by rules that
//! differ between releases. What the host makes of one pixel with the image's settings is the *model* for all of that.

use crate::magick::Owned;
use crate::request::Request;
use base::error::Result;
use plans::Work;
use plans::image::{Alpha, Channels, Format};
use plans::ops::colour::Change;

/// What the call takes on a stand-in, whatever the operation.
pub(crate) const LEAST_TIME: f64 = 1e5;

/// Work that has been decided on, and the model for its result.
pub(crate) struct Rehearsed {
    pub work: Work,
    pub model: Owned,
}

impl Rehearsed {
    pub fn in_place(self, request: &mut Request) -> Result<()> {
        request.rewrite_like(self.work, None, &self.model)
    }

    pub fn into_new_image(self, request: &mut Request) -> Result<Owned> {
        request.new_image_like(self.work, &self.model)
    }
}

/// For an operation that has a formula. `plan` is asked twice: with the image, for work to decide by, and then with
/// the model as the request's image, for the real work.
pub(crate) fn by_formula(
    request: &mut Request,
    plan: impl Fn(&mut Request, Change) -> Result<Work>,
) -> Result<Rehearsed> {
    let input = request.shape()?;
    let estimate = plan(request, Change::within(input))?;
    request.preparation += LEAST_TIME;
    request.decide(&estimate, false)?;
    let model = request.rehearse(request.image.painted((1, 1), |_, _| 0.0)?)?;
    let work =
        request.on(&model, |request| plan(request, Change { input, format: request.shape()?.format }))?;
    Ok(Rehearsed { work, model })
}

/// The opacity among `channels`, if an operation treats that as the alpha that it stands for.
pub(crate) fn inverted(format: &Format, channels: Channels) -> Channels {
    if format.alpha == Alpha::Opacity { format.alpha_channel() & channels } else { 0 }
}

/// Returns a function that asks the host what the call makes of one sample. That is for the cases on which releases or
/// C libraries differ. It reads the first of `channels`, and `inverted` ones hold the range minus the sample.
pub(crate) fn oracle(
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
        let pixel = image.stand_in()?.into_direct()?.painted((1, 1), |_, _| stored(value))?;
        Ok(call.on(pixel)?.first_pixel()?.get(channel).map_or(0.0, |&sample| stored(sample.into())))
    })
}
