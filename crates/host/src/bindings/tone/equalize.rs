//! `-equalize`.

use super::histogram::{effective, found_levels, map_colormap, tally};
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::pixel_function::{PixelFunction, Usage};
use crate::request::Request;
use crate::signature::{Channels, Exception};
use base::error::{Reason, Result, decline_if};
use plans::Operation;
use plans::image::Shape;
use plans::ops::tone::histogram::{Levels, Tally};

pub static EQUALIZE: Descriptor = Descriptor {
    name: "equalize",
    fusing: Fusing::CostsAStep,
    in_place: true,
    progress_tags: &[c"Equalize/Image"],
    hooks: &[
        Hook::each(
            c"EqualizeImage",
            signature!(|request| equalize(request)),
            signature!(|request, _: Exception| equalize(request)),
        ),
        Hook::six(c"EqualizeImageChannel", signature!(|request, _: Channels| equalize(request))),
    ],
    pixel_api: &[PixelFunction::new("equalize", Usage::Filter)],
    samples: &[SampleCall::new("equalize", "-equalize", |shape, quirks| {
        Ok(Levels::equalize(shape, Tally::usual(&shape), quirks)?.into())
    })],
    variants: &["-channel RGB -equalize"],
    ..Descriptor::USUAL
};

pub fn equalize(request: &mut Request) -> Result<()> {
    let shape = request.shape_with_opacity()?;
    let plan = plan(request, shape)?;
    let format = plan.output().format;
    // ImageMagick 7 takes a component's number for a position, and that position's channel for a table.
    // Where that is the palette index, it decides by memory that it never set.
    let routes = request.image.colormap_routes(&format, |entry| entry.channel as usize);
    let stray = routes.iter().flatten().any(|&channel| channel >= format.channels);
    decline_if(stray, Reason::PaletteUndefined)?;
    request.rewrite(plan)?;
    let levels = found_levels(request);
    map_colormap(&request.image, &format, levels, effective(routes, levels));
    Ok(())
}

/// Plans for pixels of this shape, with the settings of the request's image.
pub(in crate::bindings) fn plan(request: &mut Request, mut shape: Shape) -> Result<Levels> {
    let (synced, quirks) = (request.is_synced(), request.quirks());
    if synced && quirks.channels_are_an_argument {
        shape.format.update = shape.format.all_channels();
    }
    Levels::equalize(shape, tally(request, synced)?, quirks)
}
