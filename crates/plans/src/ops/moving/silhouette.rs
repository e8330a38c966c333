//! What `ShadowImage` blurs: an image's shape in one colour, with a transparent margin.

use crate::argument::Real;
use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Border, Format, Shape};
use crate::operation::Operation;
use crate::program::Program;
use base::error::{Reason, Result, decline_if, ensure, finite};
use base::limits::{MAX_CHANNELS, MAX_SIDE};
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Silhouette {
    pub input: Shape,
    /// The result's format. It has alpha.
    pub format: Format,
    pub colour: [f32; MAX_CHANNELS],
    /// The share of the image's alpha that the result has, in percent.
    pub percent: f64,
    pub margin: usize,
}

impl Operation for Silhouette {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.input]
    }

    fn output(&self) -> Shape {
        let Shape { width, height, .. } = self.input;
        Shape { width: width + 2 * self.margin, height: height + 2 * self.margin, format: self.format }
    }

    fn validate(&self) -> Result<()> {
        finite("opacity", self.percent)?;
        decline_if(self.margin > MAX_SIDE, Reason::MarginTooWide)?;
        ensure(self.input.format.sample == self.format.sample, "the samples are of another type")?;
        self.output().validate()
    }

    fn program(&self) -> Program {
        super::program(&self.format)
    }

    fn cost(&self) -> Cost {
        Cost::of(self.output().samples(), 12.0, 1.2, 0.004)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let from = &self.input.format;
        let layout =
            [from.channels, self.format.channels, from.has_alpha().into(), self.margin].map(|n| n as i32);
        let colour = Border { fill: self.colour, ..Border::EDGE };
        band.launch(
            c"silhouette",
            band.each_pixel(),
            &[
                &band.sources[0],
                &band.target,
                &band.rows,
                &self.format,
                &layout,
                &colour,
                &Real(self.percent),
            ],
        );
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        let nearest = |row: usize| row.saturating_sub(self.margin).min(self.input.height - 1);
        nearest(rows.start)..nearest(rows.end - 1) + 1
    }
}
