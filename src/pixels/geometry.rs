//! Orienting, cropping and padding, which move whole pixels and change no bit of them.

use super::invocation::Invocation;
use super::options::maccel_options;
use super::picture::maccel_image;
use super::status::{maccel_status, refuse_if};
use base::error::{Error, Result};
use host::bindings::moving::buffers::{CROP, ORIENT, PAD};
use plans::Operation;
use plans::image::Border;
use plans::ops::moving::{Reframe, Remap, Turn};

/// A file that does not say. It is taken to be upright, as in ImageMagick.
pub const MACCEL_ORIENTATION_UNDEFINED: u32 = 0;
/// Upright already. Each number is EXIF's, and each name says where the stored first row and column belong.
pub const MACCEL_ORIENTATION_TOP_LEFT: u32 = 1;
/// Needs left and right exchanged, as by `-flop`.
pub const MACCEL_ORIENTATION_TOP_RIGHT: u32 = 2;
/// Needs a turn of 180 degrees.
pub const MACCEL_ORIENTATION_BOTTOM_RIGHT: u32 = 3;
/// Needs top and bottom exchanged, as by `-flip`.
pub const MACCEL_ORIENTATION_BOTTOM_LEFT: u32 = 4;
/// Needs its rows made columns, as by `-transpose`.
pub const MACCEL_ORIENTATION_LEFT_TOP: u32 = 5;
/// Needs a clockwise turn of 90 degrees.
pub const MACCEL_ORIENTATION_RIGHT_TOP: u32 = 6;
/// Needs mirroring in its other diagonal, as by `-transverse`.
pub const MACCEL_ORIENTATION_RIGHT_BOTTOM: u32 = 7;
/// Needs an anticlockwise turn of 90 degrees.
pub const MACCEL_ORIENTATION_LEFT_BOTTOM: u32 = 8;

/// `-auto-orient`: makes upright an image that is stored with this EXIF orientation, a
/// `MACCEL_ORIENTATION_*`. `destination` has the source's size, with width and height exchanged for 5 to 8.
///
/// This, `maccel_crop` and `maccel_pad` move whole pixels, and change no bit of a sample, not even of a NaN, on any
/// device. They need all channels, and ignore precision and flags. Only `maccel_pad` reads the border.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_orient(
    source: *const maccel_image,
    destination: *mut maccel_image,
    orientation: u32,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe { Invocation::export(ORIENT.name, source, destination, options, |call| orient(call, orientation)) }
}

fn orient(call: &mut Invocation<'_>, orientation: u32) -> Result<()> {
    let is_unknown = orientation > MACCEL_ORIENTATION_LEFT_BOTTOM;
    refuse_if(is_unknown, "orientation", &format!("has the unknown value {orientation}"))?;
    call.require_same_format()?;
    let turn = Turn::upright(orientation);
    let remap = Remap::turn(call.source.shape, turn);
    let (width, height) = (remap.output().width, remap.output().height);
    if call.destination.size() != (width, height) {
        return Err(call.wrong_sizes(&format!("orientation {orientation} makes it {width}x{height}")));
    }
    call.prepare_to_move()?;
    // A row of the result is then a column of the source, so that every band needs all of the source.
    if turn.transposes {
        return call.run_on_whole_source(remap);
    }
    call.run_in_any_precision(remap)
}

/// `-crop`: copies the rectangle of the destination's size whose top left corner is at `x`, `y` in
/// `source`. It must lie within the source.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_crop(
    source: *const maccel_image,
    destination: *mut maccel_image,
    x: isize,
    y: isize,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::export(CROP.name, source, destination, options, |call| {
            call.require_same_format()?;
            let size = call.destination.size();
            require_within(call, (x, y), [("destination", size), ("source", call.source.size())])?;
            call.prepare_to_move()?;
            call.run_in_any_precision(Reframe::new(call.source.shape, (x, y), size, Border::EDGE)?)
        })
    }
}

/// Copies `source` into `destination` with its top left corner at `x`, `y`, and fills the rest as
/// `options.border` says. The source must lie within the destination. For margins of one colour, give
/// `MACCEL_BORDER_CONSTANT` and `options.fill`: by default the source's outermost pixels repeat.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_pad(
    source: *const maccel_image,
    destination: *mut maccel_image,
    x: isize,
    y: isize,
    options: *const maccel_options,
) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        Invocation::export(PAD.name, source, destination, options, |call| {
            call.require_same_format()?;
            let size = call.destination.size();
            require_within(call, (x, y), [("source", call.source.size()), ("destination", size)])?;
            call.prepare_to_move()?;
            call.run_in_any_precision(Reframe::new(call.source.shape, (-x, -y), size, call.border()?)?)
        })
    }
}

/// Refuses unless the first image lies within the second when its top left corner is at `x`, `y`. Each is
/// given as its name and its size.
fn require_within(
    call: &Invocation<'_>,
    (x, y): (isize, isize),
    [(inner, inner_size), (outer, outer_size)]: [(&str, (usize, usize)); 2],
) -> Result<()> {
    let spare = outer_size.0.checked_sub(inner_size.0).zip(outer_size.1.checked_sub(inner_size.1));
    let spare = spare.ok_or_else(|| call.wrong_sizes(&format!("{inner} must fit within {outer}")))?;
    for (name, place, most) in [("x", x, spare.0), ("y", y, spare.1)] {
        if !(0..=most as isize).contains(&place) {
            let rule = call.wrong_sizes(&format!("{inner} lies within {outer} only from 0 to {most}"));
            return Err(Error::invalid(format!("{name} is {place}: {rule}")));
        }
    }
    Ok(())
}
