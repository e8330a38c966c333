//! `-negate`, `+negate` and `-clamp`. For floats their formulas are exact, and simpler than a table.

use super::level::on_all;
use crate::bindings::copying::copy_work;
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::probe::ramp::Pointwise;
use crate::probe::{self, one_pixel};
use crate::request::Request;
use crate::signature::{Channels, Exception};
use base::error::Result;
use plans::Work;
use plans::image::Sample;
use plans::ops::colour::{Change, Mixing};
use plans::ops::tone::{Curve, Tone, Treatment};

pub static NEGATE: Descriptor = Descriptor {
    name: "negate",
    fusing: Fusing::Harmless,
    has_no_strength: true,
    progress_tags: &[c"Negate/Image"],
    hooks: &[
        Hook::each(
            c"NegateImage",
            signature!(|request, only_grays: bool| negate(request, only_grays)),
            signature!(|request, only_grays: bool, _: Exception| negate(request, only_grays)),
        ),
        Hook::six(
            c"NegateImageChannel",
            signature!(|request, _: Channels, only_grays: bool| negate(request, only_grays)),
        ),
    ],
    samples: &[SampleCall::new("negate", "-negate", |shape, _| {
        Ok(on_all(shape, Curve::line(-1.0, shape.format.range.into())))
    })],
    variants: &["+negate"],
    ..Descriptor::POINTWISE
};

pub static CLAMP: Descriptor = Descriptor {
    name: "clamp",
    fusing: Fusing::Harmless,
    has_no_strength: true,
    progress_tags: &[c"Clamp/Image"],
    hooks: &[
        Hook::each(
            c"ClampImage",
            signature!(|request| clamp(request)),
            signature!(|request, _: Exception| clamp(request)),
        ),
        Hook::six(c"ClampImageChannel", signature!(|request, _: Channels| clamp(request))),
    ],
    samples: &[SampleCall::new("clamp", "-clamp", |shape, _| {
        Ok(on_all(shape, Curve::line(1.0, Curve::NOTHING)))
    })],
    ..Descriptor::POINTWISE
};

/// Negating and clamping each take the host so many nanoseconds for a sample.
fn point(request: &Request) -> Pointwise {
    Pointwise::costing(if request.quirks().channels_are_an_argument { 0.3 } else { 1.3 })
}

/// Maps the samples along a straight `curve`, unless the call is `tabled` and the host can fill a table for it.
fn follow_line(request: &mut Request, tabled: Option<Pointwise>, curve: Curve, clips: bool) -> Result<()> {
    let (curved, host_time) =
        (request.shape_with_opacity()?.format.update, point(request).host_time(request)?);
    let treatment = Treatment { curved, clipped: if clips { curved } else { 0 }, ..Treatment::default() };
    let plan = |_: &mut Request, change: Change| {
        Ok(Work::from(Tone { shape: change.input, curve, treatment }).with_host_time(host_time))
    };
    probe::by_table_or_formula(request, tabled, plan)?.in_place(request)
}

fn negate(request: &mut Request, only_grays: bool) -> Result<()> {
    if !only_grays {
        let tabled = (request.image.host.sample != Sample::F32).then(|| point(request));
        return follow_line(request, tabled, Curve::line(-1.0, request.image.host.range.into()), false);
    }
    request.selects(format_args!("of grays"));
    let plan = |request: &mut Request, change: Change| {
        Ok(Mixing::negate_grays(Change { format: request.shape_with_opacity()?.format, ..change })?.into())
    };
    one_pixel::by_formula(request, plan)?.in_place(request)
}

fn clamp(request: &mut Request) -> Result<()> {
    let tabled =
        request.image.has_palette().then_some(Pointwise { follows_palette: true, ..Pointwise::costing(2.0) });
    if request.image.host.sample == Sample::F32 {
        return follow_line(request, tabled, Curve::line(1.0, Curve::NOTHING), true);
    }
    // Whole numbers are within the range already, so this leaves only the side effects.
    let host_time = Pointwise::costing(1.5).host_time(request)?;
    let plan = |_: &mut Request, Change { input, .. }| {
        Ok(copy_work(input, input.format, 0.0).with_host_time(host_time))
    };
    probe::by_table_or_formula(request, tabled, plan)?.in_place(request)
}
