//! Running a plan on the built-in device: compiled-in kernels, or a plan's [plain](plans::Plain) form, on the caller's
//! cores and in the caller's memory.
//!
//! [`division`] cuts the result into *shares*, which threads take in turn, and those into bands. A thread makes a band
//! with the buffers of its [`Desk`]. Threads are started for a *round* of shares, and have ended whenever the caller's
//! monitor is asked. So nothing is left running if that monitor forks, or never returns.

use super::buffer::Buffer;
use super::desk::{Desk, Method, Pass};
use super::division::{self, Division};
use super::launches::Kernels;
use crate::pixels::{HostBuffer, HostPixels};
use crate::sequence::Outcome;
use base::error::{Reason, Result, ensure};
use base::lock;
use base::settings::{self, Precision, Schedule};
use builtin::Program;
use plans::findings::Findings;
use plans::{Operation, Options, Outline};
use process::threads::{self, runs};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

/// [`scan`] shows its visitor about this many bytes at a time.
const SCANNED_BYTES: usize = 512 << 10;

fn program_of(program: plans::Program) -> Result<Program> {
    Program::find(&program.source(Precision::Exact, Schedule::Cpu))
}

/// Fails if the library has no kernels for one of these plans on this processor.
pub(crate) fn check_programs(outlines: &[Outline]) -> Result<()> {
    let mut with_kernels = outlines.iter().filter(|outline| !outline.is_plain && !outline.program.is_empty());
    with_kernels.try_for_each(|outline| program_of(outline.program.clone()).map(drop))
}

/// Runs `plan` from its inputs into its output. If it [works in place](Operation::works_in_place), the first input may be
/// the output itself. No other input overlaps that. `proceed` is as for [`PlanRunner::run`](crate::sequence::PlanRunner::run).
pub(super) fn run(
    plan: &dyn Operation,
    inputs: &[HostPixels],
    output: &HostPixels,
    options: &Options,
    proceed: &dyn Fn(usize, usize) -> bool,
) -> Result<Outcome> {
    let (planned, height) = (plan.inputs(), output.shape.height);
    let as_planned = inputs.len() == planned.len()
        && inputs.iter().zip(&planned).all(|(given, planned)| given.shape.has_layout_of(planned))
        && output.shape.has_layout_of(&plan.output());
    ensure(as_planned, "an image's layout is not the one planned")?;
    if inputs[0].starts_as(output) {
        ensure(
            plan.works_in_place() && planned[0].has_layout_of(&output.shape),
            "this cannot be done in place",
        )?;
    } else {
        output.prefer_huge_pages();
    }

    let count =
        plan.survey().map_or(usize::from(plan.counts_events()) * Findings::COUNTERS, |it| it.counters());
    let counters: Vec<_> = (0..count).map(|_| AtomicU32::new(0)).collect();
    let is_survey = plan.survey().is_some();
    let (mut bands, mut findings) = (
        sweep(plan, (inputs, output), &counters, options, &|done| {
            proceed(if is_survey { 0 } else { done }, height)
        })?,
        None,
    );
    let counts: Vec<_> = counters.into_iter().map(AtomicU32::into_inner).collect();
    if let Some(survey) = plan.survey() {
        let conclusion = survey.conclude(&counts)?;
        bands = sweep(&*conclusion.pixels, (inputs, output), &[], options, &|done| proceed(done, height))?;
        findings = Some(conclusion.findings);
    } else if plan.counts_events() {
        findings = Some(Findings::Events(counts.into_iter().map(u64::from).sum()));
    }
    if !proceed(height - 1, height) {
        return Err(Reason::Cancelled.into());
    }
    Ok(Outcome { precision: Precision::Exact, bands, findings })
}

/// Goes over the image once, and returns the number of bands.
fn sweep(
    plan: &dyn Operation,
    (inputs, output): (&[HostPixels], &HostPixels),
    counters: &[AtomicU32],
    options: &Options,
    proceed: &dyn Fn(usize) -> bool,
) -> Result<usize> {
    let method = match (plan.plain(), plan.program()) {
        (Some(plain), _) => Method::Plain(plain),
        (None, program) => Method::Kernels(Kernels::new(
            (!program.is_empty()).then(|| program_of(program)).transpose()?,
            counters,
        )),
    };
    let is_idle = inputs[0].starts_as(output) && plan.plain().is_some_and(|work| work.is_a_copy());
    let threads = if is_idle { 1 } else { threads::for_work(division::time_of(plan), options.threads) };
    let mut pass = Pass { plan, method, inputs: inputs.to_vec(), output: *output };
    // If most bands read much of an input that has to be packed first, it is packed once for all of them.
    let mut copies = Vec::new();
    for i in
        (0..inputs.len()).filter(|&i| inputs[i].packed_start().is_none() && division::reads_widely(plan, i))
    {
        let copy = HostBuffer::new(inputs[i].shape, options.threads)?;
        // SAFETY: the copy outlives the threads, which only read it once it has been filled.
        pass.inputs[i] = unsafe { copy.pixels() };
        // SAFETY: as above, and the buffer has this length.
        inputs[i].read_on(threads, 0, unsafe {
            std::slice::from_raw_parts_mut(copy.start(), inputs[i].shape.bytes())
        });
        copies.push(copy);
    }

    let (height, Division { share_rows, band_rows, takers, workers, round }) =
        (output.shape.height, Division::of(&pass, threads, options));
    let shares: Vec<_> =
        runs(0..plan.seam(), share_rows).chain(runs(plan.seam()..height, share_rows)).collect();
    let (desks, failure) = (Mutex::new(Vec::<Desk>::new()), Mutex::new(None));
    let panics = settings::get().testing.panics_half_way && pass.is_in_place();
    let make = |share: usize| {
        assert!(!(panics && share + 1 == shares.len()), "a test asked for this");
        let mut desk = lock(&desks).pop().unwrap_or_default();
        if let Err(error) =
            runs(shares[share].clone(), band_rows).try_for_each(|rows| desk.make(&pass, rows, workers))
        {
            lock(&failure).get_or_insert(error);
        }
        lock(&desks).push(desk);
    };
    for numbers in runs(0..shares.len(), round) {
        if !proceed(shares[numbers.start].start) {
            return Err(Reason::Cancelled.into());
        }
        threads::share_out(numbers, takers, make);
        lock(&failure).take().map_or(Ok(()), Err)?;
    }
    Ok(shares.iter().map(|rows| rows.len().div_ceil(band_rows)).sum())
}

/// Calls `visit` with all of an image's packed rows, some at a time, in any order and on several threads. If `visit`
/// returns false, the scan stops early and returns false too.
pub fn scan(
    image: &HostPixels,
    threads: Option<usize>,
    visit: &(dyn Fn(&[u8]) -> bool + Sync),
) -> Result<bool> {
    let (shape, is_wanted, failure) = (image.shape, AtomicBool::new(true), Mutex::new(None));
    let bands: Vec<_> = runs(0..shape.height, SCANNED_BYTES.div_ceil(shape.row_bytes())).collect();
    let threads = threads::for_work(division::BYTE_TIME * shape.bytes() as f64, threads);
    threads::share_out(0..bands.len(), threads, |band| {
        if is_wanted.load(Relaxed) {
            let outcome = Buffer::default().rows_of(image, &bands[band], false, 1).map(visit);
            let goes_on = outcome.map_err(|error| *lock(&failure) = Some(error));
            is_wanted.fetch_and(goes_on == Ok(true), Relaxed);
        }
    });
    lock(&failure).take().map_or(Ok(is_wanted.into_inner()), Err)
}
