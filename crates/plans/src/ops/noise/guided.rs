//! Filters whose taps depend on how bright each neighbour is: selective blur, bilateral blur and oil paint.
//!
//! A band is first laid out as planes, with its margins filled in: one for each channel, and two *guides*, which hold
//! what the filter compares.

use crate::argument::{Arg, Memory, Real, Surface};
use crate::band::{Band, Grid};
use crate::cost::Cost;
use crate::image::{Format, Shape};
use crate::operation::Operation;
use crate::ops::colour::intensity::{self, Intensity, Terms};
use crate::ops::convolution::Matrix;
use crate::ops::morphology::Window;
use crate::program::{BATCHES, Program};
use crate::raw;
use base::error::{Result, ensure, finite};
use base::release::Quirks;
use serde::{Deserialize, Serialize};
use std::f64::consts::TAU;
use std::ops::Range;

kernel_enum! {
    /// What the first guide holds. The second is the pixel's intensity.
    enum Guide {
        /// That intensity, on a scale of 255.
        Byte,
        /// Like `Byte`, but a whole-number intensity is truncated rather than rounded before it is scaled.
        TruncatedByte,
        /// This and the next two are the pixel's intensity in a gray copy of the image. Here the image is its own gray
        /// copy.
        Own,
        /// The gray copy holds the image's luma.
        Luma,
        /// The gray copy is the plan's second input.
        Given,
    }
}

/// What all three filters take.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub shape: Shape,
    pub window: Window,
    /// How the host takes the intensity of the image's pixels.
    pub intensity: Intensity,
    pub quirks: Quirks,
}

/// The gray copy of an image, which a selective blur compares with.
#[derive(Clone, Copy, Debug)]
pub struct GrayCopy {
    pub source: GraySource,
    /// How the host takes the intensity of the copy's pixels.
    pub intensity: Intensity,
    /// That intensity where the copy's border has its fill colour.
    pub fill: f64,
}

#[derive(Clone, Copy, Debug)]
pub enum GraySource {
    Own,
    Luma,
    Given(Shape),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Filter {
    Selective {
        threshold: f64,
        bias: f64,
        gray: Terms,
        gray_fill: f64,
        given: Option<Shape>,
    },
    /// `weights` also has one for each difference of two bytes, from -255 on.
    Bilateral,
    OilPaint,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Guided {
    shape: Shape,
    window: Window,
    filter: Filter,
    guide: Guide,
    intensity: Terms,
    /// One for each tap, row by row.
    #[serde(with = "raw")]
    weights: Vec<f64>,
    quirks: Quirks,
}

/// The number of differences that two bytes can have, from -255 to 255.
const DIFFERENCES: usize = 511;

/// For up to this many taps, comparing every pair of them is quicker than keeping a histogram.
const MOST_PAIRED_TAPS: usize = 49;

impl Guided {
    fn new(Setting { shape, window, intensity, quirks }: Setting) -> Self {
        let intensity = Terms::new(intensity, &shape.format, &quirks, false);
        Self {
            shape,
            window,
            filter: Filter::OilPaint,
            guide: Guide::Byte,
            intensity,
            weights: Vec::new(),
            quirks,
        }
    }

    /// `OilPaintImage`: each pixel becomes a neighbour that has the window's commonest brightness.
    pub fn oil_paint(setting: Setting) -> Result<Self> {
        Self::new(setting).validated()
    }

    /// `SelectiveBlurImage`: a Gaussian over the neighbours whose intensity is within `threshold` of the pixel's.
    pub fn selective_blur(
        setting @ Setting { shape, window, quirks, .. }: Setting,
        [sigma, threshold, bias]: [f64; 3],
        copy: GrayCopy,
    ) -> Result<Self> {
        let (guide, given) = match copy.source {
            GraySource::Own => (Guide::Own, None),
            GraySource::Luma => (Guide::Luma, None),
            GraySource::Given(shape) => (Guide::Given, Some(shape)),
        };
        let gray = Terms::new(copy.intensity, &shape.format, &quirks, false);
        let filter = Filter::Selective { threshold, bias, gray, gray_fill: copy.fill, given };
        let weights =
            Matrix::centred(window.width, window.height, |u, v| Matrix::density(u, v, sigma))?.values;
        Self { filter, guide, weights, ..Self::new(setting) }.validated()
    }

    /// `BilateralBlurImage`: a tap's weight is one Gaussian of its difference in brightness, times one of its distance.
    /// Where `Quirks::bilateral_is_mirrored`, a run counts an event for each tap whose weight the host leaves unset.
    pub fn bilateral_blur(
        setting @ Setting { shape, window, .. }: Setting,
        [of_brightness, of_distance]: [f64; 2],
    ) -> Result<Self> {
        let (of_brightness, of_distance) = (finite("sigma", of_brightness)?, finite("sigma", of_distance)?);
        let reciprocal = |x| shape.format.reciprocal(x);
        let bell = |x: f64, sigma: f64| {
            (-(x * x) * reciprocal(2.0 * sigma * sigma)).exp() * reciprocal(TAU * sigma * sigma)
        };
        let near = (0..window.area()).map(|i| {
            let (u, v) = (
                (i % window.width) as f64 - window.left as f64,
                (i / window.width) as f64 - window.top as f64,
            );
            bell((u * u + v * v).sqrt(), of_distance)
        });
        let weights =
            near.chain((-255..=255).map(|difference| bell(difference.into(), of_brightness))).collect();
        Self { filter: Filter::Bilateral, guide: Guide::TruncatedByte, weights, ..Self::new(setting) }
            .validated()
    }

    fn given(&self) -> Option<Shape> {
        if let Filter::Selective { given, .. } = self.filter { given } else { None }
    }

    /// Lays the band out as planes, which lie side by side in each row of the scratch. Also returns their pitch.
    fn record_planes<'a>(&'a self, band: &Band<'a>) -> (Surface, i32) {
        let (Window { width, height, left, top, border }, format) = (self.window, &self.shape.format);
        let (columns, rows) = (self.shape.width + width - 1, band.rows.start..band.rows.end + height - 1);
        // A last batch may overhang, and an odd number of cache lines spreads the rows over the cache.
        let pitch = ((columns.div_ceil(8) + 1) | 1) * 8;
        let stride = pitch * (format.channels + 2);
        let memory = band.scratch(rows.len() * stride * band.real_bytes());
        let planes =
            Surface { memory, first_row: rows.start as isize, stride, width: columns, ..band.target };
        let (gray, fill) = match &self.filter {
            Filter::Selective { gray, gray_fill, .. } => (gray, *gray_fill),
            _ => (&self.intensity, 0.0),
        };
        let layout =
            [pitch, left, top, self.given().map_or(0, |given| given.format.channels)].map(|n| n as i32);
        let guide = [self.guide as i32, self.quirks.bins_round_in_double.into()];
        let (source, copy) = (&band.sources[0], &band.sources[band.sources.len() - 1]);
        let (intensity, gray) = (self.intensity.upload(band), gray.upload(band));
        band.launch(
            c"lay_out",
            Grid::Each(columns, rows.len()),
            &[source, copy, &planes, &rows, format, &border, &layout, &guide, &intensity, &gray, &Real(fill)],
        );
        (planes, pitch as i32)
    }
}

pub(in crate::ops) fn program(format: &Format) -> Program {
    let names = [
        Guide::FOR_KERNELS,
        intensity::Mix::FOR_KERNELS,
        intensity::Transfer::FOR_KERNELS,
        intensity::FOR_KERNELS,
    ];
    let files = [kernel!("colour/intensity.cl"), kernel!("noise/guided.cl")];
    Program::new("guided", &[&names, BATCHES, &files].concat(), format)
}

impl Operation for Guided {
    fn inputs(&self) -> Vec<Shape> {
        [self.shape].into_iter().chain(self.given()).collect()
    }

