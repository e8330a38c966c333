//! `-auto-level`: a level from the least sample to the greatest.

use super::level::{LEVELLING, levelled, on_all};
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::probe::ramp::{self, Pointwise};
use crate::request::{Input, Layout, Request};
use crate::signature::{Channels, Exception};
use base::error::{Reason, Result, decline_if};
use plans::Work;
use plans::image::{self, Alpha, EPSILON, Format, Shape};
use plans::ops::tone::{Curve, Extent, Tone};

pub static AUTO_LEVEL: Descriptor = Descriptor {
    name: "auto-level",
    fusing: Fusing::CostsAStep,
    progress_tags: &[c"Level/Image"],
    hooks: &[
        Hook::each(
            c"AutoLevelImage",
            signature!(|request| auto_level(request)),
            signature!(|request, _: Exception| auto_level(request)),
        ),
        Hook::six(c"AutoLevelImageChannel", signature!(|request, _: Channels| auto_level(request))),
    ],
    samples: &[SampleCall::new("auto-level", "-auto-level", |shape, _| {
        Ok(on_all(shape, Curve::level(&shape.format, 20.0, 200.0, 1.0)))
    })],
    ..Descriptor::POINTWISE
};

fn auto_level(request: &mut Request) -> Result<()> {
    let (image, shape, together) =
        (request.image.clone(), request.shape()?, request.treats_channels_together());
    // Each level rewrites such an image from its colormap, and so changes the next one's range.
    decline_if(image.has_palette() && !together, Reason::PaletteStretchedInTurn)?;
    request.selects(format_args!("{}", if together { "together" } else { "apart" }));
    // ImageMagick 7 moves the pixels for each channel's mask.
    if !together && !request.quirks().channels_are_an_argument {
        let layout = Layout::of(&image);
        for moves in 1..=2 {
            request.host_allocates(|host| (0..moves).fold(host.own, |own, _| host.moved(own, layout)))?;
        }
    }
    let point = Pointwise {
        stretches: true,
        is_alike: together,
        sample_time: LEVELLING.sample_time + 2.0,
        ..LEVELLING
    };
    if let Some(tabled) = ramp::by_table(request, &point)? {
        return tabled.in_place(request);
    }

    let groups = groups(&shape.format, together);
    let estimate = stretch(shape, &groups, &Extent { ends: [[1.0, 2.0]; 6], ..Extent::EMPTY })?;
    request.decide(&estimate.with_host_time(point.host_time(request)?), false)?;
    let extent = request.extent(Input::whole(&image, shape), 0)?;
    let is_finite = extent.ends_of(shape.format.update).iter().all(|end| end.is_finite());
    decline_if(extent.undefined & shape.format.update != 0 || !is_finite, Reason::ImageNotFinite)?;
    let work = stretch(shape, &groups, &extent)?;
    let probed = request.probe(image.painted_probe((2, 1), |pixel, _| pixel as f64)?)?;
    request.rewrite_like(work, None, &probed)
}

/// The sets of channels that share a range, in the order in which the host stretches them.
fn groups(format: &Format, together: bool) -> Vec<image::Channels> {
    if together {
        return vec![format.update];
    }
    // ImageMagick 7 takes a sample's position for its channel, and only CMYK has alpha where the two agree.
    let order: &[usize] = match format.colours {
        3 if format.bgr => &[2, 1, 0, 3],
        4 if format.bgr => &[2, 1, 0, 4, 3],
        4 => &[0, 1, 2, 3, 4],
        colours => &[0, 1, 2][..colours],
    };
    order.iter().map(|c| format.update & 1 << c).filter(|&group| group != 0).collect()
}

fn stretch(shape: Shape, groups: &[image::Channels], extent: &Extent) -> Result<Work> {
    let (format, range) = (shape.format, f64::from(shape.format.range));
    let (mut work, mut clipped) = (None, 0);
    for &group in groups {
        let ends = (0..format.channels).filter(|c| group >> c & 1 != 0).flat_map(|c| {
            extent.ends[c].map(f64::from).map(|end| match format.alpha {
                Alpha::Opacity if c == format.channels - 1 => range - end,
                _ if clipped >> c & 1 != 0 => end.clamp(0.0, range),
                _ => end,
            })
        });
        let [least, most] =
            ends.fold([f64::MAX, f64::MIN], |[least, most], end| [least.min(end), most.max(end)]);
        if most - least >= EPSILON {
            let treatment = levelled(&Format { update: group, ..format });
            work = Some(Work::after(
                work,
                Tone { shape, curve: Curve::level(&format, least, most, 1.0), treatment },
            ));
            clipped |= treatment.clipped;
        }
    }
    work.ok_or(Reason::NothingToStretch.into())
}
