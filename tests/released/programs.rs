//! The release's C programs, headers, exported names and installed paths.

use crate::RELEASE;
use crate::support::hosts::{built, hosts, logging, succeed, words};
use std::fs;
use std::process::Command;

/// Each program, and the start of what it printed in the release.
const PROGRAMS: [(&str, &str); 6] = [
    ("example_blur", "the white dot is now 10\n"),
    ("example_chain", "the white dot is now 13\n"),
    ("example_devices", "magick-accel "),
    ("example_sobel", "beside the dot: 200 and -200\n"),
    ("pixels", ""),
    ("pixels_abi", ""),
];

fn compiler() -> Command {
    let mut command = Command::new("cc");
    command.args(words("-Wall -Wextra -Werror -ffp-contract=off")).arg(format!("-I{RELEASE}/include"));
    command
}

fn listed(file: &str) -> Vec<String> {
    let text = fs::read_to_string(format!("{RELEASE}/{file}")).unwrap();
    let lines: Vec<String> = text.lines().filter(|line| !line.starts_with('#')).map(String::from).collect();
    assert!(!lines.is_empty());
    lines
}

#[test]
fn its_programs_run_on_todays_library() {
    assert_eq!(fs::read_dir(format!("{RELEASE}/programs")).unwrap().count(), PROGRAMS.len());
    let (scratch, library) = (tempfile::tempdir().unwrap(), built("libmagick_accel.so.0"));
    let mut log = String::new();
    for (name, expected) in PROGRAMS {
        let program = scratch.path().join(name);
        let source = format!("{RELEASE}/programs/{name}.c");
        succeed(compiler().arg(source).arg(&library).args(["-lm", "-o"]).arg(&program));
        let mut run = Command::new(program);
        let output = succeed(logging(&mut run).env("LD_LIBRARY_PATH", library.parent().unwrap()));
        let printed = String::from_utf8(output.stdout).unwrap();
        assert!(
            printed.starts_with(expected) && printed.is_empty() == expected.is_empty(),
            "{name}: {printed}"
        );
        log += &String::from_utf8_lossy(&output.stderr);
    }
    for operation in ["blur", "resize", "convolve-rectangle", "copy"] {
        assert!(log.contains(&format!("magick-accel: {operation} ran ")), "{operation}: {log}");
    }
}

/// C refuses a second declaration of a function that differs from the first.
#[test]
fn its_module_functions_keep_their_signatures() {
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    let today = fs::canonicalize("include/magick_accel_module.h").unwrap();
    let both =
        format!("#include <magick_accel_module.h>\n#undef MAGICK_ACCEL_MODULE_H\n#include {today:?}\n");
    fs::write(&file, both).unwrap();
    let host = hosts().iter().find(|host| host.is7()).unwrap();
    succeed(compiler().arg("-fsyntax-only").args(host.flags("cflags")).arg(file.path()));
}

#[test]
fn its_names_are_still_exported() {
    let (library, hooks) = (listed("library.txt"), listed("hooks.txt"));
    for (file, names) in
        [("libmagick_accel.so", library.clone()), ("libmagick_accel_preload.so", [library, hooks].concat())]
    {
        let output = succeed(Command::new("nm").args(["-Dj", "--defined-only"]).arg(built(file))).stdout;
        let exported = String::from_utf8(output).unwrap();
        let lost: Vec<_> = names.iter().filter(|&name| !exported.lines().any(|line| line == name)).collect();
        assert!(lost.is_empty(), "{file} has lost {lost:?}");
    }
}

#[test]
fn its_paths_are_still_installed() {
    let (prefix, library) = (tempfile::tempdir().unwrap(), built("libmagick_accel.so"));
    let mut install = Command::new("packaging/install");
    install.arg("from").arg(library.parent().unwrap()).env_remove("DESTDIR");
    succeed(install.env("PREFIX", prefix.path()).env("LIBDIR", prefix.path().join("lib")));
    for path in listed("installed.txt") {
        assert!(prefix.path().join(&path).is_file(), "{path}");
    }
}
