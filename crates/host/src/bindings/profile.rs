//! `-profile`, from one ICC profile to another.
//!
//! The result depends only on a pixel's colour. So the host converts a small image that has each distinct colour once,
//! and plain threads hand the results out.

use crate::descriptor::{Descriptor, Hook};
use crate::kind::{BY_THE_HOST, OF_BYTES};
use crate::magick::{ICC_NAMES, changes_profile};
use crate::request::{Input, Request};
use crate::signature::{Exception, Pointer};
use base::error::{Result, decline_if};
use plans::Work;
use plans::ops::recolour::{Census, Repainting};
use plans::ops::tone::Mapping;
use plans::tables::Bins;

/// Where more of the pixels than this differ, too little of the host's work is saved.
const MOST_DISTINCT: f64 = 0.75;

/// The nanoseconds that the host takes for a pixel, that we take, and that we take for any image.
const HOST_TIME: f64 = 150.0;
const OWN_TIME: f64 = 5.0;
const LEAST_TIME: f64 = 2e6;

/// The image of distinct colours is narrow, so that all of the host's threads get rows of it. But policies limit heights.
const LEAST_WIDTH: usize = 64;
const MOST_HEIGHT: usize = 4096;

pub static PROFILE: Descriptor = Descriptor {
    name: "profile",
    in_place: true,
    needs_no_device: true,
    progress_tags: &[c"Profile/Image"],
    hooks: &[Hook::each(
        c"ProfileImage",
        signature!(|request, _: Pointer, _: Pointer, _: usize, _: bool| convert(request)),
        signature!(|request, _: Pointer, _: Pointer, _: usize, _: Exception| convert(request)),
    )
    .only_if(changes_profile)],
    ..Descriptor::HOOKS_ONLY
};

fn convert(request: &mut Request) -> Result<()> {
    let (image, input) = (request.image.clone(), request.shape()?);
    request.selects(format_args!("{BY_THE_HOST} {OF_BYTES}"));
    let pixels = input.pixels() as f64;
    request.preparation = LEAST_TIME + OWN_TIME * pixels;
    let estimate = Work::from(Mapping::copy(input, input.format, Bins::new(input.format)));
    request.decide(&estimate.with_host_time(HOST_TIME * pixels), false)?;

    let (census, is_check) = (Census::new(input.format), request.is_check());
    let mut visit_all = |visit: fn(&Census, &[u8])| {
        request.scan(Input::whole(&image, input), &|pixels| {
            visit(&census, pixels);
            true
        })
    };
    visit_all(Census::count)?;
    let is_worthwhile = census.colours() <= MOST_DISTINCT * pixels || is_check;
    decline_if(!is_worthwhile, "nearly every pixel has a colour of its own")?;
    if !census.is_eight_bit() {
        visit_all(Census::list)?;
    }
    let palette = census.into_palette();

    let width = palette.size().div_ceil(MOST_HEIGHT).max(LEAST_WIDTH);
    let size = (width, palette.size().div_ceil(width));
    let colours = image.painted(size, |number, channel| palette.sample(number, channel).into())?;
    colours.forget_complaints();
    let model = request.rehearse(colours)?;
    // The caller must hear of those, so the host has to make the call again.
    decline_if(model.has_complaints(), "the host has a warning about a profile")?;

    let shape = model.shape(0)?;
    let entries = model.packed(&shape)?;
    let entries = &bytemuck::cast_slice(&entries)[..shape.bytes()];
    request.rewrite_on_threads(
        &Repainting { input, format: shape.format, palette: &palette, entries },
        &model,
    )?;
    ICC_NAMES.iter().for_each(|name| image.take_profile_of(&model, name));
    Ok(())
}
