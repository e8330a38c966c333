//! The plan: a map, and a way of sampling the source. `kernels/resample/distort.cl` does the rest.

use super::bounds::Bounds;
use super::map::{Curve, Map, Viewport};
use crate::argument::Memory;
use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Alpha, Border, Extend, Format, Shape};
use crate::operation::Operation;
use crate::program::{BATCHES, Program};
use crate::raw;
use base::error::{Reason, Result, decline_if, ensure};
use base::limits::{MAX_CHANNELS, MAX_ELLIPSE_TAPS, MAX_FILTER_SUPPORT, MAX_SIDE};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::OnceLock;

kernel_constants! {
    /// The entries in the table of an ellipse's weights.
    const WEIGHT_COUNT: usize = 1024;
}

/// The number of weights that a [`Sampler`] has, unless it has none.
pub const ELLIPSE_WEIGHTS: usize = WEIGHT_COUNT;

/// The cost is estimated at a grid of pixels, with this many along each side of the result.
const COST_POINTS: usize = 5;

kernel_enum! {
    /// ImageMagick's `PixelInterpolateMethod`.
    pub enum Interpolation {
        Bilinear,
        Integer,
        Nearest,
        Average,
        Average9,
        Average16,
        Blend,
        Catrom,
        Spline,
    }
}

/// ImageMagick's `ResampleFilter`. It averages the pixels within an ellipse, which covers what the map makes of one
/// of the result's pixels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sampler {
    /// [`ELLIPSE_WEIGHTS`] weights, by the square of a tap's distance. With none, every pixel is interpolated.
    #[serde(with = "raw")]
    pub weights: Vec<f64>,
    /// The radius of the smallest ellipse.
    pub support: f64,
    /// How a pixel is made if there are no weights, or if its ellipse holds no weight.
    pub interpolation: Interpolation,
    /// Whether a tap is left out if rounding makes the square of its distance negative:
    /// `Quirks::ellipse_drops_negative_radii`.
    pub drops_negative: bool,
    /// Whether the Average interpolations add their alphas to that of an opaque pixel.
    pub averages_start_opaque: bool,
}

/// A run counts an event for each pixel whose result the host leaves undefined, if there can be any. In an image
/// without transparency it also counts each pixel that would get an opacity other than zero, since ImageMagick 6 hands
/// that opacity on to later pixels of the row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Distort {
    input: Shape,
    border: Border,
    map: Map,
    view: Viewport,
    sampler: Sampler,
    /// The samples of the sky beyond a perspective's horizon.
    pub matte: [f32; MAX_CHANNELS],
    /// The whole image's average, where [`Self::needs_average`].
    pub average: [f32; MAX_CHANNELS],
    /// The kernel's `Numbers` and `weights`.
    #[serde(skip)]
    tables: OnceLock<[Vec<f64>; 2]>,
}

impl Distort {
    /// Every channel is sampled, and colours are weighted by any alpha.
    pub fn new(mut input: Shape, border: Border, map: Map, view: Viewport, sampler: Sampler) -> Result<Self> {
        let format = &mut input.format;
        format.weighted = if format.has_alpha() { format.colour_channels() } else { 0 };
        format.update = format.all_channels();
        let (matte, average, tables) = Default::default();
        Self { input, border, map, view, sampler, matte, average, tables }.validated()
    }

    /// Whether some pixel may be the whole image's average. On a tiled plane, the host takes that average for an
    /// ellipse that is too large to walk over.
    pub fn needs_average(&self) -> bool {
        let tiles = |extend| matches!(extend, Extend::Tile | Extend::Mirror);
        tiles(self.border.x) && tiles(self.border.y) && self.may_be_oversize()
    }

    pub fn shows_horizon(&self) -> bool {
        self.map.shows_horizon(&self.view)
    }

    fn bounds(&self, rows: Range<usize>) -> Bounds {
        self.map.bounds(&self.view, 0..self.view.size.0, rows)
    }

    fn is_filtered(&self) -> bool {
        !self.sampler.weights.is_empty()
    }

    /// How far an ellipse reaches at most along each axis.
    fn reach(&self, bounds: &Bounds) -> [f64; 2] {
        let of = |stretch: f64| 1.001 * self.sampler.support * (1.0 + stretch * stretch).sqrt();
        if self.is_filtered() { bounds.stretch.map(of) } else { [0.0; 2] }
    }

    /// The host does not walk over an ellipse whose two reaches multiply to more than this.
    fn oversize(&self) -> f64 {
        4.0 * self.input.pixels() as f64
    }

    fn may_be_oversize(&self) -> bool {
        self.reach(&self.bounds(0..self.view.size.1)).iter().product::<f64>() > self.oversize()
    }

    fn taps(&self, [across, down]: [f64; 2]) -> f64 {
        ((2.0 * across + 1.0) * (2.0 * down + 1.0)).min(5.0 * self.oversize())
    }

    fn most_taps(&self) -> f64 {
        self.taps(self.reach(&self.bounds(0..self.view.size.1)))
    }

