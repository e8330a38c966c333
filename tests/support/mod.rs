//! What the integration tests share: the real hosts, and comparing their output.

#![allow(dead_code, reason = "each test binary uses a part")]

pub mod hosts;
pub mod miff;
pub mod oclgrind;
pub mod parity;
pub mod sweep;
