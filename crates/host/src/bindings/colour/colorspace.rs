//! `-colorspace`, and the writers that convert an image on its way out.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::magick::abi::{self, ABSENT, Code};
use crate::magick::{Host, ICC_NAMES, Image};
use crate::probe;
use crate::probe::ramp::Pointwise;
use crate::registers::Registers;
use crate::request::{Layout, Request};
use crate::signature::Exception;
use base::error::{Error, Reason, Result, decline_if};
use base::release::Quirks;
use plans::Work;
use plans::image::{Alpha, Format, Shape};
use plans::ops::colour::{Change, Conversion, Space};

const UNDEFINED: Code = Code::new("UndefinedColorspace", 0, 0);
const SPACES: [(Code, Space); 15] = [
    (abi::RGB, Space::Rgb),
    (Code::new("scRGBColorspace", 29, 22), Space::Rgb),
    (abi::GRAY, Space::Gray),
    (abi::LINEAR_GRAY, Space::LinearGray),
    (Code::new("XYZColorspace", 6, 26), Space::Xyz),
    (Code::new("LabColorspace", 5, 11), Space::Lab),
    (Code::new("LCHColorspace", 25, 12), Space::Lch),
    (Code::new("LCHabColorspace", 27, 13), Space::Lch),
    (Code::new("OklabColorspace", ABSENT, 38), Space::Oklab),
    (Code::new("HSLColorspace", 15, 8), Space::Hsl),
    (Code::new("HSBColorspace", 14, 6), Space::Hsb),
    (Code::new("HSVColorspace", 31, 9), Space::Hsv),
    (abi::CMYK, Space::Cmyk),
    (Code::new("YCbCrColorspace", 7, 27), Space::YCbCr),
    (Code::new("YPbPrColorspace", 10, 31), Space::YCbCr),
];

pub static COLORSPACE: Descriptor = Descriptor {
    name: "colorspace",
    fusing: Fusing::CostsAStep,
    has_no_strength: true,
    in_place: true,
    hooks: &[Hook::each(
        c"TransformImageColorspace",
        signature!(|request, target: u32| convert(request, target)),
        signature!(|request, target: u32, _: Exception| convert(request, target)),
    )
    .only_if(changes_pixels)],
    samples: &[
        SampleCall::new("to-linear", "-colorspace RGB", |shape, quirks| {
            sample(shape, None, Some(Space::Rgb), quirks)
        }),
        SampleCall::new("from-linear", "-set colorspace RGB -colorspace sRGB", |shape, quirks| {
            sample(shape, Some(Space::Rgb), None, quirks)
        }),
        SampleCall::new("to-lab", "-colorspace Lab", |shape, quirks| {
            sample(shape, None, Some(Space::Lab), quirks)
        }),
        SampleCall::new("from-lab", "-set colorspace Lab -colorspace sRGB", |shape, quirks| {
            sample(shape, Some(Space::Lab), None, quirks)
        }),
    ],
    variants: &["-colorspace LCHab", "-colorspace LinearGray", "-set colorspace HSL -colorspace CMYK"],
    ..Descriptor::HOOKS_ONLY
};

fn sample(shape: Shape, from: Option<Space>, to: Option<Space>, quirks: Quirks) -> Result<Work> {
    plan(Change::within(shape), from, to, quirks)
}

/// A call for the colourspace that the image has already changes nothing, and one for the undefined colourspace changes
/// only the label.
fn changes_pixels(image: &Image, registers: &Registers) -> bool {
    ![image.get(abi::COLORSPACE), UNDEFINED.on(image.host)].contains(&(registers.words[1] as u32))
}

/// Returns `None` for sRGB.
fn space(host: &Host, code: u32) -> Result<Option<Space>> {
    match SPACES.iter().find(|known| known.0.on(host) == code) {
        None if code != abi::SRGB.on(host) => {
            Err(Reason::ColourspaceLacksKernel.with(&[&host.option_name(abi::COLORSPACE_OPTIONS, code)]))
        }
        known => Ok(known.map(|known| known.1)),
    }
}

fn convert(request: &mut Request, target: u32) -> Result<()> {
    let (image, host, format) = (request.image.clone(), request.image.host, request.shape()?.format);
    let (from, to) = (space(host, image.get(abi::COLORSPACE))?, space(host, target)?);
    let has_white = [from, to].iter().any(|space| matches!(space, Some(Space::Lab | Space::Lch)));
    let illuminant =
        image.artifact(c"color:illuminant").filter(|name| !name.as_bytes().eq_ignore_ascii_case(b"D65"));
    decline_if(has_white && illuminant.is_some(), Reason::IlluminantSet)?;
    request.selects(format_args!("to {}", host.option_name(abi::COLORSPACE_OPTIONS, target)));

    let (layout, srgb) =
        (Layout::in_colorspace(&image, target), Layout::in_colorspace(&image, abi::SRGB.on(host)));
    request.host_changes_layout(|host, mut own| {
        // The host converts in up to two legs: to sRGB, and from sRGB. Each rewrites the pixels and then relabels them.
        // A leg that needs more channels to write to, as from gray or to CMYK, relabels first.
        let legs = [from.map(|_| (srgb, image.is_gray())), to.map(|space| (layout, space == Space::Cmyk))];
        for (goal, relabels_first) in legs.into_iter().flatten() {
            if !relabels_first || image.has_palette() {
                own = host.written(own);
            }
            own = host.towards(own, goal.direct());
        }
        own
    })?;

    let is_alike = [from, to].iter().all(|space| matches!(space, None | Some(Space::Rgb)));
    let time = |space: Option<Space>, to_srgb| space.map_or(0.0, |space| space.times(to_srgb, &format)[0]);
    let pixel_time = time(from, true) + time(to, false);
    let point = Pointwise {
        changed: |request| Ok(request.shape()?.format.colour_channels()),
        is_alike,
        follows_palette: true,
        ..Pointwise::costing(pixel_time / format.colours as f64)
    };
    let has_tables = is_alike || format.colours == 1 || image.has_palette();
    let formula = |_: &mut Request, change| plan(change, from, to, host.quirks);
    probe::by_table_or_formula(request, has_tables.then_some(point), formula)?.in_place(request)?;
    ICC_NAMES.iter().for_each(|name| image.delete_icc(name));
    Ok(())
}

/// Two spaces are joined through an sRGB image, whose samples the host rounds.
fn plan(change: Change, from: Option<Space>, to: Option<Space>, quirks: Quirks) -> Result<Work> {
    let channels = 3 + usize::from(change.format.alpha != Alpha::None);
    let srgb = Format { colours: 3, channels, update: (1 << channels) - 1, weighted: 0, ..change.format };
    let first = Change { format: if to.is_some() { srgb } else { change.format }, ..change };
    let work = from.map(|space| Conversion::to_srgb(first, space, quirks).map(Work::from)).transpose()?;
    let Some(space) = to else { return work.ok_or(Error::invalid("the image is sRGB already")) };
    let input = work.as_ref().map_or(change.input, Work::output);
    Ok(Work::after(work, Conversion::from_srgb(Change { input, ..change }, space, quirks)?))
}
