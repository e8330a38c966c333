//! Local contrast: scaling each pixel by how far its luma stands out from its surroundings'.

use crate::engine::{Band, Cost, Grid, Operation, Program, Real, Surface};
use crate::error::{Result, decline_if, finite};
use crate::image::{Border, Shape};
use crate::limits::MAX_KERNEL_SIDE;
use crate::settings::Schedule;
use std::ops::Range;

/// The floats that a worker sums at once on the CPU schedule. As in the kernel.
const CPU_RUN: usize = 32;

/// Which steps older hosts take in float rather than double.
#[derive(Clone, Copy, Debug, Default)]
pub struct Floats {
    /// The reach, from the radius.
    pub reach: bool,
    /// The strength, as a share.
    pub strength: bool,
    /// Luma, its sums and the gain.
    pub sums: bool,
}

/// Always exact: the division by luma magnifies any error in dark pixels.
pub struct LocalContrast {
    shape: Shape,
    border: Border,
    /// The taps run from this far before a pixel to two less after it.
    reach: usize,
    strength: f64,
    float_sums: bool,
}

impl LocalContrast {
    /// `-local-contrast`. The radius counts 500ths of the longer side, and the strength is a percentage.
    /// As in ImageMagick, a black pixel of floats becomes NaN.
    pub fn new(shape: Shape, border: Border, radius: f64, strength: f64) -> Result<Self> {
        Self::with_floats(shape, border, radius, strength, Floats::default())
    }

    pub fn with_floats(
        shape: Shape,
        border: Border,
        radius: f64,
        strength: f64,
        floats: Floats,
    ) -> Result<Self> {
        let side = shape.width.max(shape.height);
        let unit = if floats.reach { f64::from(side as f32 * 0.002) } else { side as f64 * 0.002 };
        let reach = (unit * finite("radius", radius)?.abs()) as usize;
        let strength = finite("strength", strength)?;
        let strength = if floats.strength { f64::from((0.01 * strength) as f32) } else { strength / 100.0 };
        decline_if(
            reach >= shape.width,
            "ImageMagick's result is undefined for a radius past the image's width",
        )?;
        decline_if(reach > MAX_KERNEL_SIDE / 2, "the radius is too large")?;
        Ok(Self { shape, border, reach, strength, float_sums: floats.sums })
    }

    /// The floats in a row of either plane: whole runs, with the reflected columns on both sides.
    /// An odd number of runs spreads a column over the cache.
    fn pitch(&self) -> usize {
        ((self.shape.width.div_ceil(CPU_RUN) + (2 * self.reach).div_ceil(CPU_RUN)) | 1) * CPU_RUN
    }

    fn below(&self) -> usize {
        self.reach.saturating_sub(2)
    }

    fn plane(&self, band: &Band<'_>, first_row: isize, rows: usize) -> Result<Surface> {
        let (stride, height) = (self.pitch(), self.shape.height);
        let memory = band.scratch(rows * stride * size_of::<f32>())?;
        Ok(Surface { memory, first_row, stride, width: stride, height })
    }
}

impl Operation for LocalContrast {
    fn output(&self) -> Shape {
        self.shape
    }

    fn program(&self) -> Program {
        let texts =
            [include_str!("../../kernels/vector.cl"), include_str!("../../kernels/local_contrast.cl")];
        Program::new("local_contrast", &texts, &self.shape.format)
            .define("FLOAT_SUMS", self.float_sums.into())
    }

    fn cost(&self) -> Cost {
        Cost::of(self.shape.pixels(), 35.0, 4.0, 0.03)
            + Cost::of(self.shape.pixels() * 4 * self.reach, 1.0, 0.1, 0.0004)
    }

    fn host_serial_share(&self) -> f64 {
        0.2
    }

    fn enqueue<'a>(&'a self, band: &Band<'a>) -> Result<()> {
        let (source, rows, format) = (&band.sources[0], &band.rows, &self.shape.format);
        let (pitch, reach, strength) = (self.pitch(), self.reach as i32, Real(self.strength));
        let (top, count) = (rows.start as i32 - reach, self.reach + rows.len() + self.below());
        let luma = self.plane(band, top as isize, count)?;
        let down = self.plane(band, rows.start as isize, rows.len())?;
        band.launch(
            c"local_contrast_luma",
            Grid::Each(pitch, count),
            &[source, &luma, &[top, top + count as i32], format, &self.border, &reach],
        )?;
        band.launch(c"local_contrast_down", Grid::Each(pitch, rows.len()), &[&luma, &down, rows, &reach])?;
        band.launch(
            c"local_contrast_across",
            band.each_pixel(),
            &[source, &luma, &down, &band.target, rows, format, &reach, &strength],
        )
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        self.border.rows(rows, self.reach, self.below(), self.shape.height)
    }

    fn scratch_bytes(&self, rows: Range<usize>, _: Schedule) -> usize {
        (self.reach + 2 * rows.len() + self.below()) * self.pitch() * size_of::<f32>()
    }

    /// Bands repeat only their neighbours' luma, which is cheap beside the sums.
    fn least_band_rows(&self) -> usize {
        self.reach / 2 + 1
    }
}
