//! Every descriptor's calls on Oclgrind, which reports each access out of bounds and each race.

use crate::support::hosts::{host, succeed, words};
use crate::support::oclgrind::{self, OPTIONS};
use crate::support::parity::{TRANSPOSING, bands};
use host::Descriptor;
use host::bindings::hooked;
use host::bindings::morphology::statistic::STATISTIC;
use host::bindings::noise::guided::OIL_PAINT;
use std::process::Command;

type Call = (&'static Descriptor, &'static str);

/// This takes the simulator half a minute, and the variant `-blur 14x5` runs the same kernels.
const TOO_SLOW: &str = "-blur 0x10";

/// Each operation's samples, and its variants too if they are asked for.
fn calls(major: u32, with_variants: bool) -> Vec<Call> {
    let of = |operation: &'static Descriptor| {
        let count = if with_variants { usize::MAX } else { operation.samples.len() };
        operation.all_options().take(count).map(move |options| (operation, options))
    };
    hooked()
        .filter(|operation| host(major).has(operation))
        .flat_map(of)
        .filter(|call| call.1 != TOO_SLOW)
        .collect()
}

fn simulated(major: u32, schedule: &str) -> Command {
    let mut command = host(major).preloaded();
    command
        .envs(oclgrind::settings())
        .envs([("MAGICK_THREAD_LIMIT", "3"), ("MAGICK_ACCEL_SCHEDULE", schedule)]);
    command
}

/// Makes each call on `input` at `size`, or at the least size that the operation takes. Checks that each
/// ran and that Oclgrind had no complaint, and returns how many bands each was cut into.
fn simulate(major: u32, mut command: Command, input: &str, size: [usize; 2], calls: &[Call]) -> Vec<usize> {
    // A blend leaves fractions in floats, which have kernels of their own.
    let sampling = if input == "rgb.pam" { "Bilinear" } else { "Integer" };
    command.arg("-respect-parentheses");
    for (operation, options) in calls {
        let [width, height] = size.map(|side| side.max(operation.least_side));
        command.args(words(&format!(
            "( {input} -interpolate {sampling} -interpolative-resize {width}x{height}! \
             -interpolate Bilinear {options} ) +delete"
        )));
    }
    let log = String::from_utf8_lossy(&succeed(command.args(["xc:", "null:"])).stderr).into_owned();
    let lines: Vec<_> = oclgrind::lines(&log).collect();
    assert_eq!(lines.len(), calls.len(), "{log}");
    for (line, (operation, _)) in lines.iter().zip(calls) {
        let name = host(major).log_name(operation.name);
        assert!(line.starts_with(&format!("magick-accel: {name} ran on Oclgrind")), "{line}\n{log}");
    }
    lines.into_iter().map(bands).collect()
}

/// No vector or work-group divides this size.
const ODD: [usize; 2] = [35, 5];

fn three_floats(schedule: &str) {
    simulate(7, simulated(7, schedule), "rgb.pam", ODD, &calls(7, true));
}

fn integers_with_alpha(schedule: &str) {
    simulate(6, simulated(6, schedule), "rgba.pam", ODD, &calls(6, true));
}

fn five_channels_of_cmyk(schedule: &str) {
    simulate(7, simulated(7, schedule), "cmyka.miff", [9, 7], &calls(7, false));
}

/// Each slab's buffers hold only the rows that its plan asks for in `source_rows`, so a kernel that reads
/// any other row is reported. The image is tall enough that those rows stop short of its far edge.
fn gray_in_bands(schedule: &str) {
    // The sample's shadow would take a quarter of the time. A narrower one has the same plans, and the blurs have
    // the longer taps.
    let (mut command, mut calls) = (simulated(7, schedule), calls(7, true));
    calls.iter_mut().find(|call| call.1.starts_with("-shadow ")).unwrap().1 = "-shadow 60x1+10+15";
    command.env("MAGICK_ACCEL_TEST_SLAB_ROWS", "17");
    for (bands, (_, options)) in simulate(7, command, "gray.pam", [7, 72], &calls).into_iter().zip(calls) {
        assert!(bands > 1 || TRANSPOSING.contains(&options), "{options}");
    }
}

macro_rules! on_both_schedules {
    ($($test:ident),*) => {
        mod cpu_schedule {
            $(#[test] #[ignore = "slow: it runs on Oclgrind"] fn $test() { super::$test("cpu") })*
        }
        mod gpu_schedule {
            $(#[test] #[ignore = "slow: it runs on Oclgrind"] fn $test() { super::$test("gpu") })*
        }
    };
}

on_both_schedules!(
    three_floats,
    integers_with_alpha,
    five_channels_of_cmyk,
    gray_in_bands,
    large_windows,
    one_pixel
);

/// These have kernels of their own, and would take too long on the other tests' images.
fn large_windows(schedule: &str) {
    let calls = [
        (&STATISTIC, "-statistic Nonpeak 1x2200"),
        (&STATISTIC, "-statistic Mode 1030x1"),
        (&OIL_PAINT, "-paint 4"),
    ];
    simulate(7, simulated(7, schedule), "gray.pam", [2, 2], &calls);
}

fn one_pixel(schedule: &str) {
    let is_chosen = |(_, options): &Call| ["-blur 0x1", "-filter Lanczos -resize 150%"].contains(options);
    let calls: Vec<_> = calls(7, true).into_iter().filter(is_chosen).collect();
    assert_eq!(simulate(7, simulated(7, schedule), "rgb.pam", [1, 1], &calls), [1, 1]);
}

#[test]
#[ignore = "slow: it runs on Oclgrind"]
fn a_kernel_that_strays_is_reported() {
    let mut command = simulated(7, "gpu");
    command.env("OCLGRIND_BUILD_OPTIONS", format!("{OPTIONS} -DCHANNELS=4"));
    let output = succeed(command.args(words(
        "rgb.pam -interpolate integer -interpolative-resize 35x11! -function Polynomial 0.5,0.1 null:",
    )));
    assert!(String::from_utf8_lossy(&output.stderr).contains("Invalid write"));
}
