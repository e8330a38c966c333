//! Letting the host fill an operation's tables.
//!
//! The host makes the caller's own call on a *ramp*: a small image with the caller's settings, which has every whole
//! number in each channel. The ramp's samples are then the tables, and its fields the side effects. Both are right on
//! every release, since no formula of ours takes part.

use super::work::{LEAST_TIME, ProbedWork};
use crate::choices::Mark;
use crate::magick::{Image, Owned};
use crate::request::{Input, Request};
use base::error::{Reason, Result, decline_if};
use plans::Work;
use plans::image::{Channels, Format, Sample, Shape};
use plans::ops::tone::{Mapping, Pick};
use plans::tables::Bins;

/// The width of a ramp. That leaves it so few rows that the host uses one thread. Its other threads would spin
/// afterwards, on the cores that ours need.
pub(crate) const WIDTH: usize = 1024;

/// The nanoseconds that it takes to paint one sample of a ramp and to read it back.
const HANDLING: f64 = 8.0;

/// What probing needs to know about an operation that makes each sample from one sample of its source, as `-level`
/// does.
#[derive(Clone, Copy)]
pub(crate) struct Pointwise {
    /// The channels of the request's image that it may change.
    pub changed: fn(&Request) -> Result<Channels>,
    /// The channels whose floats the host itself rounds to whole numbers before it maps them. A table serves those even
    /// if the image has fractions.
    pub binned: Channels,
    /// Those of the `binned` channels that the host rounds down, rather than to the nearest.
    pub truncated: Channels,
    /// Whether all colours get the same function, and in ImageMagick 7 alpha too. They then share one table.
    pub is_alike: bool,
    /// Whether a palette image's pixels come from its colormap, and so depend on nothing but their index.
    pub follows_palette: bool,
    /// Whether the function depends on the least and greatest samples, which the ramp must then have too.
    pub stretches: bool,
    /// The nanoseconds that the host takes for each sample that it changes, and for tables of its own.
    pub sample_time: f64,
    pub table_time: f64,
}

impl Pointwise {
    /// An operation that treats the selected channels alike, and takes the host `sample_time` nanoseconds for each
    /// sample.
    pub const fn costing(sample_time: f64) -> Self {
        Self {
            changed: |request| Ok(request.shape_with_opacity()?.format.update),
            binned: 0,
            truncated: 0,
            is_alike: true,
            follows_palette: false,
            stretches: false,
            sample_time,
            table_time: 0.0,
        }
    }

    pub fn host_time(&self, request: &Request) -> Result<f64> {
        let samples = request.shape()?.pixels() * (self.changed)(request)?.count_ones() as usize;
        Ok(self.sample_time * samples as f64)
    }
}

/// Decides on the call, and has the host fill its tables. If the image has floats that no table covers, such as 100.5,
/// this returns `None` and leaves the call undecided.
pub(crate) fn by_table(request: &mut Request, point: &Pointwise) -> Result<Option<ProbedWork>> {
    if point.follows_palette && request.image.has_palette() {
        return by_index(request, point).map(Some);
    }
    request.trying(|request| by_value(request, point))
}

fn bins(request: &Request, format: Format) -> Bins {
    Bins { format, rounds_in_double: request.quirks().bins_round_in_double }
}

/// Decides on the call. We would map an image of `shape` through tables, after the host has changed so many `samples`
/// of a ramp.
fn decide(request: &mut Request, point: &Pointwise, shape: Shape, samples: usize) -> Result<()> {
    request.marks(Mark::TableOfWholeNumbers);
    request.preparation += LEAST_TIME + point.table_time + (point.sample_time + HANDLING) * samples as f64;
    request.host_preparation = point.table_time;
    let estimate = Work::from(Mapping::copy(shape, shape.format, bins(request, shape.format)));
    request.decide(&estimate.with_host_time(point.host_time(request)?), false)
}

/// Probes with a ramp of at least `pixels` pixels, whose samples `value` gives. Returns the probed image reduced to one
/// pixel, the format that `shape_of` finds in it, and all of its samples.
fn probe_ramp(
    request: &mut Request,
    pixels: usize,
    value: impl Fn(usize, usize) -> f64,
    shape_of: impl Fn(&Image) -> Result<Shape>,
) -> Result<(Owned, Format, Vec<f32>)> {
    let ramp = request.image.painted_probe((pixels.min(WIDTH), pixels.div_ceil(WIDTH)), value)?;
    let probed = request.probe(ramp)?;
    let shape = shape_of(&probed)?;
    let words = probed.packed(&shape)?;
    let samples = match shape.format.sample {
        Sample::U8 => bytemuck::cast_slice::<_, u8>(&words).iter().map(|&sample| sample.into()).collect(),
        Sample::U16 => bytemuck::cast_slice::<_, u16>(&words).iter().map(|&sample| sample.into()).collect(),
        Sample::F32 => words,
    };
    Ok((Image::shrunk(probed)?, shape.format, samples))
}

fn positions(channels: Channels) -> impl Iterator<Item = usize> {
    (0..Channels::BITS as usize).filter(move |c| channels >> c & 1 != 0)
}

