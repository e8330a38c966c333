//! Every operation's kernels on Oclgrind, which reports each access out of bounds and each race.

use crate::scenario::host;
use crate::support::hosts::{succeed, words};
use crate::support::oclgrind::{self, OPTIONS, SETTINGS};
use std::process::Command;

/// Each case's name in the log, and its options.
const CASES: [(&str, &str); 25] = [
    ("blur", "-blur 0x1"),
    ("blur", "-virtual-pixel mirror -blur 14x5"),
    ("gaussian-blur", "-gaussian-blur 1x1"),
    ("convolve", "-virtual-pixel black -morphology Convolve '4x2+3+0: 1,nan,2,3 4,5,6,7'"),
    ("unsharp", "-unsharp 1x1"),
    ("motion-blur", "-motion-blur 0x1+30"),
    ("rotational-blur", "-rotational-blur 10"),
    ("local-contrast", "-local-contrast 100x30"),
    ("resize", "-resize 40%"),
    ("resize", "-resize 130x170%"),
    ("despeckle", "-crop 5x4+0+0 -despeckle"),
    ("wavelet-denoise", "-sample 33x32! -wavelet-denoise 5%"),
    ("noise", "+noise Gaussian"),
    ("noise", "+noise Poisson"),
    ("composite", "( +clone -crop 9x5+0+0 +repage ) -geometry +30+7 -compose Over -composite"),
    ("composite", "( +clone -flip ) -geometry -3-2 -compose Multiply -composite"),
    ("contrast", "-contrast"),
    ("modulate", "-modulate 110,80,120"),
    ("function", "-function Polynomial 0.5,0.1"),
    ("function", "-function Sinusoid 3,90"),
    ("grayscale", "-grayscale Rec709Luminance"),
    ("equalize", "-equalize"),
    ("contrast-stretch", "-contrast-stretch 2%x1%"),
    ("blur", "-crop 1x1+0+0 -blur 0x1"),
    ("resize", "-crop 1x1+0+0 -resize 3x2!"),
];

/// `input` is cut to a size that no vector or work-group divides.
fn simulated(major: u32, input: &str, schedule: &str) -> Command {
    let mut command = host(major).preloaded();
    command.envs(SETTINGS).envs([("MAGICK_THREAD_LIMIT", "3"), ("MAGICK_ACCEL_SCHEDULE", schedule)]);
    command.args(words(&format!("-respect-parentheses {input} -sample 35x11!")));
    command
}

fn simulate(major: u32, input: &str, schedule: &str) {
    let mut command = simulated(major, input, schedule);
    for (_, options) in CASES {
        command.args(words(&format!("( -clone 0 {options} +repage ) +delete")));
    }
    let log = String::from_utf8_lossy(&succeed(command.arg("null:")).stderr).into_owned();
    let lines: Vec<_> = oclgrind::lines(&log).collect();
    assert_eq!(lines.len(), CASES.len(), "{log}");
    for (line, (name, _)) in lines.into_iter().zip(CASES) {
        assert!(line.starts_with(&format!("magick-accel: {name} ran on Oclgrind")), "{log}");
    }
}

#[test]
fn the_cpu_schedule_on_three_floats() {
    simulate(7, "rgb.pam", "cpu");
}

#[test]
fn the_gpu_schedule_on_three_floats() {
    simulate(7, "rgb.pam", "gpu");
}

#[test]
fn the_cpu_schedule_on_integers_with_alpha() {
    simulate(6, "rgba.pam", "cpu");
}

#[test]
fn the_gpu_schedule_on_integers_with_alpha() {
    simulate(6, "rgba.pam", "gpu");
}

#[test]
fn a_kernel_that_strays_is_reported() {
    let mut command = simulated(7, "rgb.pam", "gpu");
    command.env("OCLGRIND_BUILD_OPTIONS", format!("{OPTIONS} -DCHANNELS=4"));
    let output = succeed(command.args(words("-function Polynomial 0.5,0.1 null:")));
    assert!(String::from_utf8_lossy(&output.stderr).contains("Invalid write"));
}
