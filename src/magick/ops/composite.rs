//! `-composite`, and everything else that lays one image on another.

use crate::error::{Error, Result, decline_if};
use crate::image::{EPSILON, Sample, Shape};
use crate::magick::abi::Code;
use crate::magick::{Host, Image, Input, Request};
use crate::ops::composite::{Composite, Dialect, Operator, Parameters, overlap};
use std::ffi::{CStr, c_void};
use std::sync::Arc;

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
const SIGMA_VALUE: Code = Code::new("SigmaValue", 8, 8);
const OPACITY: Code = Code::new("OpacityChannel", 8, 0x10);

/// The arguments of `CompositeImage`, apart from the canvas.
pub struct Layer {
    pub source: *const c_void,
    /// In the host's numbering.
    pub operator: u32,
    pub offset: (isize, isize),
    /// ImageMagick 7's argument. ImageMagick 6 has settings instead.
    pub clip_to_self: bool,
    /// The module's arguments, which stand in for `compose:args`.
    pub factors: Option<Factors>,
}

/// What Blend and Dissolve multiply each image's alpha by.
#[derive(Clone, Copy)]
pub struct Factors {
    pub source: f64,
    pub canvas: f64,
}

/// Lays a source on the request's image, in place.
///
/// # Safety
/// `layer.source` is as [`Image::new`] needs.
pub unsafe fn composite(request: &mut Request, layer: Layer) -> Result<()> {
    let (canvas, host) = (request.image.clone(), request.image.host);
    let known = OPERATORS.iter().find(|entry| entry.0.on(host) == layer.operator);
    let &(_, operator) = known.ok_or(Error::unsupported("the operator has no kernel"))?;
    // SAFETY: as the caller promises.
    let source = unsafe { Image::new(layer.source)? };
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
        let fades = !host.is7() && matches!(operator, Operator::Blend | Operator::Dissolve);
        decline_if(!fades, "the operator also changes the canvas outside the source")?;
        // Whole numbers with no alpha come out of that as they went in.
        parameters.fades_outside = under.format.has_alpha() || host.sample == Sample::F32;
    }
    decline_if(columns.is_empty() || rows.is_empty(), "the source misses the canvas")?;
    if !host.is7() {
        let (format, opacity) = (&mut under.format, request.selection & OPACITY.on(host) != 0);
        format.update = match parameters.dialect {
            Dialect::Unsynced6 => format.update | u32::from(opacity) << (format.channels - 1),
            _ => format.all_channels(),
        };
    }

    let laid = Input {
        image: &source,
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
    let part =
        |input: &Input<'_>| Shape { width: input.columns.len(), height: input.rows.len(), ..input.shape };
    let operation = Composite::new(part(&inputs[0]), part(&inputs[1]), parameters)?;
    request.tag = c"Composite/Image";
    let result = request.gather(Arc::new(operation), &inputs)?;
    canvas.make_direct()?;
    canvas.commit(&result, corner)
}

/// Whether ImageMagick 6 takes its shortcut, which ignores every setting.
fn copies(host: &Host, layer: &Layer, canvas: &Shape, source: &Shape) -> bool {
    let inside = |offset, size, length| usize::try_from(offset).is_ok_and(|start| start + size < length);
    !host.is7()
        && layer.operator == OVER.on(host)
        && !(canvas.format.has_alpha() || source.format.has_alpha())
        && inside(layer.offset.0, source.width, canvas.width)
        && inside(layer.offset.1, source.height, canvas.height)
}

/// What the canvas's settings ask for, and whether the canvas stays as it is outside the source.
fn parameters(request: &Request, layer: &Layer, operator: Operator) -> Result<(Parameters, bool)> {
    let (canvas, host) = (&request.image, request.image.host);
    let by_channel = matches!(operator, Operator::Multiply | Operator::Screen);
    let dialect = match host.is7() {
        false if by_channel && !request.is_synced() => Dialect::Unsynced6,
        false => Dialect::Version6,
        true if host.before(1, 0, 14) => Dialect::Early7,
        true if host.before(1, 2, 16) => Dialect::Middle7,
        true if host.before(1, 2, 28) => Dialect::Late7,
        true => Dialect::Newest,
    };
    let unsynced = host.is7() && by_channel && switch(canvas, c"compose:sync")? == Some(false);
    decline_if(unsynced, "compose:sync is off")?;
    let factors = match operator {
        Operator::Blend | Operator::Dissolve => factors(canvas, operator, layer.factors)?,
        _ => Factors { source: 1.0, canvas: 1.0 },
    };
    let clips = match host.is7() {
        true => layer.clip_to_self,
        false => (switch(canvas, c"compose:clip-to-self")?)
            .or(switch(canvas, c"compose:outside-overlay")?.map(|outside| !outside))
            .unwrap_or(factors.canvas + EPSILON > 1.0),
    };
    let parameters = Parameters {
        source_factor: factors.source,
        canvas_factor: factors.canvas,
        clamp: switch(canvas, c"compose:clamp")?.unwrap_or(true),
        dialect,
        ..Parameters::new(operator)
    };
    Ok((parameters, clips))
}

fn switch(image: &Image, name: &CStr) -> Result<Option<bool>> {
    image.artifact(name)?.map(|_| image.artifact_is_true(name)).transpose()
}

/// The module's factors are floats. Where they are the rounded `compose:args`, the host's doubles apply.
fn factors(canvas: &Image, operator: Operator, given: Option<Factors>) -> Result<Factors> {
    let set = factors_set(canvas, operator)?;
    let rounded = |factors: &Factors| [factors.source as f32, factors.canvas as f32];
    Ok(given.filter(|given| rounded(given) != rounded(&set)).unwrap_or(set))
}

fn factors_set(canvas: &Image, operator: Operator) -> Result<Factors> {
    let Some(text) = canvas.artifact(c"compose:args")? else {
        return Ok(Factors { source: 1.0, canvas: 1.0 });
    };
    let mut numbers = [0.0f64; 5];
    // SAFETY: the signature is the host's, whose `GeometryInfo` is five doubles.
    let flags = unsafe { call!(canvas.host, ParseGeometry(text.as_ptr(), numbers.as_mut_ptr()) -> u32) };
    let first = numbers[0] / 100.0;
    let second = (flags & SIGMA_VALUE.on(canvas.host) != 0).then_some(numbers[1] / 100.0);
    if operator == Operator::Blend {
        return Ok(Factors { source: first, canvas: second.unwrap_or(1.0 - first) });
    }
    // Past 100%, the source is whole and the canvas starts to dissolve.
    let snapped = |factor: f64| match factor {
        _ if factor < EPSILON => 0.0,
        _ if factor + EPSILON > 1.0 => 1.0,
        _ => factor,
    };
    Ok(Factors { source: snapped(first), canvas: snapped(second.unwrap_or(2.0 - first)) })
}
