//! The self-checks, in trials of the host's own coder.
//!
//! A trial needs the caller's choices, such as the sampling or the scale. How options lead to those differs between releases, so
//! the hooks put them straight into the coder's libjpeg object.

use crate::codecs::trial::{self, byte, random};
use crate::magick::{Image, abi};
use crate::self_check;
use base::error::Result;
use jpeg::libjpeg::{Compressing, Compressor, Decompressing, Settings};
use jpeg::read::Output;
use jpeg::{Frame, Libjpeg, Reading, Writing};
use plans::image::Sample;
use std::cell::RefCell;

/// With any sampling, this has three rows of MCUs or more, and ends within an MCU both ways.
const SIZE: (usize, usize) = (75, 69);

/// With these quantizers, a single sample that is off by one shows in the file.
const FINEST: [[u16; 64]; 4] = [[1; 64]; 4];

enum Choices {
    Reading(Output),
    Writing(Box<Writing>),
}

thread_local!(static CHOICES: RefCell<Option<Choices>> = const { RefCell::new(None) });

pub(super) fn settle_reading(view: &Decompressing<'_>) -> Result<()> {
    CHOICES.with_borrow(|choices| {
        if let Some(Choices::Reading(output)) = choices {
            view.set_output(output);
        }
    });
    Ok(())
}

pub(super) fn settle_writing(view: &Compressing<'_>) -> Result<()> {
    CHOICES.with_borrow(|choices| match choices {
        Some(Choices::Writing(writing)) => view.settle(&writing.settings()),
        _ => Ok(()),
    })
}

fn both_ways<T>(choices: Choices, run: impl Fn() -> Result<T>) -> Result<(T, T)> {
    CHOICES.set(Some(choices));
    let results = trial::both_ways(run);
    CHOICES.set(None);
    results
}

/// How the images differ that the two ways read from a file like the caller's.
pub(super) fn reading(
    library: &Libjpeg,
    subject: &Image,
    reading: &Reading,
    is_progressive: bool,
) -> Result<Option<String>> {
    let mut frame = Frame { width: SIZE.0, height: SIZE.1, quantizers: FINEST, ..reading.frame.clone() };
    // Only a file with several scans can have more blocks in an MCU than libjpeg writes.
    if frame.components.iter().map(|it| it.sampling.0 * it.sampling.1).sum::<usize>() > 10 {
        frame.components.iter_mut().for_each(|component| component.sampling = (1, 1));
    }
    let (input, restart_interval) = (frame.colours, reading.restart_interval.min(1) * 2);
    let settings =
        Settings { frame: &frame, input, dct: 0, is_progressive, is_optimal: false, restart_interval };
    let file = Compressor::start(library, &settings)?.write_all(&|y, row| {
        row.iter_mut().enumerate().for_each(|(i, to)| *to = byte(i / input.bytes(), y, i % input.bytes()));
    })?;
    subject.check_space_for(2, (2 * SIZE.0, 2 * SIZE.1))?;
    let (ours, theirs) = both_ways(Choices::Reading(reading.output), || subject.decode(&file))?;
    // For YCbCr, some releases make this of a fourth component that is not there.
    [&ours, &theirs].into_iter().for_each(|image| image.set_property(c"jpeg:sampling-factor", c"1x1"));
    self_check::difference(&ours, &theirs)
}

/// How the files differ that the two ways write of an image in the caller's colourspace.
pub(super) fn writing(subject: &Image, writing: &Writing) -> Result<Option<String>> {
    subject.check_space_for(1, SIZE)?;
    let image = subject.blank(SIZE)?;
    image.relabel_as(subject.get(abi::COLORSPACE))?;
    let (shape, host, is_gray) = (image.stored_shape()?, image.host, image.is_gray());
    let (range, step) = (f64::from(host.range), f64::from(host.range / 255));
    image.paint(&shape, |x, y, channel| {
        let channel = if is_gray { 0 } else { channel };
        let (level, choice) = (f64::from(byte(x, y, channel)) * step, random([y, x, channel]));
        // Half way between two bytes, the least difference in arithmetic shows.
        let tie = (level + step / 2.0) as f32;
        match host.sample {
            _ if y >= 48 => level,
            Sample::F32 if choice % 64 == 0 => 3.0 * level - range,
            Sample::F32 => f32::from_bits(tie.to_bits() + (choice % 5) as u32 - 2).into(),
            _ => (f64::from(tie) + (choice % 2) as f64).min(range),
        }
    })?;
    let frame = Frame { width: SIZE.0, height: SIZE.1, quantizers: FINEST, ..writing.frame.clone() };
    let choices = Choices::Writing(Box::new(Writing { frame, ..writing.clone() }));
    let (ours, theirs) = both_ways(choices, || image.encode(c"JPEG"))?;
    Ok(trial::difference(&ours, &theirs))
}
