//! `-auto-orient`, the mirrors and the quarter turns.

use crate::bindings::copying::{move_pixels, whole_pixels};
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::magick::{Image, Owned, abi};
use crate::request::Request;
use crate::signature::Exception;
use base::error::{Reason, Result, decline_if};
use plans::image::EPSILON;
use plans::ops::moving::{Remap, Turn};
use std::f64::consts::PI;

const TOP_LEFT: abi::Code = abi::Code::new("TopLeftOrientation", 1, 1);

pub static AUTO_ORIENT: Descriptor = Descriptor {
    name: "auto-orient",
    progress_tags: &[c"Rotate/Image"],
    hooks: &[Hook::shared(
        c"AutoOrientImage",
        signature!(|request, orientation: u32, _: Exception| auto_orient(request, orientation)),
    )],
    samples: &[SampleCall::new("auto-orient", "-orient RightTop -auto-orient", |shape, _| {
        Ok(Remap::turn(shape, Turn::CLOCKWISE).into())
    })],
    ..Descriptor::MOVING
};

/// Declares a mirror, whose name is also its option.
macro_rules! mirror {
    ($constant:ident, $name:literal, $function:literal, $tag:literal) => {
        pub static $constant: Descriptor = Descriptor {
            name: $name,
            progress_tags: &[$tag],
            hooks: &[Hook::shared(
                $function,
                signature!(|request, _: Exception| turned(request, Turn::$constant)),
            )],
            samples: &[SampleCall::new($name, concat!("-", $name), |shape, _| {
                Ok(Remap::turn(shape, Turn::$constant).into())
            })],
            ..Descriptor::MOVING
        };
    };
}

mirror!(FLIP, "flip", c"FlipImage", c"Flip/Image");
mirror!(FLOP, "flop", c"FlopImage", c"Flop/Image");
mirror!(TRANSPOSE, "transpose", c"TransposeImage", c"Transpose/Image");
mirror!(TRANSVERSE, "transverse", c"TransverseImage", c"Transverse/Image");

/// Other angles are `resample::rotate::ROTATE`.
pub static QUARTER_TURNS: Descriptor = Descriptor {
    name: "rotate",
    progress_tags: &[c"Rotate/Image"],
    hooks: &[
        Hook::shared(
            c"RotateImage",
            signature!(|request, degrees: f64, _: Exception| turned(
                request,
                Turn::quarters(quarters(degrees).unwrap_or(0))
            )),
        )
        .when(|call| quarters(call.reals[0].double()).is_some()),
        Hook::shared(
            c"IntegralRotateImage",
            signature!(|request, count: usize, _: Exception| turned(request, Turn::quarters(count))),
        ),
    ],
    samples: &[SampleCall::new("rotate-180", "-rotate 180", |shape, _| {
        Ok(Remap::turn(shape, Turn::HALF).into())
    })],
    variants: &["-rotate -90"],
    ..Descriptor::MOVING
};

/// The clockwise quarter turns that `RotateImage` takes an angle for, if it does.
fn quarters(degrees: f64) -> Option<usize> {
    let (mut rest, mut count) = (degrees % 360.0, 0);
    if rest < -45.0 {
        rest += 360.0;
    }
    while rest > 45.0 {
        (rest, count) = (rest - 90.0, count + 1);
    }
    ((PI * rest / 180.0).sin().abs() < EPSILON).then_some(count)
}

fn auto_orient(request: &mut Request, orientation: u32) -> Result<Owned> {
    let result = turned(request, Turn::upright(orientation))?;
    result.set(abi::ORIENTATION, TOP_LEFT.on(result.host));
    Ok(result)
}

fn turned(request: &mut Request, turn: Turn) -> Result<Owned> {
    decline_if(turn == Turn::NONE, Reason::ImageUnchanged)?;
    let image = request.image.clone();
    image.check_gain_map()?;
    request.selects(format_args!("{:?}", [turn.reverses_x, turn.reverses_y, turn.transposes].map(u8::from)));
    let is_mirror = [Turn::FLIP, Turn::FLOP].contains(&turn);
    let clone = if is_mirror { |image: &Image, _| image.blank_clone() } else { Image::detached };
    let result = move_pixels(request, Remap::turn(whole_pixels(&image)?, turn), clone)?;

    // The two diagonal mirrors start from the page that a clone of their size has, which is scaled.
    let is_diagonal = [Turn::TRANSPOSE, Turn::TRANSVERSE].contains(&turn);
    let [mut width, mut height, mut x, mut y] = if is_diagonal { &result } else { &image }.get(abi::PAGE);
    let (mut mirrors_x, mut mirrors_y) = (turn.reverses_x, turn.reverses_y);
    if turn.transposes {
        (width, height, x, y, mirrors_x, mirrors_y) = (height, width, y, x, mirrors_y, mirrors_x);
    }
    let mirrored = |does: bool, page: isize, side: usize, offset: isize| match does && page != 0 {
        true => page.wrapping_sub_unsigned(side).wrapping_sub(offset),
        false => offset,
    };
    let (columns, rows) = result.size();
    result.set(
        abi::PAGE,
        [width, height, mirrored(mirrors_x, width, columns, x), mirrored(mirrors_y, height, rows, y)],
    );
    Ok(result)
}
