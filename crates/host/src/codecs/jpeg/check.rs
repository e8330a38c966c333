//! The self-check: the host's own coder reads or writes a small image twice, once with us and once without.
//!
//! Each such run is a *trial*. It needs the caller's choices, such as the sampling or the scale. How options lead to those
//! differs between releases, so the hooks put them straight into the coder's libjpeg object.

use crate::magick::{Image, abi};
use crate::self_check;
use base::error::{Reason, Result};
use base::panics;
use executor::Pipeline;
use jpeg::libjpeg::{Compressing, Compressor, Decompressing, Settings};
use jpeg::read::Output;
use jpeg::{Division, Frame, Libjpeg, Reading, Writing};
use plans::image::Sample;
use std::cell::RefCell;
use xxhash_rust::xxh3::xxh3_64;

/// With any sampling, this has three rows of MCUs or more, and ends within an MCU both ways.
const SIZE: (usize, usize) = (75, 69);

/// With these quantizers, a single sample that is off by one shows in the file.
const FINEST: [[u16; 64]; 4] = [[1; 64]; 4];

enum Choices {
    Reading(Output),
    Writing(Box<Writing>),
}

struct Trial {
    choices: Choices,
    is_ours: bool,
    /// How our attempt ended.
    outcome: Option<Result<()>>,
}

thread_local!(static TRIAL: RefCell<Option<Trial>> = const { RefCell::new(None) });

pub(super) fn is_on_trial() -> bool {
    TRIAL.try_with(|trial| trial.borrow().is_some()).unwrap_or(false)
}

/// How a trial divides its work. It starts no thread.
pub(super) fn division() -> Option<Division> {
    is_on_trial().then(|| Division { ways: 3, ..Division::finely_among(1) })
}

pub(super) fn settle_reading(view: &Decompressing<'_>) -> Result<()> {
    TRIAL.with_borrow(|trial| {
        if let Some(Trial { choices: Choices::Reading(output), .. }) = trial {
            view.set_output(output);
        }
    });
    Ok(())
}

pub(super) fn settle_writing(view: &Compressing<'_>) -> Result<()> {
    TRIAL.with_borrow(|trial| match trial {
        Some(Trial { choices: Choices::Writing(writing), .. }) => view.settle(&writing.settings()),
        _ => Ok(()),
    })
}

/// Makes a call if this trial is ours, and says whether that succeeded. Nothing is logged.
pub(super) fn attempt(call: &mut dyn FnMut(&mut Pipeline) -> Result<()>) -> bool {
    if !TRIAL.with_borrow(|trial| trial.as_ref().is_some_and(|trial| trial.is_ours)) {
        return false;
    }
    let outcome = panics::catch(|| call(&mut Pipeline::default()));
    TRIAL.with_borrow_mut(|trial| trial.as_mut().is_some_and(|trial| trial.outcome.insert(outcome).is_ok()))
}

/// What `run` gives with us, and without. It fails if we did not run.
fn both_ways<T>(choices: impl Fn() -> Choices, run: impl Fn() -> Result<T>) -> Result<(T, T)> {
    let hold = |is_ours| {
        TRIAL.set(Some(Trial { choices: choices(), is_ours, outcome: None }));
        let result = panics::catch(&run);
        (result, TRIAL.take().and_then(|trial| trial.outcome))
    };
    let (theirs, (ours, outcome)) = (hold(false).0?, hold(true));
    outcome.unwrap_or(Err(Reason::HostFunctionFailed.into()))?;
    Ok((ours?, theirs))
}

fn random(place: [usize; 3]) -> u64 {
    xxh3_64(bytemuck::bytes_of(&place))
}

/// A byte of a patchwork: noise, a ramp through every value, and flat parts.
fn byte(x: usize, y: usize, channel: usize) -> u8 {
    match (x / 32 + y / 16) % 3 {
        0 => random([x, y, channel]) as u8,
        1 => (x % 16 + 16 * y + 85 * channel) as u8,
        _ => random([x / 32, y / 16, channel]) as u8,
    }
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
    let (ours, theirs) = both_ways(|| Choices::Reading(reading.output), || subject.decode(&file))?;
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
    let choices = || Choices::Writing(Box::new(Writing { frame: frame.clone(), ..writing.clone() }));
    let (ours, theirs) = both_ways(choices, || image.encode(c"JPEG"))?;
    let same = ours.iter().zip(&theirs).take_while(|(ours, theirs)| ours == theirs).count();
    Ok((ours != theirs).then(|| format!("the files differ after {same} of {} bytes", theirs.len())))
}
