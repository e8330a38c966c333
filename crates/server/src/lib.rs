//! The process that owns the driver, and runs plans for others. `docs/server.md` describes it for users.
//!
//! [`serve`] gives each connection a thread, which starts in `session`. A `call` waits at the `lanes` of
//! a `station`, which is one device, and its pixels come and go in `streaming`.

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
