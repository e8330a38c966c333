//! Each operation under preload, against the same host's CPU result.

#[path = "../support/mod.rs"]
mod support;

mod convolve;
