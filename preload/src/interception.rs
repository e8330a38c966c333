//! One intercepted call: trying it on the device, and forwarding it if that declines.

use base::error::Kind;
use executor::Stopwatch;
use host::bindings::OPERATIONS;
use host::magick::Host;
use host::{Hook, Policy, Registers};
use process::loader::{self, Library, Symbol};
use std::cell::Cell;
use std::ffi::{CStr, c_void};

/// NULL and `MagickFalse` are both 0.
const FAILURE: usize = 0;

thread_local!(static SILENT: Cell<bool> = const { Cell::new(false) });
thread_local!(static POLICY: Cell<Policy> = const { Cell::new(Policy::WhereItPays) });

/// While this exists, hooks on this thread forward their calls without a word.
///
/// The host's functions call each other: `BlurImage` calls `ConvolveImage`, which calls
/// `MorphologyImage`. All three are hooked, and a blur that does not pay should not be weighed thrice.
struct Silence;

impl Silence {
    /// Returns `None` if the thread is silent already.
    fn begin() -> Option<Self> {
        if SILENT.replace(true) { None } else { Some(Self) }
    }
}

impl Drop for Silence {
    fn drop(&mut self) {
        SILENT.set(false);
    }
}

/// While this exists, calls on this thread are steps of one that we declined. It holds the policy before.
struct Steps(Policy);

impl Drop for Steps {
    fn drop(&mut self) {
        POLICY.set(self.0);
    }
}

/// `hooks` are those of the function that was called: each is a place in `OPERATIONS`, and one in that operation's hooks.
///
/// # Safety
/// As for [`host::Descriptor::answer`].
pub unsafe fn intercept(hooks: &[(usize, usize)], registers: Registers) -> usize {
    let at =
        |&(operation, hook): &(usize, usize)| (OPERATIONS[operation], &OPERATIONS[operation].hooks[hook]);
    // SAFETY: as the caller promises.
    let forward = || unsafe { forward(at(&hooks[0]).1.symbol, registers) };
    // SAFETY: as the caller promises.
    let is_for = |hook: &Hook| (hook.takes)(&registers) && unsafe { hook.is_concerned(&registers) };
    let Some((operation, hook)) = hooks.iter().map(at).find(|(_, hook)| is_for(hook)) else {
        return forward();
    };
    // A binding calls the host too, and must reach the host's own code.
    let Some(silence) = Silence::begin() else { return forward() };
    // SAFETY: as the caller promises.
    let declined = match unsafe { operation.answer(hook, registers, POLICY.get()) } {
        Ok(result) => return result,
        Err(error) => error.kind,
    };
    match declined {
        Kind::Cancelled => FAILURE,
        // We cannot do this call as a whole, but may well be able to do the steps that the host makes of it.
        Kind::Unsupported | Kind::Invalid => {
            drop(silence);
            let _steps = Steps(POLICY.replace(Policy::AsAStep));
            forward()
        }
        Kind::NotWorthIt => {
            let stopwatch = Stopwatch::start();
            let result = forward();
            if let Some(stopwatch) = stopwatch.filter(|_| result != FAILURE) {
                stopwatch.stop();
            }
            result
        }
        Kind::NoDevice | Kind::DeviceFailed | Kind::Abandoned => forward(),
    }
}

/// # Safety
/// The registers hold the arguments of the function `symbol`, and the first is the caller's image.
unsafe fn forward(symbol: &CStr, registers: Registers) -> usize {
    // SAFETY: as the caller promises.
    unsafe { real_function(symbol, registers.words[0] as _).map_or(FAILURE, |real| registers.call(real)) }
}

/// Finds another interposer's function if one follows us. Otherwise it finds that of the image's own
/// host, which Python and PHP load privately, or else that of any library of the family.
///
/// # Safety
/// As for [`Host::of`].
unsafe fn real_function(symbol: &CStr, image: *const c_void) -> Option<Symbol> {
    let next = Library::NEXT.symbol(symbol);
    // SAFETY: as the caller promises.
    let own = unsafe { Host::of(image) }.ok().filter(|host| host.library != Library::GLOBAL);
    let own = own.and_then(|host| host.library.symbol(symbol));
    // Finding a symbol's owner is slow, so the usual case goes first.
    if next.is_some()
        && (next == own || next.and_then(loader::owner).is_some_and(|owner| !owner.contains("MagickCore")))
    {
        return next;
    }
    own.or(next).or_else(|| Library::named("Magick").into_iter().find_map(|library| library.symbol(symbol)))
}
