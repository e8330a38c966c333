//! What `docs/internals/safety.md` promises. Most tests run a scenario of `c-tests/safety/` in a real host.

#[path = "../support/mod.rs"]
mod support;

mod builtin;
mod cache;
mod confinement;
mod encoding;
mod faults;
mod forwarding;
mod fuzz;
mod host;
mod in_place;
mod oclgrind;
mod pages;
mod processes;
mod scenario;
mod served;
