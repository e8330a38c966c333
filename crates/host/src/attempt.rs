//! The two ways into a binding: from a hook, and from the module.

use crate::choices::Choices;
use crate::descriptor::{Descriptor, Hook};
use crate::host_call::HostCall;
use crate::magick::{Host, Image};
use crate::names;
use crate::registers::Registers;
use crate::request::{Checker, Policy, Request};
use crate::self_check::{self, SelfCheck};
use base::error::{Error, Kind, Reason, Result};
use base::panics;
use base::release::Major;
use executor::Pipeline;
use std::cell::Cell;
use std::ffi::c_void;

impl Descriptor {
    /// Tries a binding of this operation on an image, and logs how that went. No panic escapes. `host_call` gives the
    /// call of the host's own function that does the same, for the self-check.
    ///
    /// # Safety
    /// As for [`Image::new`]. The arguments of `host_call` suit its function, and what they point to is alive.
    pub unsafe fn attempt<T>(
        &self,
        image: *const c_void,
        policy: Policy,
        host_call: impl Fn(&Host) -> HostCall,
        binding: impl Fn(&mut Request) -> Result<T>,
    ) -> Result<T> {
        if self_check::is_running() {
            return Err(Reason::SelfCheckRunning.into());
        }
        executor::attempt(self.name, |pipeline| {
            names::check_wanted(self.name)?;
            // SAFETY: as the caller promises.
            let image = unsafe { Image::new(image)? };
            let check = |subject: &Image, precision, formula: &Choices, pipeline: &Pipeline| {
                // SAFETY: as the caller promises.
                unsafe {
                    SelfCheck { operation: self, call: &host_call(subject.host), formula, pipeline }
                        .run(subject, precision)
                }
            };
            let branches = |subject: &Image| {
                let call = host_call(subject.host);
                // SAFETY: as the caller promises.
                unsafe { self_check::classify(&call, &self.signature(call.symbol, subject.host)?, subject) }
            };
            let checker = Checker { branches: &branches, run: &check };
            let mut request = Request::new(self.name, self.progress_tags, image, policy, checker, pipeline);
            binding(&mut request).inspect_err(|_| request.restore_for_the_host())
        })
    }

    /// Tries to answer a call of one of this operation's hooks, and returns what the function should.
    ///
    /// # Safety
    /// The registers hold the arguments of the hook's function, in the library that made the image in
    /// the first word.
    pub unsafe fn answer(&self, hook: &Hook, registers: Registers, policy: Policy) -> Result<usize> {
        let host_call = |_: &Host| HostCall::of_hook(hook.symbol, registers);
        let raw = registers.words[0] as *const c_void;
        // SAFETY: as the caller promises, and the signature is the one for that library.
        unsafe {
            let exception = |image: &Image| {
                let word =
                    self.signature(hook.symbol, image.host).ok().and_then(|signature| signature.exception());
                word.map_or(0, |i| registers.words[i]) as *mut c_void
            };
            let is_reported = Cell::new(false);
            let outcome = self.attempt(raw, policy, host_call, |request| {
                let had_pixels = request.image.store().is_some();
                self.call_binding(request, hook.symbol, registers).map_err(|error| {
                    // If the host has found no room to lay the image out afresh, its pixels are lost. Its own code would have
                    // ended the same way, but if it got the call now, it would go on with blank pixels and no error.
                    if !had_pixels || request.image.store().is_some() {
                        return error;
                    }
                    is_reported.set(request.image.pass_complaints_to(exception(&request.image)));
                    error.with_kind(Kind::Unfinished)
                })
            });
            if let Err(error @ Error { kind: Kind::Unfinished, .. }) = &outcome
                && !is_reported.get()
                && let Ok(image) = Image::new(raw)
            {
                image.raise(exception(&image), error);
            }
            outcome
        }
    }
}

impl Hook {
    /// Whether a call is worth an attempt. The others are nothing that we do, and are not logged.
    ///
    /// # Safety
    /// As for [`Descriptor::answer`].
    pub unsafe fn is_concerned(&self, registers: &Registers) -> bool {
        if self.concerns.is_none() && !self.takes_text_on_six {
            return true;
        }
        // SAFETY: as the caller promises.
        let ask = || unsafe {
            let image = Image::new(registers.words[0] as _)?;
            let is_text = self.takes_text_on_six && image.host.version.major() == Major::Six;
            Ok(!is_text && self.concerns.is_none_or(|concerns| concerns(&image, registers)))
        };
        panics::catch(ask).unwrap_or(false)
    }
}
