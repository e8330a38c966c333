//! Listing devices, and choosing one.

use super::status::{c_text, check_pointer, declared_size, guard, maccel_status};
use base::error::{Error, Result, ensure};
use base::settings::DeviceChoice;
use driver::{Device, DeviceKind, env};
use process::threads;
use std::cmp::Ordering;
use std::ffi::c_char;
use std::sync::Arc;

pub const MACCEL_KIND_OTHER: u32 = 0;
pub const MACCEL_KIND_CPU: u32 = 1;
pub const MACCEL_KIND_GPU: u32 = 2;

/// What `maccel_device_describe` fills in. Later versions may add fields at the end.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct maccel_device_info {
    /// Set this to `sizeof(maccel_device_info)` before the call.
    pub size: usize,
    /// `MACCEL_KIND_CPU`, `MACCEL_KIND_GPU` or `MACCEL_KIND_OTHER`.
    pub kind: u32,
    pub compute_units: u32,
    /// 1 if the device has double precision, which exact results need.
    pub has_double: u32,
    /// 1 if the device's memory is the host's.
    pub shares_memory: u32,
    pub memory_bytes: u64,
    /// The most bytes that one device image can have.
    pub largest_image_bytes: u64,
    pub name: [c_char; 128],
    pub vendor: [c_char; 128],
    pub platform: [c_char; 128],
    /// The platform's, the device's and the driver's versions.
    pub version: [c_char; 256],
}

/// The OpenCL devices, if this process can have any. The built-in device has the index after theirs.
fn opencl_devices() -> Vec<Arc<Device>> {
    env::devices().unwrap_or_default()
}

/// The built-in device's memory is the machine's.
pub(super) fn builtin_memory() -> u64 {
    let machine = rustix::system::sysinfo();
    machine.totalram * u64::from(machine.mem_unit)
}

fn builtin_info(size: usize) -> maccel_device_info {
    let memory_bytes = builtin_memory();
    maccel_device_info {
        size,
        kind: MACCEL_KIND_CPU,
        compute_units: threads::within(None) as u32,
        has_double: 1,
        shares_memory: 1,
        memory_bytes,
        largest_image_bytes: memory_bytes,
        name: c_text("builtin"),
        vendor: c_text("magick-accel"),
        platform: c_text(base::instruction_set().name()),
        version: c_text(env!("CARGO_PKG_VERSION")),
    }
}

fn opencl_info(size: usize, device: &Device) -> maccel_device_info {
    maccel_device_info {
        size,
        kind: match device.kind {
            DeviceKind::Cpu => MACCEL_KIND_CPU,
            DeviceKind::Gpu => MACCEL_KIND_GPU,
            DeviceKind::Other => MACCEL_KIND_OTHER,
        },
        compute_units: device.compute_units as u32,
        has_double: device.fp64.into(),
        shares_memory: device.shares_memory.into(),
        memory_bytes: device.memory as u64,
        largest_image_bytes: device.largest_buffer as u64,
        name: c_text(&device.name),
        vendor: c_text(&device.vendor),
        platform: c_text(&device.platform),
        version: c_text(&device.version),
    }
}

/// Stores the number of devices, or 0 on failure. They are the usable devices of all OpenCL platforms, and last the
/// built-in one, whose name is "builtin". The first call loads OpenCL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_device_count(count: *mut usize) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe { answer("count", count, || Ok(opencl_devices().len() + 1)) }
}

/// Describes the device with this index, which is below the count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_device_describe(
    index: usize,
    info: *mut maccel_device_info,
) -> maccel_status {
    guard(|| {
        // SAFETY: the API's contract.
        let size = unsafe { declared_size("info", info)? };
        env::check_enabled()?;
        let devices = opencl_devices();
        ensure(index <= devices.len(), "index names no device")?;
        let described =
            devices.get(index).map_or_else(|| builtin_info(size), |device| opencl_info(size, device));
        // SAFETY: the caller's struct has `size` bytes. Fields that this version lacks become zero.
        unsafe {
            info.cast::<u8>().write_bytes(0, size);
            info.write(described);
        }
        Ok(())
    })
}

/// Stores the index of the device that calls run on, or 0 on failure. At first that is the one that
/// `MAGICK_ACCEL_DEVICE` names, or else the best GPU, or else the built-in one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_device_current(index: *mut usize) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe {
        answer("index", index, || {
            env::check_not_all_off()?;
            Ok(env::chosen().ok().flatten().map_or_else(|| opencl_devices().len(), |device| device.index))
        })
    }
}

/// Makes the whole process's later calls run on the device with this index. If that is a change, images on an OpenCL
/// device lose their pixels, as they do in `OpenCLTerminus`: download them first. Such an image is refused as a source
/// until it has been a destination again.
#[unsafe(no_mangle)]
pub extern "C" fn maccel_device_choose(index: usize) -> maccel_status {
    guard(|| {
        env::check_enabled()?;
        match index.cmp(&opencl_devices().len()) {
            Ordering::Less => env::choose(DeviceChoice::Index(index)),
            // A process that can have no driver is on the built-in device already.
            Ordering::Equal => env::choose(DeviceChoice::Builtin).or(Ok(())),
            Ordering::Greater => Err(Error::invalid("index names no device")),
        }
    })
}

/// Stores what `ask` finds in the argument called `name`.
unsafe fn answer(name: &str, to: *mut usize, ask: impl FnOnce() -> Result<usize>) -> maccel_status {
    guard(|| {
        check_pointer(name, to)?;
        let found = env::check_enabled().and_then(|()| ask());
        // SAFETY: the API's contract.
        unsafe { to.write(*found.as_ref().unwrap_or(&0)) };
        found.map(drop)
    })
}
