//! Hosts and drivers that we have never seen, and the limits that a server runs under.

#[path = "../support/mod.rs"]
mod support;

mod doctor;
mod drivers;
mod job;
mod limits;
mod self_check;
