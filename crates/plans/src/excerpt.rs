//! Some rows of a plan's result, as a plan of their own. That is how an image on disk goes through in pieces.
//!
//! Rows 100..200 of a 5×5 blur, say, read rows 98..202. As an excerpt they are a plan that takes an image of 104 rows
//! and makes one of 100. Its kernels are told where those rows lie in the whole image, so every sample is the same.

use crate::argument::Surface;
use crate::band::Band;
use crate::cost::Cost;
use crate::image::Shape;
use crate::operation::Operation;
use crate::ops::AnyPlan;
use crate::plain::Plain;
use crate::program::Program;
use base::error::{Reason, Result, decline_if, ensure};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

/// Where an excerpt lies in its whole plan's images.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Window {
    /// The rows that it makes.
    pub rows: Range<usize>,
    /// The rows that it is given, for each input.
    pub held: Vec<Range<usize>>,
}

/// The columns and the rows of an image that an excerpt reads.
pub type Part = (Range<usize>, Range<usize>);

#[derive(Clone, Debug)]
pub(crate) struct Excerpt {
    pub whole: Arc<AnyPlan>,
    pub window: Window,
}

fn cut(shape: Shape, rows: &Range<usize>) -> Shape {
    Shape { height: rows.len(), ..shape }
}

fn shifted(rows: &Range<usize>, by: usize) -> Range<usize> {
    rows.start + by..rows.end + by
}

impl Excerpt {
    fn whole(&self) -> &dyn Operation {
        self.whole.operation()
    }

    fn whole_plain(&self) -> &dyn Plain {
        self.whole().plain().expect("only a plain excerpt is offered as one")
    }
}

impl Operation for Excerpt {
    fn inputs(&self) -> Vec<Shape> {
        self.whole()
            .inputs()
            .into_iter()
            .zip(&self.window.held)
            .map(|(shape, rows)| cut(shape, rows))
            .collect()
    }

    fn output(&self) -> Shape {
        cut(self.whole().output(), &self.window.rows)
    }

    /// Checks only the window, since the whole plan is valid already.
    fn validate(&self) -> Result<()> {
        let (whole, Window { rows, held }) = (self.whole(), &self.window);
        let needs_all = whole.survey().is_some() || whole.repeats().is_some();
        decline_if(needs_all, Reason::OnDiskNeedsWholeImage)?;
        let inputs = whole.inputs();
        let is_held = |(i, held): (usize, &Range<usize>)| {
            let read = whole.source_rows(i, rows.clone());
            let is_exact = !whole.plain().is_some_and(Plain::is_pointwise) || held == rows;
            is_exact && held.start <= read.start && read.end <= held.end && held.end <= inputs[i].height
        };
        let is_inside = !rows.is_empty() && rows.end <= whole.output().height && held.len() == inputs.len();
        ensure(is_inside && held.iter().enumerate().all(is_held), "an excerpt lies outside its images")
    }

    fn program(&self) -> Program {
        self.whole().program()
    }

    fn works_in_place(&self) -> bool {
        self.whole().works_in_place() && self.window.held[0] == self.window.rows
    }

    fn cost(&self) -> Cost {
        let Cost { host, cpu, gpu } = self.whole().cost();
        let height = self.whole().output().height as f64;
        Cost::of(self.window.rows.len(), host / height, cpu / height, gpu / height)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let (whole, Window { rows, held }) = (self.whole(), &self.window);
        let placed = |surface: &Surface, part: &Range<usize>, Shape { height, .. }| Surface {
            first_row: surface.first_row + part.start as isize,
            height,
            ..*surface
        };
        let sources = band.sources.iter().zip(held).zip(whole.inputs());
        let sources = sources.map(|((surface, held), shape)| placed(surface, held, shape)).collect();
        let target = placed(&band.target, rows, whole.output());
        band.record_as(shifted(&band.rows, rows.start), sources, target, |band| whole.record(band));
    }

    fn source_rows(&self, input: usize, rows: Range<usize>) -> Range<usize> {
        let read = self.whole().source_rows(input, shifted(&rows, self.window.rows.start));
        let first = self.window.held[input].start;
        read.start - first..read.end - first
    }

    fn least_band_rows(&self) -> usize {
        self.whole().least_band_rows()
    }

    fn least_staged_rows(&self) -> usize {
        self.whole().least_staged_rows()
    }

    fn tolerates_fast(&self) -> bool {
        self.whole().tolerates_fast()
    }

    fn counts_events(&self) -> bool {
        self.whole().counts_events()
    }

    fn plain(&self) -> Option<&dyn Plain> {
        self.whole().plain().map(|_| self as &dyn Plain)
    }
}

impl Plain for Excerpt {
    fn fill(&self, first: usize, source: &[u8], rows: Range<usize>, target: &mut [u8]) {
        let Window { rows: made, held } = &self.window;
        self.whole_plain().fill(
            held[held.len() - 1].start + first,
            source,
            shifted(&rows, made.start),
            target,
        )
    }

    fn is_pointwise(&self) -> bool {
        self.whole_plain().is_pointwise()
    }

    fn change(&self, pixels: &mut [u8]) -> bool {
        self.whole_plain().change(pixels)
    }
}
