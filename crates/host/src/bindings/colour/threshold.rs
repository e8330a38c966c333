//! `-threshold`.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::probe;
use crate::probe::ramp::Pointwise;
use crate::request::Request;
use crate::signature::{Channels, Exception};
use base::error::{Result, finite};
use plans::ops::colour::intensity::Intensity;
use plans::ops::colour::{Change, Mixing};

pub static THRESHOLD: Descriptor = Descriptor {
    name: "threshold",
    progress_tags: &[c"Threshold/Image"],
    hooks: &[
        Hook::each(
            c"BilevelImage",
            signature!(|request, level: f64| threshold(request, level)),
            signature!(|request, level: f64, _: Exception| threshold(request, level)),
        ),
        Hook::six(
            c"BilevelImageChannel",
            signature!(|request, _: Channels, level: f64| threshold(request, level)),
        ),
    ],
    samples: &[SampleCall::new("threshold", "-threshold 55%", |shape, quirks| {
        Ok(Mixing::threshold(Change::within(shape), 36044.8, Some(Intensity::default()), &quirks)?.into())
    })],
    variants: &["-channel RGB -threshold 40%"],
    ..Descriptor::POINTWISE
};

fn threshold(request: &mut Request, level: f64) -> Result<()> {
    finite("the threshold", level)?;
    let (format, by_intensity) = (request.shape()?.format, request.treats_channels_together());
    request.selects(format_args!("{}", if by_intensity { "together" } else { "apart" }));
    // A CMYK image is relabelled, and loses its black.
    let point = Pointwise {
        is_alike: format.colours < 4,
        ..Pointwise::costing(if by_intensity { 4.0 } else { 1.2 })
    };
    let has_tables = !by_intensity || format.channels == 1;
    let plan = |request: &mut Request, mut change: Change| {
        change.format = request.shape_with_opacity()?.format;
        let intensity = by_intensity.then(|| request.image.own_intensity()).transpose()?;
        if let Some(intensity) = intensity {
            request.selects(format_args!("by {:?}", intensity.method));
            // ImageMagick 6 then writes the three colours, whatever else is selected.
            change.format.update = if change.format.bgr { 0b111 } else { change.format.update };
        }
        Ok(Mixing::threshold(change, level, intensity, &request.quirks())?.into())
    };
    probe::by_table_or_formula(request, has_tables.then_some(point), plan)?.in_place(request)
}
