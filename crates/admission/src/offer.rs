//! A call that could run on the device, and how long it would take there and in the host.

use crate::checks::CallKind;
use crate::device_estimate::DeviceEstimate;
use crate::rates::{HOST_BYTE, LEAST_SERVED, MOST_LEFT_TO_HOST, OWN_BYTE, shared_out, speed_up};
use crate::speed::Speed;
use crate::surroundings::surroundings;
use base::Source;
use base::error::Result;
use base::settings::Precision;
use plans::Outline;
use plans::image::Shape;

/// What the host would bring to a call.
#[derive(Clone, Copy, Debug)]
pub struct Circumstances {
    /// A hash of the operation's name and the host's build. Calls of one kind are calibrated together.
    pub kind: u64,
    pub precision: Precision,
    /// Whether the result is gathered first, and then copied into the image.
    pub in_place: bool,
    /// The nanoseconds that the binding spends before the work can run, as when it has the host fill a table.
    pub preparation: f64,
    /// The threads that the host's own code would use.
    pub host_threads: usize,
    /// The most threads that we may keep busy.
    pub thread_limit: Option<usize>,
    /// The seconds that the host allows the process, or the few that are left of its CPU time.
    pub time_limit: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Offer<'a> {
    /// The plans that would run, in order. There is at least one.
    pub outlines: &'a [Outline],
    pub circumstances: Circumstances,
    /// What the self-check would have to be made for.
    pub kind: Option<&'a CallKind<'a>>,
    /// How many times longer than its cost says each plan takes on the device, where that is known.
    pub slowdowns: &'a [f64],
    /// Whether the device is the server's.
    pub is_served: bool,
    /// The cores that this process may use.
    pub cores: usize,
    /// How long the host is expected to take. A [`Calibration`](crate::Calibration) corrects this.
    pub host_time: f64,
}

impl<'a> Offer<'a> {
    pub fn new(
        outlines: &'a [Outline],
        circumstances: Circumstances,
        kind: Option<&'a CallKind<'a>>,
    ) -> Self {
        let machine = surroundings();
        // Where OpenMP pins its threads, they have more cores than the calling thread sees.
        let threads =
            circumstances.host_threads.min(if machine.openmp_binds { usize::MAX } else { machine.cores });
        let time = |Outline { cost, host_serial_share, output, .. }: &Outline| {
            shared_out(
                cost.host,
                (cost.host * host_serial_share).max(HOST_BYTE * output.bytes() as f64),
                threads,
            )
        };
        Self {
            outlines,
            circumstances,
            kind,
            slowdowns: &[],
            is_served: false,
            cores: machine.cores,
            host_time: outlines.iter().map(time).sum(),
        }
    }

    /// Whether the call is so short that asking the server would cost too large a part of it.
    pub fn is_too_short_to_serve(&self) -> bool {
        self.host_time < LEAST_SERVED
    }

    /// Whether the call is so long that it should not be left to the host while a server gets ready.
    pub fn is_too_long_to_leave(&self) -> bool {
        self.host_time > MOST_LEFT_TO_HOST
    }

    pub(crate) fn output(&self) -> Shape {
        self.outlines[self.outlines.len() - 1].output
    }

    /// The bytes that travel to the device and back. What lies between two plans stays there.
    fn moved_bytes(&self) -> usize {
        let given = self.outlines.iter().flat_map(|outline| &outline.given);
        given.map(Shape::bytes).sum::<usize>() + self.output().bytes()
    }

    /// The time on a device that has started, and has the programs loaded.
    pub(crate) fn device_time(&self, device: &DeviceEstimate) -> f64 {
        let kernels = |(i, Outline { cost, .. }): (usize, &Outline)| {
            let slowdown =
                self.slowdowns.get(i).copied().unwrap_or_else(|| Speed::unknown(device).expected());
            slowdown * if device.is_cpu { cost.cpu } else { cost.gpu }
        };
        let kernels: f64 = self.outlines.iter().enumerate().map(kernels).sum();
        let (rates, bytes) = (device.rates(), self.moved_bytes() as f64);
        let threads = self.circumstances.thread_limit.unwrap_or(usize::MAX).min(self.cores);
        let serving = rates.served_call + bytes * rates.served_byte / speed_up(threads.min(2));
        let calls = self.circumstances.preparation + rates.call * self.outlines.len() as f64;
        let fixed = calls + if self.is_served { serving } else { 0.0 };
        let moving = bytes * if self.circumstances.in_place { rates.byte_in_place } else { rates.byte };
        if device.is_cpu {
            let waiting = OWN_BYTE * self.output().bytes() as f64;
            return fixed + moving + shared_out(kernels, waiting, threads.min(device.compute_units));
        }
        let staging = bytes * rates.staged_byte / speed_up(threads);
        // Staging and the bus overlap. So do the kernels, unless the server has them wait for all the pixels.
        let transfers = moving.max(staging);
        fixed + if self.is_served { transfers + kernels } else { transfers.max(kernels) }
    }

    /// The programs that the call needs on this device, each once.
    pub(crate) fn programs(&self, device: &DeviceEstimate) -> Result<Vec<Source>> {
        device.programs(self.outlines, self.circumstances.precision)
    }
}
