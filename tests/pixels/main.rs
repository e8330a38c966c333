//! The pixel API, called as a C program calls it.

#![allow(clippy::undocumented_unsafe_blocks, reason = "each is a call of the API under its contract")]

#[path = "../support/mod.rs"]
mod support;

mod arguments;
mod convert;
mod convolve;
mod geometry;
mod images;
mod moving_arguments;
mod operations;
mod parity;
mod process;
mod properties;
mod rectangle;
mod sweeps;
mod thumbnail;
mod warm;
