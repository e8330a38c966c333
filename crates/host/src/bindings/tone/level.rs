//! `-level`, `+level`, `-gamma` and `-sigmoidal-contrast`.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::probe::ramp::Pointwise;
use crate::probe::{self, one_pixel};
use crate::request::Request;
use crate::signature::{Channels, Exception};
use base::error::{Reason, Result, decline_if, finite};
use plans::image::{self, Alpha, EPSILON, Format, Shape};
use plans::ops::colour::Change;
use plans::ops::tone::{Curve, Rounding, Tone, Treatment};
use plans::{Draft, Outline, Work};

pub static LEVEL: Descriptor = Descriptor {
    name: "level",
    fusing: Fusing::CostsAStep,
    progress_tags: &[c"Level/Image"],
    hooks: &[
        Hook::seven_or_text(
            c"LevelImage",
            signature!(|request, black: f64, white: f64, gamma: f64, _: Exception| level(
                request,
                [black, white, gamma]
            )),
        ),
        Hook::six(
            c"LevelImageChannel",
            signature!(|request, _: Channels, black: f64, white: f64, gamma: f64| level(
                request,
                [black, white, gamma]
            )),
        ),
    ],
    samples: &[SampleCall::new("level", "-level 2%,98%,1.05", |shape, _| {
        Ok(on_all(shape, Curve::level(&shape.format, 1310.7, 64224.3, 1.05)))
    })],
    variants: &["-channel R -level 33%"],
    ..Descriptor::POINTWISE
};

pub static LEVELIZE: Descriptor = Descriptor {
    name: "levelize",
    fusing: Fusing::CostsAStep,
    progress_tags: &[c"Levelize/Image"],
    hooks: &[
        Hook::each(
            c"LevelizeImage",
            signature!(|request, black: f64, white: f64, gamma: f64| levelize(
                request,
                [black, white, gamma]
            )),
            signature!(|request, black: f64, white: f64, gamma: f64, _: Exception| levelize(
                request,
                [black, white, gamma]
            )),
        ),
        Hook::six(
            c"LevelizeImageChannel",
            signature!(|request, _: Channels, black: f64, white: f64, gamma: f64| levelize(
                request,
                [black, white, gamma]
            )),
        ),
    ],
    samples: &[SampleCall::new("levelize", "+level 10%,90%,1.2", |shape, _| {
        Ok(on_all(shape, Curve::levelize(&shape.format, 6553.5, 58981.5, 1.2)))
    })],
    ..Descriptor::POINTWISE
};

pub static GAMMA: Descriptor = Descriptor {
    name: "gamma",
    fusing: Fusing::CostsAStep,
    progress_tags: &[c"Gamma/Image"],
    hooks: &[
        Hook::seven_or_text(
            c"GammaImage",
            signature!(|request, value: f64, _: Exception| gamma(request, value)),
        ),
        Hook::six(c"GammaImageChannel", signature!(|request, _: Channels, value: f64| gamma(request, value))),
    ],
    samples: &[SampleCall::new("gamma", "-gamma 1.4", |shape, _| {
        Ok(on_all(shape, gamma_curve(&shape.format, 1.4)))
    })],
    ..Descriptor::POINTWISE
};

pub static SIGMOIDAL_CONTRAST: Descriptor = Descriptor {
    name: "sigmoidal-contrast",
    fusing: Fusing::CostsAStep,
    progress_tags: &[c"SigmoidalContrast/Image"],
    hooks: &[
        Hook::seven_or_text(
            c"SigmoidalContrastImage",
            signature!(|request, sharpens: bool, contrast: f64, middle: f64, _: Exception| sigmoid(
                request, sharpens, contrast, middle
            )),
        ),
        Hook::six(
            c"SigmoidalContrastImageChannel",
            signature!(|request, _: Channels, sharpens: bool, contrast: f64, middle: f64| sigmoid(
                request, sharpens, contrast, middle
            )),
        ),
    ],
    samples: &[SampleCall::new("sigmoidal-contrast", "-sigmoidal-contrast 6.5,50%", |shape, _| {
        Ok(on_all(shape, Curve::sigmoid(&shape.format, true, 6.5, 32767.5, 0.0)))
    })],
    variants: &["+sigmoidal-contrast 3,40%"],
    ..Descriptor::POINTWISE
};

/// Applies a curve to every channel. Sample calls use this, since it is the work that floats with fractions get.
pub(super) fn on_all(shape: Shape, curve: Curve) -> Work {
    Tone {
        shape,
        curve,
        treatment: Treatment { curved: shape.format.all_channels(), ..Treatment::default() },
    }
    .into()
}

/// Runs a point operation by the host's table if it can, and otherwise by its formula.
pub(super) fn run(
    request: &mut Request,
    point: &Pointwise,
    formula: impl Fn(&Request, Shape) -> Result<Work>,
) -> Result<()> {
    let host_time = point.host_time(request)?;
    let plan =
        |request: &mut Request, change: Change| Ok(formula(request, change.input)?.with_host_time(host_time));
    probe::by_table_or_formula(request, Some(*point), plan)?.in_place(request)
}

fn check_finite(values: [f64; 3]) -> Result<()> {
    ["the black point", "the white point", "gamma"]
        .iter()
        .zip(values)
        .try_for_each(|(name, value)| finite(name, value).map(drop))
}

