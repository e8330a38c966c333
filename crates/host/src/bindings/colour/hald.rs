//! `-hald-clut`.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::kind;
use crate::magick::Image;
use crate::magick::abi::{self, ABSENT, Code};
use crate::probe::{ProbedWork, one_pixel};
use crate::request::{Input, Layout, Request};
use crate::signature::{Channels, Exception, Table};
use base::error::{Reason, Result, decline_if};
use plans::Work;
use plans::image::{Alpha, Border, Extend, Format};
use plans::ops::colour::{Change, Hald};

const BILINEAR: [Code; 2] =
    [Code::new("UndefinedInterpolatePixel", 0, 0), Code::new("BilinearInterpolatePixel", 3, 5)];
const NEAREST: Code = Code::new("NearestNeighborInterpolatePixel", 7, ABSENT);

pub static HALD_CLUT: Descriptor = Descriptor {
    name: "hald-clut",
    fusing: Fusing::CostsAStep,
    has_no_strength: true,
    in_place: true,
    progress_tags: &[c"Clut/Image"],
    hooks: &[
        Hook::each(
            c"HaldClutImage",
            signature!(|request, table: Table| hald(request, &table.0)),
            signature!(|request, table: Table, _: Exception| hald(request, &table.0)),
        ),
        Hook::six(
            c"HaldClutImageChannel",
            signature!(|request, _: Channels, table: Table| hald(request, &table.0)),
        ),
    ],
    samples: &[SampleCall::new("hald-clut", "( hald:8 ) -hald-clut", |shape, _| {
        let change = Change { input: shape, format: with_alpha(&shape.format) };
        Ok(Hald { change, table: shape, border: Border::EDGE, is_opaque: true }.into())
    })],
    variants: &["( hald:2 ) -hald-clut"],
    // Debian's ImageMagick 6 aborts.
    takes_cmyk: false,
    ..Descriptor::HOOKS_ONLY
};

fn with_alpha(format: &Format) -> Format {
    let (alpha, colours) = (if format.bgr { Alpha::Opacity } else { Alpha::Alpha }, format.colours);
    Format {
        alpha,
        channels: colours + 1,
        update: format.update & ((2 << colours) - 1),
        weighted: 0,
        ..*format
    }
}

fn hald(request: &mut Request, table: &Image) -> Result<()> {
    let (image, host) = (request.image.clone(), request.image.host);
    decline_if(!std::ptr::eq(table.host, host), Reason::SourceOfAnotherHost)?;
    decline_if(table.as_word() == image.as_word(), Reason::HaldTableChanges)?;
    request.image.check_alpha()?;
    table.check_alpha()?;
    let settings = if host.quirks.hald_follows_the_image { &image } else { table };
    let is_bilinear = BILINEAR.iter().any(|&method| settings.is(abi::INTERPOLATE, method));
    decline_if(!is_bilinear || table.is(abi::INTERPOLATE, NEAREST), Reason::HaldNotBilinear)?;
    let shape = table.shape(0)?;
    let has_black = shape.format.colours == 4 || (shape.format.bgr && request.shape()?.format.colours == 4);
    decline_if(has_black, Reason::HaldCmyk)?;
    let border = table.border(&shape.format)?;
    request.selects(format_args!("of {}", kind::format_of(table)));

    // Nearly every table is opaque, so the call is weighed as if this one were.
    let plan = |change: Change, is_opaque| {
        // The probe tells how many colours the result has. A gray table makes a photo gray only in newer releases.
        let format = with_alpha(&change.format);
        Work::from(Hald { change: Change { format, ..change }, table: shape, border, is_opaque })
    };
    let ProbedWork { work, probed } = one_pixel::by_formula(request, |_, change| Ok(plan(change, true)))?;
    decline_if(work.output().format.colours < shape.format.colours, Reason::HaldColoursOnGray)?;
    let extent = request.extent(Input::whole(table, shape), 0)?;
    // The host multiplies the row below each entry by 0, which we leave out.
    let is_finite = extent.ends_of(shape.format.all_channels()).iter().all(|end| end.is_finite());
    decline_if(extent.undefined != 0 || !is_finite, Reason::HaldTableNotFinite)?;
    // ImageMagick 6 reads the table's opacity even if that is not in use.
    let (last, opaque) = (shape.format.channels - 1, if shape.format.bgr { 0.0 } else { host.range as f32 });
    let has_fill = border.checker || [border.x, border.y].contains(&Extend::Fill);
    let is_opaque = shape.format.alpha == Alpha::None
        || (extent.ends[last] == [opaque; 2] && (!has_fill || border.fill[last] == opaque));
    let work = plan(Change { input: work.input(), format: work.output().format }, is_opaque);
    if !image.is_laid_out_as(&probed) {
        request.host_changes_layout(|host, own| host.towards_alpha_first(own, Layout::of(&probed)))?;
    }
    request.rewrite_like(work, Some(Input::whole(table, shape)), &probed)
}
