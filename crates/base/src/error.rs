//! Why a call did not run.

use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What the caller can do about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// An argument is wrong.
    Invalid,
    /// The request is sound, but the same pixels cannot be promised, or it is past a limit.
    Unsupported,
    /// The CPU is expected to be faster.
    NotWorthIt,
    /// There is no usable device, or acceleration is switched off.
    NoDevice,
    /// The device failed, and has stopped working on the call.
    DeviceFailed,
    /// The device stopped answering, and may still touch the memory that it was lent.
    Abandoned,
    /// The caller's progress monitor asked to stop.
    Cancelled,
    /// Something failed after the caller's image had begun to change. The call fails: nobody may make it again.
    Unfinished,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error {
    pub kind: Kind,
    reason: Cow<'static, str>,
}

impl Error {
    pub fn new(kind: Kind, reason: impl Into<Cow<'static, str>>) -> Self {
        let reason = reason.into();
        Self { kind, reason }
    }

    pub fn invalid(reason: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Kind::Invalid, reason)
    }

    pub fn unsupported(reason: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Kind::Unsupported, reason)
    }

    pub fn no_device(reason: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Kind::NoDevice, reason)
    }

    pub fn failed(reason: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Kind::DeviceFailed, reason)
    }

    pub fn cancelled() -> Self {
        Self::new(Kind::Cancelled, "cancelled")
    }

    /// The error for a caught panic, with the panic's text.
    pub fn from_panic(payload: &(dyn std::any::Any + Send)) -> Self {
        let text = (payload.downcast_ref::<&str>().copied())
            .or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        Self::failed(format!("internal error: {}", text.unwrap_or("panic")))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

impl std::error::Error for Error {}

/// Declines with `reason` if `condition` holds.
pub fn decline_if(condition: bool, reason: &'static str) -> Result<()> {
    if condition {
        return Err(Error::unsupported(reason));
    }
    Ok(())
}

/// Declines a call that the host answers without touching a pixel.
pub fn nothing_to_do_if(condition: bool, reason: &'static str) -> Result<()> {
    if condition {
        return Err(Error::new(Kind::NotWorthIt, reason));
    }
    Ok(())
}

/// Refuses what is being checked as invalid, with `fault`, unless `condition` holds.
pub fn ensure(condition: bool, fault: &'static str) -> Result<()> {
    if !condition {
        return Err(Error::invalid(fault));
    }
    Ok(())
}

/// Refuses NaN and infinity, naming the argument.
pub fn finite(name: &str, value: f64) -> Result<f64> {
    if !value.is_finite() {
        return Err(Error::invalid(format!("{name} is not a finite number")));
    }
    Ok(value)
}
