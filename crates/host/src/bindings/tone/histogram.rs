//! What equalize and contrast stretch share.

use crate::magick::{Image, Routes};
use crate::request::Request;
use base::error::Result;
use plans::findings::{Findings, FoundLevels};
use plans::image::Format;
use plans::ops::tone::histogram::Tally;

/// With `shared`, all channels follow the histogram of the image's own intensity.
pub(super) fn tally(request: &mut Request, shared: bool) -> Result<Tally> {
    if !shared {
        return Ok(Tally::PerChannel);
    }
    let intensity = request.image.own_intensity()?;
    request.selects(format_args!("by {:?}", intensity.method));
    Ok(Tally::Shared(intensity))
}

/// What the plan that has just run made of the histograms.
pub(super) fn found_levels<'a>(request: &'a Request) -> &'a FoundLevels {
    let Some(Findings::Levels(levels)) = request.findings().last() else {
        unreachable!("a plan for levels has run");
    };
    levels
}

/// Sends each component of the colormap through the table of the channel that `routes` names for it.
pub(super) fn map_colormap(image: &Image, format: &Format, levels: &FoundLevels, routes: Routes) {
    image.edit_colormap(format, |entry| {
        std::array::from_fn(|i| routes[i].map_or(entry[i], |channel| levels.map(channel, entry[i])))
    });
}

/// Drops the routes through channels whose samples were left alone, so that those components of the colormap stay too.
pub(super) fn effective(routes: Routes, levels: &FoundLevels) -> Routes {
    routes.map(|route| route.filter(|&channel| levels.channels[channel].has_effect()))
}
