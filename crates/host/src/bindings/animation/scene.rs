//! Comparing a frame with what is to be seen just before it.

use crate::magick::Image;
use base::error::Result;
use plans::ops::animation::{Area, Change, Comparison, Shown};
use std::ops::{ControlFlow, Range};

/// A coalesced frame, of which an area may have been cleared.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    frame: &'a Image,
    cleared: Area,
}

impl<'a> Scene<'a> {
    pub fn of(frame: &'a Image) -> Self {
        Self { frame, cleared: Area::NOTHING }
    }

    /// The scene once `area` is cleared. That holds any area that was cleared before, or is nothing.
    pub fn without(self, area: Area) -> Self {
        if area.is_nothing() { self } else { Self { cleared: area, ..self } }
    }

    /// The area of the pixels that look different in `next`.
    pub fn changed_in(&self, next: &Image) -> Result<Area> {
        self.find(next, Change::Any(&self.frame.resemblance(next)?))
    }

    /// The area of those among them that are visible in `next`.
    pub fn drawn_in(&self, next: &Image) -> Result<Area> {
        self.find(next, Change::Drawn(&self.frame.resemblance(next)?))
    }

    /// The area of the pixels that are visible here, but not in `next`.
    pub fn vanished_in(&self, next: &Image) -> Result<Area> {
        self.find(next, Change::Vanished)
    }

    /// Whether there is such a pixel within `area`.
    pub fn loses_pixels_to(&self, next: &Image, area: Area) -> Result<bool> {
        let may_hide = next.has_alpha() || next.host.quirks.composite_uses_opacity;
        if area.is_nothing() || !may_hide {
            return Ok(false);
        }
        Ok(!self.search(next, Change::VanishedAsStored, area, true)?.is_nothing())
    }

    fn find(&self, next: &Image, change: Change<'_>) -> Result<Area> {
        let (width, height) = next.size();
        self.search(next, change, Area::of(0..width, 0..height), false)
    }

    fn search(&self, next: &Image, change: Change<'_>, within: Area, stops_at_one: bool) -> Result<Area> {
        let mut comparison = Comparison {
            before: Shown { packing: self.frame.packing()?, cleared: self.cleared },
            after: next.packing()?,
            change,
            columns: within.columns(),
            found: Area::NOTHING,
        };
        // Says in which row the area has first grown downwards, and stops there.
        let mut compare = |rows: Range<usize>| -> Result<Option<usize>> {
            let mut grown_in = None;
            self.frame.compare_rows(next, rows, |y, before, after| {
                let reach = |found: Area| (!found.is_nothing()).then(|| found.rows().end);
                let reached = reach(comparison.found);
                comparison.add_row(y, before, after);
                grown_in = (reach(comparison.found) != reached).then_some(y);
                grown_in.map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
            })?;
            Ok(grown_in)
        };
        // Once the top and the bottom are known, the rows between need only be searched at their ends.
        if let Some(top) = compare(within.rows())?.filter(|_| !stops_at_one) {
            let mut upwards = (top + 1..within.rows().end).rev().map(|y| compare(y..y + 1));
            if let Some(bottom) = upwards.find_map(Result::transpose).transpose()? {
                compare(top + 1..bottom)?;
            }
        }
        Ok(comparison.found)
    }
}
