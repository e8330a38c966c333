//! Colorize, a colour matrix, removing alpha, a threshold, and negating only the grays.

use super::Change;
use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Alpha, Format, Shape};
use crate::operation::Operation;
use crate::ops::colour::intensity::{self, Intensity, Terms};
use crate::ops::convolution::Matrix;
use crate::program::{ANY_LAYOUT, BATCHES, Program};
use base::error::{Result, finite};
use base::release::Quirks;
use serde::{Deserialize, Serialize};

kernel_enum! {
    /// `kernels/colour/mixing.cl` says what each does with its terms.
    pub enum Mixture {
        Colorize,
        Matrix,
        Flatten,
        Threshold,
        NegateGrays,
    }
}

/// A value for red, green, blue, black, and alpha or opacity.
pub type PerChannel<T = f64> = [T; 5];

const BLACK: usize = 3;
const LAST: usize = 4;

/// The number of terms that a colour matrix has. The other mixtures use fewer.
const TERMS: usize = 30;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mixing {
    change: Change,
    mixture: Mixture,
    terms: [f64; TERMS],
    option: bool,
    changed: PerChannel<bool>,
    intensity: Terms,
}

/// The channels that a format updates.
fn selected(format: &Format) -> PerChannel<bool> {
    let [red, green, blue] = match format.colours {
        1 => [0; 3],
        _ if format.bgr => [2, 1, 0],
        _ => [0, 1, 2],
    };
    let (black, last) =
        ((format.colours == 4).then_some(3), (format.alpha != Alpha::None).then_some(format.colours));
    [Some(red), Some(green), Some(blue), black, last].map(|c| c.is_some_and(|c| format.update >> c & 1 != 0))
}

impl Mixing {
    fn new(change: Change, mixture: Mixture, given: &[f64], changed: PerChannel<bool>) -> Self {
        let terms = std::array::from_fn(|i| given.get(i).copied().unwrap_or(0.0));
        let intensity = Terms::new(Intensity::default(), &change.format, &Quirks::for_pixel_api(), false);
        Self { change, mixture, terms, option: false, changed, intensity }
    }

    /// `ColorizeImage`.
    pub fn colorize(change: Change, fill: PerChannel, percents: PerChannel, quirks: &Quirks) -> Result<Self> {
        let (format, truncates) = (&change.format, quirks.colorize_truncates);
        let mut changed =
            if truncates { [true, true, true, false, format.has_alpha()] } else { selected(format) };
        // ImageMagick 7 mistakes a sample's position in the pixel for the number of its channel. For alpha the two
        // agree only in CMYK, so alpha changes only there.
        changed[LAST] &= truncates || format.colours == 4;
        let added: PerChannel = std::array::from_fn(|c| fill[c] * percents[c]);
        let terms = [percents.map(|percent| 100.0 - percent), added].concat();
        Self { option: truncates, ..Self::new(change, Mixture::Colorize, &terms, changed) }.validated()
    }

    /// `ColorMatrixImage`. The matrix stands for the top left corner of a 6×6 identity.
    pub fn matrix(change: Change, matrix: &Matrix, quirks: &Quirks) -> Result<Self> {
        let (format, order) = (
            &change.format,
            if quirks.matrix_has_alpha_before_black { [0, 1, 2, 4, 3, 5] } else { [0, 1, 2, 3, 4, 5] },
        );
        let term = |row: usize, column: usize| {
            let is_given = row < matrix.height && column < matrix.width;
            let entry =
                if is_given { matrix.values[row * matrix.width + column] } else { f64::from(row == column) };
            if column == 5 { f64::from(format.range) * entry } else { entry }
        };
        let terms: [f64; TERMS] = std::array::from_fn(|i| term(order[i / 6], order[i % 6]));
        let mut changed = std::array::from_fn(|c| order[c] < matrix.height);
        changed[BLACK] &= format.colours == 4;
        changed[LAST] &= format.has_alpha();
        Self::new(change, Mixture::Matrix, &terms, changed).validated()
    }

    /// `-alpha remove`. A gray image takes the background's red.
    pub fn flatten(change: Change, mut background: PerChannel) -> Result<Self> {
        if change.format.colours == 1 {
            background[2] = background[0];
        }
        Self::new(change, Mixture::Flatten, &background, [true; 5]).validated()
    }

    /// `BilevelImage`. Without an intensity, each sample is compared with the level itself.
    pub fn threshold(change: Change, level: f64, by: Option<Intensity>, quirks: &Quirks) -> Result<Self> {
        let intensity = Terms::new(by.unwrap_or_default(), &change.format, quirks, false);
        let plain = Self::new(change, Mixture::Threshold, &[level], selected(&change.format));
        Self { option: by.is_some(), intensity, ..plain }.validated()
    }

    /// `NegateImage`, for gray pixels only.
    pub fn negate_grays(change: Change) -> Result<Self> {
        Self::new(change, Mixture::NegateGrays, &[], selected(&change.format)).validated()
    }
}

pub(in crate::ops) fn program(format: &Format, mixture: Mixture) -> Program {
    let texts = [BATCHES, ANY_LAYOUT, intensity::TEXTS, &[Mixture::FOR_KERNELS, kernel!("colour/mixing.cl")]]
        .concat();
    Program::for_any_channels("mixing", &texts, format).define("MIXTURE", mixture as usize)
}

impl Operation for Mixing {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.change.input]
    }

    fn output(&self) -> Shape {
        self.change.output()
    }

    fn validate(&self) -> Result<()> {
        self.terms.iter().try_for_each(|&term| finite("a parameter", term).map(drop))?;
        self.change.validate().and_then(|()| self.intensity.validate())
    }

    fn program(&self) -> Program {
        program(&self.change.format, self.mixture)
    }

    fn works_in_place(&self) -> bool {
        true
    }

    fn cost(&self) -> Cost {
        // The host's time in ImageMagick 6, and in 7.
        let ([six, seven], cpu) = match self.mixture {
            Mixture::Threshold if self.intensity.is_curved() => ([70.0, 70.0], 14.0),
            Mixture::Threshold | Mixture::NegateGrays => ([3.5, 8.5], 5.0),
            Mixture::Colorize => ([10.0, 15.0], 4.5),
            Mixture::Matrix => ([10.5, 50.0], 4.7),
            Mixture::Flatten => ([9.5, 23.0], 6.0),
        };
        let host = if self.change.format.bgr { six } else { seven };
        Cost::of(self.change.input.pixels(), host, cpu, 0.02)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let changed: i32 = self.changed.iter().enumerate().map(|(c, &is)| i32::from(is) << c).sum();
        let (intensity, terms) = (self.intensity.upload(band), band.reals(&self.terms));
        self.change.launch(band, c"mix_channels", &[&intensity, &terms, &i32::from(self.option), &changed]);
    }
}
