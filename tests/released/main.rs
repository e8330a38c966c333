//! What was released keeps working. `README.md` in this folder explains the frozen copies.

#[path = "../support/mod.rs"]
mod support;

mod command_lines;
mod programs;
mod variables;

/// The frozen copy of the first release.
const RELEASE: &str = "tests/released/0.1.0";
