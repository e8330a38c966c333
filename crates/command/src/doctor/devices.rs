//! The section "Devices", with the checks of a device that need no host.

use super::findings::{Doctor, FAILING_DRIVER, OTHER_DEVICE};
use base::error::Reason;
use base::settings;
use driver::{Device, DeviceKind, env};
use executor::{Builtin, Executor, InProcess};
use process::threads;
use std::path::Path;
use std::sync::Arc;

const INSTALL_DRIVER: &str =
    "install your GPU's OpenCL driver and loader (Debian: ocl-icd-libopencl1), or unset MAGICK_ACCEL_DEVICE";

impl Doctor {
    /// Returns the OpenCL device that would be used, if there is one and it starts. A machine needs none.
    pub(super) fn devices(&mut self) -> Option<Arc<Device>> {
        self.section("Devices");
        let (set, cores) = (base::instruction_set().name(), threads::within(None));
        self.info(format!("builtin: kernels for {set}, cores: {cores}"));
        if env::check_enabled().is_ok() {
            self.device_alone(Builtin::NAME, &Builtin, true);
        }
        let is_named = settings::get().device.names_opencl();
        let devices = match env::devices() {
            Ok(devices) => devices,
            Err(error) => {
                let remedy = match error.reason() {
                    Reason::DriverDoesNotLoad => Some(FAILING_DRIVER),
                    Reason::NoOpenclLibrary | Reason::NoOpenclDevice | Reason::NoDeviceOfKind => None,
                    _ => {
                        Some("check the driver with `clinfo`; if it is only slow, raise MAGICK_ACCEL_TIMEOUT")
                    }
                };
                match remedy {
                    _ if is_named => self.problem(error, remedy.unwrap_or(INSTALL_DRIVER)),
                    Some(remedy) => self.note(error, remedy),
                    None => self.info(format!("{error}, and none is needed")),
                }
                self.missing_gpu(&[]);
                return None;
            }
        };
        devices.iter().for_each(|device| self.info(describe(device)));
        self.missing_gpu(&devices);
        let remedy = "set MAGICK_ACCEL_DEVICE to one of the numbers above, or unset it";
        let Some(chosen) = env::chosen().inspect_err(|error| self.problem(error, remedy)).ok()? else {
            self.info("chosen: builtin. An OpenCL device that is no GPU is used only if MAGICK_ACCEL_DEVICE names it");
            return None;
        };
        match is_named {
            true => self.info(format!(
                "chosen: {}, the best that fits MAGICK_ACCEL_DEVICE (or MAGICK_OCL_DEVICE)",
                chosen.index
            )),
            false => self.info(format!(
                "chosen: {} through the server, for calls that it does sooner than builtin",
                chosen.index
            )),
        }
        if chosen.is_software_renderer() {
            self.note("it is a software renderer, which `auto` never uses", INSTALL_DRIVER);
        }
        if !chosen.fp64 {
            self.note(
                "without double precision, it takes only some calls, and only with MAGICK_ACCEL_PRECISION=fast",
                "none is needed: the built-in device takes the others",
            );
        }
        let started = InProcess::start();
        if let (Err(error), Ok(())) = (&started, env::check_enabled()) {
            self.problem(format!("it does not start: {error}"), "check the driver with `clinfo`");
        }
        started.is_ok().then_some(chosen)
    }

    /// Containers often have the GPU, but not the file that tells the loader of its driver.
    fn missing_gpu(&mut self, devices: &[Arc<Device>]) {
        if devices.iter().any(|device| device.kind == DeviceKind::Gpu) {
            return;
        }
        if Path::new("/dev/nvidiactl").exists() {
            let remedy = "install nvidia-opencl-icd; in a container, put the line libnvidia-opencl.so.1 in \
                      /etc/OpenCL/vendors/nvidia.icd";
            self.note("there is an NVIDIA GPU, but OpenCL does not list it", remedy);
        } else if Path::new("/dev/dri/renderD128").exists() {
            self.note(
                "there is a GPU, but OpenCL does not list it",
                "install its OpenCL driver, and join the group `render`",
            );
        }
    }

    /// Checks the chosen OpenCL device where there is no host to compare it with.
    pub(super) fn driver_alone(&mut self) {
        if let Some(driver) = self.device.as_ref().and_then(|_| InProcess::start().ok()) {
            self.device_alone(&driver.0.device.name, &driver, driver.0.device.fp64);
        }
    }

    fn device_alone(&mut self, name: &str, executor: &dyn Executor, has_doubles: bool) {
        match executor::driver_fault(executor, has_doubles) {
            Ok(None) => self.passed(format!("device check: a blur ran on {name}, and gave the right pixels")),
            Ok(Some(fault)) => self.problem(format!("{name} gave wrong pixels: {fault}"), OTHER_DEVICE),
            Err(error) => self.problem(format!("{name} cannot run a blur: {error}"), OTHER_DEVICE),
        }
    }
}

fn describe(device: &Device) -> String {
    let Device { index, name, platform, compute_units, version, .. } = device;
    let kind = match device.kind {
        DeviceKind::Cpu => "CPU",
        DeviceKind::Gpu => "GPU",
        DeviceKind::Other => "accelerator",
    };
    let (gib, fp64) =
        (device.memory as f64 / f64::from(1 << 30), if device.fp64 { "with" } else { "without" });
    let driver = version.rsplit("; ").next().unwrap_or(version);
    format!(
        "{index}: {name}\n   {kind}, {compute_units} compute units, {gib:.1} GiB, {fp64} double precision\n   \
         {platform}, driver {driver}"
    )
}
