//! What `docs/guide/gpu.md` promises. The parity suites also run through a server, and `tests/safety/served.rs`
//! has the clients that fork or close their descriptors.

#[path = "../support/mod.rs"]
mod support;

mod client;
mod commands;
mod faults;
mod job;
mod on_demand;
mod php_fpm;
mod routes;
mod sharing;
mod strangers;
