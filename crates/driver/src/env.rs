//! The process's one OpenCL environment: its devices, the one chosen, and the context on it.
//! Nothing is loaded until a caller asks for a device.

use crate::context::Context;
use crate::device::{self, Device};
use crate::{icd, pocl};
use base::error::{Error, Kind, Reason, Result};
use base::settings::{self, DeviceChoice, Mode, ServerChoice};
use base::{lock, log};
use process::{exit, fork, inherited, lifecycle, rlimits, variables, watchdog};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard};

/// After this many failed calls in a row, the device is left alone.
const FAILURES_ALLOWED: u32 = 3;

struct State {
    devices: Option<Result<Vec<Arc<Device>>>>,
    /// Overrides the settings' choice of device.
    choice: Option<DeviceChoice>,
    /// Overrides both the settings and `choice`. Calls run on the best of these devices, or decline if the list is
    /// empty.
    enabled: Option<Vec<Arc<Device>>>,
    context: Option<Arc<Context>>,
    failures: u32,
}

impl State {
    const FRESH: Self = Self { devices: None, choice: None, enabled: None, context: None, failures: 0 };

    fn devices(&mut self) -> Result<&[Arc<Device>]> {
        if self.devices.is_none() {
            rlimits::check_start()?;
        }
        let found = self.devices.get_or_insert_with(|| {
            let found = variables::with_copy_of("OCL_ICD_FILENAMES", || {
                pocl::starting(|| exit::with_our_handler_first(|| watchdog::call(device::discover)))
            });
            found.map_err(|error| error.with_kind(Kind::NoDevice))
        });
        found.as_deref().map_err(Clone::clone)
    }

    /// The OpenCL device that calls run on. With none, they run on the built-in device.
    fn chosen(&mut self) -> Result<Option<Arc<Device>>> {
        if let Some(enabled) = &self.enabled {
            return device::choose(enabled, &DeviceChoice::OpenCl).ok_or_else(all_off).map(Some);
        }
        let choice = self.choice.clone().unwrap_or_else(|| settings::get().device.clone());
        if !choice.names_opencl()
            && self.devices.is_none()
            && !(choice == DeviceChoice::Best && icd::may_offer_a_gpu())
        {
            return Ok(None);
        }
        let devices = match self.devices() {
            Err(_) if !choice.names_opencl() => return Ok(None),
            found => found?,
        };
        // Whoever asks for a device's kernel times expects calls to run there.
        let timed =
            || devices.iter().find(|device| choice == DeviceChoice::Best && device.kernel_times.is_enabled());
        let found = device::choose(devices, &choice).or_else(|| timed().cloned());
        if found.is_some() || !choice.names_opencl() {
            return Ok(found);
        }
        if choice == DeviceChoice::Gpu {
            return Err(Reason::NoDeviceOfKind.into());
        }
        // The built-in device is listed after the others.
        if choice == DeviceChoice::Index(devices.len()) {
            return Ok(None);
        }
        let value = std::env::var("MAGICK_ACCEL_DEVICE").unwrap_or_default();
        let valid: String =
            devices.iter().map(|device| format!(", {} ({})", device.index, device.name)).collect();
        log::warn(&format!(
            "MAGICK_ACCEL_DEVICE={value:?} matches no device; the default applies. It takes builtin, gpu{valid}"
        ));
        self.choice = Some(DeviceChoice::Best);
        self.chosen()
    }

    fn enabled(&mut self) -> Vec<Arc<Device>> {
        self.enabled.clone().unwrap_or_else(|| self.chosen().into_iter().flatten().collect())
    }

    /// Lets go of a context whose device is no longer the chosen one.
    fn follow_choice(&mut self) {
        let chosen = self.chosen().ok().flatten().map(|device| device.index);
        if self.context.as_ref().is_some_and(|context| Some(context.device.index) != chosen) {
            self.retire_context();
            self.failures = 0;
        }
    }

    fn count(&mut self, error: Option<&Error>) {
        self.failures = match error.map(|error| error.kind) {
            None if self.failures < FAILURES_ALLOWED => 0,
            Some(Kind::DeviceFailed) => self.failures.saturating_add(1),
            Some(Kind::Abandoned) => FAILURES_ALLOWED,
            _ => self.failures,
        };
    }

    fn retire_context(&mut self) {
        if let Some(context) = self.context.take() {
            context.retire();
        }
    }
}

fn all_off() -> Error {
    Reason::DevicesSwitchedOff.into()
}

static STATE: Mutex<State> = Mutex::new(State::FRESH);
static ENABLED: AtomicBool = AtomicBool::new(true);
static STARTED: AtomicBool = AtomicBool::new(false);
static IS_ALLOWED_A_DRIVER: AtomicBool = AtomicBool::new(false);

/// Lets this process load a driver although the settings name a server. It is for our own commands.
pub fn allow_own_driver() {
    IS_ALLOWED_A_DRIVER.store(true, SeqCst);
}

/// Fails in a set-user-ID program. Drivers take libraries, linkers and compiled code from more variables than anyone
/// could list.
fn check_unprivileged() -> Result<()> {
    if settings::is_privileged() {
        return Err(Reason::PrivilegedProgram.into());
    }
    Ok(())
}

