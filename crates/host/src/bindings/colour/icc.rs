//! `-profile`, from one ICC profile to another.
//!
//! The host converts a small probe, and we keep the transform that it makes for that. It then serves the whole image, on all
//! our threads. Where that pays, it is given each distinct colour only once. If it is out of reach, the host itself converts a
//! small image of those colours.

use crate::bindings::copying::copy_work;
use crate::choices::Mark;
use crate::descriptor::{Descriptor, Hook};
use crate::fusing::Fusing;
use crate::magick::{ICC_NAMES, Image, Owned, changes_icc};
use crate::request::{Input, Request};
use crate::signature::{Exception, Pointer};
use base::error::{Reason, Result, decline_if};
use bytemuck::{cast_slice, cast_slice_mut};
use icc::{Batch, RUN, Transform};
use plans::image::{Format, Sample, Shape};
use plans::ops::colour::{Census, Converting, Palette, Repainting};
use plans::{Plain, Work};
use process::cgroup;
use process::threads::{self, runs};
use std::borrow::Borrow;
use std::sync::Mutex;
use xxhash_rust::xxh3::xxh3_64;

/// If there are more distinct colours than this share of the pixels, too little of the host's work is saved.
const MOST_DISTINCT: f64 = 0.75;

/// What each distinct colour costs one thread, in nanoseconds and in bytes. The first pair is for 8-bit colours, and
/// the second for any others.
const PER_COLOUR: [(f64, f64); 2] = [(50.0, 64.0), (600.0, 160.0)];

/// The nanoseconds that the host takes for a pixel, that we take at best, and that making a transform takes.
const HOST_TIME: f64 = 150.0;
const OWN_TIME: f64 = 8.0;
const TRANSFORM_TIME: f64 = 5e6;

/// What a list of colours may take beside any image.
const LIST_BYTES: usize = 10 << 20;

/// The size of the probe on which our use of the transform must agree with the host's.
const PROBE: (usize, usize) = (2 * RUN, 1);

/// The image of distinct colours is narrow, so that all of the host's threads get rows of it. But policies limit heights.
const LEAST_WIDTH: usize = 64;
const MOST_HEIGHT: usize = 4096;

pub static ICC: Descriptor = Descriptor {
    name: "profile",
    fusing: Fusing::Harmless,
    in_place: true,
    progress_tags: &[c"Profile/Image"],
    hooks: &[Hook::each(
        c"ProfileImage",
        signature!(|request, _: Pointer, _: Pointer, _: usize, _: bool| convert(request)),
        signature!(|request, _: Pointer, _: Pointer, _: usize, _: Exception| convert(request)),
    )
    .only_if(changes_icc)],
    ..Descriptor::HOOKS_ONLY
};

fn convert(request: &mut Request) -> Result<()> {
    let (image, input) = (request.image.clone(), request.shape()?);
    let icc_is_cmyk = image.has_a_cmyk_icc();
    decline_if(icc_is_cmyk && input.format.colours < 4, Reason::IccProfileIsCmyk)?;
    request.marks(Mark::TableOfBytes);
    let pixels = input.pixels() as f64;
    request.preparation = TRANSFORM_TIME + OWN_TIME * pixels;
    request.host_preparation = TRANSFORM_TIME * image.host.thread_limit().unwrap_or(1) as f64;
    request.decide(&copy_work(input, input.format, HOST_TIME / input.format.channels as f64), false)?;

    let (probed, format, transform) = borrow_transform(request, input)?;
    let finish = |request: &mut Request, work: Work| {
        request.rewrite_like(work, None, &probed)?;
        ICC_NAMES.iter().for_each(|name| image.take_icc_of(&probed, name));
        Ok(())
    };
    let (entries, palette) = match (distinct_colours(request, input, format, transform.as_ref()), transform) {
        (Ok(palette), Some(transform)) => {
            (by_transform(request, &palette, &converting(input, format, transform)), palette)
        }
        (Ok(palette), None) => (by_host(request, &palette)?, palette),
        (Err(_), Some(transform)) => {
            return finish(request, Work::kernelless(converting(input, format, transform)));
        }
        (Err(error), None) => return Err(error),
    };
    finish(request, Work::kernelless(Repainting { input, format, palette, entries }))
}

fn converting(
    input: Shape,
    format: Format,
    transform: impl Borrow<Transform>,
) -> Converting<impl Fn(&mut Batch, usize), RUN> {
    let time = if transform.borrow().is_quick() { OWN_TIME } else { HOST_TIME };
    let made = transform.borrow().channels()[1];
    let convert = move |batch: &mut Batch, count| transform.borrow().convert(batch, count);
    Converting { input, format, made, time, convert }
}

/// Has the host make the caller's call on `colours`.
fn probe(request: &mut Request, colours: Owned) -> Result<(Owned, Option<Transform>)> {
    colours.forget_complaints();
    let (probed, transform) = icc::borrow_during(colours.host.library, || request.probe(colours));
    let probed = probed?;
    // The caller must get the host's warnings, so we decline and the host raises them again.
    decline_if(probed.has_complaints(), Reason::IccProfileWarning).map(|()| (probed, transform))
}

