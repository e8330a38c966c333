//! Each kind of wrong argument: the status says so, the message names it, and nothing is written.

use crate::images::{Buffer, Image, Place, Samples, defaults, message, ok};
use crate::operations::{Ends, OPERATIONS, Operation};
use fastrand::Rng;
use magick_accel::pixels::*;
use std::ptr::{dangling_mut, null, null_mut};

pub const RGB: maccel_format = MACCEL_U8 | MACCEL_RGB;
const GRAY: maccel_format = MACCEL_U8 | MACCEL_GRAY;

#[track_caller]
pub fn answered(status: maccel_status, expected: maccel_status, name: &str) {
    assert!(status == expected && message().contains(name), "{status} {:?} for {name}", message());
}

#[track_caller]
pub fn refused(status: maccel_status, name: &str) {
    answered(status, MACCEL_INVALID_ARGUMENT, name);
}

pub fn buffer(width: usize, height: usize, format: maccel_format) -> Buffer {
    Buffer::new(&Samples::random(&mut Rng::with_seed(1), width, height, format), Place::Strided)
}

/// Gives `test` sound arguments for each operation, and checks that the destination stays as it was.
fn for_each_operation(test: impl Fn(&Operation, Ends)) {
    let [from, to, overlay] = [(); 3].map(|()| buffer(40, 36, RGB));
    let before = to.read();
    for operation in &OPERATIONS {
        test(
            operation,
            Ends { from: from.image.0, to: to.image.0, overlay: overlay.image.0, options: null() },
        );
        assert_eq!(to.read(), before, "{}", operation.name);
    }
}

#[test]
fn wrapping_checks_its_arguments() {
    let mut pixels = [0u8; 48];
    let (pixels, most) = (pixels.as_mut_ptr().cast(), isize::MAX);
    for (pixels, width, height, stride, format, name) in [
        (null_mut(), 4, 4, 12, RGB, "pixels"),
        (pixels, 0, 4, 12, RGB, "width"),
        (pixels, 4, 0, 12, RGB, "height"),
        (pixels, usize::MAX / 3 + 1, 4, most, RGB, "width"),
        (pixels, 4, usize::MAX, 12, RGB, "height"),
        (pixels, 4, 4, 11, RGB, "stride"),
        (pixels, 4, 4, -11, RGB, "stride"),
        (pixels, 4, 4, 0, RGB, "stride"),
        (pixels, 4, 4, most / 2, RGB, "stride"),
        (pixels, 4, 4, isize::MIN, RGB, "stride"),
        (pixels, 4, 4, 12, MACCEL_RGB, "format"),
        (pixels, 4, 4, 12, MACCEL_U8, "format"),
        (pixels, 4, 4, 12, RGB | MACCEL_U16, "format"),
        (pixels, 4, 4, 12, RGB | 1 << 20, "format"),
        (pixels, 2, 4, 12, MACCEL_U8 | 6, "format"),
        (pixels, 4, 4, 12, GRAY | MACCEL_ALPHA_LAST, "format"),
        (pixels, 4, 4, 12, GRAY | MACCEL_BLUE_FIRST, "format"),
    ] {
        let mut images = [dangling_mut(); 2];
        refused(unsafe { maccel_image_wrap(pixels, width, height, stride, format, &mut images[0]) }, name);
        refused(
            unsafe { maccel_image_wrap_const(pixels, width, height, stride, format, &mut images[1]) },
            name,
        );
        assert_eq!(images, [null_mut(); 2]);
    }
    refused(unsafe { maccel_image_wrap(pixels, 4, 4, 12, RGB, null_mut()) }, "image");
}

#[test]
fn creating_checks_its_arguments() {
    let create =
        |width, height, format| unsafe { maccel_image_create(width, height, format, &mut null_mut()) };
    refused(create(0, 1, RGB), "width");
    refused(create(1 << 40, 1 << 40, RGB), "height");
    refused(create(1, 1, 0), "format");
    answered(create(1 << 25, 1, RGB), MACCEL_UNSUPPORTED, "width");
    answered(create(1 << 24, 1 << 24, RGB), MACCEL_UNSUPPORTED, "largest buffer");
}