    fn output(&self) -> Shape {
        self.shape
    }

    fn validate(&self) -> Result<()> {
        self.window.validate().and(self.intensity.validate())?;
        let is_byte = matches!(self.guide, Guide::Byte | Guide::TruncatedByte);
        let is_sound = match &self.filter {
            Filter::Selective { threshold, bias, gray, given, .. } => {
                finite("threshold", *threshold).and(finite("bias", *bias)).and(gray.validate())?;
                let layout = |shape: &Shape| (shape.width, shape.height, shape.format.sample);
                self.weights.len() == self.window.area()
                    && given.is_some() == (self.guide == Guide::Given)
                    && given.is_none_or(|given| layout(&given) == layout(&self.shape))
            }
            Filter::Bilateral => is_byte && self.weights.len() == self.window.area() + DIFFERENCES,
            Filter::OilPaint => is_byte,
        };
        ensure(is_sound, "the filter's parts do not suit each other")
    }

    fn program(&self) -> Program {
        program(&self.shape.format)
    }

    fn cost(&self) -> Cost {
        let (pixels, channels) = (self.shape.pixels(), self.shape.format.channels as f64);
        let (host, cpu, gpu) = match self.filter {
            Filter::Selective { .. } if self.shape.format.bgr => (7.0, 0.1 * channels, 0.002),
            Filter::Selective { .. } => (4.0 * channels, 0.1 * channels, 0.0005 * channels),
            Filter::Bilateral => (14.0 + 2.0 * channels, 0.4 + 0.1 * channels, 0.001 + 0.0005 * channels),
            Filter::OilPaint => (12.0, 1.5, 0.01),
        };
        Cost::of(pixels, 60.0, 12.0, 0.05) + Cost::of(pixels * self.window.area(), host, cpu, gpu)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let ((planes, pitch), Window { width, height, left, top, .. }) =
            (self.record_planes(band), self.window);
        let window = [width, height, left, top].map(|number| number as i32);
        let common: [&dyn Arg; 6] = [&planes, &band.target, &band.rows, &self.shape.format, &pitch, &window];
        let launch =
            |kernel, own: &[&dyn Arg]| band.launch(kernel, band.each_pixel(), &[&common, own].concat());
        match self.filter {
            Filter::Selective { threshold, bias, .. } => {
                launch(c"selective_blur", &[&band.reals(&self.weights), &Real(threshold), &Real(bias)]);
            }
            Filter::Bilateral => {
                // A kernel that counts nothing never touches this argument.
                let counters = if self.counts_events() { Memory::Counters } else { planes.memory };
                launch(
                    c"bilateral_blur",
                    &[&band.reals(&self.weights), &i32::from(self.counts_events()), &counters],
                );
            }
            Filter::OilPaint if self.window.area() <= MOST_PAIRED_TAPS => launch(c"oil_paint_by_pairs", &[]),
            Filter::OilPaint => launch(c"oil_paint", &[]),
        }
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        self.window.source_rows(&self.shape, rows)
    }

    fn least_band_rows(&self) -> usize {
        self.window.least_band_rows()
    }

    fn counts_events(&self) -> bool {
        matches!(self.filter, Filter::Bilateral) && self.quirks.bilateral_is_mirrored
    }
}
