//! Cutting the output into runs of rows.
//!
//! A *band* is the rows that one set of launches makes. A *slab* is a run of bands whose inputs and
//! output fit the device's memory together. Most images are one slab, which is cut into bands so that
//! the upload of one overlaps the kernels of another.

use super::job::Job;
use crate::pixels::Pixels;
use base::error::{Reason, Result, decline_if};
use base::settings;
use driver::DeviceKind;
use plans::band::{Band, longest};
use std::ops::Range;

/// On a device that shares the host's memory, a call tries to keep a slab's pixels and a band's scratch within these
/// sizes.
const SHARED_SLAB_BYTES: usize = 16 << 20;
const SHARED_SCRATCH_BYTES: usize = 16 << 20;

/// Staged bands are about this large, in their inputs or their output.
const STAGED_BAND_BYTES: usize = 8 << 20;

/// A band's kernels should take about this long at most, so that progress shows, a cancellation
/// is prompt, and a slow device is not taken for a hung one.
pub(super) const BAND_NANOSECONDS: f64 = 1e8;

/// No row may be expected to take longer than this on a GPU. One that drives a display is reset after a launch of two
/// seconds.
const GPU_ROW_NANOSECONDS: f64 = 1e9;

/// This keeps a launch within every driver's grid.
const MOST_BAND_ROWS: usize = 32_768;

fn most_slab_rows() -> usize {
    settings::get().testing.slab_rows.map_or(usize::MAX, usize::from)
}

/// Cuts `rows` into pieces of at most `most` rows, whose `bytes` stay within `aim`. Where even a piece
/// of `least` rows is larger than that, a piece may take twice as much as that one, up to `limit`.
fn cut(
    rows: Range<usize>,
    least: usize,
    most: usize,
    (aim, limit): (usize, usize),
    bytes: impl Fn(Range<usize>) -> usize,
) -> Result<Vec<Range<usize>>> {
    let mut pieces = Vec::new();
    let mut start = rows.start;
    while start < rows.end {
        if bytes(start..start + 1) > limit {
            return Err(Reason::BandOverDeviceMemory.into());
        }
        let lowest = bytes(start..rows.end.min(start + least));
        let allowed = if lowest > aim { 2 * lowest } else { aim }.min(limit);
        let piece = longest(start, rows.end.min(start.saturating_add(most)), |rows| bytes(rows) <= allowed);
        start = piece.end;
        pieces.push(piece);
    }
    Ok(pieces)
}

impl Job {
    /// The scratch that the plan takes for a band of these rows.
    fn scratch_bytes(&self, rows: Range<usize>) -> usize {
        let band = Band::measuring(rows, &self.outline.inputs, &self.outline.output, self.capabilities());
        self.plan.record(&band);
        band.into_recording().band_scratch_bytes
    }

    /// The bytes that must be uploaded in order to make these `rows` of the output, and the bytes that are then
    /// downloaded.
    fn moved_bytes(&self, rows: Range<usize>) -> (usize, usize) {
        let moved = |pixels: &Pixels, rows: Range<usize>| match pixels {
            Pixels::Host(host) => rows.len() * host.shape.row_bytes(),
            Pixels::Device(_) => 0,
        };
        let inputs = self.inputs.iter().enumerate();
        let up = inputs.map(|(i, input)| moved(input, self.source_rows(i, &rows))).sum();
        (up, moved(&self.output, rows))
    }

    fn most_band_rows(&self) -> Result<usize> {
        let is_cpu = self.context.device.kind == DeviceKind::Cpu;
        decline_if(!is_cpu && self.row_time() > GPU_ROW_NANOSECONDS, Reason::RowTooSlow)?;
        let rows = (BAND_NANOSECONDS / self.row_time()) as usize;
        // A band may take longer than `BAND_NANOSECONDS`, if a shorter one would mostly repeat its neighbours' work.
        let most = rows.saturating_mul(if is_cpu { 10 } else { 3 });
        Ok(rows.max(self.plan.least_band_rows().min(most)).clamp(1, MOST_BAND_ROWS))
    }

    fn scratch_aim(&self) -> usize {
        if self.context.device.shares_memory { SHARED_SCRATCH_BYTES } else { usize::MAX }
    }

    /// Bands for kernels that work in the host's memory.
    pub(super) fn direct_bands(&self) -> Result<Vec<Range<usize>>> {
        let (budget, least) = (self.allowance.memory, self.plan.least_band_rows());
        let total = |rows: Range<usize>| {
            let (up, down) = self.moved_bytes(rows.clone());
            up + down + self.scratch_bytes(rows)
        };
        let mut bands = Vec::new();
        for slab in cut(0..self.outline.output.height, 1, most_slab_rows(), (budget, budget), total)? {
            let scratch = |rows| self.scratch_bytes(rows);
            bands.extend(cut(slab, least, self.most_band_rows()?, (self.scratch_aim(), budget), scratch)?);
        }
        Ok(bands)
    }

    /// The bands of each slab. A slab's inputs and output are on the device together.
    pub(super) fn staged_slabs(&self) -> Result<Vec<Vec<Range<usize>>>> {
        let (shape, least) = (self.outline.output, self.plan.least_band_rows());
        let all = 0..shape.height;
        let budget = self.allowance.memory;
        let scratch_limit = self.scratch_bytes(all.clone()).min(budget / 2);
        let limit = budget - scratch_limit;
        let aim = if self.context.device.shares_memory { SHARED_SLAB_BYTES } else { limit };
        let slabs = cut(all.clone(), least, most_slab_rows(), (aim, limit), |rows| {
            let (up, down) = self.moved_bytes(rows);
            up + down
        })?;
        let (up, down) = self.moved_bytes(all);
        let overlapping = shape.height.div_ceil(up.max(down).div_ceil(STAGED_BAND_BYTES).max(1));
        let most = overlapping.max(self.plan.least_staged_rows()).min(self.most_band_rows()?);
        let scratch = |rows| self.scratch_bytes(rows);
        slabs
            .into_iter()
            .map(|slab| cut(slab, least, most, (self.scratch_aim(), scratch_limit), scratch))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_the_rows_within_the_limit() {
        let with_halo = |rows: Range<usize>| (rows.len() + 6) * 10;
        assert_eq!(cut(5..30, 1, 99, (160, 500), with_halo).unwrap(), [5..15, 15..25, 25..30]);
        assert_eq!(cut(0..5, 1, 2, (160, 500), with_halo).unwrap(), [0..2, 2..4, 4..5]);
        assert_eq!(cut(0..16, 1, 99, (10, 500), with_halo).unwrap(), [0..8, 8..16]);
        assert_eq!(cut(0..4, 1, 99, (10, 80), with_halo).unwrap(), [0..2, 2..4]);
        assert!(cut(0..4, 1, 99, (10, 69), with_halo).is_err());
    }
}
