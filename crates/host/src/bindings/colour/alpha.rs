//! `-alpha remove`, which lays an image on its background colour, and `-alpha set`, which gives it an opaque alpha.

use crate::bindings::copying::copy_work;
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::magick::abi::{ABSENT, Code, OPAQUE_ALPHA};
use crate::magick::arrays::has_many_pixels;
use crate::magick::{Colour, Image};
use crate::probe::one_pixel;
use crate::registers::Registers;
use crate::request::Request;
use crate::signature::Exception;
use base::error::Result;
use plans::image::{Alpha, EPSILON, Format};
use plans::ops::colour::{Change, Mixing, PerChannel};

const REMOVING: [Code; 2] =
    [Code::new("RemoveAlphaChannel", 12, 12), Code::new("FlattenAlphaChannel", 11, ABSENT)];

pub static ALPHA_REMOVE: Descriptor = Descriptor {
    name: "alpha-remove",
    fusing: Fusing::CostsAStep,
    has_no_strength: true,
    in_place: true,
    hooks: &[Hook::each(
        c"SetImageAlphaChannel",
        signature!(|request, _: u32| remove(request)),
        signature!(|request, _: u32, _: Exception| remove(request)),
    )
    .only_if(removes_alpha)],
    samples: &[SampleCall::new("alpha-remove", "-alpha set -background orange -alpha remove", |shape, _| {
        let Format { sample, range, channels, alpha, .. } = shape.format;
        let format =
            if alpha == Alpha::None { shape.format } else { Format::new(sample, range, channels - 1, false) };
        let change = Change { input: shape, format };
        Ok(Mixing::flatten(change, [1.0, 0.65, 0.0, 0.0, 1.0].map(|share| share * f64::from(range)))?.into())
    })],
    ..Descriptor::HOOKS_ONLY
};

/// ImageMagick 7 does this before it draws or compares too, and moves every sample one by one to make room.
pub static ALPHA_SET: Descriptor = Descriptor {
    name: "alpha-set",
    has_no_strength: true,
    in_place: true,
    hooks: &[Hook::each(
        c"SetImageAlphaChannel",
        signature!(|request, _: u32| add(request)),
        signature!(|request, _: u32, _: Exception| add(request)),
    )
    .only_if(makes_room_for_alpha)],
    ..Descriptor::MOVING
};

fn makes_room_for_alpha(image: &Image, registers: &Registers) -> bool {
    const ADDING: [Code; 2] = [OPAQUE_ALPHA, Code::new("SetAlphaChannel", 8, 13)];
    ADDING.iter().any(|option| option.on(image.host) == registers.words[1] as u32)
        && !image.host.quirks.channels_are_an_argument
        && !(image.has_alpha() || image.has_palette() || image.has_a_pending_alpha())
        && has_many_pixels(image.size())
        && image.require_pixels().is_ok()
}

fn add(request: &mut Request) -> Result<()> {
    let plan = |_: &mut Request, Change { input, format }| Ok(copy_work(input, format, 3.0));
    one_pixel::by_formula(request, plan)?.in_place(request)
}

fn removes_alpha(image: &Image, registers: &Registers) -> bool {
    REMOVING.iter().any(|option| option.on(image.host) == registers.words[1] as u32) && image.has_alpha()
}

fn remove(request: &mut Request) -> Result<()> {
    request.image.check_alpha()?;
    let (format, Colour(mut background)) = (request.shape()?.format, request.image.background()?);
    if format.bgr && format.colours == 4 {
        background = inks(background, &format);
    }
    let plan = |_: &mut Request, change| Ok(Mixing::flatten(change, background)?.into());
    one_pixel::by_formula(request, plan)?.in_place(request)
}

/// What ImageMagick 6 makes of the background of a CMYK image.
fn inks([red, green, blue, _, opacity]: PerChannel, format: &Format) -> PerChannel {
    let range = f64::from(format.range);
    let shares = [red, green, blue].map(|colour| 1.0 / range * colour);
    if shares.iter().all(|share| share.abs() < EPSILON) {
        return [red, green, blue, range, opacity];
    }
    let black = shares.iter().map(|share| 1.0 - share).fold(f64::INFINITY, f64::min);
    let [cyan, magenta, yellow] =
        shares.map(|share| range * (format.reciprocal(1.0 - black) * (1.0 - share - black)));
    [cyan, magenta, yellow, range * black, opacity].map(|value| format.stored(value))
}
