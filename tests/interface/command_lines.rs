//! The commands, their flags and exit statuses, and the stable words of the log.

use crate::support::hosts::{built, hosts, logging, succeed, words};
use std::process::Command;

/// Names that `warm` takes.
const WARM_OPERATIONS: &str = "blur composite contrast contrast-stretch convolve convolve-rectangle despeckle \
    equalize function gaussian-blur grayscale local-contrast modulate motion-blur noise resize rotational-blur \
    sharpen unsharp wavelet-denoise";

/// Options of `convert`, and the name that each has in the log.
const LOG_NAMES: [(&str, &str); 23] = [
    ("-blur 0x1", "blur"),
    ("-gaussian-blur 0x1", "gaussian-blur"),
    ("-sharpen 0x1", "sharpen"),
    ("-edge 1", "edge"),
    ("-morphology Convolve Sobel", "convolve"),
    ("-unsharp 0x1", "unsharp"),
    ("-motion-blur 0x1+30", "motion-blur"),
    ("-rotational-blur 5", "rotational-blur"),
    ("-local-contrast 10x10", "local-contrast"),
    ("-despeckle", "despeckle"),
    ("-wavelet-denoise 5%", "wavelet-denoise"),
    ("-resize 50%", "resize"),
    ("+noise Gaussian", "noise"),
    ("-contrast", "contrast"),
    ("-contrast-stretch 1%", "contrast-stretch"),
    ("-normalize", "normalize"),
    ("-equalize", "equalize"),
    ("-emboss 0x1", "emboss"),
    ("-function Polynomial 1,0", "function"),
    ("-brightness-contrast 5x5", "brightness-contrast"),
    ("-grayscale Average", "grayscale"),
    ("-modulate 110", "modulate"),
    ("( +clone ) -compose Multiply -composite", "composite"),
];

fn accel(arguments: &str) -> Command {
    let mut command = Command::new(built("magick-accel"));
    command.args(words(arguments));
    command
}

#[test]
fn each_command_line_keeps_its_exit_status() {
    let host = hosts()[0].path();
    let host = host.display();
    for (arguments, status) in [
        ("--version".into(), 0),
        ("-V".into(), 0),
        ("--help".into(), 0),
        ("help run".into(), 0),
        ("run true".into(), 0),
        ("run -- sh -c 'exit 9'".into(), 9),
        ("run /etc/passwd".into(), 126),
        ("run /no/such/program".into(), 127),
        (format!("doctor --host {host} --host {host}"), 0),
        ("doctor --host /bin/true".into(), 1),
        (format!("warm --all-layouts --host {host} noise"), 0),
        ("warm --pixels u8x3 --pixels f32x4 --pixels u16x1 noise".into(), 0),
        ("warm --pixels u8x1 convolve-rectangle".into(), 0),
        // The names are checked before `--help` is seen.
        (format!("warm {WARM_OPERATIONS} --help"), 0),
        ("warm no-such-operation --help".into(), 2),
    ] {
        let output = accel(&arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{arguments}: {output:?}");
    }
}

#[test]
fn the_version_names_the_build() {
    let expected = format!("magick-accel {} (build {})\n", env!("CARGO_PKG_VERSION"), wire::BUILD);
    assert_eq!(String::from_utf8(succeed(&mut accel("--version")).stdout).unwrap(), expected);
}

#[test]
fn each_operation_keeps_its_name_in_the_log() {
    let host = hosts().iter().find(|host| host.is7()).unwrap();
    let mut command = accel("run");
    command.arg(host.path()).arg("-respect-parentheses").current_dir(host.inputs());
    for (options, _) in LOG_NAMES {
        command.args(words(&format!("( rgb.pam {options} )")));
    }
    command.args(words("-virtual-pixel random ( logo.pam -rotational-blur 5 ) null:"));
    let log = String::from_utf8(succeed(logging(&mut command)).stderr).unwrap();
    let expected = LOG_NAMES.map(|(_, name)| format!("magick-accel: {name} ran "));
    let expected = expected.into_iter().chain(["magick-accel: rotational-blur declined: ".into()]);
    let mut lines = log.lines();
    for start in expected {
        assert!(lines.any(|line| line.starts_with(&start)), "{start}: {log}");
    }
}
