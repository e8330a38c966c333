//! Programs in Ruby, Perl and C++ gain under `run` with no change. Each makes the same thumbnail, with the system's
//! ImageMagick.

use crate::support::hosts::{built, host, logging, root, succeed, words};
use crate::support::ways::BUILTIN;
use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

/// Checks that a client writes the same file under `run`, where the codecs and the operations are ours.
fn assert_gains(client: &[&Path]) {
    let folder = TempDir::new().unwrap();
    let [photo, theirs, ours] = ["photo.jpg", "theirs.jpg", "ours.jpg"].map(|name| folder.path().join(name));
    succeed(host(6).plain().args(words("rgb.pam -sample 1200x900!")).arg(&photo));

    let mut plain = Command::new(client[0]);
    succeed(plain.args(&client[1..]).args([&photo, &theirs]).env("OMP_WAIT_POLICY", "passive"));
    let mut run = Command::new(built("magick-accel"));
    run.arg("run").args(client).args([&photo, &ours]).env("OMP_WAIT_POLICY", "passive");
    let log = String::from_utf8(succeed(logging(&mut run)).stderr).unwrap();

    for name in ["jpeg-read", "resize", "unsharp", "jpeg-write"] {
        assert!(log.contains(&format!("magick-accel: {name}{BUILTIN}")), "{name}: {log}");
    }
    assert!(fs::read(ours).unwrap() == fs::read(theirs).unwrap(), "the files differ");
}

fn assert_script_gains(interpreter: &str, script: &str) {
    assert_gains(&[Path::new(interpreter), &root().join("tests/clients").join(script)]);
}

#[test]
fn ruby_mini_magick() {
    assert_script_gains("ruby", "thumbnail_mini_magick.rb");
}

#[test]
fn ruby_rmagick() {
    assert_script_gains("ruby", "thumbnail_rmagick.rb");
}

#[test]
fn perl_magick() {
    assert_script_gains("perl", "thumbnail.pl");
}

#[test]
fn magick_plus_plus() {
    let folder = TempDir::new().unwrap();
    let program = folder.path().join("thumbnail");
    let flags = succeed(Command::new("pkg-config").args(words("--cflags --libs Magick++-6.Q16"))).stdout;
    // ImageMagick's own headers do not pass these warnings.
    let flags = String::from_utf8(flags).unwrap().replace("-I/", "-isystem /");
    let arguments = words(&format!("-Wall -Wextra -Werror tests/clients/thumbnail.cpp {flags} -o"));
    succeed(Command::new("c++").args(arguments).arg(&program));
    assert_gains(&[&program]);
}
