//! What users' programs and scripts rely on: exported names, command lines, variables, ids, counts and installed paths. A
//! release promises these, so add to the lists here, and never change an entry. `c-tests/*_abi.c` pin the C signatures.

#[path = "../support/mod.rs"]
mod support;

mod command_lines;
mod declines;
mod examples;
mod exports;
mod job;
mod log_file;
mod manual;
mod paths;
mod skipping;
mod stats;
mod variables;
