//! A resize's filter: the host's own where it can be had, and otherwise ours with the image's settings.

use crate::magick::abi::{Code, FILTER_OPTIONS};
use crate::magick::{HostFilter, Image};
use base::error::{Reason, Result, decline_if};
use base::release::Quirks;
use plans::ops::resample::resize::{Curve, Filter, Tuned, Tuning};
use std::f64::consts::PI;
use std::ffi::CStr;

/// The numbers of the filters are the same in both series, up to this one.
const _: Code = Code::new("LanczosRadiusFilter", 30, 30);

/// The filter that has this number in the host.
pub(super) fn named(quirks: &Quirks, number: u32) -> Result<Filter> {
    let last = match (quirks.has_cubic_spline, quirks.has_magic_kernels) {
        (_, true) => Filter::MagicKernelSharp2021,
        (true, false) => Filter::CubicSpline,
        (false, false) => Filter::LanczosRadius,
    } as u32;
    Filter::from_number(number).filter(|_| number <= last).ok_or(Reason::FilterUnknown.into())
}

/// What the host's `AcquireResizeFilter` gives, or would give.
pub(super) fn curve(image: &Image, filter: Filter, blur: f64) -> Result<Box<dyn Curve>> {
    decline_if(image.artifact_is_true(c"filter:verbose"), Reason::HostPrintsFilter)?;
    Ok(match image.host.quirks.exports_resize_filters {
        true => Box::new(HostFilter::acquire(image, filter, blur)?),
        false => Box::new(Tuned::new(filter, &tuning(image)?)?),
    })
}

/// ImageMagick 7's reading of the `filter:*` settings.
fn tuning(image: &Image) -> Result<Tuning> {
    let host = image.host;
    let number = |name: &CStr| image.artifact(name).map(|text| host.number(&text).0);
    let window = image.artifact(c"filter:window").and_then(|name| host.parse_option(FILTER_OPTIONS, &name));
    let kaiser_alpha = number(c"filter:kaiser-alpha");
    Ok(Tuning {
        // The host ignores a name that it does not know.
        window: window.filter(|&window| window > 0).map(|window| named(&host.quirks, window)).transpose()?,
        // It also ignores a filter's name here, and only asks whether the value is true.
        keep_kernel: image.artifact_is_true(c"filter:filter"),
        sigma: number(c"filter:sigma"),
        kaiser_beta: (kaiser_alpha.map(|alpha| alpha * PI))
            .or(number(c"filter:kaiser-beta"))
            .or(number(c"filter:alpha")),
        lobes: image.artifact(c"filter:lobes").map(|text| host.whole_number(&text)),
        blur: number(c"filter:blur"),
        support: number(c"filter:support"),
        window_support: number(c"filter:win-support"),
        b: number(c"filter:b"),
        c: number(c"filter:c"),
        coarse_sinc: host.range == 255,
        divides_by_blur: host.quirks.filter_divides_by_blur,
        fused: host.quirks.fuses_arithmetic,
    })
}
