//! The `magick-accel` command: `run`, `doctor` and `warm`, and the libraries of other languages under `run`.

#[path = "../support/mod.rs"]
mod support;

mod doctor;
mod languages;
mod run;
mod warm;

use std::path::Path;
use std::process::Command;
use support::hosts::{built, succeed, words};

const PRELOAD: &str = "libmagick_accel_preload.so";

fn accel(arguments: &str) -> Command {
    let mut command = Command::new(built("magick-accel"));
    command.args(words(arguments));
    command
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

/// A copy of the command in `folder`, with or without its library.
fn copy_to(folder: &Path, files: &[&str]) -> Command {
    // Not `fs::copy`: another test's child could inherit the open file, and make it too busy to run.
    succeed(Command::new("cp").args(files.iter().map(|file| built(file))).arg(folder));
    Command::new(folder.join("magick-accel"))
}

/// A shell writes it, for the reason in [`copy_to`].
fn write_script(path: &Path, lines: &str) {
    let write = r#"printf '#!/bin/sh\n%s\n' "$1" >"$0"; chmod +x "$0""#;
    succeed(Command::new("sh").args(["-c", write]).arg(path).arg(lines));
}
