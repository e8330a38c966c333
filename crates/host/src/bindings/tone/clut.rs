//! `-clut`. The host makes a table of the second image anyway, so we need no formula.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::kind;
use crate::magick::Image;
use crate::probe::ramp::{self, Pointwise};
use crate::request::Request;
use crate::signature::{Channels, Exception, Table};
use base::error::{Reason, Result, decline_if};
use plans::image;
use plans::ops::tone::Mapping;
use plans::tables::Bins;

pub static CLUT: Descriptor = Descriptor {
    name: "clut",
    fusing: Fusing::CostsAStep,
    progress_tags: &[c"Clut/Image"],
    hooks: &[
        Hook::each(
            c"ClutImage",
            signature!(|request, table: Table| clut(request, &table.0)),
            signature!(|request, table: Table, _: u32, _: Exception| clut(request, &table.0)),
        ),
        Hook::six(
            c"ClutImageChannel",
            signature!(|request, _: Channels, table: Table| clut(request, &table.0)),
        ),
    ],
    samples: &[SampleCall::new("clut", "( rose: ) -clut", |shape, _| {
        let mut mapping = Mapping::copy(shape, shape.format, Bins::new(shape.format));
        let table = mapping.tables.add((0..=shape.format.range).rev().map(f64::from));
        mapping.picks.iter_mut().for_each(|pick| pick.table = Some(table));
        Ok(mapping.into())
    })],
    ..Descriptor::POINTWISE
};

fn clut(request: &mut Request, table: &Image) -> Result<()> {
    let (has_alpha, table_has_alpha) =
        (request.shape()?.format.has_alpha(), table.shape(0)?.format.has_alpha());
    let goes_by_intensity = request.selects_opacity() && table_has_alpha && !has_alpha;
    decline_if(goes_by_intensity, Reason::OpacityFromIntensity)?;
    request.selects(format_args!("of {}", kind::format_of(table)));
    // ImageMagick 6 truncates black. For a table without alpha it rounds an opacity's alpha, which can differ on a tie.
    let (is_like_6, colours) =
        (request.quirks().channels_are_an_argument, request.shape()?.format.colour_channels());
    let binned = if is_like_6 && !table_has_alpha { colours } else { image::Channels::MAX };
    let truncated = if is_like_6 { colours & 0b1000 } else { 0 };
    let point = Pointwise {
        binned,
        truncated,
        is_alike: false,
        table_time: 1.2e7,
        ..Pointwise::costing(if is_like_6 { 3.0 } else { 18.0 })
    };
    let tabled = ramp::by_table(request, &point)?;
    tabled.ok_or(Reason::OpacityHasFractions)?.in_place(request)
}
