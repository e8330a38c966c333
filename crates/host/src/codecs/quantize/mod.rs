//! `quantize`: the host's functions that give an image a palette.
//!
//! The `quantize` crate has the arithmetic. Here is all that the host does around it, such as changing colourspaces, which
//! we have the host's own functions do.
//!
//! | Module | Job |
//! |---|---|
//! | `hooks` | The hooked functions, and their arguments |
//! | `admission` | Whether a call runs, and which self-checks it needs |
//! | `trials` | Those checks. They also find out which of the known `behaviours` the host has |
//! | `outer` | `SetImageType` and the like, for a host that hides their calls of the quantizer |
//! | `steps` | Quantizing and remapping |
//! | `look_ahead`, `gif` | Working ahead on the frames of a GIF that is being written |
//! | `recipe` | What a call's options mean for one image |
//! | `grays` | The host's special cases for gray images |
//! | `call` | A call, and making it with the host's code |

mod admission;
mod behaviours;
mod call;
mod gif;
mod grays;
mod hooks;
mod look_ahead;
mod outer;
mod recipe;
mod steps;
mod trials;

pub use call::Interception;
pub(super) use gif::register;
pub use hooks::{Function, answer};

use crate::names::QUANTIZE as NAME;
