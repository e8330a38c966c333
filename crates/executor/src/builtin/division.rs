//! How a plan's rows are divided among threads. Times are in nanoseconds.
//!
//! Usually each thread takes rows of its own, and runs all of their kernels alone. For example, 16 threads take 64
//! shares of a 3×3 median, and never wait for each other. But a share must also read its neighbours' rows, 120 of them
//! for a blur with a sigma of 20. Where that would be much of the work, all threads work on one band together, as a
//! driver's do.

use super::desk::{Method, Pass, capabilities};
use base::settings;
use pages::HUGE_PAGE;
use plans::band::{Band, longest};
use plans::{Operation, Options};
use std::ops::Range;

/// The least time that it takes to read or write one byte of an image.
pub(super) const BYTE_TIME: f64 = 0.25;

/// A share should take about this long, so that the other threads do not wait long for the one that has the last
/// share.
const SHARE_TIME: f64 = 1e7;
/// A round should take about this long. The monitor is asked once a round.
const ROUND_TIME: f64 = 1.5e8;

/// Each thread gets at least this many shares if it can, so that others can take over work from a thread on a slow
/// core.
const LEAST_SHARES: usize = 4;

/// The buffers of one thread's band should be no larger than this, so that they stay in its core's cache.
const CACHED_BYTES: usize = 256 << 10;
/// The buffers of all threads together stay below this, unless a band needs more in order to be worth its overlap.
const USUAL_BYTES: usize = 8 << 20;
/// Even such a band is cut further if its buffers would be larger than this.
const MOST_BYTES: usize = 512 << 20;

/// A quarter turn reads this many neighbouring pixels from each row of its source, if bands are this high.
const LEAST_TURNED_ROWS: usize = 32;

pub(super) struct Division {
    pub share_rows: usize,
    pub band_rows: usize,
    /// The threads that take shares.
    pub takers: usize,
    /// The threads that work together on each band. Either this or `takers` is 1.
    pub workers: usize,
    /// The number of shares in a round.
    pub round: usize,
}

/// About how long the whole plan takes on one thread.
pub(super) fn time_of(plan: &dyn Operation) -> f64 {
    plan.cost().cpu.max(BYTE_TIME * plan.output().bytes() as f64)
}

/// The `count` rows in the middle of the result. No edge cuts short what they read, so they are typical of any band.
fn middle(plan: &dyn Operation, count: usize) -> Range<usize> {
    let first = (plan.output().height - count) / 2;
    first..first + count
}

/// Whether a single row of the result may read a large part of this input, as in a rotation.
pub(super) fn reads_widely(plan: &dyn Operation, input: usize) -> bool {
    let (last, height) = (plan.output().height - 1, plan.inputs()[input].height);
    [0, last / 2, last]
        .into_iter()
        .any(|row| plan.source_rows(input, row..row + 1).len() > (height / 8).max(1))
}

impl Pass<'_> {
    /// The bytes of the buffers that a band of `count` rows needs.
    fn bytes(&self, count: usize) -> usize {
        let (plan, rows) = (self.plan, middle(self.plan, count));
        let copied = self.inputs.iter().enumerate().filter(|&(i, _)| self.copies(i));
        let read: usize =
            copied.map(|(i, it)| plan.source_rows(i, rows.clone()).len() * it.shape.row_bytes()).sum();
        let written = if self.buffers_output() { count * self.output.shape.row_bytes() } else { 0 };
        let Method::Kernels(_) = self.method else { return read + written };
        let band = Band::measuring(rows, &plan.inputs(), &plan.output(), capabilities(1));
        plan.record(&band);
        read + written + band.into_recording().band_scratch_bytes
    }

    /// The most rows that a band can have if its buffers are to fit in `bytes`.
    fn rows_within(&self, bytes: usize) -> usize {
        longest(0, self.output.shape.height, |rows| self.bytes(rows.len()) <= bytes).len()
    }

    /// How much of a band's work its neighbours repeat, counted in rows of the result. A 5×5 filter that copies its
    /// source rows has an overlap of 4. Rows that are only read where they lie do not count.
    fn overlap(&self) -> usize {
        let (plan, height, has_buffers) = (self.plan, self.output.shape.height, self.bytes(1) > 0);
        let handled = self.inputs.iter().enumerate().filter(|&(i, _)| has_buffers && !reads_widely(plan, i));
        let read = handled
            .map(|(i, it)| (plan.source_rows(i, middle(plan, 1)).len() - 1) * height / it.shape.height);
        read.fold(plan.least_band_rows() / 2, usize::max)
    }
}

impl Division {
    pub fn of(pass: &Pass<'_>, threads: usize, options: &Options) -> Self {
        let (plan, height, overlap) = (pass.plan, pass.output.shape.height, pass.overlap());
        let (time, is_plain) = (time_of(plan), matches!(pass.method, Method::Plain(_)));
        let (row_time, is_survey) = (time / height as f64, plan.survey().is_some());
        // In a band of this many rows, only about an eighth of the work is repeated by its neighbours.
        let efficient_rows = (8 * overlap).clamp(1, height);
        let most_each = height / (threads * if is_plain { LEAST_TURNED_ROWS } else { efficient_rows });
        let is_alone = is_plain
            || (most_each > 0
                && pass.bytes(efficient_rows) * threads <= USUAL_BYTES
                && row_time * efficient_rows as f64 <= ROUND_TIME);
        let (takers, workers) = if is_alone { (threads, 1) } else { (1, threads) };

        // Each band of a survey adds up all of its counters, so there should be few.
        let cached = if is_survey { USUAL_BYTES } else { CACHED_BYTES * workers };
        let usual = pass.rows_within(USUAL_BYTES / takers).max(2 * overlap);
        let band_rows = (pass.rows_within(cached).max(efficient_rows).min(usual))
            .min(pass.rows_within(options.memory.filter(|_| !options.is_check).unwrap_or(MOST_BYTES)))
            .min(settings::get().testing.slab_rows.map_or(usize::MAX, usize::from));

        let share_rows = if is_alone {
            // Two threads that fault in the same huge page wait for each other.
            let pages = pass.output.shape.bytes() / (threads * HUGE_PAGE);
            let least = if is_survey { 1 } else { LEAST_SHARES.min(pages) };
            let each = ((time / SHARE_TIME) as usize / threads).max(least).min(most_each).max(1);
            height.div_ceil(threads * each)
        } else {
            // A round may take longer than `ROUND_TIME`, if a shorter band would mostly repeat its neighbours' work.
            let rows = (ROUND_TIME * workers as f64 / row_time) as usize;
            let most = rows.max(efficient_rows.min(5 * rows)).min(band_rows).max(1);
            height.div_ceil(height.div_ceil(most))
        };
        let round = takers * ((ROUND_TIME * workers as f64 / (row_time * share_rows as f64)) as usize).max(1);
        // The last band of a share is as high as the others.
        let band_rows = share_rows.div_ceil(share_rows.div_ceil(band_rows));
        Self { share_rows, band_rows, takers, workers, round: round.min(height) }
    }
}
