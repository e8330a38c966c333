//! A call's arguments as the processor passes them, whatever the function's signature is.
//!
//! x86-64 and aarch64 both pass integers and pointers in one set of registers, and floating values in another. They
//! differ in how a struct of floats travels, and in where a `long double` does.

use process::loader::Symbol;

/// As much of a floating register as an argument can fill. On aarch64 that is all of it, for a `long double`.
#[cfg(target_arch = "aarch64")]
type Bits = std::arch::aarch64::float64x2_t;
#[cfg(not(target_arch = "aarch64"))]
type Bits = f64;

/// A floating register. A float or a double lies in its lowest bytes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Real(Bits);

impl Real {
    pub(crate) fn of(double: f64) -> Self {
        // SAFETY: any bits make a floating value.
        Self(unsafe { std::mem::transmute_copy(&[double, 0.0]) })
    }

    pub(crate) fn double(self) -> f64 {
        // SAFETY: a register is at least as large as a double, and any bits make one.
        unsafe { std::mem::transmute_copy(&self) }
    }
}

/// A call's integer and pointer arguments, and its floating ones, each in order. The two kinds travel
/// apart. Those past the function's own hold anything, as does the upper half of a word that carries an enum.
///
/// Words that no register is left for lie on the stack. The largest struct that a hooked function takes is the fill
/// colour of `ColorizeImage` in a Q64 HDRI build of ImageMagick 6. It is four of `long double`, and so eight words of
/// the stack on x86-64, and four whole registers on aarch64.
#[derive(Clone, Copy)]
pub struct Registers {
    pub words: [usize; 14],
    pub reals: [Real; 4],
}

impl Registers {
    /// The bytes of a struct of four floats that is the call's only floating argument. On x86-64 each register holds
    /// two of them, and on aarch64 one.
    pub(crate) fn four_floats(&self) -> Vec<u8> {
        let held = if cfg!(target_arch = "aarch64") { 4 } else { 8 };
        self.reals
            .iter()
            .flat_map(|real| real.double().to_le_bytes().into_iter().take(held))
            .take(16)
            .collect()
    }

    /// # Safety
    /// These are arguments of `function`.
    pub unsafe fn call(self, function: Symbol) -> usize {
        type W = usize;
        #[allow(improper_ctypes_definitions, reason = "C passes a vector in one register too")]
        type Function = unsafe extern "C-unwind" fn(
            W,
            W,
            W,
            W,
            W,
            W,
            W,
            W,
            W,
            W,
            W,
            W,
            W,
            W,
            Real,
            Real,
            Real,
            Real,
        ) -> usize;
        let Self { words: [a, b, c, d, e, f, g, h, i, j, k, l, m, n], reals: [p, q, r, s] } = self;
        // SAFETY: the function gets every argument that it can have, and ignores the others.
        unsafe {
            std::mem::transmute::<Symbol, Function>(function)(
                a, b, c, d, e, f, g, h, i, j, k, l, m, n, p, q, r, s,
            )
        }
    }
}
