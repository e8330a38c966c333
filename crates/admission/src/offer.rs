//! A call that could run on the device, and how long it would take there and in the host.

use crate::device_estimate::DeviceEstimate;
use crate::rates::{self, speed_up};
use crate::surroundings::surroundings;
use base::Source;
use base::error::Result;
use base::settings::Precision;
use plans::image::Shape;
use plans::{Cost, Outline};

/// What the host would bring to a call.
#[derive(Clone, Copy, Debug)]
pub struct Circumstances {
    /// A hash of the operation's name and the host's build. Calls of one kind are calibrated together.
    pub kind: u64,
    pub precision: Precision,
    /// Whether the result is gathered first, and then copied into the image.
    pub in_place: bool,
    /// The threads that the host's own code would use.
    pub host_threads: usize,
    /// The most threads that we may keep busy.
    pub thread_limit: Option<usize>,
    /// The host's limit on the life of the process, in seconds.
    pub time_limit: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Offer<'a> {
    /// The plans that would run, in order. There is at least one.
    pub outlines: &'a [Outline],
    pub circumstances: Circumstances,
    /// The cores that this process may use.
    pub cores: usize,
    /// How long the host is expected to take. A [`Calibration`](crate::Calibration) corrects this.
    pub host_time: f64,
}

impl<'a> Offer<'a> {
    pub fn new(outlines: &'a [Outline], circumstances: Circumstances) -> Self {
        let machine = surroundings();
        // Where OpenMP pins its threads, they have more cores than the calling thread sees.
        let threads =
            circumstances.host_threads.min(if machine.openmp_binds { usize::MAX } else { machine.cores });
        let time = |Outline { cost, host_serial_share: serial, .. }: &Outline| {
            cost.host * (serial + (1.0 - serial) / speed_up(threads))
        };
        Self { outlines, circumstances, cores: machine.cores, host_time: outlines.iter().map(time).sum() }
    }

    pub(crate) fn output(&self) -> Shape {
        self.outlines[self.outlines.len() - 1].output
    }

    /// The bytes that travel to the device and back. What lies between two plans stays there.
    fn moved_bytes(&self) -> usize {
        let given =
            self.outlines.iter().enumerate().flat_map(|(i, outline)| &outline.inputs[usize::from(i > 0)..]);
        given.map(Shape::bytes).sum::<usize>() + self.output().bytes()
    }

    /// The time on a device that has started, and has the programs loaded.
    pub(crate) fn device_time(&self, device: &DeviceEstimate) -> f64 {
        let cost = self.outlines.iter().fold(Cost::default(), |sum, outline| sum + outline.cost);
        let (rates, bytes) = (device.rates(), self.moved_bytes() as f64);
        let threads = self.circumstances.thread_limit.unwrap_or(usize::MAX).min(self.cores);
        let fixed = rates.call * self.outlines.len() as f64;
        let moving = bytes * if self.circumstances.in_place { rates.byte_in_place } else { rates.byte };
        if device.is_cpu {
            return fixed + moving + cost.cpu / speed_up(threads.min(device.compute_units));
        }
        let size = (rates::GPU_COMPUTE_UNITS as f64 / device.compute_units as f64).max(1.0);
        let grade = if device.memory < rates::SERVER_GPU_MEMORY { rates::CONSUMER_GPU_SLOWDOWN } else { 1.0 };
        let staging = bytes * rates.staged_byte / speed_up(threads);
        // Staging, the bus and the kernels overlap.
        fixed + moving.max(staging).max(cost.gpu * size * grade)
    }

    /// The programs that the call needs on this device, each once.
    pub(crate) fn programs(&self, device: &DeviceEstimate) -> Result<Vec<Source>> {
        let mut programs = Vec::new();
        for outline in self.outlines {
            let precision = outline.precision(self.circumstances.precision, device.compiler.fp64)?;
            let source = outline.program.clone().source(precision, device.schedule());
            if !programs.contains(&source) {
                programs.push(source);
            }
        }
        Ok(programs)
    }
}
