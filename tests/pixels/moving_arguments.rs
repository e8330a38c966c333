//! Wrong arguments to `maccel_orient`, `maccel_crop`, `maccel_pad` and `maccel_convert`.

use crate::arguments::{RGB, answered, buffer, refused};
use crate::images::{Buffer, Image, PLACES, defaults, ok};
use crate::operations::Ends;
use magick_accel::pixels::*;
use std::ptr::{null, null_mut};

/// Each operation, with arguments that suit two images of one size.
const CALLS: [fn(Ends) -> maccel_status; 4] = [
    |e| unsafe { maccel_convert(e.from, e.to, e.options) },
    |e| unsafe { maccel_orient(e.from, e.to, MACCEL_ORIENTATION_BOTTOM_RIGHT, e.options) },
    |e| unsafe { maccel_crop(e.from, e.to, 0, 0, e.options) },
    |e| unsafe { maccel_pad(e.from, e.to, 0, 0, e.options) },
];

/// Gives `test` a source and a destination of these sizes, and checks that the destination stays as it was.
fn with_sizes(from: (usize, usize), to: (usize, usize), test: impl Fn(Ends)) {
    let (from, before) = (buffer(from.0, from.1, RGB), buffer(to.0, to.1, RGB).read());
    for to in PLACES.map(|place| Buffer::new(&before, place)) {
        test(Ends { from: from.image.0, to: to.image.0, overlay: null(), options: null() });
        assert_eq!(to.read(), before);
    }
}

#[test]
fn images_and_options_are_checked() {
    let (empty, mut pixels) = (Image::on_device(8, 6, RGB), [0u8; 24 * 7]);
    let [upper, lower] = [0, 24].map(|offset| {
        let mut image = Image(null_mut());
        ok(unsafe { maccel_image_wrap(pixels.as_mut_ptr().add(offset).cast(), 8, 6, 24, RGB, &mut image.0) });
        image
    });
    with_sizes((8, 6), (8, 6), |ends| {
        for call in CALLS {
            refused(call(Ends { from: null(), ..ends }), "source is NULL");
            refused(call(Ends { to: null_mut(), ..ends }), "destination is NULL");
            refused(call(Ends { from: empty.0, ..ends }), "source has no pixels");
            refused(call(Ends { from: upper.0, to: lower.0, ..ends }), "destination overlaps source");
            for (options, name) in [
                (maccel_options { size: 0, ..defaults() }, "options"),
                (maccel_options { precision: 3, ..defaults() }, "options.precision"),
                (maccel_options { border: MACCEL_BORDER_UNDEFINED, ..defaults() }, "options.border"),
                (
                    maccel_options { border: MACCEL_BORDER_CONSTANT, fill: [-1.0; 5], ..defaults() },
                    "options.fill",
                ),
            ] {
                refused(call(Ends { options: &options, ..ends }), name);
            }
            let options = &maccel_options { channels: 0b011, ..defaults() };
            answered(call(Ends { options, ..ends }), MACCEL_UNSUPPORTED, "options.channels");
        }
    });
    let signed = buffer(8, 6, MACCEL_S16 | MACCEL_GRAY);
    let options = maccel_options { border: MACCEL_BORDER_CONSTANT, fill: [32768.0; 5], ..defaults() };
    refused(unsafe { maccel_pad(signed.image.0, signed.image.0, 0, 0, &options) }, "options.fill");
}

#[test]
fn an_orientation_must_be_known_and_decides_the_size() {
    let orient = |e: Ends, orientation| unsafe { maccel_orient(e.from, e.to, orientation, null()) };
    with_sizes((8, 6), (8, 6), |ends| {
        refused(orient(ends, 9), "orientation has the unknown value 9");
        refused(orient(ends, u32::MAX), "orientation");
        refused(orient(ends, 5), "destination is 8x6 and source is 8x6, but orientation 5 makes it 6x8");
    });
    with_sizes((8, 6), (6, 8), |ends| refused(orient(ends, 4), "orientation 4 makes it 8x6"));
}

#[test]
fn the_smaller_image_must_lie_within_the_larger() {
    let crop = |e: Ends, x, y| unsafe { maccel_crop(e.from, e.to, x, y, null()) };
    let pad = |e: Ends, x, y| unsafe { maccel_pad(e.from, e.to, x, y, null()) };
    let outside = |call: &dyn Fn(isize, isize) -> maccel_status| {
        for wild in [-1, isize::MIN, isize::MAX, 1 << 32] {
            refused(call(wild, 0), &format!("x is {wild}: "));
            refused(call(0, wild), &format!("y is {wild}: "));
        }
        refused(call(4, 2), "only from 0 to 3");
        refused(call(3, 3), "only from 0 to 2");
    };
    with_sizes((8, 6), (5, 4), |ends| {
        outside(&|x, y| crop(ends, x, y));
        refused(
            pad(ends, 0, 0),
            "destination is 5x4 and source is 8x6, but source must fit within destination",
        );
        refused(CALLS[0](ends), "destination is 5x4 and source is 8x6, but they must have the same size");
    });
    with_sizes((5, 4), (8, 6), |ends| outside(&|x, y| pad(ends, x, y)));
    with_sizes((8, 6), (8, 7), |ends| refused(crop(ends, 0, 0), "destination must fit within source"));
}

#[test]
fn formats_that_do_not_go_together_are_named() {
    with_sizes((8, 6), (8, 6), |ends| {
        let bgr = buffer(8, 6, MACCEL_U8 | MACCEL_BGR);
        for call in &CALLS[1..] {
            let both = "destination is MACCEL_U8 | MACCEL_RGB and source is MACCEL_U8 | MACCEL_BGR";
            refused(call(Ends { from: bgr.image.0, ..ends }), both);
        }
    });
    for (from, to, hint) in [
        (RGB, MACCEL_U8 | MACCEL_GRAY, "maccel_grayscale"),
        (MACCEL_F32 | MACCEL_BGRA, MACCEL_U16 | MACCEL_GRAYA, "maccel_grayscale"),
        (RGB, MACCEL_U8 | MACCEL_CMYK, "colour profile"),
        (MACCEL_U8 | MACCEL_CMYK, MACCEL_U8 | MACCEL_RGBA, "colour profile"),
        (MACCEL_U8 | MACCEL_GRAY, MACCEL_U8 | MACCEL_CMYKA, "colour profile"),
        (MACCEL_U8 | 2, RGB, "number of colours"),
        (MACCEL_S16 | MACCEL_RGB, RGB, "signed"),
        (RGB, MACCEL_S16 | MACCEL_RGB, "signed"),
    ] {
        let [from, to] = [from, to].map(|format| buffer(8, 6, format));
        let (before, status) = (to.read(), unsafe { maccel_convert(from.image.0, to.image.0, null()) });
        for part in [hint, "destination is MACCEL_", " and source is MACCEL_"] {
            refused(status, part);
        }
        assert_eq!(to.read(), before);
    }
}