/// Fails if this process may not have a driver of its own. This starts nothing and takes no lock.
fn check_process() -> Result<()> {
    check_unprivileged()?;
    if matches!(settings::get().server, ServerChoice::Only(_)) && !IS_ALLOWED_A_DRIVER.load(SeqCst) {
        return Err(Reason::DriverLeftToServer.into());
    }
    if lifecycle::is_forked() || inherited::is_known() {
        return Err(Reason::Forked.into());
    }
    Ok(())
}

fn state() -> Result<MutexGuard<'static, State>> {
    check_process()?;
    if !inherited::is_found() {
        fork::claim_driver();
    }
    check_process()?;
    Ok(lock(&STATE))
}

/// Fails if acceleration is off, with or without a server. This starts nothing and takes no lock.
pub fn check_enabled() -> Result<()> {
    if settings::get().mode == Mode::Off || !ENABLED.load(SeqCst) {
        return Err(Reason::SwitchedOff.into());
    }
    check_unprivileged()
}

pub fn set_enabled(enabled: bool) {
    ENABLED.store(enabled, SeqCst);
}

/// Every usable device. The first call loads OpenCL.
pub fn devices() -> Result<Vec<Arc<Device>>> {
    state()?.devices().map(<[_]>::to_vec)
}

/// Whether nobody has asked for an OpenCL device, and no driver could offer a GPU. This starts nothing and takes no lock.
fn is_unwanted() -> bool {
    let choice = &settings::get().device;
    lifecycle::is_untouched()
        && (*choice == DeviceChoice::Builtin || !(choice.names_opencl() || icd::may_offer_a_gpu()))
}

/// The OpenCL device that `Compute*` and the pixel API run on: the one that has been named, or else the best GPU. With
/// none, they run on the built-in device.
pub fn chosen() -> Result<Option<Arc<Device>>> {
    if is_unwanted() { Ok(None) } else { state()?.chosen() }
}

/// Makes later calls run on this device.
pub fn choose(choice: DeviceChoice) -> Result<()> {
    let mut state = state()?;
    (state.choice, state.enabled) = (Some(choice), None);
    state.follow_choice();
    Ok(())
}

/// Fails if the program has switched every device off, which is how ImageMagick's API asks for its own code.
pub fn check_not_all_off() -> Result<()> {
    let is_off = |state: MutexGuard<'_, State>| state.enabled.as_ref().is_some_and(Vec::is_empty);
    if !lifecycle::is_untouched() && state().is_ok_and(is_off) { Err(all_off()) } else { Ok(()) }
}

/// The devices that calls may run on. At first that is the chosen one alone.
pub fn enabled_devices() -> Result<Vec<Arc<Device>>> {
    Ok(state()?.enabled())
}

/// Adds a device to the enabled ones, or takes it out. Later calls run on the best of them.
pub fn enable_device(device: &Arc<Device>, enable: bool) -> Result<()> {
    let mut state = state()?;
    let mut enabled = state.enabled();
    enabled.retain(|other| other.index != device.index);
    enabled.extend(enable.then(|| device.clone()));
    enabled.sort_by_key(|device| device.index);
    state.enabled = Some(enabled);
    state.follow_choice();
    Ok(())
}

/// [`context_if_any`] for a caller that needs an OpenCL device.
pub fn context() -> Result<Arc<Context>> {
    context_if_any()?.ok_or(Reason::NoGpu.into())
}

/// The context on the [`chosen`] device, made if this is the first call.
pub fn context_if_any() -> Result<Option<Arc<Context>>> {
    check_enabled()?;
    if is_unwanted() {
        return Ok(None);
    }
    let mut state = state()?;
    if state.failures >= FAILURES_ALLOWED {
        return Err(Reason::DeviceLeftAlone.into());
    }
    if let Some(context) = &state.context {
        return Ok(Some(context.clone()));
    }
    let Some(device) = state.chosen()? else { return Ok(None) };
    let made = watchdog::call(|| Context::new(device).map(Arc::new));
    let context = made.map_err(|error| {
        state.count(Some(&error));
        error.with_kind(Kind::NoDevice)
    })?;
    STARTED.store(true, SeqCst);
    Ok(Some(state.context.insert(context).clone()))
}

/// Another context, on any device. It is for the server, which uses several.
pub fn context_on(device: Arc<Device>) -> Result<Arc<Context>> {
    watchdog::call(|| Context::new(device).map(Arc::new)).map_err(|error| error.with_kind(Kind::NoDevice))
}

/// Whether the program has chosen a device or asked for its kernels' times, which a server would ignore.
/// This starts nothing.
pub fn is_customised() -> bool {
    let is_customised = |state: MutexGuard<'_, State>| {
        let mut devices = state.devices.iter().flatten().flatten();
        state.choice.is_some()
            || state.enabled.is_some()
            || devices.any(|device| device.kernel_times.is_enabled())
    };
    !lifecycle::is_untouched() && state().is_ok_and(is_customised)
}

/// The context, if it has been made already. This starts nothing.
pub fn started() -> Option<Arc<Context>> {
    STARTED.load(SeqCst).then(|| state().ok()?.context.clone())?
}

/// Counts a call's outcome towards leaving the device alone.
pub fn report(error: Option<&Error>) {
    if let Ok(mut state) = state() {
        state.count(error);
    }
}

/// Releases everything. Calls in progress finish, and the next one starts afresh.
pub fn terminate() {
    if !lifecycle::is_untouched()
        && let Ok(mut state) = state()
    {
        STARTED.store(false, SeqCst);
        state.retire_context();
        *state = State::FRESH;
    }
}