#[test]
fn missing_and_foreign_images_are_refused() {
    let mut pixels = [0u64; 64];
    let foreign = pixels.as_mut_ptr().cast::<maccel_image>();
    for image in [null_mut(), foreign, foreign.wrapping_byte_add(1)] {
        for_each_operation(|operation, ends| {
            refused(operation.call_as_usual(Ends { from: image, ..ends }), "source");
            refused(operation.call_as_usual(Ends { to: image, ..ends }), "destination");
            if operation.takes_overlay() {
                refused(operation.call_as_usual(Ends { overlay: image, ..ends }), "overlay");
            }
        });
        assert_eq!(unsafe { (maccel_image_width(image), maccel_image_format(image)) }, (0, 0));
        unsafe { maccel_image_free(image) };
    }
}

#[test]
fn mismatched_images_are_refused() {
    let signed = buffer(40, 36, MACCEL_S16 | MACCEL_RGB);
    let others =
        [MACCEL_U16 | MACCEL_RGB, MACCEL_U8 | MACCEL_BGR, MACCEL_U8 | MACCEL_CMYK].map(|f| buffer(40, 36, f));
    let (narrow, empty) = (buffer(39, 36, RGB), Image::on_device(40, 36, RGB));
    let (pixels, mut constant) = ([0u8; 120 * 36], Image(null_mut()));
    ok(unsafe { maccel_image_wrap_const(pixels.as_ptr().cast(), 40, 36, 120, RGB, &mut constant.0) });
    for_each_operation(|operation, ends| {
        for other in &others {
            refused(operation.call_as_usual(Ends { from: other.image.0, ..ends }), "destination");
            refused(unsafe { maccel_copy(other.image.0, ends.to) }, "destination");
            if operation.takes_overlay() {
                refused(operation.call_as_usual(Ends { overlay: other.image.0, ..ends }), "overlay");
            }
        }
        if operation.name != "resize" {
            refused(operation.call_as_usual(Ends { from: narrow.image.0, ..ends }), "destination");
        }
        refused(unsafe { maccel_copy(narrow.image.0, ends.to) }, "destination");
        refused(operation.call_as_usual(Ends { to: constant.0, ..ends }), "destination is read-only");
        refused(operation.call_as_usual(Ends { from: empty.0, ..ends }), "source has no pixels");
        refused(operation.call_as_usual(Ends { from: signed.image.0, to: signed.image.0, ..ends }), "source");
    });
}

#[test]
fn a_mismatch_names_both_formats_or_both_sizes() {
    let [rgb, gray] = [RGB, GRAY].map(|format| buffer(40, 36, format));
    let (narrow, k) = (buffer(39, 36, RGB), [1i16; 9]);
    for (format, spelled) in [
        (MACCEL_U16 | MACCEL_RGBA, "MACCEL_U16 | MACCEL_RGBA"),
        (MACCEL_U8 | MACCEL_BGRA, "MACCEL_U8 | MACCEL_BGRA"),
        (MACCEL_F32 | MACCEL_GRAYA, "MACCEL_F32 | MACCEL_GRAYA"),
        (MACCEL_S16 | MACCEL_CMYK, "MACCEL_S16 | MACCEL_CMYK"),
        (MACCEL_U8 | 2, "MACCEL_U8 | 2"),
        (MACCEL_U8 | 3 | MACCEL_ALPHA_LAST, "MACCEL_U8 | 3 | MACCEL_ALPHA_LAST"),
    ] {
        let other = buffer(40, 36, format);
        let other = other.image.0;
        let to_other = format!("destination is {spelled} and source is MACCEL_U8 | MACCEL_RGB, but ");
        let from_other = format!("destination is MACCEL_U8 | MACCEL_RGB and source is {spelled}, but ");
        for_each_operation(|operation, ends| {
            refused(operation.call_as_usual(Ends { to: other, ..ends }), &to_other);
            refused(operation.call_as_usual(Ends { from: other, ..ends }), &from_other);
            if operation.takes_overlay() {
                let both = format!("overlay is {spelled} and source is MACCEL_U8 | MACCEL_RGB, but ");
                refused(operation.call_as_usual(Ends { overlay: other, ..ends }), &both);
            }
        });
        refused(unsafe { maccel_copy(rgb.image.0, other) }, &to_other);
        let rectangle =
            |from, to| unsafe { maccel_convolve_rectangle(from, to, k.as_ptr(), 3, 3, 0, null()) };
        refused(rectangle(other, rgb.image.0), &from_other);
        refused(rectangle(gray.image.0, other), &to_other.replace("MACCEL_RGB,", "MACCEL_GRAY,"));
    }
    let sizes = "destination is 40x36 and source is 39x36, but ";
    refused(unsafe { maccel_copy(narrow.image.0, rgb.image.0) }, sizes);
    for_each_operation(|operation, ends| {
        if operation.name != "resize" {
            refused(operation.call_as_usual(Ends { from: narrow.image.0, ..ends }), sizes);
        }
    });
}

