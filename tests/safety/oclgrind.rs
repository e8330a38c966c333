//! Every operation's kernels on Oclgrind, which reports each access out of bounds and each race.

use crate::scenario::host;
use crate::support::hosts::{succeed, words};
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

/// Oclgrind lacks some of the instructions that optimising, inlining and built-ins make.
const OPTIONS: &str = "-cl-opt-disable -Dalways_inline=noinline -D__builtin_elementwise_floor=floor";

/// `input` is cut to a size that no vector or work-group divides.
fn simulated(major: u32, input: &str, schedule: &str) -> Command {
    let mut command = host(major).preloaded();
    command.envs([
        ("OPENCL_DYLIB_PATH", "/usr/lib/oclgrind/liboclgrind-rt.so"),
        ("OCLGRIND_BUILD_OPTIONS", OPTIONS),
        // A cached program may have been built without those options.
        ("MAGICK_ACCEL_CACHE", "/dev/null"),
        ("OCLGRIND_DATA_RACES", "1"),
        ("OCLGRIND_CHECK_API", "1"),
        ("OCLGRIND_COMPUTE_UNITS", "3"),
        ("OCLGRIND_MAX_ERRORS", "10"),
        ("MAGICK_THREAD_LIMIT", "3"),
        ("MAGICK_ACCEL_SCHEDULE", schedule),
        // Under a cap, buffers have exactly the size asked for.
        ("MAGICK_ACCEL_MEMORY", "64m"),
    ]);
    command.args(words(&format!("-respect-parentheses {input} -sample 35x11!")));
    command
}

fn simulate(major: u32, input: &str, schedule: &str) {
    let mut command = simulated(major, input, schedule);
    for (_, options) in CASES {
        command.args(words(&format!("( -clone 0 {options} +repage ) +delete")));
    }
    let log = String::from_utf8_lossy(&succeed(command.arg("null:")).stderr).into_owned();
    let is_chatter = |line: &str| line.ends_with(" generated.") || line.contains("option has been replaced");
    let lines: Vec<_> = log.lines().filter(|line| !is_chatter(line)).collect();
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
