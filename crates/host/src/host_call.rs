//! A call of one of the host's functions, written down so that it can be made later.

use crate::registers::{Real, Registers};
use std::ffi::{CStr, CString};

/// A call of one of the host's hooked functions, which the self-check repeats on an image of its own.
pub struct HostCall {
    pub(crate) symbol: &'static CStr,
    pub(crate) registers: Registers,
    /// A `-define` that the image must have, where the module takes an argument that the host's function does not.
    /// `modulate:colorspace` is one.
    pub(crate) define: Option<(&'static CStr, CString)>,
    /// Text that one of the words points to.
    text: CString,
}

impl HostCall {
    /// Takes the arguments between the image and the exception. Doubles that the function lacks are ignored.
    pub fn new(symbol: &'static CStr, words: &[usize], reals: &[f64]) -> Self {
        let reals = std::array::from_fn(|i| Real::of(reals.get(i).copied().unwrap_or(0.0)));
        let mut registers = Registers { words: [0; 14], reals };
        registers.words[1..=words.len()].copy_from_slice(words);
        Self { symbol, registers, define: None, text: CString::default() }
    }

    /// The same for a function whose one argument is text.
    pub fn with_text(symbol: &'static CStr, text: String) -> Self {
        let mut call = Self { text: CString::new(text).unwrap_or_default(), ..Self::new(symbol, &[], &[]) };
        call.registers.words[1] = call.text.as_ptr() as usize;
        call
    }

    pub fn defining(self, name: &'static CStr, value: String) -> Self {
        Self { define: Some((name, CString::new(value).unwrap_or_default())), ..self }
    }

    pub(crate) fn of_hook(symbol: &'static CStr, registers: Registers) -> Self {
        Self { registers, ..Self::new(symbol, &[], &[]) }
    }
}
