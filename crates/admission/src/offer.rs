//! A call that we could run, and how long it would take in each place.

use crate::device_estimate::DeviceEstimate;
use crate::rates::{
    self, HOST_BYTE, LEAST_FOR_A_DRIVER, LEAST_SERVED, OWN_BYTE, Rates, shared_out, speed_up,
};
use plans::Outline;
use plans::image::Shape;
use process::threads;

/// What the cost model needs to know of a call besides its plans.
#[derive(Clone, Copy, Debug)]
pub struct Circumstances {
    /// A hash of the operation's name and the host's build. Calls of one kind are calibrated together.
    pub kind: u64,
    /// Whether the result replaces the caller's image.
    pub in_place: bool,
    /// Whether the result might replace the caller's image. A change of colourspace is weighed before we know whether
    /// it keeps the image's layout.
    pub may_be_in_place: bool,
    /// The nanoseconds that the binding spends before the work can run, as when it has the host fill a table.
    pub preparation: f64,
    /// The nanoseconds that the host's own code spends on one thread before its loop, however small the image is.
    pub host_preparation: f64,
    /// The nanoseconds that it takes to copy the result into a pixel cache in a file, if it has to be made elsewhere
    /// first.
    pub filing: f64,
    /// The threads that the host's own code would use.
    pub host_threads: usize,
    /// The host's limit on threads, which binds us too.
    pub thread_limit: Option<usize>,
    /// Whether the process will be ended after some time, which a compiler must not use up.
    pub has_time_limit: bool,
}

#[derive(Clone, Copy)]
pub struct Offer<'a> {
    /// The plans that would run, in order. There is at least one.
    pub outlines: &'a [Outline],
    pub circumstances: Circumstances,
    /// The threads that we may keep busy.
    pub threads: usize,
    /// How long the host is expected to take. A [`Calibration`](crate::Calibration) corrects this.
    pub host_time: f64,
}

/// Whether OpenMP pins each of the host's threads. They then have more cores than the calling thread sees.
fn openmp_binds() -> bool {
    let is_on = |name| std::env::var_os(name).is_some_and(|value| !value.eq_ignore_ascii_case("false"));
    ["OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY"].into_iter().any(is_on)
}

impl<'a> Offer<'a> {
    pub fn new(outlines: &'a [Outline], circumstances: Circumstances) -> Self {
        let Circumstances { host_threads, thread_limit, host_preparation, .. } = circumstances;
        // Counting the cores would take a noticeable part of a call so short that no thread could help it.
        let is_tiny = host_preparation + outlines.iter().map(|it| it.cost.host).sum::<f64>() < LEAST_SERVED
            && host_threads == 1;
        let threads = if is_tiny { 1 } else { threads::within(thread_limit) };
        let host_threads = if host_threads > threads && !openmp_binds() { threads } else { host_threads };
        let time = |Outline { cost, host_serial_share, output, .. }: &Outline| {
            let serial = (cost.host * host_serial_share).max(HOST_BYTE * output.bytes() as f64);
            shared_out(cost.host, serial, host_threads)
        };
        Self {
            outlines,
            circumstances,
            threads,
            host_time: host_preparation + outlines.iter().map(time).sum::<f64>(),
        }
    }

    /// Whether the call is so short that asking the server would cost too large a part of it.
    pub fn is_too_short_to_serve(&self) -> bool {
        self.host_time < LEAST_SERVED
    }

    /// Whether the call is a reason to start a driver in this process, or to compile a program there.
    pub fn is_worth_compiling_for(&self) -> bool {
        self.host_time >= LEAST_FOR_A_DRIVER && !self.circumstances.has_time_limit
    }

    pub(crate) fn output(&self) -> Shape {
        self.outlines[self.outlines.len() - 1].output
    }

    /// The bytes that travel to a device and back. What lies between two plans stays there.
    fn moved_bytes(&self) -> f64 {
        let given = self.outlines.iter().flat_map(|outline| &outline.given);
        (given.map(Shape::bytes).sum::<usize>() + self.output().bytes()) as f64
    }

    /// What a call takes beside its kernels and its transfers.
    fn fixed_time(&self, rates: &Rates, is_gathered: bool) -> f64 {
        let Circumstances { preparation, filing, .. } = self.circumstances;
        preparation + rates.call * self.outlines.len() as f64 + if is_gathered { filing } else { 0.0 }
    }

    fn time_on_cores(&self, rates: &Rates, kernels: f64, threads: usize, is_gathered: bool) -> f64 {
        let copying = if is_gathered { self.moved_bytes() * rates.byte_in_place } else { 0.0 };
        let waiting = OWN_BYTE * self.output().bytes() as f64;
        self.fixed_time(rates, is_gathered) + copying + shared_out(kernels, waiting, threads)
    }

    /// The time on the built-in device, if it has the machine to itself.
    pub fn builtin_time(&self) -> f64 {
        self.builtin_time_on(self.threads)
    }

    /// [`Self::builtin_time`], given what else the machine is doing just now.
    pub fn builtin_time_now(&self) -> f64 {
        self.builtin_time_on(threads::unless_crowded(self.threads))
    }

    /// Whether the built-in device may write straight into the caller's image, where any other needs a second one.
    pub fn is_written_through(&self) -> bool {
        self.circumstances.may_be_in_place && Outline::work_in_place(self.outlines)
    }

    fn builtin_time_on(&self, threads: usize) -> f64 {
        let slowdown = rates::slowdown_of(base::instruction_set());
        let kernels =
            self.outlines.iter().map(|it| it.cost.cpu * if it.is_plain { 1.0 } else { slowdown }).sum();
        let is_gathered = self.circumstances.in_place && !self.is_written_through();
        self.time_on_cores(&rates::BUILTIN, kernels, threads, is_gathered)
    }

    /// The time on an OpenCL device that has compiled the programs already. `slowdowns` says for each plan how many
    /// times longer it takes there than its cost says.
    pub fn device_time(&self, device: &DeviceEstimate, slowdowns: &[f64], is_served: bool) -> f64 {
        let cost = |outline: &Outline| if device.is_cpu { outline.cost.cpu } else { outline.cost.gpu };
        let kernels =
            self.outlines.iter().zip(slowdowns).map(|(outline, slowdown)| slowdown * cost(outline)).sum();
        if !device.is_cpu {
            return self.gpu_time(kernels, is_served);
        }
        let (rates, threads) = (device.rates(), self.threads.min(device.compute_units));
        let serving =
            rates.served_call + self.moved_bytes() * rates.served_byte / speed_up(self.threads.min(2));
        self.time_on_cores(rates, kernels, threads, self.circumstances.in_place)
            + if is_served { serving } else { 0.0 }
    }

    /// The time through a server that has the best of GPUs.
    pub fn least_served_time(&self) -> f64 {
        self.gpu_time(self.outlines.iter().map(|outline| outline.cost.gpu).sum(), true)
    }

    fn gpu_time(&self, kernels: f64, is_served: bool) -> f64 {
        let (rates, bytes, in_place) = (&rates::GPU, self.moved_bytes(), self.circumstances.in_place);
        let moving = bytes * if in_place { rates.byte_in_place } else { rates.byte };
        // Staging and the bus overlap. So do the kernels, unless the server has them wait for all the pixels.
        let threads = match is_served {
            true => threads::unless_crowded(self.threads).min(rates::served_slots(bytes as usize)),
            false => self.threads,
        };
        let transfers = moving.max(bytes * rates.staged_byte / speed_up(threads));
        let work = if is_served { rates.served_call + transfers + kernels } else { transfers.max(kernels) };
        self.fixed_time(rates, in_place) + work
    }
}
