//! Finding devices on every platform, and choosing one.

use crate::api::{DeviceId, check};
use crate::icd;
use crate::kernel_times::KernelTimes;
use base::error::{Reason, Result, decline_if};
use base::log;
use base::settings::{self, DeviceChoice};
use opencl3::device as cl;
use opencl3::error_codes::DLOPEN_RUNTIME_LOAD_FAILED;
use opencl3::platform::platform;
use process::cache::Compiler;
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceKind {
    Cpu,
    Gpu,
    Other,
}

#[derive(Debug)]
pub struct Device {
    pub(crate) id: DeviceId,
    /// The position in [`crate::env::devices`].
    pub index: usize,
    pub name: String,
    pub vendor: String,
    pub platform: String,
    /// The platform's, the device's and the driver's versions.
    pub version: String,
    pub kind: DeviceKind,
    pub compute_units: usize,
    pub fp64: bool,
    /// Whether float division and square root can be rounded correctly.
    pub exact_division: bool,
    /// Whether the device's memory is the host's.
    pub shares_memory: bool,
    pub memory: usize,
    pub largest_buffer: usize,
    pub local_memory: usize,
    pub largest_group: usize,
    pub kernel_times: KernelTimes,
}

impl Device {
    fn query(id: DeviceId, index: usize, platform: &str, platform_version: &str) -> Result<Option<Self>> {
        let info = |what| check("clGetDeviceInfo", cl::get_device_info(id.raw(), what));
        let text = |what| info(what).map(|value| String::from(value).trim().to_owned());
        let flag = |what| info(what).map(|value| u32::from(value) != 0);
        let bits = |what| info(what).map(u64::from);
        let version = text(cl::CL_DEVICE_VERSION)?;
        let too_old = version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1");
        if too_old || !flag(cl::CL_DEVICE_AVAILABLE)? || !flag(cl::CL_DEVICE_COMPILER_AVAILABLE)? {
            return Ok(None);
        }
        let kind = match bits(cl::CL_DEVICE_TYPE)? {
            kind if kind & cl::CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
            kind if kind & cl::CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
            _ => DeviceKind::Other,
        };
        let single = bits(cl::CL_DEVICE_SINGLE_FP_CONFIG)?;
        Ok(Some(Self {
            id,
            index,
            name: text(cl::CL_DEVICE_NAME)?,
            vendor: text(cl::CL_DEVICE_VENDOR)?,
            platform: platform.to_owned(),
            version: format!("{platform_version}; {version}; {}", text(cl::CL_DRIVER_VERSION)?),
            kind,
            compute_units: u32::from(info(cl::CL_DEVICE_MAX_COMPUTE_UNITS)?).max(1) as usize,
            fp64: text(cl::CL_DEVICE_EXTENSIONS)?.contains("cl_khr_fp64"),
            exact_division: single & cl::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
            shares_memory: kind == DeviceKind::Cpu
                || flag(cl::CL_DEVICE_HOST_UNIFIED_MEMORY).unwrap_or(false),
            memory: bits(cl::CL_DEVICE_GLOBAL_MEM_SIZE)? as usize,
            largest_buffer: bits(cl::CL_DEVICE_MAX_MEM_ALLOC_SIZE)? as usize,
            local_memory: bits(cl::CL_DEVICE_LOCAL_MEM_SIZE)? as usize,
            largest_group: usize::from(info(cl::CL_DEVICE_MAX_WORK_GROUP_SIZE)?),
            kernel_times: KernelTimes::default(),
        }))
    }

    /// What the binaries of this device's programs depend on.
    pub fn compiler(&self) -> Compiler {
        let identity = xxh3_64(format!("{}\0{}\0{}", self.platform, self.name, self.version).as_bytes());
        Compiler { identity, fp64: self.fp64, exact_division: self.exact_division }
    }

    /// Whether a kernel's first launch compiles it, for that size of group.
    pub fn compiles_at_launch(&self) -> bool {
        self.is_pocl()
    }

    pub(crate) fn is_pocl(&self) -> bool {
        self.platform == "Portable Computing Language"
    }

    /// Whether one queue may fill or empty some rows of a buffer while another runs kernels on other rows.
    /// OpenCL leaves that undefined (appendix A.1), so it is allowed only on the drivers that we test.
    pub(crate) fn overlaps_transfers(&self) -> bool {
        self.is_pocl() || self.platform == "NVIDIA CUDA"
    }

    /// Whether this is a graphics driver that runs on the CPU. It is slower than ImageMagick's own code.
    pub fn is_software_renderer(&self) -> bool {
        let name = self.name.to_lowercase();
        ["llvmpipe", "softpipe", "swiftshader", "basic render"].iter().any(|part| name.contains(part))
    }

    /// A key by which the better kind of device sorts higher. Double precision counts for more than being a GPU,
    /// because exact results need it. Devices of one class differ only in size.
    pub fn class(&self) -> impl Ord + use<> {
        (!self.is_software_renderer(), self.fp64, self.kind == DeviceKind::Gpu, !self.shares_memory)
    }

    /// A key by which the better device sorts higher: by its class, and then by its size.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.class(), self.compute_units)
    }

    /// Whether the device fits a choice. One that runs on the CPU is no better than the built-in device, so it fits
    /// only a choice that names it.
    pub fn matches(&self, choice: &DeviceChoice) -> bool {
        match choice {
            DeviceChoice::Best => self.kind != DeviceKind::Cpu && !self.is_software_renderer(),
            DeviceChoice::Builtin => false,
            DeviceChoice::OpenCl => true,
            DeviceChoice::Gpu => self.kind == DeviceKind::Gpu,
            DeviceChoice::Index(index) => self.index == *index,
            DeviceChoice::Name(part) => [&self.name, &self.vendor, &self.platform, &self.version]
                .iter()
                .any(|name| name.to_lowercase().contains(part)),
        }
    }
}

/// Loads OpenCL and lists the usable devices. A broken platform does not hide the others.
pub(crate) fn discover() -> Result<Vec<Arc<Device>>> {
    let platforms = match platform::get_platform_ids() {
        Err(DLOPEN_RUNTIME_LOAD_FAILED) => return Err(Reason::NoOpenclLibrary.into()),
        found => found.unwrap_or_default(),
    };
    let mut devices = Vec::new();
    for platform in platforms {
        let text = |what| platform::get_platform_info(platform, what).map(String::from);
        let (Ok(name), Ok(version)) = (text(platform::CL_PLATFORM_NAME), text(platform::CL_PLATFORM_VERSION))
        else {
            continue;
        };
        for id in cl::get_device_ids(platform, cl::CL_DEVICE_TYPE_ALL).unwrap_or_default() {
            if let Ok(Some(device)) = Device::query(DeviceId(id as usize), devices.len(), &name, &version) {
                devices.push(Arc::new(device));
            }
        }
    }
    if devices.is_empty() {
        let failures = icd::failures();
        decline_if(failures.is_empty(), Reason::NoOpenclDevice)?;
        return Err(Reason::DriverDoesNotLoad.with(&[&failures.join("; ")]));
    }
    if settings::get().log {
        icd::failures().iter().for_each(|failure| log::line(format_args!("{failure}")));
    }
    Ok(devices)
}

/// The best device that fits the choice. The first wins a tie.
pub(crate) fn choose(devices: &[Arc<Device>], choice: &DeviceChoice) -> Option<Arc<Device>> {
    let fitting = devices.iter().filter(|device| device.matches(choice));
    fitting.rev().max_by_key(|device| device.rank()).cloned()
}
