//! Plans as bytes: what is encoded comes back, and no other bytes make a plan that misbehaves.

use base::release::Quirks;
use base::settings::{Precision, Schedule};
use fastrand::Rng;
use host::bindings::OPERATIONS;
use plans::band::{Band, Capabilities};
use plans::image::{Border, Extend, Format, Sample, Shape};
use plans::ops::convolution::Convolution;
use plans::ops::convolution::local_contrast::LocalContrast;
use plans::{Outline, Sequence};

/// Each sample call's name and bytes, for images of whole numbers and of floats.
fn encoded_samples() -> Vec<(&'static str, Vec<u8>)> {
    let formats = [Format::new(Sample::U8, 255, 1, false), Format::new(Sample::F32, 65535, 4, true)];
    let mut encoded = Vec::new();
    for sample in OPERATIONS.iter().flat_map(|operation| operation.samples) {
        // Not every operation takes every format.
        let works =
            formats.iter().filter_map(|&format| sample.work(Shape::new(40, 36, format).unwrap()).ok());
        for sequence in works.map(|work| work.finish().unwrap()) {
            let excerpt =
                sequence.excerpt(1..3, true).ok().filter(|_| sequence.output().format == formats[0]);
            encoded.extend(excerpt.map(|(excerpt, _)| (sample.name, excerpt.encode())));
            encoded.push((sample.name, sequence.encode()));
        }
        assert_eq!(encoded.last().unwrap().0, sample.name);
    }
    encoded
}

#[test]
fn a_checkered_border_that_is_not_tiled_is_refused() {
    let shape = Shape::new(40, 36, Format::new(Sample::U8, 255, 1, false)).unwrap();
    for (extend, is_valid) in [(Extend::Tile, true), (Extend::Fill, false)] {
        let border = Border { checker: true, ..Border::new(extend, extend) };
        assert_eq!(Convolution::blur(shape, border, 0.0, 1.0).is_ok(), is_valid);
        assert_eq!(LocalContrast::new(shape, border, 10.0, 10.0, Quirks::for_pixel_api()).is_ok(), is_valid);
    }
}

#[test]
fn every_sample_survives_encoding_and_nothing_shorter_or_longer_does() {
    for (name, bytes) in encoded_samples() {
        assert!(Sequence::decode(&bytes).unwrap().encode() == bytes, "{name}");
        assert!(Sequence::decode(&bytes[..bytes.len() - 1]).is_err(), "{name}");
        assert!(Sequence::decode(&[&bytes[..], &[0]].concat()).is_err(), "{name}");
    }
}

/// Asks a sequence everything that an executor would before it launches a kernel.
fn ask_everything(sequence: &Sequence) {
    for plan in sequence.plans() {
        let Outline { inputs, output, .. } = Outline::of(&**plan);
        for rows in [0..1, output.height - 1..output.height, 0..output.height] {
            for (i, input) in inputs.iter().enumerate() {
                let read = plan.source_rows(i, rows.clone());
                assert!(!read.is_empty() && read.end <= input.height, "{plan:?} reads {read:?}");
            }
            for schedule in [Schedule::Cpu, Schedule::Gpu] {
                let precision = Precision::Exact;
                let device = Capabilities {
                    schedule,
                    precision,
                    workers: 4,
                    largest_group: 256,
                    local_memory: 32 << 10,
                };
                plan.record(&Band::measuring(rows.clone(), &inputs, &output, device));
            }
        }
    }
}

#[test]
fn damaged_bytes_give_an_error_or_a_plan_that_stays_within_its_inputs() {
    let mut random = Rng::with_seed(3);
    let (mut refused, mut accepted) = (0, 0);
    for (_, bytes) in encoded_samples() {
        for _ in 0..600 {
            let mut bytes = bytes.clone();
            // The sizes and the choices lie at the two ends. The middle of a long plan is only tables.
            let depth = random.usize(..bytes.len().min(96));
            let place = if random.bool() { depth } else { bytes.len() - 1 - depth };
            match random.u8(..4) {
                0 => _ = bytes.splice(place..place, vec![0xff; random.usize(1..10)]),
                1 => bytes[place] = random.u8(..4),
                _ => bytes[place] = random.u8(..),
            }
            match Sequence::decode(&bytes) {
                Ok(sequence) => {
                    ask_everything(&sequence);
                    accepted += 1;
                }
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 1000 && accepted > 1000, "{refused} {accepted}");
}