/// Fills tables that are indexed by a sample's own value.
fn by_value(request: &mut Request, point: &Pointwise) -> Result<Option<ProbedWork>> {
    let (image, shape, changed) = (request.image.clone(), request.shape()?, (point.changed)(request)?);
    let (length, has_floats) = (shape.format.range as usize + 1, shape.format.sample == Sample::F32);
    let may_leave_tables = |channels: Channels| if has_floats { channels & !point.binned } else { 0 };
    // After a resize or a blur nearly every sample has a fraction, so one row shows that.
    let middle = Input { rows: shape.height / 2..shape.height / 2 + 1, ..Input::whole(&image, shape) };
    if may_leave_tables(changed) != 0 && request.extent(middle, 0)?.untabled & may_leave_tables(changed) != 0
    {
        return Ok(None);
    }
    let are_plain_colours = changed == 0b111 && shape.format.update == changed;
    let is_shared = point.is_alike && changed != 0 && (!shape.format.bgr || are_plain_colours);
    let sharers = if is_shared { changed.count_ones() as usize } else { 1 };
    request.preparation +=
        if may_leave_tables(changed) != 0 || point.stretches { 0.15 * shape.samples() as f64 } else { 0.0 };
    decide(request, point, shape, length * changed.count_ones() as usize / sharers)?;

    let whole = || Input::whole(&image, shape);
    let found = point.stretches.then(|| request.extent(whole(), may_leave_tables(changed))).transpose()?;
    if found.is_some_and(|found| found.untabled & may_leave_tables(changed) != 0) {
        return Ok(None);
    }
    // Channels that share a table also share the ramp's values, which makes the ramp shorter. With three colours, the
    // first pixel is (0, 1, 2) and the second (3, 4, 5), so a channel's rank is its place among those. In a palette
    // image the index is 0 throughout, and alpha lies after it.
    let rank = |c: usize| if is_shared { (changed & !(Channels::MAX << c)).count_ones() as usize } else { 0 };
    let stored = image.stored_shape()?.format;
    let layout = Vec::from_iter((0..stored.channels).map(|c| {
        let is_index = stored.channels > shape.format.channels && c == stored.colours;
        let c = c.min(shape.format.channels - 1);
        let ends = found.map(|found| found.ends_of(if is_shared { changed } else { 1 << c }));
        (rank(c), if is_index { [0.0; 2] } else { ends.unwrap_or([0.0, shape.format.range as f32]) })
    }));
    let value = |pixel: usize, c: usize| {
        let (rank, [least, most]) = layout[c];
        f64::from(((pixel * sharers + rank) as f32).max(least).min(most))
    };
    let (probed, format, samples) =
        probe_ramp(request, length.div_ceil(sharers), value, |probed| probed.shape(0))?;

    let mut mapping = Mapping::copy(shape, format, bins(request, format));
    mapping.truncated = point.truncated;
    let changed = request.on(&probed, |request| (point.changed)(request))?;
    let entry = |pixel: usize, c: usize| f64::from(samples[pixel * format.channels + c]);
    let changed_positions: Vec<_> = positions(changed).collect();
    // If the host has added or dropped a channel, it has not treated them all alike, and one table cannot serve.
    decline_if(is_shared && changed_positions.len() != sharers, Reason::ChannelsChanged)?;
    let shared = is_shared.then(|| {
        let mut interleaved = Vec::with_capacity(length + sharers);
        (0..length.div_ceil(sharers))
            .for_each(|pixel| interleaved.extend(changed_positions.iter().map(|&c| entry(pixel, c))));
        mapping.tables.add(interleaved[..length].iter().copied())
    });
    for &c in &changed_positions {
        mapping.picks[c].table =
            shared.or_else(|| Some(mapping.tables.add((0..length).map(|value| entry(value, c)))));
    }

    let read = changed_positions
        .iter()
        .filter(|&&c| may_leave_tables(1 << c) != 0)
        .filter_map(|&c| mapping.picks[c].from);
    let read = read.fold(0, |set, c| set | 1 << c);
    if read != 0 && found.map_or_else(|| request.extent(whole(), read), Ok)?.untabled & read != 0 {
        return Ok(None);
    }
    Ok(Some(ProbedWork { work: mapping.into(), probed }))
}

/// Fills tables that are indexed by a palette's index. The ramp has one pixel for each entry of the colormap.
fn by_index(request: &mut Request, point: &Pointwise) -> Result<ProbedWork> {
    let (image, plain) = (request.image.clone(), request.shape()?);
    let (shape, entries) = (image.stored_shape()?, image.colormap().len());
    let (index, length) = (shape.format.colours, shape.format.range as usize + 1);
    let is_usual = shape.format.channels > plain.format.channels && (1..=length).contains(&entries);
    decline_if(!is_usual, Reason::PaletteUnfitForTable)?;
    decide(request, point, shape, entries * shape.format.channels)?;

    let found = point.stretches.then(|| request.extent(Input::whole(&image, plain), 0)).transpose()?;
    let value = |pixel: usize, c: usize| match found {
        _ if c == index => (if pixel < entries { pixel } else { 0 }) as f64,
        Some(found) => found.ends[c.min(plain.format.channels - 1)][pixel % 2].into(),
        None => 0.0,
    };
    if let Some(found) = found {
        decline_if(found.undefined != 0, Reason::ImageHasNan)?;
        let [least, most] = found.ends_of((point.changed)(request)?);
        decline_if(least >= most, Reason::NothingToStretch)?;
    }
    let (probed, format, samples) = probe_ramp(request, entries.max(2), value, Image::stored_shape)?;

    let mut mapping = Mapping::copy(shape, format, bins(request, format));
    // An opacity that is not in use is no alpha channel, and so stays as it is.
    for c in positions(format.colour_channels() | format.alpha_channel()) {
        let entry = |i: usize| f64::from(samples[if i < entries { i } else { 0 } * format.channels + c]);
        mapping.picks[c] =
            Pick { from: Some(index), table: Some(mapping.tables.add((0..length).map(entry))) };
    }
    Ok(ProbedWork { work: mapping.into(), probed })
}
