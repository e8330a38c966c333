//! What is said during a call. The form is private to one build.
//!
//! | The client | The server |
//! |---|---|
//! | `Open` | `Welcome`: the device, by which the client decides whether the call pays |
//! | `Run` | `Ring`, once there is memory for the call |
//! | `Moved`, as it puts its inputs into the ring | `Moved`, as it takes them out |
//! | | `Progress`, and then `Computed` |
//! | `Moved`, as it takes the result out | `Moved`, as it puts that in |
//! | | `Done` |
//!
//! A self-check is one more `Run`. The server may say `Refused` in place of anything, and says `Waiting`
//! whenever it would otherwise be silent for long. A client cancels by closing the connection.

use admission::DeviceEstimate;
use base::error::Error;
use base::settings::{DEVICE_VARIABLES, DeviceChoice, Schedule};
use plans::{Options, Progress, Report, Sequence};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::time::Duration;

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    Open {
        device: DeviceChoice,
        /// Whether the server should start its driver, and have the client wait for that.
        waits: bool,
    },
    /// The client does this call itself, and the server should get ready for the next like it. No reply follows.
    Prepare(Task),
    Run {
        task: Task,
        /// A ring that the client still has from an earlier call.
        ring: Option<u64>,
        /// How long the call may be queued. With a limit, it does not wait for a compilation either.
        patience: Option<Duration>,
    },
    /// The client has now moved this many [pieces](crate::pieces) into the ring, or out of it.
    Moved(usize),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Task {
    pub sequence: Sequence,
    pub options: Options,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Welcome(Welcome),
    Waiting,
    /// The number of the ring to use: the one that the client has, or else a new one, whose file comes with the
    /// message.
    Ring(u64),
    Moved(usize),
    Progress(Progress),
    Computed,
    Done(Report),
    /// The call needs a compilation, which has been begun.
    NotReady,
    Refused(Error),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Welcome {
    /// The device that this connection's calls run on, unless the driver has not started yet.
    pub device: Option<ServedDevice>,
    /// The schedule that the server's own settings force, where the client's force none.
    pub schedule: Option<Schedule>,
    /// The server's [`device_variables`].
    pub variables: Vec<Option<OsString>>,
    /// Whether `magick-accel run` started the server. Its `variables` are then those of one command, and were not
    /// chosen for all clients.
    pub is_on_demand: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ServedDevice {
    pub estimate: DeviceEstimate,
    /// The key and the slowdown of each program that is built.
    pub programs: Vec<(u64, f64)>,
    /// The most bytes of images that one call may have.
    pub most_bytes: usize,
}

/// This process's values of the variables that decide which devices there are.
pub fn device_variables() -> Vec<Option<OsString>> {
    DEVICE_VARIABLES.map(std::env::var_os).into()
}
