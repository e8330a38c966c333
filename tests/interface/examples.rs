//! The programs in `examples/`, and the C test of the pixel API.

use crate::support::hosts::{built, logging, succeed, words};
use std::process::Command;

/// Each program, and the start of what it prints.
const PROGRAMS: [(&str, &str); 5] = [
    ("examples/blur.c", "the white dot is now 10\n"),
    ("examples/chain.c", "the white dot is now 13\n"),
    ("examples/devices.c", "magick-accel "),
    ("examples/sobel.c", "beside the dot: 200 and -200\n"),
    ("c-tests/pixels.c", ""),
];

#[test]
fn each_prints_its_answer_and_logs_its_calls() {
    let (scratch, library) = (tempfile::tempdir().unwrap(), built("libmagick_accel.so.0"));
    let (program, mut log) = (scratch.path().join("program"), String::new());
    for (source, expected) in PROGRAMS {
        let mut compile = Command::new("cc");
        compile.args(words("-Wall -Wextra -Werror -ffp-contract=off -Iinclude")).arg(source).arg(&library);
        succeed(compile.args(["-lm", "-o"]).arg(&program));
        let mut run = Command::new(&program);
        let output = succeed(logging(&mut run).env("LD_LIBRARY_PATH", library.parent().unwrap()));
        let printed = String::from_utf8(output.stdout).unwrap();
        assert!(
            printed.starts_with(expected) && printed.is_empty() == expected.is_empty(),
            "{source}: {printed}"
        );
        log += &String::from_utf8_lossy(&output.stderr);
    }
    for operation in ["blur", "resize", "convolve-rectangle", "copy"] {
        assert!(log.contains(&format!("magick-accel: {operation} ran ")), "{operation}: {log}");
    }
}
