//! `-colorize`.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::magick::{Colour, Owned};
use crate::probe;
use crate::probe::ramp::Pointwise;
use crate::request::Request;
use crate::signature::{Exception, FloatPacket, Packet};
use base::error::{Reason, Result, decline_if, finite};
use plans::image::Sample;
use plans::ops::colour::{Change, Mixing};
use std::ffi::{CStr, CString};

pub static COLORIZE: Descriptor = Descriptor {
    name: "colorize",
    fusing: Fusing::CostsAStep,
    progress_tags: &[c"Colorize/Image"],
    hooks: &[Hook::each(
        c"ColorizeImage",
        signature!(|request, text: CString, fill: Packet, _: Exception| colorize(request, &text, fill.0)),
        signature!(|request, text: CString, fill: Colour, _: Exception| colorize(request, &text, fill)),
    )
    .or_with_floats(signature!(|request, text: CString, fill: FloatPacket, _: Exception| colorize(
        request, &text, fill.0
    )))],
    samples: &[SampleCall::new("colorize", "-fill navy -colorize 20", |shape, quirks| {
        let fill = [0.0, 0.0, 32896.0, 0.0, 0.0];
        Ok(Mixing::colorize(Change::within(shape), fill, [20.0, 20.0, 20.0, 20.0, 0.0], &quirks)?.into())
    })],
    ..Descriptor::HOOKS_ONLY
};

/// `text` gives a percentage for each colour, and then for alpha.
fn colorize(request: &mut Request, text: &CStr, Colour(fill): Colour) -> Result<Owned> {
    let (host, truncates) = (request.image.host, request.quirks().colorize_truncates);
    request.image.check_alpha()?;
    let format = request.shape()?.format;
    request.check_unfetched(format.bgr && format.colours == 4)?;
    let geometry = host.parse_geometry(text);
    let (first, [_, green, blue, fourth, fifth]) = (geometry.first, geometry.values);
    for percent in [Some(first), green, blue, fourth].into_iter().flatten() {
        let overflows = truncates && host.sample != Sample::F32 && !(0.0..=100.0).contains(&percent);
        finite("a percentage", percent)?;
        decline_if(overflows, Reason::PercentageOverflows)?;
    }
    fill.iter().chain(&fifth).try_for_each(|&value| finite("a parameter", value).map(drop))?;

    let point = Pointwise {
        changed: |request| {
            request.shape().map(|shape| shape.format.colour_channels() | shape.format.alpha_channel())
        },
        is_alike: false,
        ..Pointwise::costing(if truncates { 3.2 } else { 5.0 })
    };
    let plan = |_: &mut Request, change: Change| {
        let alpha = if change.format.colours == 4 && !truncates { fifth.or(fourth) } else { fourth };
        let percents = [
            first,
            green.unwrap_or(first),
            blue.unwrap_or(first),
            fourth.unwrap_or(first),
            alpha.unwrap_or(0.0),
        ];
        Ok(Mixing::colorize(change, fill, percents, &host.quirks)?.into())
    };
    probe::by_table_or_formula(request, Some(point), plan)?.into_new_image(request)
}
