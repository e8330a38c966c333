//! The part of the canvas that a frame takes up.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    pub x: isize,
    pub y: isize,
    pub width: usize,
    pub height: usize,
}

impl Area {
    /// What the host finds where nothing has changed: one pixel just outside the canvas. It goes on to reckon with that
    /// as with any other area.
    pub const NOTHING: Self = Self { x: -1, y: -1, width: 1, height: 1 };

    pub fn of(columns: Range<usize>, rows: Range<usize>) -> Self {
        Self { x: columns.start as isize, y: rows.start as isize, width: columns.len(), height: rows.len() }
    }

    /// Whether it begins outside the canvas. The host then neither clears it nor looks into it.
    pub fn is_nothing(&self) -> bool {
        self.x < 0
    }

    pub fn pixels(&self) -> usize {
        self.width * self.height
    }

    /// The columns of an area that is not nothing.
    pub fn columns(&self) -> Range<usize> {
        self.x as usize..self.x as usize + self.width
    }

    pub fn rows(&self) -> Range<usize> {
        self.y as usize..self.y as usize + self.height
    }

    /// The least area that holds both. If this one is nothing, that is just the other.
    pub fn grown_to(self, other: Self) -> Self {
        if self.is_nothing() {
            return other;
        }
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        let ends = [self, other].map(|it| ((it.x - x) as usize + it.width, (it.y - y) as usize + it.height));
        Self { x, y, width: ends[0].0.max(ends[1].0), height: ends[0].1.max(ends[1].1) }
    }
}
