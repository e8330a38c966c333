//! Orienting, cropping and padding.

use crate::images::{Buffer, Image, PLACES, Samples, channels, ok};
use crate::support::hosts::{host, succeed, words};
use crate::support::schedules::everywhere;
use crate::sweeps::{self, upright};
use fastrand::Rng;
use magick_accel::pixels::*;
use std::ptr::{null, null_mut};

/// ImageMagick's names, by EXIF's numbers.
pub const ORIENTATIONS: [&str; 9] = [
    "Undefined",
    "TopLeft",
    "TopRight",
    "BottomRight",
    "BottomLeft",
    "LeftTop",
    "RightTop",
    "RightBottom",
    "LeftBottom",
];

#[test]
fn every_sample_reaches_its_place() {
    everywhere(None, &[], || sweeps::geometry(288, 40));
}

#[test]
fn images_larger_than_the_devices_memory_move_in_bands() {
    for log in everywhere(None, &[("MAGICK_ACCEL_MEMORY", "4k")], || sweeps::geometry(144, 40)) {
        for name in ["orient", "crop", "pad"] {
            let banded = |line: &&str| line.contains(&format!(": {name} ran")) && !line.contains("bands: 1,");
            assert!(log.lines().filter(banded).count() >= 5, "{name}: {log}");
        }
        // Such a quarter turn between wrapped images is left to the built-in device.
        assert!(log.contains("orient ran on the built-in device"), "{log}");
    }
}

#[test]
fn the_orientations_are_imagemagicks() {
    let folder = tempfile::tempdir().unwrap();
    let (source, file) =
        (Samples::random(&mut Rng::with_seed(1), 7, 4, MACCEL_U8 | MACCEL_RGB), folder.path().join("raw"));
    std::fs::write(&file, source.values.iter().map(|&value| value as u8).collect::<Vec<_>>()).unwrap();
    for (orientation, name) in (0..).zip(ORIENTATIONS) {
        for major in [6, 7] {
            let line =
                format!("-size 7x4 -depth 8 'rgb:{}' -orient {name} -auto-orient rgb:-", file.display());
            let theirs = succeed(host(major).plain().args(words(&line))).stdout;
            assert!(theirs.into_iter().map(f64::from).eq(upright(&source, orientation).values), "{name}");
        }
    }
}

#[test]
fn an_image_can_be_oriented_in_place() {
    let source = Samples::random(&mut Rng::with_seed(1), 9, 9, MACCEL_U8 | MACCEL_RGB);
    for (place, orientation) in PLACES.into_iter().flat_map(|place| (0..9).map(move |it| (place, it))) {
        let buffer = Buffer::new(&source, place);
        ok(unsafe { maccel_orient(buffer.image.0, buffer.image.0, orientation, null()) });
        assert_eq!(buffer.read(), upright(&source, orientation));
    }
}

#[test]
fn floats_move_bit_for_bit() {
    // A signalling NaN, a quiet one with a payload, minus zero, a subnormal number and both infinities.
    const ODD: [u32; 6] = [0x7f80_0001, 0xffc1_2345, 0x8000_0000, 1, 0x7f80_0000, 0xff80_0000];
    let wrap = |bits: &mut [u32], format| {
        let (mut image, width) = (Image(null_mut()), bits.len() / channels(format));
        ok(unsafe {
            maccel_image_wrap(bits.as_mut_ptr().cast(), width, 1, 64, MACCEL_F32 | format, &mut image.0)
        });
        image
    };
    everywhere(None, &[], || {
        let (mut source, mut result) = (ODD, [0; 6]);
        let (from, to) = (wrap(&mut source, MACCEL_RGB), wrap(&mut result, MACCEL_RGB));
        ok(unsafe { maccel_orient(from.0, to.0, MACCEL_ORIENTATION_TOP_RIGHT, null()) });
        assert_eq!(result, [3, 4, 5, 0, 1, 2].map(|i| ODD[i]));
        let mut result = [0; 3];
        ok(unsafe { maccel_crop(from.0, wrap(&mut result, MACCEL_RGB).0, 0, 0, null()) });
        assert_eq!(result, ODD[..3]);
        let mut result = [0; 9];
        ok(unsafe { maccel_pad(from.0, wrap(&mut result, MACCEL_RGB).0, 1, 0, null()) });
        assert_eq!(result, [0, 1, 2, 0, 1, 2, 3, 4, 5].map(|i| ODD[i]));
        let mut result = [0; 6];
        ok(unsafe { maccel_convert(from.0, wrap(&mut result, MACCEL_BGR).0, null()) });
        assert_eq!(result, [2, 1, 0, 5, 4, 3].map(|i| ODD[i]));
    });
}
