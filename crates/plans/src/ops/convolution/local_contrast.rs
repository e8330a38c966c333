//! `LocalContrastImage`: scales each pixel by how far its luma stands out from its surroundings'.

use crate::argument::{Real, Surface};
use crate::band::{Band, Grid};
use crate::cost::Cost;
use crate::image::{Border, Format, Shape};
use crate::operation::Operation;
use crate::program::Program;
use base::error::{Reason, Result, decline_if, finite};
use base::limits::MAX_KERNEL_SIDE;
use base::release::Quirks;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The floats that a worker sums at once on the CPU schedule: the kernel's `RUN` there.
const CPU_RUN: usize = 32;

/// This is always exact, because the division by luma magnifies any error in dark pixels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LocalContrast {
    shape: Shape,
    border: Border,
    /// The taps start this many pixels before a pixel, and end two fewer after it. With 5, they run from -5 to 3.
    reach: usize,
    strength: f64,
    quirks: Quirks,
}

impl LocalContrast {
    /// `-local-contrast`. The radius counts 500ths of the longer side, and the strength is a percentage.
    /// As in ImageMagick, a black pixel of floats becomes NaN.
    pub fn new(shape: Shape, border: Border, radius: f64, strength: f64, quirks: Quirks) -> Result<Self> {
        let side = shape.width.max(shape.height);
        let unit = match quirks.local_contrast_float_reach {
            true => f64::from(side as f32 * 0.002),
            false => side as f64 * 0.002,
        };
        let reach = (unit * finite("radius", radius)?.abs()) as usize;
        let strength = match quirks.local_contrast_float_strength {
            true => f64::from((0.01 * finite("strength", strength)?) as f32),
            false => finite("strength", strength)? / 100.0,
        };
        Self { shape, border, reach, strength, quirks }.validated()
    }

    /// The floats in a row of either plane: whole runs, with the reflected columns on both sides.
    /// An odd number of runs spreads a column over the cache.
    fn pitch(&self) -> usize {
        ((self.shape.width.div_ceil(CPU_RUN) + (2 * self.reach).div_ceil(CPU_RUN)) | 1) * CPU_RUN
    }

    fn below(&self) -> usize {
        self.reach.saturating_sub(2)
    }

    fn plane(&self, band: &Band<'_>, first_row: isize, rows: usize) -> Surface {
        let (stride, height) = (self.pitch(), self.shape.height);
        let memory = band.scratch(rows * stride * size_of::<f32>());
        Surface { memory, first_row, stride, width: stride, height }
    }
}

pub(in crate::ops) fn program(format: &Format, has_float_sums: bool) -> Program {
    let texts = [kernel!("shared/vector.cl"), kernel!("convolution/local_contrast.cl")];
    Program::new("local_contrast", &texts, format).define("FLOAT_SUMS", has_float_sums.into())
}

impl Operation for LocalContrast {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.shape]
    }

    fn output(&self) -> Shape {
        self.shape
    }

    fn validate(&self) -> Result<()> {
        self.border.validate()?;
        let undefined = self.reach >= self.shape.width;
        decline_if(undefined, Reason::WideRadiusUndefined)?;
        decline_if(self.reach > MAX_KERNEL_SIDE / 2, Reason::RadiusTooLarge)
    }

    fn program(&self) -> Program {
        program(&self.shape.format, self.quirks.local_contrast_float_sums)
    }

    fn cost(&self) -> Cost {
        Cost::of(self.shape.pixels(), 35.0, 4.0, 0.03)
            + Cost::of(self.shape.pixels() * 4 * self.reach, 1.0, 0.1, 0.0004)
    }

    fn host_serial_share(&self) -> f64 {
        0.2
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let (source, rows, format) = (&band.sources[0], &band.rows, &self.shape.format);
        let (pitch, reach, strength) = (self.pitch(), self.reach as i32, Real(self.strength));
        let (top, count) = (rows.start as i32 - reach, self.reach + rows.len() + self.below());
        let luma = self.plane(band, top as isize, count);
        let down = self.plane(band, rows.start as isize, rows.len());
        band.launch(
            c"local_contrast_luma",
            Grid::Each(pitch, count),
            &[source, &luma, &[top, top + count as i32], format, &self.border, &reach],
        );
        band.launch(c"local_contrast_down", Grid::Each(pitch, rows.len()), &[&luma, &down, rows, &reach]);
        band.launch(
            c"local_contrast_across",
            band.each_pixel(),
            &[source, &luma, &down, &band.target, rows, format, &reach, &strength],
        )
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        self.border.rows(rows, self.reach, self.below(), self.shape.height)
    }

    /// Bands repeat only their neighbours' luma, which is cheap beside the sums.
    fn least_band_rows(&self) -> usize {
        self.reach / 2 + 1
    }
}
