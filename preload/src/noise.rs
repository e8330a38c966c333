//! Noise.

use magick_accel::error::Result;
use magick_accel::magick::ops::noise::{add_noise, attenuation};
use magick_accel::magick::{Owned, Request};

interpose! {
    AddNoiseImage, "noise" => |request, call| noise(request, call.words[1], call.reals[0]);
    AddNoiseImageChannel, "noise" => |request, call| noise(call.selecting(request), call.words[2], call.reals[0]);
}

/// Only ImageMagick 7 has the argument `attenuate`.
fn noise(request: &mut Request, kind: usize, attenuate: f64) -> Result<Owned> {
    let attenuate = if request.image.host.is7() { attenuate } else { attenuation(&request.image)? };
    add_noise(request, kind as u32, attenuate)
}