#[test]
fn views_of_one_row_are_the_same_image_whatever_their_strides() {
    let row = |start: *mut u8, stride| {
        let mut image = Image(null_mut());
        ok(unsafe { maccel_image_wrap(start.cast(), 40, 1, stride, RGB, &mut image.0) });
        image
    };
    for name in ["blur", "blend"] {
        let results =
            [[120; 3], [120, 121, 4096], [-120, 120, -500], [isize::MIN, isize::MAX, 120]].map(|strides| {
                let mut pixels: Vec<u8> = (0..=120u8).map(|i| i.wrapping_mul(i)).collect();
                let (before, start) = (pixels.clone(), pixels.as_mut_ptr());
                let [from, to, overlay] = strides.map(|stride| row(start, stride));
                let call = |to| match name {
                    "blur" => unsafe { maccel_blur(from.0, to, 0.0, 1.0, null()) },
                    _ => unsafe { maccel_blend(from.0, to, overlay.0, 1, 0, 0.5, 0.5, null()) },
                };
                refused(call(row(start.wrapping_add(1), strides[1]).0), "destination overlaps source");
                assert_eq!(pixels, before);
                ok(call(to.0));
                assert_ne!(pixels, before);
                pixels
            });
        assert!(results.iter().all(|result| *result == results[0]), "{name}");
    }
}

#[test]
fn partial_overlap_is_refused_and_neighbours_are_not() {
    let mut pixels: Vec<u8> = (0..=255).cycle().take(240 * 37).collect();
    let (before, start) = (pixels.clone(), pixels.as_mut_ptr());
    let [left, shifted, lower, right] = [0, 119, 240, 120].map(|offset| {
        let mut image = Image(null_mut());
        ok(unsafe { maccel_image_wrap(start.add(offset).cast(), 40, 36, 240, RGB, &mut image.0) });
        image
    });
    for_each_operation(|operation, ends| {
        for to in [shifted.0, lower.0] {
            refused(
                operation.call_as_usual(Ends { from: left.0, to, ..ends }),
                "destination overlaps source",
            );
            if operation.takes_overlay() {
                refused(operation.call_as_usual(Ends { overlay: left.0, to, ..ends }), "overlaps overlay");
            }
        }
    });
    assert_eq!(pixels, before);
    ok(unsafe { maccel_copy(left.0, right.0) });
    let doubled = before.chunks(240).take(36).flat_map(|row| row[..120].repeat(2));
    assert!(doubled.chain(before[240 * 36..].iter().copied()).eq(pixels));
}

#[test]
fn numbers_that_are_not_finite_and_unknown_constants_are_refused() {
    for_each_operation(|operation, ends| {
        for (i, &(name, _)) in operation.numbers.iter().enumerate() {
            for value in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
                let mut numbers = operation.usual_numbers();
                numbers[i] = value;
                refused(operation.call(ends, &numbers, operation.usual_constant()), name);
            }
        }
        if let Some((name, _)) = operation.constant {
            refused(operation.call(ends, &operation.usual_numbers(), 34), name);
            refused(operation.call(ends, &operation.usual_numbers(), u32::MAX), name);
        }
    });
}

#[test]
fn options_are_checked() {
    let filled = |value| maccel_options { border: MACCEL_BORDER_CONSTANT, fill: [value; 5], ..defaults() };
    for_each_operation(|operation, ends| {
        for (options, name) in [
            (maccel_options { size: 0, ..defaults() }, "options"),
            (maccel_options { size: usize::MAX, ..defaults() }, "options"),
            (maccel_options { precision: 3, ..defaults() }, "options.precision"),
            (maccel_options { flags: 2, ..defaults() }, "options.flags"),
            (maccel_options { channels: 8, ..defaults() }, "options.channels"),
            (maccel_options { border: 5, ..defaults() }, "options.border"),
            (maccel_options { border: MACCEL_BORDER_UNDEFINED, ..defaults() }, "options.border"),
            (filled(f32::NAN), "options.fill"),
            (filled(256.0), "options.fill"),
            (filled(0.5), "options.fill"),
        ] {
            refused(operation.call_as_usual(Ends { options: &options, ..ends }), name);
        }
        let newer = [maccel_options { size: 2 * size_of::<maccel_options>(), ..defaults() }; 2];
        answered(
            operation.call_as_usual(Ends { options: newer.as_ptr(), ..ends }),
            MACCEL_UNSUPPORTED,
            "options",
        );
        if operation.takes_overlay()
            || ["contrast", "modulate", "grayscale", "wavelet_denoise"].contains(&operation.name)
        {
            let options = maccel_options { channels: 1, ..defaults() };
            answered(
                operation.call_as_usual(Ends { options: &options, ..ends }),
                MACCEL_UNSUPPORTED,
                "options.channels",
            );
        }
    });
}