/// The channels among `channels` that are stored upside down. That is ImageMagick 6's opacity, for an operation that
/// works on the alpha, which is the range minus the opacity.
pub(super) fn inverted(format: &Format, channels: image::Channels) -> image::Channels {
    if format.alpha == Alpha::Opacity { format.alpha_channel() & channels } else { 0 }
}

/// Applies the curve to the selected channels. An opacity counts only if it is in use, and the curve then sees the
/// alpha that it stands for.
fn selected(format: &Format) -> Treatment {
    Treatment { curved: format.update, inverted: inverted(format, format.update), ..Treatment::default() }
}

/// What `LevelImage` does to the channels of `format`. It ends by clipping, in ImageMagick 6 all of the colours.
pub(super) fn levelled(format: &Format) -> Treatment {
    Treatment {
        clipped: if format.bgr { format.colour_channels() } else { format.update },
        ..selected(format)
    }
}

pub(super) const LEVELLING: Pointwise = Pointwise {
    changed: |request| request.shape().map(|shape| levelled(&shape.format)).map(|it| it.curved | it.clipped),
    follows_palette: true,
    ..Pointwise::costing(21.0)
};

fn level(request: &mut Request, values: [f64; 3]) -> Result<()> {
    let [black, white, gamma] = check_finite(values).map(|()| values)?;
    request.selects(format_args!("{}", if gamma == 1.0 { "straight" } else { "curved" }));
    run(request, &LEVELLING, |_, shape| {
        let curve = Curve::level(&shape.format, black, white, gamma);
        Ok(Tone { shape, curve, treatment: levelled(&shape.format) }.into())
    })
}

fn levelize(request: &mut Request, values: [f64; 3]) -> Result<()> {
    let [black, white, gamma] = check_finite(values).map(|()| values)?;
    request.selects(format_args!("{}", if gamma == 1.0 { "straight" } else { "curved" }));
    let point =
        Pointwise { changed: |request| Ok(request.shape()?.format.update), ..Pointwise::costing(16.5) };
    run(request, &point, |_, shape| {
        let curve = Curve::levelize(&shape.format, black, white, gamma);
        Ok(Tone { shape, curve, treatment: selected(&shape.format) }.into())
    })
}

fn gamma_curve(format: &Format, gamma: f64) -> Curve {
    let curve = Curve::levelize(format, 0.0, format.range.into(), format.reciprocal(gamma));
    Curve { terms: [curve.terms[0], curve.terms[1], curve.terms[2], Curve::NOTHING, curve.terms[4]], ..curve }
}

/// With Sync, ImageMagick 6 changes the three colours and no opacity, whatever else is selected.
fn under_gamma(request: &Request) -> Result<image::Channels> {
    let format = request.shape_with_opacity()?.format;
    let is_synced = request.quirks().channels_are_an_argument && request.is_synced();
    Ok(if is_synced { 0b111 | format.update & format.colour_channels() } else { format.update })
}

fn gamma(request: &mut Request, gamma: f64) -> Result<()> {
    decline_if(finite("gamma", gamma)? == 1.0, Reason::GammaOne)?;
    let format = request.shape()?.format;
    // Even ImageMagick 6 has a table for black.
    let black = format.colour_channels() & 0b1000;
    let binned = if request.quirks().gamma_has_a_table { image::Channels::MAX } else { black };
    let sample_time = match format.sample {
        _ if request.quirks().gamma_has_a_table => 3.0,
        image::Sample::F32 => 16.0,
        _ => 0.5,
    };
    let point =
        Pointwise { changed: under_gamma, binned, table_time: 1.2e6, ..Pointwise::costing(sample_time) };
    run(request, &point, |request, shape| {
        let curved = under_gamma(request)?;
        decline_if(curved & black != 0 && gamma == 0.0, Reason::GammaZero)?;
        let (inverted, binned) = (inverted(&format, curved), curved & black);
        let treatment = Treatment { curved, inverted, binned, clipped: binned, rounding: Rounding::Never };
        Ok(Tone { shape, curve: gamma_curve(&format, gamma), treatment }.into())
    })
}

fn sigmoid(request: &mut Request, sharpens: bool, contrast: f64, midpoint: f64) -> Result<()> {
    finite("the midpoint", midpoint)?;
    decline_if(finite("contrast", contrast)? < EPSILON, Reason::NoContrast)?;
    request.selects(format_args!("{}", if sharpens { "up" } else { "down" }));
    let point = match request.quirks().sigmoid_has_a_table {
        true => Pointwise { binned: image::Channels::MAX, table_time: 3e6, ..Pointwise::costing(1.5) },
        false => Pointwise::costing(50.0),
    };
    run(request, &point, |request, shape| {
        let curve = move |of_black| Curve::sigmoid(&shape.format, sharpens, contrast, midpoint, of_black);
        if curve(0.0).terms[3] == 0.0 {
            return Err(Reason::FlatCurveUndefined.into());
        }
        let tone = move |of_black| Tone { shape, curve: curve(of_black), treatment: selected(&shape.format) };
        let probe = one_pixel::sample_prober(request, shape.format.update, 0)?;
        Ok(Draft::new(Outline::of(&tone(0.0)), move || probe(0.0).map(tone)).into())
    })
}
