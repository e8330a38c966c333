//! Repeating the call that a binding is answering, with the host's own code and on another image.

use crate::magick::{Image, Owned};
use crate::registers::Registers;
use base::error::{Reason, Result};
use std::ffi::CStr;

#[derive(Clone, Copy)]
pub(crate) struct OwnCall {
    symbol: &'static CStr,
    registers: Registers,
    /// The word that carries the exception, if one does.
    exception: Option<usize>,
    pub in_place: bool,
}

impl OwnCall {
    /// # Safety
    /// The registers hold arguments of the function `symbol`, and `exception` is the place of its exception among the
    /// words. What they point to outlives every use of the result, which is only for images of the same host.
    pub unsafe fn new(
        symbol: &'static CStr,
        registers: Registers,
        exception: Option<usize>,
        in_place: bool,
    ) -> Self {
        Self { symbol, registers, exception, in_place }
    }

    /// The arguments of the call on `image`. The exception is that image's own, which the caller never sees.
    pub fn registers_for(&self, image: &Image) -> Registers {
        let mut registers = self.registers;
        registers.words[0] = image.as_word();
        if let Some(i) = self.exception {
            registers.words[i] = image.exception_as_word();
        }
        registers
    }

    /// What the host makes of an image.
    pub fn on(&self, image: Owned) -> Result<Owned> {
        let function = image.host.library.symbol(self.symbol);
        // SAFETY: as the constructor's caller promised.
        unsafe {
            self.result(function.map_or(0, |function| self.registers_for(&image).call(function)), image)
        }
    }

    /// What the host makes of a list of images.
    pub fn on_list(&self, images: Vec<Owned>) -> Result<Vec<Owned>> {
        let function = images[0].host.library.symbol(self.symbol).ok_or(Reason::HostLacksFunction)?;
        // SAFETY: as the constructor's caller promised.
        unsafe { self.resulting_list(self.registers_for(&images[0]).call(function), images) }
    }

    /// # Safety
    /// `returned` is what the function returned for the list of `images`.
    pub unsafe fn resulting_list(&self, returned: usize, images: Vec<Owned>) -> Result<Vec<Owned>> {
        // SAFETY: as the caller promises, this is a new list or null.
        if self.in_place { Ok(images) } else { unsafe { images[0].own_list(returned) } }
    }

    /// # Safety
    /// `returned` is what the function returned for `image`.
    pub unsafe fn result(&self, returned: usize, image: Owned) -> Result<Owned> {
        match self.in_place {
            true if returned as u32 != 0 => Ok(image),
            true => Err(Reason::HostFunctionFailed.into()),
            // SAFETY: as the caller promises, this is a new image or null.
            false => unsafe { image.own(returned as _) },
        }
    }
}
