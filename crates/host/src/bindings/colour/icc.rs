//! `-profile`, from one ICC profile to another.
//!
//! The result depends only on a pixel's colour. So the host converts a small image that has each distinct colour once,
//! and the built-in device hands the results out.

use crate::bindings::copying::copy_work;
use crate::choices::Mark;
use crate::descriptor::{Descriptor, Hook};
use crate::fusing::Fusing;
use crate::magick::{ICC_NAMES, Image, changes_icc};
use crate::request::{Input, Request};
use crate::signature::{Exception, Pointer};
use base::error::{Reason, Result, decline_if};
use plans::Work;
use plans::ops::colour::{Census, Repainting};
use process::cgroup;

/// If there are more distinct colours than this share of the pixels, too little of the host's work is saved.
const MOST_DISTINCT: f64 = 0.75;

/// What each distinct colour costs one thread, in nanoseconds and in bytes. The first pair is for 8-bit colours, and
/// the second for any others.
const PER_COLOUR: [(f64, f64); 2] = [(50.0, 64.0), (600.0, 160.0)];

/// The nanoseconds that the host takes for a pixel, that we take, and that we take for any image.
const HOST_TIME: f64 = 150.0;
const OWN_TIME: f64 = 5.0;
const LEAST_TIME: f64 = 2e6;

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
    request.preparation = LEAST_TIME + OWN_TIME * pixels;
    request.decide(&copy_work(input, input.format, HOST_TIME / input.format.channels as f64), false)?;

    let census = Census::new(input.format);
    let visit_all = |request: &mut Request, visit: fn(&Census, &[u8])| {
        request.scan(Input::whole(&image, input), &|pixels| {
            visit(&census, pixels);
            true
        })
    };
    visit_all(request, Census::count)?;
    if !request.is_check() {
        let (time, bytes) = PER_COLOUR[usize::from(!census.is_eight_bit())];
        let (colours, host_time) =
            (census.colours(), HOST_TIME / image.host.threads_for(input.height) as f64);
        decline_if(colours > MOST_DISTINCT * pixels, Reason::ColoursNearlyAllDistinct)?;
        let is_slower = request.is_weighed() && colours * (host_time + time) > pixels * host_time;
        decline_if(is_slower, Reason::TooManyColours)?;
        let is_too_large = colours * bytes > image.host.memory_limit() as f64;
        decline_if(is_too_large, Reason::ColoursOverMemoryLimit)?;
        request.check_request((colours * bytes) as usize)?;
        cgroup::check_memory((colours * bytes) as usize + input.bytes())?;
    }
    if !census.is_eight_bit() {
        visit_all(request, Census::list)?;
    }
    let palette = census.into_palette();

    let width = palette.size().div_ceil(MOST_HEIGHT).max(LEAST_WIDTH);
    let size = (width, palette.size().div_ceil(width));
    let colours = image.painted_probe(size, |number, channel| palette.sample(number, channel).into())?;
    colours.forget_complaints();
    let probed = request.probe(colours)?;
    // The caller must get the host's warnings, so we decline and the host raises them again.
    decline_if(probed.has_complaints(), Reason::IccProfileWarning)?;

    let shape = probed.shape(0)?;
    let entries = probed.packed(&shape)?;
    let probed = Image::shrunk(probed)?;
    let repainting = Repainting { input, format: shape.format, palette, entries };
    request.rewrite_like(Work::kernelless(repainting), None, &probed)?;
    ICC_NAMES.iter().for_each(|name| image.take_icc_of(&probed, name));
    Ok(())
}
