//! What `docs/safety.md` promises. Most tests run a scenario of `c-tests/safety/` in a real host.

#[path = "../support/mod.rs"]
mod support;

mod cache;
mod encoding;
mod faults;
mod fuzz;
mod host;
mod oclgrind;
mod pages;
mod processes;
mod scenario;
mod served;
