//! What the integration tests share: the real hosts, and comparing their output.

#![allow(dead_code, reason = "each test binary uses a part")]

pub mod cache;
pub mod drivers;
pub mod hosts;
pub mod oclgrind;
pub mod parity;
pub mod picture;
pub mod rota;
pub mod schedules;
pub mod server;
pub mod sweep;
pub mod ways;
