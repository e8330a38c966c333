//! Why a call did not run.

pub use crate::declines::{Kind, Reason};

use crate::declines::HOLE;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A [`Reason`] for programs, and a text for people.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error {
    pub kind: Kind,
    reason: Reason,
    cause: Reason,
    text: Cow<'static, str>,
}

impl From<Reason> for Error {
    /// This does not allocate. A reason whose text has holes needs [`Reason::with`] instead.
    fn from(reason: Reason) -> Self {
        debug_assert!(!reason.text().contains(HOLE), "{reason:?} has holes to fill");
        Self::worded(reason, reason.text().into())
    }
}

impl Reason {
    /// The error for this reason, with `parts` in the holes of its text, in order.
    pub fn with(self, parts: &[&dyn fmt::Display]) -> Error {
        debug_assert_eq!(self.text().matches(HOLE).count(), parts.len(), "the holes of {self:?}");
        let (mut text, mut parts) = (String::new(), parts.iter());
        for piece in self.text().split(HOLE) {
            text.push_str(piece);
            text.extend(parts.next().map(ToString::to_string));
        }
        Error::worded(self, text.into())
    }

    /// The error for this reason, whose text has one hole, for the error that led to it.
    pub fn caused_by(self, error: &Error) -> Error {
        Error { cause: error.cause, ..self.with(&[error]) }
    }
}

impl Error {
    /// The error for a wrong argument, which `fault` names.
    pub fn invalid(fault: impl Into<Cow<'static, str>>) -> Self {
        Self::worded(Reason::InvalidArgument, fault.into())
    }

    /// The error for `reason`, from words that an earlier error with that reason had.
    pub fn worded(reason: Reason, text: Cow<'static, str>) -> Self {
        Self { kind: reason.kind(), reason, cause: reason, text }
    }

    /// The error for a caught panic, with the panic's text.
    pub(crate) fn from_panic(payload: &(dyn std::any::Any + Send)) -> Self {
        let text = (payload.downcast_ref::<&str>().copied())
            .or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        Reason::InternalError.with(&[&text.unwrap_or("panic")])
    }

    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// The reason that set this error off. Only [`Reason::caused_by`] makes it differ from [`Self::reason`].
    pub fn cause(&self) -> Reason {
        self.cause
    }

    /// The same error, where the caller has to act otherwise than its reason usually asks.
    pub fn with_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// The same error, with a text that says more.
    pub fn reworded(&self, text: String) -> Self {
        Self { text: text.into(), ..*self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::error::Error for Error {}

/// Declines with `reason` if `condition` holds.
pub fn decline_if(condition: bool, reason: Reason) -> Result<()> {
    if condition {
        return Err(reason.into());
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