#[test]
fn overlays_with_alpha_cannot_go_unweighted() {
    let [plain, alpha] = [RGB, MACCEL_U8 | MACCEL_RGBA].map(|format| buffer(40, 36, format));
    let options = &maccel_options { flags: MACCEL_NO_ALPHA_WEIGHTING, ..defaults() };
    for operation in OPERATIONS.iter().filter(|operation| operation.takes_overlay()) {
        for (image, overlay) in [(plain.image.0, alpha.image.0), (alpha.image.0, plain.image.0)] {
            let status = operation.call_as_usual(Ends { from: image, to: image, overlay, options });
            answered(status, MACCEL_UNSUPPORTED, "options.flags");
        }
    }
}

#[test]
fn colour_operations_take_a_mask_of_the_colours() {
    for name in ["contrast", "modulate", "grayscale"] {
        let [all, colours] = [0, 0b111].map(|channels| {
            let pixels = buffer(40, 36, MACCEL_F32 | MACCEL_RGBA);
            let (image, options) = (pixels.image.0, &maccel_options { channels, ..defaults() });
            ok(Operation::named(name).call_as_usual(Ends {
                from: image,
                to: image,
                overlay: null(),
                options,
            }));
            pixels.read()
        });
        assert_eq!(all, colours, "{name}");
    }
}

#[test]
fn arrays_and_ranges_are_checked() {
    let (gray, wide, rgb) =
        (buffer(20, 20, GRAY), buffer(20, 20, MACCEL_U16 | MACCEL_GRAY), buffer(20, 20, RGB));
    let (before, image, values, k) = (gray.read(), gray.image.0, [1.0; 6], [1i16; 81]);
    let sound =
        maccel_kernel { values: values.as_ptr(), width: 3, height: 2, origin_x: 0, origin_y: 0, bias: 0.0 };
    let second = |kernel| unsafe { maccel_convolve(image, image, [sound, kernel].as_ptr(), 2, null()) };
    refused(second(maccel_kernel { values: null(), ..sound }), "kernels[1]: values");
    refused(second(maccel_kernel { width: 0, ..sound }), "width");
    refused(second(maccel_kernel { origin_x: 3, ..sound }), "origin_x");
    refused(second(maccel_kernel { origin_y: 2, ..sound }), "origin_y");
    answered(second(maccel_kernel { width: usize::MAX, ..sound }), MACCEL_UNSUPPORTED, "kernels[1]");
    unsafe {
        refused(maccel_convolve(image, image, null(), 1, null()), "kernels");
        refused(maccel_convolve(image, image, &sound, 0, null()), "count");
        answered(maccel_convolve(image, image, &sound, usize::MAX, null()), MACCEL_UNSUPPORTED, "count");
        refused(maccel_function(image, image, MACCEL_FUNCTION_ARCTAN, null(), 1, null()), "parameters");
        refused(maccel_function(image, image, MACCEL_FUNCTION_ARCTAN, values.as_ptr(), 5, null()), "count");
        refused(maccel_blur(image, image, 0.0, -1.0, null()), "sigma");
        answered(maccel_blur(image, image, 1e9, 1.0, null()), MACCEL_UNSUPPORTED, "radius");
        refused(maccel_contrast_stretch(image, image, 2.0, 0.0, 0, null()), "black");
        refused(maccel_convolve_rectangle(image, image, null(), 3, 3, 0, null()), "coefficients");
        for side in [0, 1, 4, 11, usize::MAX] {
            refused(maccel_convolve_rectangle(image, image, k.as_ptr(), side, 3, 0, null()), "width");
            refused(maccel_convolve_rectangle(image, image, k.as_ptr(), 3, side, 0, null()), "height");
        }
        for other in [wide.image.0, rgb.image.0] {
            refused(maccel_convolve_rectangle(other, image, k.as_ptr(), 3, 3, 0, null()), "source");
            refused(maccel_convolve_rectangle(image, other, k.as_ptr(), 3, 3, 0, null()), "destination");
        }
    }
    assert_eq!(gray.read(), before);
}
