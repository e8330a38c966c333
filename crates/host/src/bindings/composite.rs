//! `-composite`, and everything else that lays one image on another.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::kind;
use crate::magick::abi::Code;
use crate::magick::{Host, Image};
use crate::request::Input;
use crate::request::Request;
use crate::signature::{Channels, Exception, HostCall, Offset};
use base::error::{Error, Result, decline_if};
use plans::image::{EPSILON, Sample, Shape};
use plans::ops::composite::{Composite, Operator, Parameters, overlap};
use profile::Major;
use std::ffi::CStr;

const COMPOSE_OPTIONS: Code = Code::new("MagickComposeOptions", 11, 13);
const OVER: Code = Code::new("OverCompositeOp", 40, 54);
const OPERATORS: [(Code, Operator); 7] = [
    (OVER, Operator::Over),
    (Code::new("SrcOverCompositeOp", 51, 67), Operator::Over),
    (Code::new("MultiplyCompositeOp", 38, 51), Operator::Multiply),
    (Code::new("ScreenCompositeOp", 45, 61), Operator::Screen),
    (Code::new("ColorDodgeCompositeOp", 9, 9), Operator::ColorDodge),
    (Code::new("BlendCompositeOp", 4, 3), Operator::Blend),
    (Code::new("DissolveCompositeOp", 28, 24), Operator::Dissolve),
];

pub static COMPOSITE: Descriptor = Descriptor {
    name: "composite",
    in_place: true,
    progress_tags: &[c"Composite/Image"],
    hooks: &[
        Hook::each(
            c"CompositeImage",
            signature!(|request, operator: u32, source: Image, x: Offset, y: Offset| composite(
                request,
                Layer::at(source, operator, (x.0, y.0))
            )),
            signature!(|request,
                        source: Image,
                        operator: u32,
                        clips: bool,
                        x: Offset,
                        y: Offset,
                        _: Exception| composite(
                request,
                Layer { clip_to_self: clips, ..Layer::at(source, operator, (x.0, y.0)) }
            )),
        ),
        Hook::six(
            c"CompositeImageChannel",
            signature!(|request, _: Channels, operator: u32, source: Image, x: Offset, y: Offset| composite(
                request,
                Layer::at(source, operator, (x.0, y.0))
            )),
        ),
    ],
    samples: &[SampleCall::new("composite", "( +clone ) -compose Multiply -composite", |shape, profile| {
        Ok(Composite::new(shape, shape, Parameters::new(Operator::Multiply), profile)?.into())
    })],
    variants: &[
        "( +clone -crop 90%x90%+0+0 +repage ) -geometry +1+2 -compose Screen -composite",
        "( +clone -roll +1+2 ) -geometry -1-2 -compose Over -composite",
    ],
    ..Descriptor::USUAL
};

