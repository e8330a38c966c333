//! The composite family: laying one image on another, as in `-composite`, `-flatten`, `-extent` and `-compare`.

pub(super) mod change_mask;
pub(super) mod compare;
pub(super) mod distortion;
mod layer;
mod masked;
pub(super) mod operators;

pub use layer::{Factors, Layer};

use crate::bindings::copying::copy_work;
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::host_call::HostCall;
use crate::kind;
use crate::magick::abi;
use crate::magick::{Host, Image};
use crate::pixel_function::{PixelFunction, Usage};
use crate::request::{Forecast, Input, Layout, Place, Request};
use crate::signature::{Channels, Exception, Offset};
use base::error::{Reason, Result, decline_if};
use base::release::{Major, Quirks};
use layer::parameters;
use operators::{COMPOSE_OPTIONS, OPERATORS, OVER, check_release};
use plans::Work;
use plans::image::{Sample, Shape};
use plans::ops::colour::intensity::{Intensity, Method};
use plans::ops::composite::{Composite, Operator, Outside, Parameters, overlap};

pub static COMPOSITE: Descriptor = Descriptor {
    name: "composite",
    fusing: Fusing::CostsAStep,
    has_no_strength: true,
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
    pixel_api: &[
        PixelFunction::new("composite", Usage::Compositing),
        PixelFunction::new("blend", Usage::Blending),
        PixelFunction::new("dissolve", Usage::Blending),
    ],
    samples: &[
        SampleCall::new("composite", "( +clone ) -compose Multiply -composite", |shape, quirks| {
            sample(shape, Operator::Multiply, quirks)
        }),
        SampleCall::new("composite-overlay", "( +clone ) -compose Overlay -composite", |shape, quirks| {
            sample(shape, Operator::Overlay, quirks)
        }),
        SampleCall::new("composite-alpha", "( +clone ) -compose CopyOpacity -composite", |shape, quirks| {
            let parameters = Parameters::new(Operator::CopyAlpha);
            Ok(Composite::copy_alpha([shape; 2], shape.format, parameters, Intensity::default(), quirks)?
                .into())
        }),
    ],
    variants: &[
        "( +clone -crop 90%x90%+0+0 +repage ) -geometry +1+2 -compose Screen -composite",
        "( +clone -roll +1+2 ) -geometry -1-2 -compose Over -composite",
        "( +clone -crop 90%x90%+0+0 +repage ) -geometry +1+2 -compose Copy -composite",
        "( +clone -crop 50%x50%+0+0 +repage ) -geometry +1+2 -compose DstIn -composite",
    ],
    ..Descriptor::USUAL
};

fn sample(shape: Shape, operator: Operator, quirks: Quirks) -> Result<Work> {
    Ok(Composite::new(shape, shape, Parameters::new(operator), quirks)?.into())
}

/// The call of `CompositeImage` that does what [`composite`] does. `source` points to the layer's image.
pub fn host_call(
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
    let source = &layer.source;
    decline_if(!std::ptr::eq(source.host, host), Reason::SourceOfAnotherHost)?;
    if let Some(mask) = canvas.lift_mask() {
        return masked::answer(request, &layer, &mask);
    }
    if layer.operator == abi::CHANGE_MASK.on(host) {
        return change_mask::answer(request, &layer);
    }
    let known = OPERATORS.iter().find(|entry| entry.0.on(host) == layer.operator);
    let &(_, operator) = known.ok_or_else(|| Reason::OperatorLacksKernel.with(&[&name()]))?;
    check_release(&canvas, operator)?;
    // `-coalesce` hands over a canvas whose alpha is still to be added, or to be switched off. The host's own code starts
    // by doing that, so it does no harm if we then decline.
    if request.own_call.is_some() && (canvas.has_a_pending_alpha() || canvas.alpha_is_switched_off()) {
        canvas.make_direct()?;
    }
    let (mut under, over) = (request.shape()?, source.shape(request.selection)?);
    let undefined = under.format.colours == 4 && over.format.colours < 4;
    decline_if(undefined, Reason::SourceBlackUndefined)?;

    let (x, y) = layer.offset;
    let (mut columns, mut rows) =
        (overlap(under.width, x, over.width), overlap(under.height, y, over.height));
    decline_if(columns.is_empty() || rows.is_empty(), Reason::SourceMissesCanvas)?;
    // An image may be laid on itself. A clone keeps the pixels that it had.
    let clone = (source.as_word() == canvas.as_word()).then(|| source.detached((0, 0))).transpose()?;
    let laid = Input {
        image: clone.as_deref().unwrap_or(source),
        shape: over,
        columns: overlap(over.width, -x, under.width),
        rows: overlap(over.height, -y, under.height),
    };
    request.selects(format_args!("{} of {}", name(), kind::format_of(source)));
    // The host gives a copy of the source the canvas's colourspace, and holds that until it is done.
    let is_relabelled = source.get(abi::COLORSPACE) != canvas.get(abi::COLORSPACE);
    let relabelled = Layout::in_colorspace(source, canvas.get(abi::COLORSPACE));
    let begin = |host: &mut Forecast, own| {
        let own = host.direct(own);
        is_relabelled.then(|| host.open_beside(source.size(), relabelled));
        own
    };
    let gains_alpha = operator == Operator::CopyAlpha && !under.format.has_alpha();
    if !gains_alpha {
        request.host_allocates(|host| begin(host, host.own))?;
    }
    if copies(&canvas, &layer, operator) {
        return copy(request, laid, (columns.start, rows.start));
    }

    let (mut parameters, clips) = parameters(request, &layer, operator)?;
    if !clips && columns.len() * rows.len() < under.pixels() {
        parameters.outside = outside(host, operator, &under)?;
    }
    if parameters.by_channel {
        under = request.shape_with_opacity()?;
    } else if host.quirks.channels_are_an_argument {
        under.format.update = under.format.all_channels();
    }
    let is_whole = |factor| [0.0, 1.0].contains(&factor);
    let traits = [
        (parameters.by_channel, "by channel"),
        (parameters.outside != Outside::Kept, "and beyond"),
        (parameters.source_factor * parameters.canvas_factor == 0.0, "with one image left out"),
        (!is_whole(parameters.source_factor) || !is_whole(parameters.canvas_factor), "in part"),
    ];
    traits.iter().filter(|named| named.0).for_each(|named| request.selects(format_args!("{}", named.1)));

    if parameters.outside != Outside::Kept || gains_alpha {
        parameters.offset = (columns.start as isize, rows.start as isize);
        (columns, rows) = (0..under.width, 0..under.height);
    }
    let place = Place { corner: (columns.start, rows.start), drops_palette: true };
    let inputs = [Input { image: &canvas, shape: under, columns, rows }, laid];
    let shapes = inputs.each_ref().map(Input::part);
    if operator != Operator::CopyAlpha {
        let plan = Composite::new(shapes[0], shapes[1], parameters, host.quirks)?;
        return request.overwrite(plan.into(), &inputs, place);
    }

    canvas.check_alpha()?;
    source.check_alpha()?;
    let intensity = alpha_intensity(request, source)?;
    let plan =
        |format| Composite::copy_alpha(shapes, format, parameters, intensity, host.quirks).map(Work::from);
    if !gains_alpha {
        return request.overwrite(plan(under.format)?, &inputs, place);
    }
    let probed = canvas.painted_probe((1, 1), |_, _| 0.0)?.into_direct()?;
    probed.add_alpha()?;
    request.host_changes_layout(|host, own| {
        let own = begin(host, own);
        host.towards(own, Layout::of(&probed))
    })?;
    let [_, laid] = inputs;
    request.rewrite_like(plan(probed.shape(u32::MAX)?.format)?, Some(laid), &probed)
}

