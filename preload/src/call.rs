//! One intercepted call: trying it on the device, and forwarding it.

use magick_accel::engine::cost::Stopwatch;
use magick_accel::error::{Kind, Result};
use magick_accel::loader::{self, Library, Symbol};
use magick_accel::magick::{self, Host, Owned, Policy, Request};
use std::cell::Cell;
use std::ffi::CStr;

/// A call's integer and pointer arguments, and its floating ones, each in order. Those past the
/// function's own hold anything, as does the upper half of a word that carries an enum.
pub struct Call {
    pub words: [usize; 7],
    pub reals: [f64; 4],
}

type Function =
    unsafe extern "C-unwind" fn(usize, usize, usize, usize, usize, usize, usize, f64, f64, f64, f64) -> usize;

/// What a hook returns on success. NULL and `MagickFalse` are both 0.
pub trait Outcome {
    fn into_word(self) -> usize;
}

impl Outcome for Owned {
    fn into_word(self) -> usize {
        self.into_raw() as usize
    }
}

impl Outcome for () {
    fn into_word(self) -> usize {
        1
    }
}

thread_local!(static INSIDE: Cell<bool> = const { Cell::new(false) });

/// Marks this thread as inside a hook. The host re-enters (Blur calls Convolve calls Morphology),
/// and a call that was declined once is not weighed again in pieces.
struct Inside(bool);

impl Drop for Inside {
    fn drop(&mut self) {
        INSIDE.set(self.0);
    }
}

/// Declines a function that only works out arguments for another, and leaves that one's hook free to
/// take the call.
pub fn leave_to_inner_hook<T>(reason: &'static str) -> Result<T> {
    INSIDE.set(false);
    Err(magick_accel::error::Error::unsupported(reason))
}

impl Call {
    /// # Safety
    /// The arguments are those of the function `symbol`, a name that ends with a NUL, in the
    /// library that made the image in the first word.
    pub unsafe fn run<T: Outcome>(
        &self,
        symbol: &str,
        name: &str,
        operation: impl FnOnce(&mut Request) -> Result<T>,
    ) -> usize {
        let nested = Inside(INSIDE.replace(true));
        let mut stopwatch = None;
        if !nested.0 {
            // SAFETY: as the caller promises.
            match unsafe { magick::attempt(name, self.words[0] as _, Policy::WhereItPays, operation) } {
                Ok(outcome) => return outcome.into_word(),
                Err(error) if error.kind == Kind::Cancelled => return 0,
                Err(error) if error.kind == Kind::NotWorthIt => stopwatch = Stopwatch::start(),
                Err(_) => {}
            }
        }
        let Ok(symbol) = CStr::from_bytes_with_nul(symbol.as_bytes()) else { return 0 };
        let ([a, b, c, d, e, f, g], [p, q, r, s]) = (self.words, self.reals);
        // SAFETY: the real function gets every argument that the caller can have passed.
        let result = unsafe {
            let Some(real) = self.real_function(symbol) else { return 0 };
            std::mem::transmute::<Symbol, Function>(real)(a, b, c, d, e, f, g, p, q, r, s)
        };
        if let Some(stopwatch) = stopwatch.filter(|_| result != 0) {
            stopwatch.stop();
        }
        result
    }

    /// Another interposer if one follows us; else the function of the image's own host, which
    /// Python and PHP load privately; else that of any library of the family.
    unsafe fn real_function(&self, symbol: &CStr) -> Option<Symbol> {
        let next = Library::NEXT.symbol(symbol);
        // SAFETY: the first word is the caller's image.
        let own = unsafe { Host::of(self.words[0] as _) }.ok().filter(|host| host.library != Library::GLOBAL);
        let own = own.and_then(|host| host.library.symbol(symbol));
        // Finding a symbol's owner is slow, so the usual case goes first.
        if next.is_some()
            && (next == own
                || next.and_then(loader::owner).is_some_and(|owner| !owner.contains("MagickCore")))
        {
            return next;
        }
        own.or(next)
            .or_else(|| Library::named("Magick").into_iter().find_map(|library| library.symbol(symbol)))
    }

    /// For ImageMagick 6's `*Channel` functions, whose second argument selects the channels.
    pub fn selecting<'a>(&self, request: &'a mut Request) -> &'a mut Request {
        request.selection = self.words[1] as u32;
        request
    }
}
