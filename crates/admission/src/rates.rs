//! Every fitted number of the cost model, except each plan's own [`Cost`](plans::Cost).

use base::settings::InstructionSet;

pub(crate) const MS: f64 = 1e6;
const MS_PER_MB: f64 = MS / 1e6;

/// Estimates for the device are multiplied by this: a wrong "yes" is worse than a wrong "no".
pub(crate) const CAUTION: f64 = 1.15;

/// What each thread after the first adds to a loop's speed, as a share of the first.
const THREAD_EFFICIENCY: f64 = 0.8;

/// However many threads there are, a loop waits this long for the memory of each byte that it makes: in the host, and
/// on a device of ours that has the same cores.
pub(crate) const HOST_BYTE: f64 = 0.1 * MS_PER_MB;
pub(crate) const OWN_BYTE: f64 = 0.08 * MS_PER_MB;

pub(crate) struct Rates {
    /// The fixed cost of each call.
    pub call: f64,
    /// Moving pixels, for each byte in or out.
    pub byte: f64,
    pub byte_in_place: f64,
    /// Staging on one thread, for each byte in or out. It shows only under a low thread limit.
    pub staged_byte: f64,
    /// What going through the server adds to a call, and to each byte that one thread moves.
    pub served_call: f64,
    pub served_byte: f64,
}

/// PoCL on AMD EPYC cores. Its kernels work in the host's memory.
pub(crate) const CPU: Rates = Rates {
    call: 0.2 * MS,
    byte: 0.0,
    byte_in_place: 0.1 * MS_PER_MB,
    staged_byte: 0.0,
    served_call: 2.5 * MS,
    served_byte: 0.7 * MS_PER_MB,
};

/// The built-in device has the same kernels, and no driver to go through.
pub(crate) const BUILTIN: Rates = Rates { call: 0.1 * MS, ..CPU };

/// How many times longer than their costs say the built-in kernels take.
pub(crate) fn slowdown_of(set: InstructionSet) -> f64 {
    match set {
        InstructionSet::V4 => 1.0,
        InstructionSet::V3 => 1.3,
        InstructionSet::Baseline if cfg!(target_arch = "aarch64") => 1.5,
        InstructionSet::Baseline => 2.5,
    }
}

/// What it takes a process to find its first verdict of a self-check: hashing the host's code, and reading the cache.
pub(crate) const FIRST_LOOK: f64 = 2.0 * MS;

/// A self-check whose verdict the cache folder keeps is made if this many calls like the present one would pay for
/// it.
pub(crate) const EXPECTED_CALLS: f64 = 10.0;

/// An NVIDIA H100. The bus is not measured on the user's machine.
pub(crate) const GPU: Rates = Rates {
    call: 0.2 * MS,
    byte: 0.04 * MS_PER_MB,
    byte_in_place: 0.06 * MS_PER_MB,
    staged_byte: 0.45 * MS_PER_MB,
    served_call: 1.3 * MS,
    served_byte: 0.0,
};

/// How many slots of the memory that is shared with the server a call uses, if `bytes` travel. Each slot has a MiB,
/// counts as the client's memory, and lets one more thread copy. So small images get few: 6 for 100 MiB, and 20 for
/// 480 MiB.
pub fn served_slots(bytes: usize) -> usize {
    (bytes / (24 << 20)).max(6)
}

/// The server is not asked about a call that the host does in less time than this.
pub(crate) const LEAST_SERVED: f64 = 2.0 * MS;

/// No driver is started in the process, and no program compiled there, for a call that the host does in less time.
pub(crate) const LEAST_FOR_A_DRIVER: f64 = 50.0 * MS;

/// The compute units of the GPU that `Cost::gpu` is for.
pub(crate) const GPU_COMPUTE_UNITS: usize = 132;

/// How much slower a GPU of that size is taken to be, until it has been measured: for deciding on a call,
/// and for sizing its launches. Most cards run double precision at a 32nd or a 64th of their speed.
pub(crate) const LIKELY_GPU_SLOWDOWN: f64 = 16.0;
pub(crate) const WORST_GPU_SLOWDOWN: f64 = 64.0;

/// How long work takes on `threads`, if it takes `time` on one thread, and the `serial` part of that time cannot be
/// shared.
pub(crate) fn shared_out(time: f64, serial: f64, threads: usize) -> f64 {
    let serial = serial.min(time);
    serial + (time - serial) / speed_up(threads)
}

/// How many times faster a loop runs on `threads` than on one.
pub(crate) fn speed_up(threads: usize) -> f64 {
    1.0 + THREAD_EFFICIENCY * (threads.max(1) - 1) as f64
}
