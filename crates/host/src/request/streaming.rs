//! Working on images whose pixel cache is on disk.
//!
//! The host hands out such pixels a rectangle at a time, in a buffer of its own. So the result is made in
//! [excerpts](plans::Sequence::excerpt) of some hundred rows, and the buffers of one excerpt stay within what is left
//! of the host's limit on memory.

use super::{Input, Request};
use crate::magick::{Access, Image, Region, View};
use base::error::{Kind, Reason, Result};
use executor::{Admitted, HostPixels, Monitor, Pipeline, Pixels};
use plans::band::longest;
use plans::image::Shape;
use plans::{Part, Progress};
use std::ops::Range;

/// The images of one excerpt take about so many bytes. A filter that reaches far gets more, or most of the rows that an
/// excerpt reads would be ones that its neighbours read too.
const AIM_BYTES: usize = 24 << 20;

impl Request<'_> {
    /// Fills `result` an excerpt at a time. The inputs take no room if the executor `reads_in_place`.
    pub(super) fn stream(
        &mut self,
        (inputs, result, output): (&[Input<'_>], &Image, Shape),
        plans: &Admitted,
        reads_in_place: bool,
    ) -> Result<()> {
        let bytes = |rows: Range<usize>| {
            let [given, made] = plans.excerpt(rows.clone(), !reads_in_place)?.0.image_bytes();
            // One excerpt is written to its file while the next is made, so there are two buffers for the result.
            Ok(rows.len() * output.row_bytes() + made + if reads_in_place { 0 } else { given })
        };
        let excerpts = excerpts(output.height, Some(self.room_for_excerpts()), bytes)?;
        let views =
            inputs.iter().map(|input| View::new(input.image, Access::Read)).collect::<Result<Vec<_>>>()?;
        let mut targets = [View::new(result, Access::Fill)?, View::new(result, Access::Fill)?];
        let one = |pipeline: &mut Pipeline, rows: Range<usize>, target: &View<'_>, monitor: Monitor<'_>| {
            let (work, parts) = plans.excerpt(rows.clone(), !reads_in_place)?;
            let lend = |view: &View<'_>, region| {
                // SAFETY: used until the view is asked again. If the call is abandoned, the views leak below.
                Ok(Pixels::Host(unsafe { view.pixels(region)?.lendable() }))
            };
            let sources = inputs.iter().zip(&views).zip(parts);
            let sources =
                sources.map(|((input, view), part)| lend(view, input.region(part))).collect::<Result<_>>()?;
            let made = Region { x: 0, y: rows.start as isize, shape: Shape { height: rows.len(), ..output } };
            let in_the_whole = |now: Progress| {
                let rows_done = rows.start + rows.len() * now.rows_done / now.rows;
                monitor(Progress { rows_done, rows: output.height, ..now })
            };
            pipeline.run(work, (sources, lend(target, made)?), &in_the_whole)
        };
        let outcome = self.watched(inputs, |pipeline, monitor| {
            pipeline.in_excerpts(excerpts, |pipeline, rows| {
                targets.swap(0, 1);
                let ([target, previous], is_first, is_last) =
                    (&targets, rows.start == 0, rows.end == output.height);
                let make = || one(pipeline, rows, target, monitor);
                if is_first { make() } else { previous.sync_during(make) }?;
                if is_last { target.sync() } else { Ok(()) }
            })
        });
        if outcome.as_ref().is_err_and(|error| error.kind == Kind::Abandoned) {
            std::mem::forget((views, targets));
        }
        outcome
    }

    /// Shows `visit` an image, until it returns false. One on disk comes in runs of rows.
    pub(super) fn scan_excerpts(
        &self,
        input: &Input<'_>,
        visit: impl Fn(HostPixels) -> Result<bool>,
    ) -> Result<()> {
        input.image.require_pixels()?;
        let (shape, view) = (input.part(), View::new(input.image, Access::Read)?);
        let room = input.image.is_on_disk().then(|| self.room_for_excerpts());
        for rows in excerpts(shape.height, room, |rows| Ok(rows.len() * shape.row_bytes()))? {
            // SAFETY: only read, and only until the view is asked again.
            if !visit(unsafe { input.lend_rows(&view, rows)? })? {
                break;
            }
        }
        Ok(())
    }
}

impl Input<'_> {
    /// ImageMagick 6 keeps a fifth sample in a plane of its own, and 7 puts a palette's index after alpha.
    pub(super) fn is_interleaved(&self) -> bool {
        !(self.image.has_palette() || (self.shape.format.bgr && self.shape.format.channels > 4))
    }

    /// Whether its rows can be read as they lie, with no copy.
    pub(super) fn is_packed_in_memory(&self) -> bool {
        !self.image.is_on_disk() && self.columns.len() == self.shape.width && self.is_interleaved()
    }

    /// Some of this input's rows, from a view of its image: where they lie, or for an image on disk in the view's buffer.
    ///
    /// # Safety
    /// As for [`View::pixels`].
    pub(super) unsafe fn lend_rows(&self, view: &View<'_>, rows: Range<usize>) -> Result<HostPixels> {
        let within = self.rows.start + rows.start..self.rows.start + rows.end;
        // SAFETY: as the caller promises.
        unsafe {
            match self.image.is_on_disk() {
                true => view.pixels(self.region((0..self.columns.len(), rows))),
                false => Ok(view.pixels(self.shape.into())?.crop(self.columns.clone(), within)),
            }
        }
    }

    /// Where some of this input lies in its image.
    fn region(&self, (columns, rows): Part) -> Region {
        let shape = Shape { width: columns.len(), height: rows.len(), ..self.shape };
        Region {
            x: (self.columns.start + columns.start) as isize,
            y: (self.rows.start + rows.start) as isize,
            shape,
        }
    }
}

/// Cuts `height` rows into runs whose `bytes` stay within `room`. Images in memory need none, and are one run.
pub(super) fn excerpts(
    height: usize,
    room: Option<usize>,
    bytes: impl Fn(Range<usize>) -> Result<usize>,
) -> Result<Vec<Range<usize>>> {
    let Some(room) = room else { return Ok(std::iter::once(0..height).collect()) };
    let (mut runs, mut start) = (Vec::new(), 0);
    while start < height {
        let least = bytes(start..start + 1)?;
        // With less room than this, reading the rows that neighbours share would take longer than the host does.
        if least + least / 8 > room {
            return Err(Reason::OnDiskNoRoomForBand.into());
        }
        let allowed = AIM_BYTES.max(4 * least).min(room);
        let run = longest(start, height, |rows| bytes(rows).is_ok_and(|bytes| bytes <= allowed));
        start = run.end;
        runs.push(run);
    }
    Ok(runs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn excerpts_cover_the_rows_within_the_room_or_decline() {
        let with_neighbours = |rows: Range<usize>| Ok((rows.len() + 6) * 10);
        assert_eq!(excerpts(25, Some(160), with_neighbours).unwrap(), [0..10, 10..20, 20..25]);
        assert!(excerpts(25, Some(77), with_neighbours).is_err());
    }
}
