//! `-compare` and the `compare` command, which measure a distortion and make a picture of the differences.

use super::distortion::{self, Pair};
use super::layer::is_clamped;
use super::operators::OVER;
use crate::bindings::copying::decide_by_times;
use crate::descriptor::{Descriptor, Hook};
use crate::magick::abi::{self, Field};
use crate::magick::arrays::has_some_pixels;
use crate::magick::{Image, Owned, Reading};
use crate::request::Request;
use crate::signature::{Channels, Counterpart, Exception};
use base::error::{Reason, Result, decline_if};
use pages::pixel_caches::for_a_result;
use plans::image::Sample;
use plans::ops::composite::{Composite, Criterion, Highlights, Operator, Parameters};
use std::ffi::CStr;

const COMPOSE: Field<u32> = Field::new("compose", [408, 416, 440], 692);

/// The setting for the colour of pixels that are the same, and for those that differ, each with its default.
const LIGHTS: [(&CStr, &CStr); 2] =
    [(c"compare:lowlight-color", c"#ffffffcc"), (c"compare:highlight-color", c"#f1001ecc")];

/// The metrics that we may leave to the host, while we make the picture. They change nothing but the property.
const HOSTS_METRICS: [&str; 5] = ["Undefined", "AE", "Fuzz", "NCC", "PSNR"];

/// The nanoseconds that the host takes for a pixel of the picture, besides comparing it, and that we do in all.
const HOST_TIME: f64 = 30.0;
const OWN_TIME: f64 = 9.0;

pub static COMPARE: Descriptor = Descriptor {
    name: "compare",
    has_no_strength: true,
    progress_tags: &[c"Composite/Image"],
    hooks: &[
        Hook::shared(
            c"CompareImages",
            signature!(|request, other: Counterpart, metric: u32, reading: Reading, _: Exception| {
                request.selection = abi::COMPOSITE_CHANNELS.on(request.image.host);
                compare(request, other.0, metric, reading)
            }),
        )
        .only_if(|image, _| has_some_pixels(image)),
        Hook::six(
            c"CompareImageChannels",
            signature!(|request,
                        other: Counterpart,
                        _: Channels,
                        metric: u32,
                        reading: Reading,
                        _: Exception| { compare(request, other.0, metric, reading) }),
        )
        .only_if(|image, _| has_some_pixels(image)),
    ],
    ..Descriptor::HOOKS_ONLY
};

fn compare(request: &mut Request, other: Image, metric: u32, reading: Reading) -> Result<Owned> {
    let pair = Pair::of(request, other, metric)?;
    let (Pair { first, second, shape, .. }, formula) = (&pair, pair.formula());
    if formula.is_none() && !HOSTS_METRICS.contains(&&pair.metric_name()[..]) {
        return Err(Reason::MetricLacksFormula.with(&[&pair.metric_name()]));
    }
    let is_usual = shape.format.colours < 4
        && first.is(COMPOSE, OVER)
        && !first.has_compose_settings()
        && first.has_every_channel_selected();
    decline_if(!is_usual, Reason::HighlightsUnusual)?;
    // ImageMagick 7 extends the image first, and rewrites any clipping path as it does so.
    decline_if(!shape.format.bgr && first.has_attachment(c"8bim"), Reason::ClipPath)?;
    first.check_gain_map()?;
    if goes_by_likeness(&pair) {
        request.selects(format_args!("by likeness"));
    }
    // A number that is left to the host costs both sides the same.
    let measures = f64::from(formula.is_some());
    let times = [HOST_TIME + (1.0 + measures) * pair.host_time(), OWN_TIME + measures * distortion::OWN_TIME];
    decide_by_times(request, *shape, times)?;
    // The host holds up to so many images at once. Only if they all fit in memory do we know where its result lies.
    request.check_memory_for(&[first; 4])?;

    let (probed, keeps_page) = probe(&pair)?;
    let highlights = highlights(&pair, &probed)?;
    request.ask_monitor(shape.height)?;
    request.run_here(shape.width, shape.height, || {
        let measured = formula.and_then(|formula| pair.measure(formula).ok());
        let found = measured.map_or_else(|| first.distortion_by_host(second, pair.selection, metric), Ok)?;
        let result = for_a_result(|| {
            if shape.format.bgr { probed.enlarged_to_clone_of(first) } else { probed.enlarged(first) }
        })?;
        result.change_rows_by(0..shape.height, [(first, 0), (second, 0)], OWN_TIME, |_, row, rows| {
            highlights.make(row, rows)
        })?;
        result.set(abi::TYPE, probed.get(abi::TYPE));
        if !keeps_page {
            result.set(abi::PAGE, [0; 4]);
        }
        [first, &result].into_iter().for_each(|image| image.record_distortion(found));
        reading.set(found);
        Ok(result)
    })
}

/// Whether the host highlights what its function for likeness tells apart, rather than any wide gap.
fn goes_by_likeness(Pair { first, selection, shape, .. }: &Pair) -> bool {
    first.host.quirks.highlights_go_by_likeness
        || (shape.format.bgr && *selection == abi::COMPOSITE_CHANNELS.on(first.host))
}

/// What the host makes of one pixel of each image, and whether that stays where it was on the page.
fn probe(pair: &Pair) -> Result<(Owned, bool)> {
    const PAGE: [isize; 4] = [3, 3, 1, 1];
    let (first, second) = (pair.first.painted_probe((1, 1), |_, _| 0.0)?, pair.second.pixel_probe()?);
    first.set(abi::PAGE, PAGE);
    let probed = first.compared_by_host(&second, pair.metric)?;
    let keeps_page = probed.get(abi::PAGE) == PAGE;
    Ok((probed, keeps_page))
}

fn highlights<'a>(pair: &'a Pair, probed: &Image) -> Result<Highlights<'a>> {
    let (first, format, result) = (&pair.first, pair.shape.format, probed.packing()?);
    let is_alike = probed.get(abi::COLORSPACE) == first.get(abi::COLORSPACE) && result.format.has_alpha();
    let parameters = Parameters { clamp: is_clamped(probed), ..Parameters::new(Operator::Over) };
    let laying = |source| {
        let plan = Composite::for_laying([result.format, source], parameters, first.host.quirks);
        plan.filter(|_| is_alike).ok_or(Reason::HighlightsUnusual)
    };
    // ImageMagick 7 lays the image on its background first. That changes only what is translucent, or is clamped.
    let is_changed = format.has_alpha() || (parameters.clamp && format.sample == Sample::F32);
    let background = match is_changed && !format.bgr {
        true => Some((result.arrange(first.painted_background()?.0), laying(format)?)),
        false => None,
    };
    let [same, different] = LIGHTS
        .map(|(setting, usual)| first.colour_named(first.artifact(setting).as_deref().unwrap_or(usual)));
    let (gaps, threshold) = pair.telling_gaps();
    let criterion = match goes_by_likeness(pair) {
        false => Criterion::Gap(threshold),
        // ImageMagick 6 reads both pixels by the first image's settings.
        true if format.bgr => Criterion::Unlike(first.resemblance(first)?),
        true => Criterion::Unlike(first.resemblance_in_a_mask(&pair.second)?),
    };
    let lights = [same?, different?].map(|colour| result.arrange(colour.0));
    Ok(Highlights { gaps, criterion, background, lights, plan: laying(result.format)? })
}
