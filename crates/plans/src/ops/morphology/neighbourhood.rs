//! Which pixels around a pixel are read.

use crate::image::{Border, Shape};
use crate::ops::convolution::matrix;
use base::error::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A rectangle that has `left` columns before the pixel, and `top` rows above it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Window {
    pub width: usize,
    pub height: usize,
    pub left: usize,
    pub top: usize,
    pub border: Border,
}

impl Window {
    /// An even side has one more pixel before the centre than after it.
    pub fn centred(width: usize, height: usize, border: Border) -> Result<Self> {
        let window = Self { width, height, left: width / 2, top: height / 2, border };
        window.validate().map(|()| window)
    }

    pub fn validate(&self) -> Result<()> {
        matrix::entries(self.width, self.height)?;
        ensure(self.left < self.width && self.top < self.height, "the pixel is outside its window")?;
        self.border.validate()
    }

    pub fn area(&self) -> usize {
        self.width * self.height
    }

    /// The rows of the image that the windows of these rows cover.
    pub fn source_rows(&self, shape: &Shape, rows: Range<usize>) -> Range<usize> {
        self.border.rows(rows, self.top, self.height - 1 - self.top, shape.height)
    }

    /// A band with fewer rows would spend more time on its margins than on its own rows.
    pub fn least_band_rows(&self) -> usize {
        2 * self.height
    }
}

/// Some pixels that lie side by side in a window.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Run {
    pub x: usize,
    pub y: usize,
    pub length: usize,
}

/// Any part of a window, such as a disc. It may be empty.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Neighbourhood {
    pub(super) window: Window,
    pub(super) runs: Vec<Run>,
}

impl Neighbourhood {
    /// The pixels for which `has` holds, given their column and their row in the window.
    pub fn new(window: Window, has: impl Fn(usize, usize) -> bool) -> Result<Self> {
        window.validate()?;
        let mut runs: Vec<Run> = Vec::new();
        for (x, y) in
            (0..window.area()).map(|i| (i % window.width, i / window.width)).filter(|&(x, y)| has(x, y))
        {
            match runs.last_mut() {
                Some(run) if (run.x + run.length, run.y) == (x, y) => run.length += 1,
                _ => runs.push(Run { x, y, length: 1 }),
            }
        }
        Ok(Self { window, runs })
    }

    pub(super) fn validate(&self) -> Result<()> {
        let Window { width, height, .. } = self.window;
        self.window.validate()?;
        let is_inside =
            |run: &Run| run.y < height && run.x < width && (1..=width - run.x).contains(&run.length);
        let are_apart = |pair: &[Run]| (pair[0].y, pair[0].x + pair[0].length) < (pair[1].y, pair[1].x);
        ensure(
            self.runs.iter().all(is_inside) && self.runs.windows(2).all(are_apart),
            "a run is out of place",
        )
    }

    /// The column and the row of each pixel, row by row.
    pub(super) fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        self.runs.iter().flat_map(|run| (run.x..run.x + run.length).map(|x| (x, run.y)))
    }

    pub(super) fn pixels(&self) -> usize {
        self.runs.iter().map(|run| run.length).sum()
    }
}

impl From<Window> for Neighbourhood {
    fn from(window: Window) -> Self {
        Self { window, runs: (0..window.height).map(|y| Run { x: 0, y, length: window.width }).collect() }
    }
}
