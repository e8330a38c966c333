//! `-evaluate-sequence` and `-average`. A list may have more frames than a plan has inputs, so this has no plan.

use super::evaluate::{MEDIAN, OPERATORS, Operator};
use crate::bindings::copying::decide_on_pixels;
use crate::choices::Mark;
use crate::descriptor::{Descriptor, Hook};
use crate::fusing::{self, Fusing};
use crate::magick::abi::Code;
use crate::magick::{Image, Owned};
use crate::request::{Layout, Request};
use crate::signature::Exception;
use base::error::{Reason, Result, decline_if};
use plans::image::Format;
use plans::ops::tone::{Fold, Frame, Order, Stack};
use plans::packing::Packing;

const EVALUATE_OPTIONS: Code = Code::new("MagickEvaluateOptions", 23, 25);

/// The nanoseconds that a self-check on the test frames takes.
const CHECK_TIME: f64 = 8e6;

/// The nanoseconds for putting a pixel of ImageMagick 6 and its black together, which only the caller's thread does.
const JOINING_TIME: f64 = 4.0;

pub static EVALUATE_SEQUENCE: Descriptor = Descriptor {
    name: "evaluate-sequence",
    // The only products that feed a sum are squares of samples, which are exact, and those of a luma, which declines.
    fusing: Fusing::Harmless,
    progress_tags: &[c"Evaluate/Image"],
    hooks: &[Hook::shared(
        c"EvaluateImages",
        signature!(|request, operator: u32, _: Exception| evaluate(request, operator)),
    )],
    ..Descriptor::HOOKS_ONLY
};

fn evaluate(request: &mut Request, operator: u32) -> Result<Owned> {
    let (shape, frames) = (request.shape()?, request.image.and_following().collect::<Vec<_>>());
    let packings = frames.iter().map(|frame| packing_of(frame, &frames[0])).collect::<Result<Vec<_>>>()?;
    let (stack, host_time) = choose(request, operator, shape.format, frames.len())?;
    request.marks(Mark::OfSeveralFrames);

    let pixels = (shape.pixels() * frames.len()) as f64;
    let is_joined = shape.format.bgr && shape.format.colours == 4;
    request.check_time = Some(CHECK_TIME);
    request.preparation += if is_joined { JOINING_TIME * pixels } else { 0.0 };
    decide_on_pixels(request, shape, pixels, [host_time, stack.time()])?;

    // The result is a clone of the first frame among those with the most channels. Only 7 counts a palette's index.
    let channels = |it: &Packing| it.pitch + usize::from(it.format.bgr && it.format.has_alpha());
    let widest =
        (0..frames.len()).rev().max_by_key(|&i| channels(&packings[i])).map_or(&frames[0], |i| &frames[i]);
    let size = widest.size();
    let result = request.on(widest, |request| {
        request.host_allocates(|host| host.clone_like(host.own, size, Layout::of(widest).direct()))?;
        request.allocate(|image| image.direct_clone(size))
    })?;
    request.run_watched(size, |proceed| {
        result.fill_rows(&frames, stack.time() * pixels, proceed, |target, sources| {
            let frames = sources.iter().zip(&packings).map(|(pixels, it)| Frame { pixels, pitch: it.pitch });
            stack.fill(&frames.collect::<Vec<_>>(), target);
        })
    })?;
    Ok(result)
}

/// How a frame's rows are stored. Declines a frame that cannot be stacked on the `first`.
fn packing_of(frame: &Image, first: &Image) -> Result<Packing> {
    let (format, usual) = (frame.shape(0)?.format, first.shape(0)?.format);
    let is_alike =
        frame.size() == first.size() && (format.colours, format.channels) == (usual.colours, usual.channels);
    decline_if(!is_alike, Reason::FramesDiffer)?;
    frame.check_alpha().and(frame.require_pixels())?;
    decline_if(!format.bgr && format.update != format.all_channels(), Reason::UnselectedUndefined)?;
    frame.packing()
}

/// The work for an operator, and the nanoseconds that the host takes for one pixel of one frame.
fn choose(request: &mut Request, operator: u32, format: Format, frames: usize) -> Result<(Stack, f64)> {
    let (host, quirks) = (request.image.host, request.quirks());
    if operator != MEDIAN.on(host) {
        let fold = match OPERATORS.iter().find(|known| known.0.on(host) == operator).map(|known| known.1) {
            Some(Operator::Add) => Fold::Sum,
            Some(Operator::Mean) => Fold::Mean,
            Some(Operator::Min) => Fold::Least,
            Some(Operator::Max) => Fold::Greatest,
            Some(Operator::Multiply) => Fold::Product,
            Some(Operator::RootMeanSquare) => Fold::RootMeanSquare,
            _ => return Err(Reason::SequenceOperator.with(&[&host.option_name(EVALUATE_OPTIONS, operator)])),
        };
        request.selects(format_args!("{fold:?}"));
        let each = if format.bgr { 9.0 } else { 3.0 + 3.0 * format.channels as f64 };
        return Ok((Stack::fold(format, fold), each + 16.0 / frames as f64));
    }
    decline_if(format.bgr && format.colours == 4, Reason::MedianBlackUndefined)?;
    let order = match quirks.median_sorts_by_luma {
        true if request.image.is_gray() => Order::FallingGray,
        true => Order::FallingLuma,
        false => Order::RisingSum,
    };
    fusing::decline_if_far_off(&quirks, order == Order::FallingLuma)?;
    request.selects(format_args!("Median"));
    let host_time = if format.bgr { 250.0 } else { 50.0 + 33.0 * (frames as f64).log2() };
    Ok((Stack::median(format, order, frames), host_time))
}