/// Gives a probed image and its format, and the host's transform if it makes the same pixels here as it did there.
fn borrow_transform(request: &mut Request, input: Shape) -> Result<(Owned, Format, Option<Transform>)> {
    let Format { range, colours, sample, .. } = input.format;
    let random = |number: usize, channel: usize| {
        let value = xxh3_64(&[number as u8, channel as u8]) as f64 / u64::MAX as f64 * f64::from(range);
        if sample == Sample::F32 && number < RUN {
            1.1 * value - 0.05 * f64::from(range)
        } else {
            value.round()
        }
    };
    let given =
        request.image.painted_probe(PROBE, |number, c| if c < colours { random(number, c) } else { 0.0 })?;
    let before = given.packed(&given.shape(0)?)?;
    let (probed, transform) = probe(request, given)?;
    let shape = probed.shape(0)?;
    let expected = probed.packed(&shape)?;
    let agrees = |transform: &Transform| {
        let mut made = vec![0u32; expected.len()];
        converting(input, shape.format, transform).fill(
            0,
            cast_slice(&before),
            0..1,
            cast_slice_mut(&mut made),
        );
        made == cast_slice::<_, u32>(&expected)
    };
    // The host treats a gray image, and one that does not suit its profile, in ways of its own.
    let transform =
        transform.filter(|it| it.channels()[0] == colours && colours > 1).and_then(|mut transform| {
            // A library that fuses its arithmetic differs from our stages too seldom for the probe to show it.
            if request.quirks().fuses_arithmetic || !agrees(&transform) {
                transform.forgo_own_stages();
            }
            agrees(&transform).then_some(transform)
        });
    Ok((Image::shrunk(probed)?, shape.format, transform))
}

/// Declines if the image has too many for a list of them to pay. Only 8-bit ones can, if the transform is quick. `format` is the result's.
fn distinct_colours(
    request: &mut Request,
    input: Shape,
    format: Format,
    transform: Option<&Transform>,
) -> Result<Palette> {
    let is_quick = transform.is_some_and(Transform::is_quick);
    let (image, census, pixels) = (request.image.clone(), Census::new(input.format), input.pixels() as f64);
    let visit_all = |request: &mut Request, visit: fn(&Census, &[u8])| {
        request.scan(Input::whole(&image, input), &|pixels| {
            visit(&census, pixels);
            census.is_eight_bit() || !is_quick
        })
    };
    visit_all(request, Census::count)?;
    let is_needless = !census.is_eight_bit() || census.colours() * PER_COLOUR[0].0 > OWN_TIME * pixels;
    decline_if(is_quick && is_needless, Reason::TooManyColours)?;
    if !request.is_check() {
        let (time, bytes) = PER_COLOUR[usize::from(!census.is_eight_bit())];
        let (colours, host_time) =
            (census.colours(), HOST_TIME / image.host.threads_for(input.height) as f64);
        decline_if(colours > MOST_DISTINCT * pixels, Reason::ColoursNearlyAllDistinct)?;
        let is_slower = request.is_weighed() && colours * (host_time + time) > pixels * host_time;
        decline_if(is_slower, Reason::TooManyColours)?;
        // A transform needs no image of the colours, and can do without a list that would add much to the peak.
        let (bytes, room) = match transform {
            Some(_) if census.is_eight_bit() => {
                ((4 + format.pixel_bytes()) as f64, LIST_BYTES.max(input.bytes() / 10))
            }
            Some(_) => (bytes, LIST_BYTES.max(input.bytes() / 10)),
            None => (bytes, usize::MAX),
        };
        let is_too_large = colours * bytes > image.host.memory_limit().min(room as u64) as f64;
        decline_if(is_too_large, Reason::ColoursOverMemoryLimit)?;
        request.check_request((colours * bytes) as usize)?;
        cgroup::check_memory((colours * bytes) as usize + input.bytes())?;
    }
    if !census.is_eight_bit() {
        visit_all(request, Census::list)?;
    }
    Ok(census.into_palette())
}

/// What becomes of each colour, as packed pixels.
fn by_transform<F>(request: &Request, palette: &Palette, work: &Converting<F, RUN>) -> Vec<f32>
where
    Converting<F, RUN>: Plain,
{
    const SHARE: usize = 16 * RUN;
    let ([from, to], count) = ([work.input.format, work.format].map(|it| it.pixel_bytes()), palette.size());
    let mut entries = vec![0.0; (count * to).div_ceil(size_of::<f32>())];
    let shares = Mutex::new(
        cast_slice_mut(&mut entries)[..count * to].chunks_mut(SHARE * to).zip(runs(0..count, SHARE)),
    );
    let threads = threads::for_work(count as f64 * work.time, request.image.host.thread_limit());
    threads::share_out(0..count.div_ceil(SHARE), threads, |_| {
        let (made, numbers) = base::lock(&shares).next().expect("each call takes one share");
        let given = palette.pixels(numbers.clone(), &work.input.format);
        work.fill(0, &cast_slice(&given)[..numbers.len() * from], 0..1, made);
    });
    entries
}

/// The same, by the host's own code.
fn by_host(request: &mut Request, palette: &Palette) -> Result<Vec<f32>> {
    let width = palette.size().div_ceil(MOST_HEIGHT).max(LEAST_WIDTH);
    let size = (width, palette.size().div_ceil(width));
    let colours = request.image.painted_probe(size, |number, channel| {
        palette.colour(number).get(channel).map_or(0.0, |&it| it.into())
    })?;
    let (probed, _) = probe(request, colours)?;
    probed.packed(&probed.shape(0)?)
}
