//! What admission is told of the real device.

use admission::DeviceEstimate;
use base::settings;
use driver::{Device, DeviceKind};
use rustix::time::{ClockId, clock_gettime};

/// The estimate of a device that has started.
pub fn estimate(device: &Device) -> DeviceEstimate {
    DeviceEstimate {
        is_cpu: device.kind == DeviceKind::Cpu,
        compute_units: device.compute_units,
        is_software_renderer: device.is_software_renderer(),
        compiler: device.compiler(),
        forced_schedule: settings::get().schedule,
    }
}

/// The nanoseconds of CPU time that the process has used. A CPU device only computes, so whatever it
/// takes beyond this was spent waiting on a busy machine, and says nothing of the device.
pub(super) fn cpu_time() -> f64 {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    time.tv_sec as f64 * 1e9 + time.tv_nsec as f64
}