    fn usual_taps(&self) -> f64 {
        let (width, height) = self.view.size;
        let taps = |point: usize| {
            let at = |i: usize, length: usize| (2 * i + 1) * length / (2 * COST_POINTS);
            let (x, y) = (at(point % COST_POINTS, width), at(point / COST_POINTS, height));
            let Bounds { stretch, .. } = self.map.bounds(&self.view, x..x + 1, y..y + 1);
            self.taps(stretch.map(|stretch| self.sampler.support * stretch.max(1.0)))
        };
        // The grid misses the line along a horizon, which may well take most of the time.
        let line = if self.shows_horizon() { self.most_taps() / width.min(height) as f64 } else { 0.0 };
        (0..COST_POINTS * COST_POINTS).map(taps).sum::<f64>() / (COST_POINTS * COST_POINTS) as f64 + line
    }

    fn tables(&self) -> &[Vec<f64>; 2] {
        self.tables.get_or_init(|| {
            let (Viewport { corner: (x, y), pixel_side, shift, .. }, support) =
                (self.view, self.sampler.support);
            let rest = [x as f64, y as f64, pixel_side, shift.0, shift.1, support, self.oversize()];
            let colours = [self.matte, self.average].concat().into_iter().map(f64::from);
            let numbers = self.map.c.into_iter().chain(rest).chain(colours);
            [numbers.collect(), [&self.sampler.weights[..], &[0.0]].concat()]
        })
    }
}

pub(in crate::ops) fn program(format: &Format) -> Program {
    let names = [FOR_KERNELS, Curve::FOR_KERNELS, Interpolation::FOR_KERNELS];
    let files =
        [kernel!("resample/interpolate.cl"), kernel!("resample/ellipse.cl"), kernel!("resample/distort.cl")];
    Program::new("distort", &[&names, BATCHES, &files].concat(), format)
}

impl Operation for Distort {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.input]
    }

    fn output(&self) -> Shape {
        Shape { width: self.view.size.0, height: self.view.size.1, ..self.input }
    }

    fn validate(&self) -> Result<()> {
        let (Viewport { corner, pixel_side, shift, .. }, Sampler { weights, support, .. }) =
            (self.view, &self.sampler);
        self.output().validate().and(self.border.validate()).and(self.map.validate())?;
        let places = [corner.0 as f64, corner.1 as f64, shift.0, shift.1];
        decline_if(!places.iter().all(|place| place.abs() <= MAX_SIDE as f64), Reason::ResultTooFarOut)?;
        ensure(
            pixel_side > 0.0 && pixel_side <= 10.0 && [0, WEIGHT_COUNT].contains(&weights.len()),
            "the sampling is malformed",
        )?;
        let is_usable =
            (0.1..=MAX_FILTER_SUPPORT).contains(support) && weights.iter().all(|weight| weight.is_finite());
        decline_if(self.is_filtered() && !is_usable, Reason::DistortFilterOutOfRange)?;
        decline_if(self.most_taps() > MAX_ELLIPSE_TAPS as f64, Reason::TooManyTaps)?;
        decline_if(self.border.checker && self.may_be_oversize(), Reason::CheckeredPlane)
    }

    fn program(&self) -> Program {
        program(&self.input.format)
    }

    fn cost(&self) -> Cost {
        let (pixels, channels) = (self.output().pixels(), self.input.format.channels as f64);
        if !self.is_filtered() {
            return Cost::of(pixels, 110.0, 20.0 + 4.0 * channels, 0.06);
        }
        let (taps, shaped) = (self.usual_taps(), f64::from(self.map.curve != Curve::Affine));
        Cost::of(pixels, 100.0 + 6.0 * taps, 12.0 + (0.7 + 0.2 * channels) * taps, 0.04 + 0.006 * taps)
            + Cost::of(pixels, 40.0 * shaped, 40.0 * shaped, 0.0)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let [numbers, weights] = self.tables().each_ref().map(|table| band.reals(table));
        let Sampler { interpolation, drops_negative, averages_start_opaque, .. } = self.sampler;
        let starts_opaque = averages_start_opaque && self.input.format.has_alpha();
        let choices: [i32; 6] = [
            self.map.curve as i32,
            interpolation as i32,
            self.is_filtered().into(),
            drops_negative.into(),
            starts_opaque.into(),
            self.counts_events().into(),
        ];
        // A kernel that counts nothing never touches this argument.
        let counters = if self.counts_events() { Memory::Counters } else { numbers };
        let (source, format) = (&band.sources[0], &self.input.format);
        band.launch(
            c"distort",
            band.each_pixel(),
            &[
                source,
                &band.target,
                &band.rows,
                format,
                &self.border,
                &choices,
                &numbers,
                &weights,
                &counters,
            ],
        );
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        let (bounds, height) = (self.bounds(rows), self.input.height);
        // An interpolation reads two rows further.
        let (margin, last) = (self.reach(&bounds)[1] + 3.0, (height - 1) as f64);
        let (top, bottom) = (bounds.places[1].0 - margin, bounds.places[1].1 + margin);
        let is_inside = top >= 0.0 && bottom <= last;
        if !(is_inside || (top <= bottom && matches!(self.border.y, Extend::Edge | Extend::Fill))) {
            return 0..height;
        }
        top.clamp(0.0, last) as usize..bottom.clamp(0.0, last) as usize + 1
    }

    fn counts_events(&self) -> bool {
        let Bounds { places, stretch } = self.bounds(0..self.view.size.1);
        let numbers = [places[0].0, places[0].1, places[1].0, places[1].1, stretch[0], stretch[1]];
        self.input.format.alpha == Alpha::Unused || !numbers.iter().all(|number| number.abs() < 1e6)
    }
}
