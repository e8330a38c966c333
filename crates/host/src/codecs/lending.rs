//! Lending an image's rows to a codec's threads. None of those calls the host.

use super::narrowing::Narrowing;
use super::widening::Widening;
use crate::magick::{Access, Image, Layout, Progress, View};
use base::error::Result;
use jpeg::{Rows, Transfer};
use std::ops::Range;

/// The pixels of a round. The monitor is told, and the host looks at its clock, once a round.
const ROUND_PIXELS: usize = 32 << 20;

/// The bytes of the views' buffers together, if the host copies rows, as it does for a cache on disk.
const COPIED_BYTES: usize = 6 << 20;

pub(super) enum Direction {
    FromFile(Widening),
    ToFile(Narrowing),
}

pub(super) struct Lender<'a> {
    pub image: &'a Image,
    pub progress: &'a Progress,
    layout: Layout,
    direction: Direction,
    /// For an image on disk this has a buffer, which serves every round.
    view: View<'a>,
    /// A second view, if the image is filled on disk. The two take turns, and this one has the round before.
    earlier: Option<View<'a>>,
}

impl<'a> Lender<'a> {
    pub fn new(image: &'a Image, direction: Direction, progress: &'a Progress) -> Result<Self> {
        let access = if matches!(direction, Direction::FromFile(_)) { Access::Fill } else { Access::Read };
        Ok(Self {
            image,
            progress,
            layout: image.layout()?,
            direction,
            view: View::new(image, access)?,
            earlier: (access == Access::Fill && image.is_on_disk())
                .then(|| View::new(image, access))
                .transpose()?,
        })
    }

    /// The bytes of a row of pixels, and of a row of the plane.
    fn row_bytes(&self) -> [usize; 2] {
        [self.layout.pitch, self.layout.has_plane.into()]
            .map(|samples| samples * self.image.size().0 * self.image.host.sample.bytes())
    }
}

impl Rows for Lender<'_> {
    fn most(&self) -> usize {
        match self.image.may_copy_rows() {
            true => COPIED_BYTES / (1 + self.earlier.iter().count()) / self.row_bytes().iter().sum::<usize>(),
            false => ROUND_PIXELS / self.image.size().0,
        }
    }

    fn lend(&mut self, rows: Range<usize>, work: &mut dyn FnMut(&Transfer<'_>) -> Result<()>) -> Result<()> {
        self.progress.tell(self.image, rows.end)?;
        let [pixels, plane] =
            self.view.rows(rows.clone(), self.layout.has_plane)?.map(|start| start as usize);
        // An empty slice needs an aligned address too.
        let parts =
            [(pixels, self.row_bytes()[0]), (if plane == 0 { pixels } else { plane }, self.row_bytes()[1])];
        let direction = &self.direction;
        let transfer = |y: usize, bytes: &mut [u8]| {
            assert!(rows.contains(&y));
            let [pixels, plane] = parts.map(|(start, count)| {
                std::ptr::slice_from_raw_parts_mut((start + (y - rows.start) * count) as *mut u8, count)
            });
            // SAFETY: the view has these bytes for that row, and a codec transfers each row once.
            unsafe {
                match direction {
                    Direction::FromFile(widening) => widening.run(bytes, &mut *pixels, &mut *plane),
                    Direction::ToFile(narrowing) => narrowing.run(&*pixels, &*plane, bytes),
                }
            }
        };
        match &mut self.earlier {
            // Writing to the file takes as long as decoding, so another thread does that meanwhile.
            Some(earlier) if rows.start > 0 => earlier.sync_during(|| work(&transfer))?,
            _ => work(&transfer)?,
        }
        match &mut self.earlier {
            Some(earlier) if rows.end < self.image.size().1 => std::mem::swap(earlier, &mut self.view),
            _ if matches!(direction, Direction::FromFile(_)) => self.view.sync()?,
            _ => {}
        }
        Ok(())
    }
}
