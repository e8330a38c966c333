//! What an operation tells the engine.

use super::{Band, Memory};
use crate::error::Result;
use crate::image::{Format, Sample, Shape};
use crate::opencl::Source;
use crate::settings::{Precision, Schedule};
use std::ops::Range;

/// An operation that has been validated and planned for inputs of known shapes.
///
/// The engine splits the output into bands of rows, and calls [`Self::enqueue`] for each in order.
/// An operation may outlive its call when a driver hangs, so it owns all of its data.
pub trait Operation: Send + Sync + 'static {
    fn output(&self) -> Shape;

    fn program(&self) -> Program;

    fn cost(&self) -> Cost;

    /// The share of `Cost::host` that more threads do not shorten.
    fn host_serial_share(&self) -> f64 {
        0.0
    }

    /// Enqueues the kernels that fill `band.rows` of `band.target`.
    fn enqueue<'a>(&'a self, band: &Band<'a>) -> Result<()>;

    /// The rows of input number `input` that these output rows read. Never empty, and never
    /// smaller for a range that contains this one.
    fn source_rows(&self, _input: usize, rows: Range<usize>) -> Range<usize> {
        rows
    }

    /// The bytes that [`Self::enqueue`] takes from [`Band::scratch`], in exact precision.
    /// Leave out what [`Band::workers`] hands out.
    fn scratch_bytes(&self, _rows: Range<usize>, _schedule: Schedule) -> usize {
        0
    }

    /// Bands lower than this would mostly repeat their neighbours' work.
    fn least_band_rows(&self) -> usize {
        1
    }

    /// Whether float arithmetic keeps every sample within one step of the host's.
    fn tolerates_fast(&self) -> bool {
        false
    }

    /// For an operation that must see the whole image first, such as one with a histogram: how
    /// many 32-bit counters its survey fills.
    fn survey_counters(&self) -> usize {
        0
    }

    /// Enqueues the kernels that add `band.rows` to the counters, which start at zero.
    fn survey<'a>(&'a self, _band: &Band<'a>, _counters: &Memory) -> Result<()> {
        Ok(())
    }

    /// Receives the counters, after the last `survey` and before the first `enqueue`.
    fn conclude(&self, _counters: &[u32]) -> Result<()> {
        Ok(())
    }
}

/// Estimated nanoseconds for the whole operation, without transfers or start-up.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// ImageMagick's CPU code on one thread.
    pub host: f64,
    /// Our kernels on one core of a CPU device.
    pub cpu: f64,
    /// Our kernels on a large GPU.
    pub gpu: f64,
}

impl Cost {
    /// The cost of `count` items, given the nanoseconds for one.
    pub fn of(count: usize, host: f64, cpu: f64, gpu: f64) -> Self {
        let count = count as f64;
        Self { host: count * host, cpu: count * cpu, gpu: count * gpu }
    }
}

impl std::ops::Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { host: self.host + other.host, cpu: self.cpu + other.cpu, gpu: self.gpu + other.gpu }
    }
}

/// An operation's kernels. Each distinct program costs a second or more to compile, so define
/// only choices with few values, and pass the rest as arguments.
#[derive(Clone, Debug)]
pub struct Program {
    source: Source,
    gpu_options: String,
}

impl Program {
    /// `texts` follow `kernels/common.cl`, built for the samples of `format`. Programs with the
    /// same name must have the same texts.
    pub fn new(name: &'static str, texts: &[&'static str], format: &Format) -> Self {
        let texts = [&[include_str!("../../kernels/common.cl")], texts].concat();
        Self { source: Source { name, texts, options: String::new() }, gpu_options: String::new() }
            .define("SAMPLE_BYTES", format.sample.bytes())
            .define("HDRI", usize::from(format.sample == Sample::F32))
            .define("RANGE", format.range as usize)
            .define("CHANNELS", format.channels)
    }

    pub fn define(mut self, name: &str, value: usize) -> Self {
        self.source.options += &format!(" -D{name}={value}");
        self
    }

    /// For a choice that only the GPU schedule's kernels are built for.
    pub fn define_on_gpu(mut self, name: &str, value: usize) -> Self {
        self.gpu_options += &format!(" -D{name}={value}");
        self
    }

    pub fn source(mut self, precision: Precision, schedule: Schedule) -> Source {
        if schedule == Schedule::Gpu {
            self.source.options += &self.gpu_options;
        }
        self.define("EXACT", usize::from(precision == Precision::Exact))
            .define("CPU_SCHEDULE", usize::from(schedule == Schedule::Cpu))
            .source
    }
}
