//! Listing devices, and choosing one.

use super::status::{c_text, check_pointer, declared_size, guard, maccel_status};
use base::error::{Error, Result};
use driver::{DeviceKind, env};
use std::ffi::c_char;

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

/// Stores the number of usable OpenCL devices, or 0 on failure. The first call loads OpenCL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_device_count(count: *mut usize) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe { answer("count", count, || Ok(env::devices()?.len())) }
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
        let devices = env::devices()?;
        let device = devices.get(index).ok_or_else(|| Error::invalid("index names no device"))?;
        let described = maccel_device_info {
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
        };
        // SAFETY: the caller's struct has `size` bytes. Fields that this version lacks become zero.
        unsafe {
            info.cast::<u8>().write_bytes(0, size);
            info.write(described);
        }
        Ok(())
    })
}

/// Stores the index of the device that calls run on, or 0 on failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn maccel_device_current(index: *mut usize) -> maccel_status {
    // SAFETY: the API's contract.
    unsafe { answer("index", index, || Ok(env::chosen()?.index)) }
}

/// Makes the whole process's later calls run on the device with this index. If that is a change,
/// device images lose their pixels: download them first.
#[unsafe(no_mangle)]
pub extern "C" fn maccel_device_choose(index: usize) -> maccel_status {
    guard(|| env::check_enabled().and_then(|()| env::choose(index)))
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
