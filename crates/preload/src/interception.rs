//! One intercepted call: trying it on the device, and forwarding it if that declines.

use crate::entry::arrival;
use base::error::Kind;
use base::panics;
use executor::Stopwatch;
use host::bindings::OPERATIONS;
use host::magick::Host;
use host::{Descriptor, Hook, Policy, Real, Registers};
use process::forwarding::Target;
use process::loader::{Library, Symbol};
use std::cell::Cell;
use std::ffi::CStr;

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

/// While this exists, calls on this thread are inner calls of one that we declined. It holds the policy to restore.
struct InnerCalls(Policy);

impl Drop for InnerCalls {
    fn drop(&mut self) {
        POLICY.set(self.0);
    }
}

/// Takes a call of any operation.
///
/// ImageMagick 6, 7 and GraphicsMagick share names but not signatures. Integer and floating arguments travel in
/// separate registers, so this takes as many of both as any of those has, and can forward them all.
///
/// # Safety
/// The arguments are those of the function that [`arrival`] names.
#[rustfmt::skip]
#[allow(improper_ctypes_definitions, reason = "C passes a vector in one register too")]
pub unsafe extern "C-unwind" fn arrive(
    a: usize, b: usize, c: usize, d: usize, e: usize, f: usize, g: usize,
    h: usize, i: usize, j: usize, k: usize, l: usize, m: usize, n: usize,
    p: Real, q: Real, r: Real, s: Real,
) -> usize {
    let (export, target) = arrival();
    let registers = Registers { words: [a, b, c, d, e, f, g, h, i, j, k, l, m, n], reals: [p, q, r, s] };
    // SAFETY: as the caller promises.
    unsafe { intercept(export.hooks, target, registers) }
}

/// # Safety
/// The registers hold arguments of `target`, which is the function of these hooks in a library of the family.
unsafe fn intercept(hooks: &[(usize, usize)], target: Target, registers: Registers) -> usize {
    let at =
        |&(operation, hook): &(usize, usize)| (OPERATIONS[operation], &OPERATIONS[operation].hooks[hook]);
    let real = Symbol::new(target.address as _).expect("a function has an address");
    // SAFETY: as the caller promises.
    let forward = || unsafe { registers.call(real) };
    // Two hosts of one build have images that look alike, and we may take one's for the other's.
    // SAFETY: as the caller promises.
    let host = panics::catch(|| unsafe { Host::of(registers.words[0] as _) });
    if host.is_ok_and(|host| Some(host.library) != target.magick) {
        return forward();
    }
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
        Kind::Cancelled | Kind::Unfinished => FAILURE,
        // We cannot do this call as a whole, but may well be able to do the inner calls that the host makes of it.
        Kind::Unsupported | Kind::Invalid => {
            drop(silence);
            let _inner_calls = InnerCalls(POLICY.replace(Policy::AsAnInnerCall));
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

/// Runs `work` for a call that has no descriptor, unless this thread's hooks are silent. Any calls that it makes are inner
/// ones, and so exact.
pub fn as_outer_call<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    let _inner_calls = (!SILENT.get()).then(|| InnerCalls(POLICY.replace(Policy::AsAnInnerCall)))?;
    work()
}

/// Calls a function of a host as if a program had, even if the host's own calls of it would bypass us.
///
/// # Safety
/// `function` is the library's function of that name, and the registers hold its arguments.
pub unsafe fn call(library: Library, name: &CStr, function: Symbol, registers: Registers) -> usize {
    let named = |(i, operation): (usize, &&'static Descriptor)| {
        operation.hooks.iter().enumerate().filter(|hook| hook.1.symbol == name).map(move |hook| (i, hook.0))
    };
    let hooks: Vec<_> = OPERATIONS.iter().enumerate().flat_map(named).collect();
    // SAFETY: as the caller promises.
    unsafe { intercept(&hooks, Target { address: function.addr().get(), magick: Some(library) }, registers) }
}
