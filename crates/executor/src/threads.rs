//! The executor that needs no driver: plain threads, for a plan that is [`Plain`](plans::Plain).

use crate::interface::{Executor, Images, Monitor};
use base::error::{Error, Result};
use base::settings::{self, Precision};
use engine::{Gathered, HostPixels, Options, Pixels, Progress, Report};
use plans::{Outline, Plain, Sequence, Work};
use std::time::Instant;

pub(crate) struct Threads;

impl Threads {
    /// Whether these plans run here. A forced schedule sends them to the device, as it does all others.
    pub fn take(outlines: &[Outline]) -> bool {
        matches!(outlines, [only] if only.is_plain) && settings::get().schedule.is_none()
    }
}

/// Whether a host's call runs this work with no device.
pub fn runs_on_threads(work: &Work) -> bool {
    Threads::take(work.outlines())
}

/// Runs work that has no kernel at all, into memory of our own.
pub fn gather_on_threads(work: &dyn Plain, source: &Pixels, threads: Option<usize>) -> Result<Gathered> {
    let run = |output: Pixels| {
        // Any safe code can be `work`, and may leave some of its rows as they are.
        let output = in_memory(&output).inspect(|output| output.clear(threads))?;
        engine::run_plain(work, &[*in_memory(source)?], output, threads, &|_, _| true)
    };
    // SAFETY: all of the output is written, and the threads have ended by the time that they return.
    Ok(unsafe { Gathered::filled_by(work.shapes()[1], threads, run) }?.0)
}

fn in_memory(pixels: &Pixels) -> Result<&HostPixels> {
    match pixels {
        Pixels::Host(pixels) => Ok(pixels),
        Pixels::Device(_) => Err(Error::failed("plain threads cannot reach the device's images")),
    }
}

/// Shows `visit` an image's rows, as [`engine::scan`] does.
pub fn scan_on_threads(
    image: &Pixels,
    threads: Option<usize>,
    visit: &(dyn Fn(&[u8]) -> bool + Sync),
) -> Result<bool> {
    in_memory(image).map(|image| engine::scan(image, threads, visit))
}

pub(crate) fn run(
    work: &dyn Plain,
    (inputs, output): Images,
    threads: Option<usize>,
    monitor: Monitor<'_>,
) -> Result<Report> {
    let (began, target) = (Instant::now(), in_memory(&output)?);
    let sources = inputs.iter().map(|input| in_memory(input).copied()).collect::<Result<Vec<_>>>()?;
    let proceed = |rows_done, rows| monitor(Progress { step: 0, rows_done, rows });
    Ok(Report {
        bands: engine::run_plain(work, &sources, target, threads, &proceed)?,
        device: "the CPU".into(),
        is_served: false,
        schedule: None,
        precision: Precision::Exact,
        size: (output.shape().width, output.shape().height),
        spilled: 0,
        pinned: 0,
        excerpts: 0,
        has_settled: false,
        elapsed: began.elapsed(),
        findings: Vec::new(),
    })
}

// SAFETY: a sequence holds only our own plans, which fill all of their rows, and the threads have ended on return.
unsafe impl Executor for Threads {
    fn run(
        &self,
        sequence: &Sequence,
        images: Images,
        options: Options,
        monitor: Monitor<'_>,
    ) -> Result<Report> {
        let plain = sequence.steps()[0].plan.plain().ok_or(Error::failed("plain threads cannot run this"))?;
        run(plain, images, options.threads, monitor)
    }
}