/// The arguments of `CompositeImage`, apart from the canvas.
pub struct Layer {
    pub source: Image,
    /// In the host's numbering.
    pub operator: u32,
    pub offset: (isize, isize),
    /// ImageMagick 7's argument. ImageMagick 6 has settings instead.
    pub clip_to_self: bool,
    /// The module's arguments, which stand in for `compose:args`.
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

/// The call of `CompositeImage` that does what [`composite`] does. `source` points to the layer's image.
pub fn twin(
    host: &Host,
    source: usize,
    operator: u32,
    clip_to_self: bool,
    (x, y): (isize, isize),
) -> HostCall {
    let (operator, x, y) = (operator as usize, x as usize, y as usize);
    match host.version.major() {
        Major::Six => HostCall::new(c"CompositeImage", &[operator, source, x, y], &[]),
        Major::Seven => HostCall::new(c"CompositeImage", &[source, operator, clip_to_self.into(), x, y], &[]),
    }
}

/// Lays a source on the request's image, in place.
pub fn composite(request: &mut Request, layer: Layer) -> Result<()> {
    let (canvas, host) = (request.image.clone(), request.image.host);
    let name = || host.option_name(COMPOSE_OPTIONS, layer.operator);
    let known = OPERATORS.iter().find(|entry| entry.0.on(host) == layer.operator);
    let &(_, operator) =
        known.ok_or_else(|| Error::unsupported(format!("the operator {} has no kernel", name())))?;
    let is_random = operator == Operator::Dissolve && host.profile.dissolve_is_random;
    decline_if(is_random, "this release's Dissolve picks samples at random")?;
    decline_if(
        canvas.is_gray() && host.profile.composite_colours_a_gray_canvas,
        "this release turns a gray canvas into sRGB",
    )?;
    let source = &layer.source;
    decline_if(!std::ptr::eq(source.host, host), "the source belongs to another host")?;
    let (mut under, over) = (request.shape()?, source.shape(request.selection)?);
    let undefined = under.format.colours == 4 && over.format.colours < 4;
    decline_if(undefined, "the host leaves the source's black undefined on a CMYK canvas")?;

    let (mut parameters, clips) = parameters(request, &layer, operator)?;
    let (x, y) = layer.offset;
    let (mut columns, mut rows) =
        (overlap(under.width, x, over.width), overlap(under.height, y, over.height));
    if copies(host, &layer, &under, &over) {
        parameters.operator = Operator::Copy;
    } else if !clips && columns.len() * rows.len() < under.pixels() {
        let fades =
            host.profile.composite_uses_opacity && matches!(operator, Operator::Blend | Operator::Dissolve);
        decline_if(!fades, "the operator also changes the canvas outside the source")?;
        // Whole numbers with no alpha come out of that as they went in.
        parameters.fades_outside = under.format.has_alpha() || host.sample == Sample::F32;
    }
    decline_if(columns.is_empty() || rows.is_empty(), "the source misses the canvas")?;
    if parameters.by_channel {
        under = request.shape_with_opacity()?;
    } else if host.profile.channels_are_an_argument {
        under.format.update = under.format.all_channels();
    }

    let is_whole = |factor| [0.0, 1.0].contains(&factor);
    let traits = [
        (parameters.operator == Operator::Copy, " as a copy"),
        (parameters.by_channel, " by channel"),
        (parameters.fades_outside, " with fading"),
        (!is_whole(parameters.source_factor) || !is_whole(parameters.canvas_factor), " in part"),
    ];
    let traits: String = traits.iter().filter(|named| named.0).map(|named| named.1).collect();
    request.selects(format_args!("{}{traits} of {}", name(), kind::format_of(source)?));

    let laid = Input {
        image: source,
        shape: over,
        columns: overlap(over.width, -x, under.width),
        rows: overlap(over.height, -y, under.height),
    };
    if parameters.fades_outside {
        parameters.offset = (columns.start as isize, rows.start as isize);
        (columns, rows) = (0..under.width, 0..under.height);
    }
    let corner = (columns.start, rows.start);
    let inputs = [Input { image: &canvas, shape: under, columns, rows }, laid];
    let plan = Composite::new(inputs[0].part(), inputs[1].part(), parameters, host.profile)?;
    let result = request.gather(plan, &inputs)?;
    canvas.make_direct()?;
    canvas.commit(&result, corner)
}

/// Whether ImageMagick 6 takes its shortcut, which ignores every setting.
fn copies(host: &Host, layer: &Layer, canvas: &Shape, source: &Shape) -> bool {
    let inside = |offset, size, length| usize::try_from(offset).is_ok_and(|start| start + size < length);
    host.profile.opaque_over_copies
        && layer.operator == OVER.on(host)
        && !(canvas.format.has_alpha() || source.format.has_alpha())
        && inside(layer.offset.0, source.width, canvas.width)
        && inside(layer.offset.1, source.height, canvas.height)
}

/// What the canvas's settings ask for, and whether the canvas stays as it is outside the source.
fn parameters(request: &Request, layer: &Layer, operator: Operator) -> Result<(Parameters, bool)> {
    let (canvas, host) = (&request.image, request.image.host);
    let (has_unsynced_form, is_old) =
        (matches!(operator, Operator::Multiply | Operator::Screen), host.profile.composite_uses_opacity);
    decline_if(
        has_unsynced_form && !is_old && switch(canvas, c"compose:sync") == Some(false),
        "compose:sync is off",
    )?;
    let factors = match operator {
        Operator::Blend | Operator::Dissolve => factors(canvas, operator, layer.factors),
        _ => Factors { source: 1.0, canvas: 1.0 },
    };
    let clips = match is_old {
        false => layer.clip_to_self,
        true => switch(canvas, c"compose:clip-to-self")
            .or(switch(canvas, c"compose:outside-overlay").map(|outside| !outside))
            .unwrap_or(factors.canvas + EPSILON > 1.0),
    };
    let parameters = Parameters {
        source_factor: factors.source,
        canvas_factor: factors.canvas,
        clamp: switch(canvas, c"compose:clamp").unwrap_or(true),
        by_channel: has_unsynced_form && is_old && !request.is_synced(),
        ..Parameters::new(operator)
    };
    Ok((parameters, clips))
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

/// An operation that composites on its way does so as the host does by default, so it declines if this holds.
pub(super) fn has_settings(image: &Image) -> bool {
    let settings = [c"compose:clamp", c"compose:sync", c"compose:clip-to-self", c"compose:outside-overlay"];
    settings.iter().any(|name| image.artifact(name).is_some())
}
