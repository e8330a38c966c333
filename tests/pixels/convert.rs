//! Conversion between formats.

use crate::images::{Buffer, Place, Samples, ok, range};
use crate::support::hosts::{Host, hosts, succeed, words};
use crate::support::schedules::everywhere;
use crate::sweeps;
use fastrand::Rng;
use magick_accel::pixels::*;
use std::ptr::null;

fn converted(source: &Samples, format: maccel_format) -> Samples {
    let before = Samples::random(&mut Rng::with_seed(0), source.width, source.height, format);
    let (from, to) = (Buffer::new(source, Place::Packed), Buffer::new(&before, Place::Packed));
    ok(unsafe { maccel_convert(from.image.0, to.image.0, null()) });
    to.read()
}

#[test]
fn every_pair_of_formats_converts_in_any_number_of_bands() {
    for log in everywhere(None, &[("MAGICK_ACCEL_MEMORY", "4k")], || sweeps::conversions(1, 37)) {
        let runs = log.lines().filter(|line| line.contains("convert ran"));
        let (whole, banded): (Vec<_>, Vec<_>) = runs.partition(|line| line.contains("bands: 1,"));
        assert!(whole.len() > 100 && banded.len() > 10, "{log}");
    }
}

/// What the host makes of gray samples, when it is given `arguments` and writes this sample type.
fn host_result(host: &Host, source: &Samples, arguments: &str, sample: maccel_format) -> Vec<f64> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let bytes = |&value: &f64| match source.format & 0xf00 {
        MACCEL_U8 => vec![value as u8],
        MACCEL_U16 => (value as u16).to_le_bytes().into(),
        _ => (value as f32).to_le_bytes().into(),
    };
    std::fs::write(&file, source.values.iter().flat_map(bytes).collect::<Vec<_>>()).unwrap();
    let stored = match source.format & 0xf00 {
        MACCEL_U8 => "-depth 8",
        MACCEL_U16 => "-depth 16",
        _ => "-depth 32 -define quantum:format=floating-point",
    };
    let (Samples { width, height, .. }, path) = (source, file.path().display());
    let line = format!(
        "-size {width}x{height} -endian LSB {stored} 'r:{path}' -define quantum:format=unsigned {arguments} r:-"
    );
    let output = succeed(host.plain().args(words(&line))).stdout;
    match sample {
        MACCEL_U8 => output.into_iter().map(f64::from).collect(),
        MACCEL_U16 => output.as_chunks().0.iter().map(|&bytes| u16::from_le_bytes(bytes).into()).collect(),
        _ => output.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect(),
    }
}

fn gray(sample: maccel_format, values: impl Iterator<Item = f64>) -> Samples {
    let values: Vec<f64> = values.collect();
    Samples { width: 256, height: values.len() / 256, format: sample | MACCEL_GRAY, values }
}

#[track_caller]
fn assert_as_host(host: &Host, source: &Samples, arguments: &str, sample: maccel_format) {
    let ours = converted(source, sample | MACCEL_GRAY);
    let theirs = Samples { values: host_result(host, source, arguments, sample), ..ours };
    ours.assert_near(&theirs, 0.0, &format!("{} {arguments}", host.name));
}

#[test]
fn every_whole_number_converts_as_in_imagemagick() {
    everywhere(None, &[], || {
        let [bytes, shorts] =
            [MACCEL_U8, MACCEL_U16].map(|sample| gray(sample, (0..=range(sample) as u32).map(f64::from)));
        for host in hosts().iter().filter(|host| !host.q8) {
            assert_as_host(host, &bytes, "-depth 16", MACCEL_U16);
            // Without HDRI, `-depth` truncates before the file's writer can round.
            let narrowing = if host.hdri { "-depth 8" } else { "-set depth 8" };
            assert_as_host(host, &shorts, narrowing, MACCEL_U8);
            for source in [&bytes, &shorts] {
                assert_as_host(host, source, "-define quantum:format=floating-point -depth 32", MACCEL_F32);
            }
        }
    });
}

#[test]
fn floats_round_as_in_imagemagick_on_both_sides_of_every_tie() {
    let around = |i: u32| {
        let tie = ((f64::from(i) + 0.5) / 65535.0) as f32;
        [-1, 0, 1].map(|step| f32::from_bits(tie.to_bits().wrapping_add_signed(step)).into())
    };
    let floats = gray(MACCEL_F32, (0..65536).flat_map(around));
    everywhere(None, &[], || {
        let host = hosts().iter().find(|host| host.is7() && host.hdri).expect("no ImageMagick 7 with HDRI");
        assert_as_host(host, &floats, "-depth 16", MACCEL_U16);
        assert_as_host(host, &floats, "-depth 8", MACCEL_U8);
    });
}

#[test]
fn floats_outside_the_range_are_clipped_and_nan_is_black() {
    let values =
        vec![f64::NAN, f64::NEG_INFINITY, -1e30, -0.25, -0.0, 1e-42, 1.0, 1.001, 1e38, f64::INFINITY];
    let source = Samples { width: 10, height: 1, format: MACCEL_F32 | MACCEL_GRAY, values };
    everywhere(None, &[], || {
        for sample in [MACCEL_U8, MACCEL_U16] {
            let expected = [&[0.0; 6][..], &[range(sample); 4]].concat();
            assert_eq!(converted(&source, sample | MACCEL_GRAY).values, expected);
        }
    });
}
