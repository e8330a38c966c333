//! The process that owns the driver, and runs plans for others. `docs/guide/gpu.md` describes it for users.
//!
//! [`socket`] makes the socket, and [`serve`] takes connections on it until `life.rs` says that it is time to end.
//! Each connection gets a thread, which starts in `session.rs`. All threads share one `State`.
//!
//! The session asks `devices.rs` for a `Station`, which is one device that has started. A `Call` on it goes like
//! this:
//!
//! - It waits at the station's `Lanes` for memory, and makes the server's copies of its `Images`.
//! - It takes one of the station's `Rings`, through which `streaming.rs` brings the client's pixels in.
//! - It waits at the lanes for a turn on the device, and has the OpenCL executor run its plans.
//! - The result goes back through the ring.
//!
//! Each queue on the way is a `Gate`. A client that can do the work itself does not wait for a compiler: if the
//! station's `Readiness` lacks a program, the `Preparer` compiles it in the background for the next call.
//!
//! [`control`] is the client's side of `magick-accel status` and `stop`, and `status.rs` writes the text for the
//! first.

mod call;
mod client;
pub mod control;
mod devices;
mod gate;
mod images;
mod lanes;
mod life;
mod listening;
mod preparing;
mod readiness;
mod rings;
mod session;
pub mod socket;
mod state;
mod station;
mod status;
mod streaming;

pub use listening::serve;
pub use state::Config;
pub use status::Figures;
