//! Which kernels a plan needs, and how they are built.

use crate::findings;
use crate::image::{Alpha, Extend, Format, Sample};
use base::Source;
use base::settings::{Precision, Schedule};

/// The first texts of a program that works on batches of pixels.
pub(crate) const BATCHES: &[&str] = &[kernel!("shared/vector.cl"), kernel!("shared/batch.cl")];

/// What follows [`BATCHES`] in a program that takes its images' numbers of channels as arguments.
pub(crate) const ANY_LAYOUT: &[&str] = &[kernel!("shared/any_layout.cl")];

/// A plan's kernels. Each distinct program takes a driver a second or more to compile, and is built into the library
/// for every instruction set. So define only choices with few values, and pass the rest as arguments.
#[derive(Clone, Debug)]
pub struct Program {
    source: Source,
    gpu_options: String,
}

impl Program {
    /// `texts` follow `kernels/shared/common.cl`, built for the samples of `format`. Programs with the
    /// same name must have the same texts.
    pub fn new(name: &'static str, texts: &[&'static str], format: &Format) -> Self {
        let common =
            [Alpha::FOR_KERNELS, Extend::FOR_KERNELS, findings::FOR_KERNELS, kernel!("shared/common.cl")];
        let texts = [&common, texts].concat();
        Self { source: Source { name, texts, options: String::new() }, gpu_options: String::new() }
            .define("SAMPLE_BYTES", format.sample.bytes())
            .define("HDRI", usize::from(format.sample == Sample::F32))
            .define("RANGE", format.range as usize)
            .define("CHANNELS", format.channels)
    }

    /// The program of a plan that launches no kernel. It is never built.
    pub fn empty() -> Self {
        Self {
            source: Source { name: "", texts: Vec::new(), options: String::new() },
            gpu_options: String::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.source.texts.is_empty()
    }

    /// For kernels that take the number of channels as an argument, so that one build serves every layout.
    pub fn for_any_channels(name: &'static str, texts: &[&'static str], format: &Format) -> Self {
        Self::new(name, texts, &Format { channels: 1, ..*format })
    }

    /// Builds the kernels with `-Dname=value`.
    pub fn define(mut self, name: &str, value: usize) -> Self {
        self.source.options += &format!(" -D{name}={value}");
        self
    }

    /// For kernels that use `ADD_PRODUCT`, and so can round their sums as a host with fused arithmetic does.
    pub fn fused_as(self, format: &Format) -> Self {
        if format.fused { self.define("FUSED", 1) } else { self }
    }

    /// For a choice that only the GPU schedule's kernels are built for.
    pub fn define_on_gpu(mut self, name: &str, value: usize) -> Self {
        self.gpu_options += &format!(" -D{name}={value}");
        self
    }

    /// What the driver compiles, once the precision and the schedule are known.
    pub fn source(mut self, precision: Precision, schedule: Schedule) -> Source {
        if schedule == Schedule::Gpu {
            self.source.options += &self.gpu_options;
        }
        self.define("EXACT", usize::from(precision == Precision::Exact))
            .define("CPU_SCHEDULE", usize::from(schedule == Schedule::Cpu))
            .source
    }
}
