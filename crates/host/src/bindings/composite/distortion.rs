//! The number that `compare` reports: how far one image is from another, by some `-metric`.

use crate::bindings::copying::decide_by_times;
use crate::choices::Mark;
use crate::descriptor::{Descriptor, Hook};
use crate::kind;
use crate::magick::abi::{self, Code};
use crate::magick::arrays::has_some_pixels;
use crate::magick::frames::FUZZ;
use crate::magick::{Image, Reading};
use crate::request::Request;
use crate::signature::{Channels, Counterpart, Exception};
use base::error::{Reason, Result, decline_if};
use plans::image::{Format, Shape};
use plans::ops::composite::{Gaps, Tally};
use std::f64::consts::FRAC_1_SQRT_2;

pub(super) const METRIC_OPTIONS: Code = Code::new("MagickMetricOptions", 44, 48);

/// The nanoseconds that we take for a pixel.
pub(super) const OWN_TIME: f64 = 3.5;

/// Below this, some releases round a mean squared error to zero, or limit its logarithm.
const TINY: f64 = 1e-11;

pub static DISTORTION: Descriptor = Descriptor {
    name: "distortion",
    has_no_strength: true,
    in_place: true,
    hooks: &[
        Hook::shared(
            c"GetImageDistortion",
            signature!(|request, other: Counterpart, metric: u32, reading: Reading, _: Exception| {
                request.selection = abi::COMPOSITE_CHANNELS.on(request.image.host);
                distortion(request, other.0, metric, reading)
            }),
        )
        .only_if(|image, _| has_some_pixels(image)),
        Hook::six(
            c"GetImageChannelDistortion",
            signature!(|request,
                        other: Counterpart,
                        _: Channels,
                        metric: u32,
                        reading: Reading,
                        _: Exception| {
                distortion(request, other.0, metric, reading)
            }),
        )
        .only_if(|image, _| has_some_pixels(image)),
    ],
    ..Descriptor::HOOKS_ONLY
};

fn distortion(request: &mut Request, other: Image, metric: u32, reading: Reading) -> Result<()> {
    let pair = Pair::of(request, other, metric)?;
    let formula = pair.formula().ok_or_else(|| Reason::MetricLacksFormula.with(&[&pair.metric_name()]))?;
    decide_by_times(request, pair.shape, [pair.host_time(), OWN_TIME])?;
    let found = request.run_here(pair.shape.width, pair.shape.height, || pair.measure(formula))?;
    pair.first.record_distortion(found);
    reading.set(found);
    Ok(())
}

/// The metrics that we compute.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Formula {
    DifferentPixels,
    MeanAbsolute,
    MeanSquared,
    RootMeanSquared,
    PeakAbsolute,
    SignalToNoise,
}

/// Two images that are to be compared.
pub(super) struct Pair {
    pub first: Image,
    pub second: Image,
    /// In the host's numbering.
    pub metric: u32,
    /// ImageMagick 6's channel argument.
    pub selection: u32,
    /// The first image's.
    pub shape: Shape,
    gaps: Gaps,
}

impl Pair {
    /// Also tells the request what selects the formula.
    pub fn of(request: &mut Request, second: Image, metric: u32) -> Result<Self> {
        let (first, selection) = (request.image.clone(), request.selection);
        decline_if(!std::ptr::eq(first.host, second.host), Reason::SourceOfAnotherHost)?;
        let (shape, theirs) = (first.shape(selection)?, second.shape(selection)?.format);
        let chosen = |format: Format| (format.colours, format.update & format.colour_channels());
        let are_alike = first.size() == second.size() && chosen(shape.format) == chosen(theirs);
        decline_if(!are_alike, Reason::ComparedImagesUnlike)?;
        for image in [&first, &second] {
            image.check_alpha()?;
            image.require_pixels()?;
        }
        // ImageMagick 6 always stores an opacity, and goes by the first image.
        let channels = shape.format.update & if shape.format.bgr { u32::MAX } else { theirs.update };
        let images = [first.packing()?, second.packing()?];
        let have_alpha = images.map(|image| image.format.has_alpha());
        let gaps = Gaps { images, have_alpha, channels, alpha_gap_is_float: false };
        let pair = Self { first, second, metric, selection, shape, gaps };
        request.selects(format_args!(
            "{} of channels {channels:#b} with {}",
            pair.metric_name(),
            kind::format_of(&pair.second)
        ));
        // Only a whole fuzz can equal the gap between two whole samples.
        match pair.fuzz() {
            0.0 => {}
            fuzz if fuzz.fract() == 0.0 => request.selects(format_args!("within a whole fuzz")),
            _ => request.selects(format_args!("within a fuzz")),
        }
        request.marks(Mark::RowByRow);
        Ok(pair)
    }