/// Whether the host takes its shortcut, which copies samples and ignores every setting.
fn copies(canvas: &Image, layer: &Layer, operator: Operator) -> bool {
    let is_opaque_over = canvas.host.quirks.opaque_over_copies
        && layer.operator == OVER.on(canvas.host)
        && !(canvas.has_alpha() || layer.source.has_alpha());
    (operator == Operator::Copy || is_opaque_over) && suits_the_shortcut(canvas, &layer.source, layer.offset)
}

/// For that, the source must lie within the canvas, and in ImageMagick 6 touch neither its right edge nor its bottom.
pub(super) fn suits_the_shortcut(canvas: &Image, source: &Image, (x, y): (isize, isize)) -> bool {
    let gap = usize::from(canvas.host.quirks.opaque_over_copies);
    let inside =
        |offset, size, length| usize::try_from(offset).is_ok_and(|start| start + size + gap <= length);
    inside(x, source.size().0, canvas.size().0) && inside(y, source.size().1, canvas.size().1)
}

fn copy(request: &mut Request, source: Input<'_>, corner: (usize, usize)) -> Result<()> {
    let (part, format) = (source.part(), request.shape()?.format);
    request.selects(format_args!("as a copy"));
    let per_sample = if request.quirks().opaque_over_copies { 0.15 } else { 1.8 };
    let work = copy_work(part, format, per_sample);
    request.overwrite(work, &[source], Place { corner, drops_palette: true })
}

/// What an operator that is not clipped to the source does outside it.
fn outside(host: &Host, operator: Operator, canvas: &Shape) -> Result<Outside> {
    use Operator::*;
    let is_like_6 = host.quirks.composite_uses_opacity;
    match operator {
        // Whole numbers with no alpha come out of this as they went in.
        Blend | Dissolve if is_like_6 && !canvas.format.has_alpha() && host.sample != Sample::F32 => {
            Ok(Outside::Kept)
        }
        Blend | Dissolve if is_like_6 => Ok(Outside::Faded),
        In | Out | DstIn | DstAtop | CopyAlpha => Ok(Outside::Transparent),
        Src if !host.quirks.src_copies => Ok(Outside::Cleared),
        _ => Err(Reason::ChangesOutsideSource.into()),
    }
}

/// What CopyAlpha makes of a source whose alpha it does not take. The host has given that the canvas's colourspace.
fn alpha_intensity(request: &mut Request, source: &Image) -> Result<Intensity> {
    if source.shape(0)?.format.has_alpha() && !request.quirks().copy_alpha_takes_intensity {
        return Ok(Intensity::default());
    }
    if request.quirks().composite_uses_opacity {
        let method = if request.image.is_gray() { Method::First } else { Method::Rec709Luma };
        return Ok(Intensity { method, ..Intensity::default() });
    }
    let relabelled = source.pixel_probe()?.into_direct()?;
    relabelled.relabel_as(request.image.get(abi::COLORSPACE))?;
    let intensity = relabelled.own_intensity()?;
    request.selects(format_args!("by {:?}", intensity.method));
    Ok(intensity)
}
