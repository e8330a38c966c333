//! Seeded random arguments, sound and wild. Whatever they are, a call gives a documented status, has a
//! message exactly when it fails, writes nothing then, and never writes outside its destination.

use crate::images::{Buffer, Image, PLACES, Samples, defaults, message};
use crate::operations::{Ends, OPERATIONS};
use crate::support::schedules::{everywhere, with_settings};
use crate::support::sweep::pick;
use fastrand::Rng;
use magick_accel::pixels::*;
use std::collections::BTreeSet;
use std::ptr::{null, null_mut};

const WILD: [f64; 14] =
    [0.0, -0.0, 1.0, -1.0, 0.5, 7.0, 1e-300, 1e5, -1e9, 1e19, f64::MAX, f64::MIN, f64::NAN, f64::INFINITY];

/// `usual` seven times in eight.
fn mostly<T: Copy>(random: &mut Rng, usual: T, wild: &[T]) -> T {
    if random.u8(..8) == 0 { pick(random, wild) } else { usual }
}

fn options(random: &mut Rng) -> maccel_options {
    maccel_options {
        size: mostly(random, defaults().size, &[0, 8, 47, usize::MAX]),
        precision: mostly(random, MACCEL_PRECISION_DEFAULT, &[MACCEL_PRECISION_EXACT, 3, u32::MAX]),
        flags: mostly(random, 0, &[MACCEL_NO_ALPHA_WEIGHTING, 2]),
        channels: mostly(random, 0, &[1, 2, 6, 31, u32::MAX]),
        threads: mostly(random, 0, &[1, u32::MAX]),
        border: mostly(random, MACCEL_BORDER_REPLICATE, &[1, 1, 2, 3, 4, 5]),
        fill: [mostly(random, 1.0, &WILD) as f32; 5],
    }
}

/// Makes `count` calls, and returns the statuses that came up.
fn calls(count: usize, formats: &[maccel_format], places: usize) -> BTreeSet<maccel_status> {
    let random = &mut Rng::with_seed(count as u64);
    let call = |i: usize| {
        let operation = &OPERATIONS[i % OPERATIONS.len()];
        let (width, height, format) = (random.usize(1..12), random.usize(1..12), pick(random, formats));
        let [from, to, overlay] = [(); 3].map(|()| {
            let (width, format) = (mostly(random, width, &[1, 13]), mostly(random, format, formats));
            Buffer::new(&Samples::random(random, width, height, format), pick(random, &PLACES[..places]))
        });
        let mut number = |usual| if random.bool() { usual } else { pick(random, &WILD) };
        let numbers: Vec<f64> = operation.usual_numbers().into_iter().map(&mut number).collect();
        let constant = mostly(random, operation.usual_constant(), &[0, 1, 2, 3, 7, 33, 34, u32::MAX]);
        let (options, before) = (options(random), to.read());
        let ends = Ends {
            from: mostly(random, from.image.0, &[null_mut(), to.image.0]),
            to: to.image.0,
            overlay: mostly(random, overlay.image.0, &[null_mut(), to.image.0]),
            options: pick(random, &[null(), &options]),
        };
        let (status, message) = (operation.call(ends, &numbers, constant), message());
        let case = format!("{} {numbers:?} {constant} {options:?}: {status} {message}", operation.name);
        assert_eq!(message.is_empty(), status == MACCEL_OK, "{case}");
        assert_ne!(status, MACCEL_DEVICE_FAILED, "{case}");
        assert!(to.read() == before || status == MACCEL_OK, "{case}");
        status
    };
    (0..count).map(call).collect()
}

#[test]
fn any_call_on_the_device_ends_as_documented() {
    everywhere(Some("cpu"), &[], || {
        let statuses = calls(1500, &[MACCEL_U8 | MACCEL_RGB], PLACES.len());
        assert_eq!(statuses, [MACCEL_INVALID_ARGUMENT, MACCEL_OK, MACCEL_UNSUPPORTED].into());
    });
}

/// With no device, every format is planned for and nothing is compiled.
#[test]
fn any_call_without_a_device_ends_as_documented() {
    with_settings(&[("MAGICK_ACCEL", "off")], || {
        let layouts = [1, 2, 3, 4, 5, MACCEL_GRAYA, MACCEL_RGBA, MACCEL_BGRA, MACCEL_CMYKA];
        let formats =
            [MACCEL_U8, MACCEL_U16, MACCEL_F32, MACCEL_S16].map(|sample| layouts.map(|l| sample | l));
        let statuses = calls(6000, formats.as_flattened(), PLACES.len() - 1);
        assert_eq!(statuses, [MACCEL_INVALID_ARGUMENT, MACCEL_NO_DEVICE, MACCEL_UNSUPPORTED].into());
    });
}

#[test]
fn only_rows_that_can_exist_are_wrapped() {
    let (random, mut pixel, mut wrapped) = (&mut Rng::with_seed(1), 0u8, 0);
    for _ in 0..20_000 {
        let mut size = || (random.usize(..) >> random.u32(..64)) >> (random.u32(..2) * 30);
        let (width, height, stride) =
            (size(), size(), size() as isize * if size() % 2 == 0 { 1 } else { -1 });
        let format = mostly(random, MACCEL_U16 | MACCEL_RGB, &[0, 0x203 | 0x40, u32::MAX]);
        let (mut image, start) = (Image(null_mut()), &raw mut pixel);
        let status = unsafe { maccel_image_wrap(start.cast(), width, height, stride, format, &mut image.0) };
        let last_row = (start as i128).saturating_add((stride as i128).saturating_mul(height as i128 - 1));
        let sound = format == MACCEL_U16 | MACCEL_RGB
            && [width, height].iter().all(|side| (1..=1 << 24).contains(side))
            && stride.unsigned_abs() >= 6 * width
            && (1..=start as i128 + isize::MAX as i128 - 6 * width as i128).contains(&last_row);
        assert_eq!((status == MACCEL_OK, !image.0.is_null()), (sound, sound), "{width} {height} {stride}");
        wrapped += usize::from(sound);
    }
    assert!(wrapped > 100);
}
