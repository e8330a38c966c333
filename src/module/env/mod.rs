//! The functions of ImageMagick's `opencl.h`, over our environment.

mod handles;

use super::export::{ExceptionInfo, MagickBooleanType, MagickCLEnv};
use base::error::Result;
use base::panics;
use driver::{Device, DeviceKind, env};
use handles::{Handle, KernelProfileRecord, MagickCLDevice};
use process::loader::{Library, Symbol};
use std::cell::Cell;
use std::ffi::{c_char, c_uint};
use std::ptr::{null, null_mut};
use std::sync::Arc;

/// cbindgen:no-export
pub type MagickCLDeviceType = c_uint;

const UNDEFINED_TYPE: MagickCLDeviceType = 0;
const CPU_TYPE: MagickCLDeviceType = 1;
const GPU_TYPE: MagickCLDeviceType = 2;
const UNDEFINED_SCORE: f64 = -1.0;

/// The answer to a question about a device, or `otherwise` if that is not one of ours.
fn ask<T>(
    device: MagickCLDevice,
    otherwise: T,
    question: impl FnOnce(&'static Handle, &Arc<Device>) -> Result<T>,
) -> T {
    let answer =
        panics::catch(|| Handle::find(device).and_then(|(handle, device)| question(handle, &device)));
    answer.unwrap_or(otherwise)
}

/// # Safety
/// `length` is null, or writable.
unsafe fn set_length(length: *mut usize, value: usize) {
    // SAFETY: as the caller promises.
    if let Some(length) = unsafe { length.as_mut() } {
        *length = value;
    }
}

/// We hide the host's `SetOpenCLEnabled`, and a host with its own OpenCL module must still hear "off".
fn switch_hosts_off() {
    // A host that was rebuilt with this library calls back.
    thread_local!(static TELLING: Cell<bool> = const { Cell::new(false) });
    type Set = unsafe extern "C" fn(MagickBooleanType) -> MagickBooleanType;
    if !TELLING.replace(true) {
        for set in Library::of_magick().into_iter().filter_map(|host| host.symbol(c"SetOpenCLEnabled")) {
            // SAFETY: the signature is ImageMagick 7's, and 6 has no such function.
            unsafe { std::mem::transmute::<Symbol, Set>(set)(0) };
        }
        TELLING.set(false);
    }
}

/// The token to pass to the `Compute*` functions. Never NULL. Starts nothing.
#[unsafe(no_mangle)]
pub extern "C" fn GetCurrentOpenCLEnv() -> MagickCLEnv {
    static TOKEN: u8 = 0;
    (&raw const TOKEN).cast_mut().cast()
}

/// Whether calls may use a device, be it only the built-in one. Starts nothing.
#[unsafe(no_mangle)]
pub extern "C" fn GetOpenCLEnabled() -> MagickBooleanType {
    panics::catch(executor::check_enabled).is_ok().into()
}

/// Switches acceleration on or off for the whole process, also under the preload library, and returns
/// `GetOpenCLEnabled()`. It is on at first, and cannot be switched on under `MAGICK_ACCEL=off`. Switching it off is
/// passed on to a host that has an OpenCL module of its own.
#[unsafe(no_mangle)]
pub extern "C" fn SetOpenCLEnabled(value: MagickBooleanType) -> MagickBooleanType {
    let enabled = panics::catch(|| {
        env::set_enabled(value != 0);
        if value == 0 {
            switch_hosts_off();
        }
        executor::check_enabled()
    });
    enabled.is_ok().into()
}

/// The usable OpenCL devices, or NULL if there is none. The built-in device is not among them. Loads OpenCL. The list
/// and the devices, with their names, belong to the library and last as long as the process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn GetOpenCLDevices(
    length: *mut usize,
    _exception: *mut ExceptionInfo,
) -> *mut MagickCLDevice {
    let (list, count) = panics::catch(Handle::list).unwrap_or((null_mut(), 0));
    // SAFETY: the module's contract.
    unsafe { set_length(length, count) };
    list
}

