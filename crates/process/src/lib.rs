//! Living in someone else's process: its signals, its exit, its forks, its limits and its libraries.
//!
//! OpenCL drivers install signal handlers, start threads, register exit handlers and abort when they run out of
//! something. This crate keeps all of that away from the host. It never calls OpenCL itself. `docs/internals/safety.md` states
//! the promises that it keeps.
//!
//! | To | Use |
//! |---|---|
//! | Call a driver that may hang | [`watchdog`], which runs the call on another thread and can give up on it |
//! | Share work among threads | [`threads`], whose threads get none of the host's [`signals`] |
//! | Keep a thread at work while the host runs | [`helper`] |
//! | Keep state in a `static` | [`PerProcess`], which the child of a `fork` starts afresh |
//! | Know whether the driver may still be used | [`lifecycle`], which [`fork`] and [`exit`] keep up to date, and [`inherited`] |
//! | Finish a call whose thread is being cancelled | [`cancelling`] |
//! | Check that there is room | [`rlimits`], which also asks [`cgroup`] |
//! | Find the function that a hook has replaced | [`forwarding`], helped by [`namesakes`] |
//! | Take over one library's calls of another | [`importers`] |
//! | Find libraries and symbols | [`loader`] and [`objects`] |
//! | Give a driver an environment variable | [`variables`] |
//! | Leave something for later processes | [`cache`] |
//! | Count a call for `magick-accel stats` | [`counts`] |
//! | Leave a record for `magick-accel profile` | [`trace`] |

mod activity;
pub mod cache;
pub mod cancelling;
pub mod cgroup;
pub mod counts;
pub mod exit;
pub mod fork;
pub mod forwarding;
pub mod helper;
pub mod importers;
pub mod inherited;
mod library;
pub mod lifecycle;
mod load;
pub mod loader;
pub mod namesakes;
pub mod objects;
mod per_process;
pub mod rlimits;
pub mod signals;
mod slots;
pub mod threads;
pub mod trace;
pub mod variables;
pub mod watchdog;

pub use per_process::{Identity, PerProcess};
