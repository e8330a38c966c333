//! What users' programs and scripts rely on: exported names, command lines, variables, ids and installed paths. A
//! release promises these, so add to the lists here, and never change an entry. `c-tests/*_abi.c` pin the C signatures.

#[path = "../support/mod.rs"]
mod support;

mod command_lines;
mod declines;
mod examples;
mod exports;
mod paths;
mod variables;
