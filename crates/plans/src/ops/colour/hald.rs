//! `HaldClutImage`: looking each colour up in a cube of colours, which is stored as an image.

use super::Change;
use super::change::check_layout;
use crate::argument::{Layout, Memory, Real};
use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Alpha, Border, Format, Sample, Shape};
use crate::operation::Operation;
use crate::program::{ANY_LAYOUT, BATCHES, Program};
use base::error::{Reason, Result, decline_if, ensure};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Input 0 is the image, and input 1 the table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hald {
    pub change: Change,
    pub table: Shape,
    /// What lies outside the table. Colours beyond the range can reach it.
    pub border: Border,
    /// Whether every entry is opaque, and all that lies outside the table too. The kernel then reads no alpha.
    pub is_opaque: bool,
}

impl Hald {
    /// The number of entries along each axis of the cube. A table of level 8, with 512×512 pixels, has 64.
    fn side(&self) -> usize {
        let level = (2usize..).find(|level| level.pow(3) >= self.table.width.min(self.table.height));
        level.expect("some cube is large enough").pow(2)
    }
}

pub(in crate::ops) fn program(table: &Format, is_opaque: bool) -> Program {
    Program::new("hald", &[BATCHES, ANY_LAYOUT, &[kernel!("colour/hald.cl")]].concat(), table)
        .define("IS_OPAQUE", (is_opaque || table.alpha == Alpha::None).into())
        .define("USES_OPACITY", table.bgr.into())
}

impl Operation for Hald {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.change.input, self.table]
    }

    fn output(&self) -> Shape {
        self.change.output()
    }

    fn validate(&self) -> Result<()> {
        let (format, table) = (&self.change.format, &self.table.format);
        self.change.validate()?;
        check_layout(table)?;
        decline_if(format.colours == 4 || table.colours == 4, Reason::HaldCmyk)?;
        ensure(format.has_alpha(), "the result has no alpha")?;
        ensure(
            (format.sample, format.range) == (table.sample, table.range),
            "the samples are of another type",
        )?;
        self.border.validate()
    }

    fn program(&self) -> Program {
        program(&self.table.format, self.is_opaque)
    }

    /// A float can be NaN or far beyond the range, which makes the call decline after some pixels have been made. A
    /// whole number cannot.
    fn works_in_place(&self) -> bool {
        self.table.format.sample != Sample::F32
    }

    fn cost(&self) -> Cost {
        Cost::of(self.change.input.pixels(), if self.table.format.bgr { 390.0 } else { 660.0 }, 25.0, 0.1)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        band.launch(
            c"hald",
            band.each_pixel(),
            &[
                &band.sources[0],
                &band.sources[1],
                &band.target,
                &band.rows,
                &Layout(&self.change.input.format),
                &Layout(&self.change.format),
                &self.border,
                &Real(self.side() as f64),
                &Memory::Counters,
            ],
        );
    }

    fn counts_events(&self) -> bool {
        true
    }

    fn source_rows(&self, input: usize, rows: Range<usize>) -> Range<usize> {
        if input == 0 { rows } else { 0..self.table.height }
    }
}