    pub fn metric_name(&self) -> String {
        self.first.host.option_name(METRIC_OPTIONS, self.metric)
    }

    pub fn formula(&self) -> Option<Formula> {
        let quirks = &self.first.host.quirks;
        match &self.metric_name()[..] {
            "AE" if quirks.absolute_error_counts_pixels => Some(Formula::DifferentPixels),
            "MAE" => Some(Formula::MeanAbsolute),
            "MSE" => Some(Formula::MeanSquared),
            "RMSE" => Some(Formula::RootMeanSquared),
            "PAE" => Some(Formula::PeakAbsolute),
            "PSNR" if quirks.psnr_is_in_decibels => Some(Formula::SignalToNoise),
            _ => None,
        }
    }

    /// The nanoseconds that the host takes to go through both images once, for each pixel.
    pub fn host_time(&self) -> f64 {
        if self.shape.format.bgr { 8.0 } else { 5.0 + 4.0 * self.shape.format.channels as f64 }
    }

    fn fuzz(&self) -> f64 {
        self.first.get(FUZZ).max(self.second.get(FUZZ))
    }

    /// The gaps by which pixels count as different, and the least square of one that does.
    pub fn telling_gaps(&self) -> (Gaps, f64) {
        let Gaps { have_alpha, .. } = self.gaps;
        // Here ImageMagick 6 takes the first image's word for whether the second has transparency.
        let have_alpha = if self.shape.format.bgr { [have_alpha[0]; 2] } else { have_alpha };
        (Gaps { have_alpha, ..self.gaps }, self.fuzz().max(FRAC_1_SQRT_2).powi(2))
    }

    pub fn measure(&self, formula: Formula) -> Result<f64> {
        let (telling, threshold) = self.telling_gaps();
        let alpha_gap_is_float = self.first.host.quirks.alpha_gap_is_float;
        let (gaps, tally) = match formula {
            Formula::DifferentPixels => (telling, Tally::Pixels(threshold)),
            Formula::MeanAbsolute => (self.gaps, Tally::Sum),
            Formula::PeakAbsolute => (self.gaps, Tally::Peak),
            _ => (Gaps { alpha_gap_is_float, ..self.gaps }, Tally::Squares),
        };
        let rows =
            self.first.measure_rows(&self.second, OWN_TIME, |own, other| gaps.tally(tally, own, other))?;
        // With several threads, the host adds the rows in the order in which they finish, so its last digits vary.
        // This is its order on one thread.
        let sum = rows.iter().fold(0.0, |sum, row| sum + row);
        let found = match formula {
            Formula::DifferentPixels => sum,
            Formula::PeakAbsolute => rows.into_iter().fold(0.0, f64::max),
            Formula::RootMeanSquared => self.mean(sum).sqrt(),
            _ => self.mean(sum),
        };
        decline_if(!found.is_finite(), Reason::SomePixelsUndefined)?;
        decline_if(found > 0.0 && found < TINY, Reason::DistortionTiny)?;
        match formula {
            // Some releases say 0 for images that are the same, and others infinity.
            Formula::SignalToNoise if found == 0.0 => {
                let probe = self.first.pixel_probe()?;
                probe.distortion_by_host(&probe, self.selection, self.metric)
            }
            // They also differ in the sign of this zero.
            Formula::SignalToNoise if found == 1.0 => {
                Err(Reason::MetricLacksFormula.with(&[&self.metric_name()]))
            }
            Formula::SignalToNoise => Ok(-10.0 * found.log10()),
            _ => Ok(found),
        }
    }

    /// A sum's share for each sample.
    fn mean(&self, sum: f64) -> f64 {
        let (format, pixels) = (self.shape.format, self.shape.pixels() as f64);
        let counted = if self.first.host.quirks.errors_are_of_shared_channels {
            self.gaps.channels
        } else {
            format.update
        };
        let per_pixel = if format.bgr { sum / pixels } else { sum * (1.0 / pixels) };
        per_pixel / f64::from(counted.count_ones().max(1))
    }
}
