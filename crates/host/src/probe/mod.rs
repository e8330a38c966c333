//! Asking the host what a call does, by having it make that call on a small image.

#![forbid(unsafe_code)]

pub mod ramp;
pub mod rehearsal;