/// The device's name, or NULL if it is not one from `GetOpenCLDevices`.
#[unsafe(no_mangle)]
pub extern "C" fn GetOpenCLDeviceName(device: MagickCLDevice) -> *const c_char {
    ask(device, null(), |handle, _| Ok(handle.name.as_ptr()))
}

/// The device's vendor, or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn GetOpenCLDeviceVendorName(device: MagickCLDevice) -> *const c_char {
    ask(device, null(), |handle, _| Ok(handle.vendor.as_ptr()))
}

/// The versions of the device's platform, of the device and of its driver, or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn GetOpenCLDeviceVersion(device: MagickCLDevice) -> *const c_char {
    ask(device, null(), |handle, _| Ok(handle.version.as_ptr()))
}

/// Whether the device is a CPU or a GPU. `UndefinedCLDeviceType` if it is neither, or not one from `GetOpenCLDevices`.
#[unsafe(no_mangle)]
pub extern "C" fn GetOpenCLDeviceType(device: MagickCLDevice) -> MagickCLDeviceType {
    ask(device, UNDEFINED_TYPE, |_, device| {
        Ok(match device.kind {
            DeviceKind::Cpu => CPU_TYPE,
            DeviceKind::Gpu => GPU_TYPE,
            DeviceKind::Other => UNDEFINED_TYPE,
        })
    })
}

/// The device's rank by its properties: 1 for the best, and more for worse ones; or -1.
/// No benchmark is run.
#[unsafe(no_mangle)]
pub extern "C" fn GetOpenCLDeviceBenchmarkScore(device: MagickCLDevice) -> f64 {
    ask(device, UNDEFINED_SCORE, |_, device| {
        Ok(1.0 + env::devices()?.iter().filter(|other| other.rank() > device.rank()).count() as f64)
    })
}

/// Whether calls may run on the device. At first only the one that the settings name, or else the best GPU, is
/// enabled. If none is, and none has been disabled, calls run on the built-in device.
#[unsafe(no_mangle)]
pub extern "C" fn GetOpenCLDeviceEnabled(device: MagickCLDevice) -> MagickBooleanType {
    let enabled = ask(device, false, |_, device| {
        Ok(env::enabled_devices()?.iter().any(|other| other.index == device.index))
    });
    enabled.into()
}

/// Enables or disables a device. From then on, calls run on the best enabled one, in this process rather than in the
/// server, and decline if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn SetOpenCLDeviceEnabled(device: MagickCLDevice, value: MagickBooleanType) {
    ask(device, (), |_, device| env::enable_device(device, value != 0));
}

/// Starts or stops timing the kernels that run on the device, by OpenCL's events. Calls then run in this process rather
/// than in the server. If no device has been named and there is no GPU, they run on this device.
#[unsafe(no_mangle)]
pub extern "C" fn SetOpenCLKernelProfileEnabled(device: MagickCLDevice, value: MagickBooleanType) {
    ask(device, (), |_, device| {
        device.kernel_times.set_enabled(value != 0);
        Ok(())
    });
}

/// A record for each kernel timed on the device, followed by NULL; or NULL if there is none. A record has the kernel's
/// count, and its greatest, least and total time in microseconds. The records belong to the library, and each call
/// brings them up to date.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn GetOpenCLKernelProfileRecords(
    device: MagickCLDevice,
    length: *mut usize,
) -> *const KernelProfileRecord {
    let (list, count) =
        ask(device, (null(), 0), |handle, device| Ok(handle.publish(&device.kernel_times.records())));
    // SAFETY: the module's contract.
    unsafe { set_length(length, count) };
    list
}

/// Releases the device, and forgets which devices were enabled, their profiles and their failures.
/// The next call starts afresh. `SetOpenCLEnabled(MagickFalse)` stays in force.
/// The pixel API's images on an OpenCL device lose their pixels.
#[unsafe(no_mangle)]
pub extern "C" fn OpenCLTerminus() {
    let _ = panics::catch(|| {
        env::terminate();
        Ok(())
    });
}
