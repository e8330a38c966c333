//! The kinds that reasons fall into.

use serde::{Deserialize, Serialize};

/// What the caller can do about an [`Error`](crate::error::Error).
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
