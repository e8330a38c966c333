//! Noise cannot match sample for sample. Our seeds are fresh in every run, so each statistical
//! bound here is one that the right distribution passes all but once in a billion times.

use crate::direct;
use crate::support::hosts::{Host, built, hosts, logging, succeed, words};
use crate::support::parity::Suite;
use crate::support::picture::{self, Picture};
use crate::support::schedules::everywhere;
use crate::support::sweep::{LAYOUTS, sweep};
use crate::support::ways::{LOW_BANDS, Way, builtin_ways, opencl_ways};
use plans::image::{Format, Sample, Shape};
use plans::ops::noise::add::{Distribution, Noise};
use plans::per_pixel::PerPixel;
use std::collections::HashSet;
use std::process::Command;

const KINDS: [&str; 7] =
    ["Uniform", "Gaussian", "Multiplicative", "Impulse", "Laplacian", "Poisson", "Random"];

/// Each case's samples, in steps of 65535, and what was printed.
fn results(host: &Host, mut command: Command, cases: &[String]) -> (Vec<Vec<f64>>, String) {
    let folder = tempfile::tempdir().unwrap();
    let stem = |i: usize| folder.path().join(i.to_string());
    command.arg("-respect-parenthesis");
    for (i, case) in cases.iter().enumerate() {
        command.arg("(").args(words(case)).args(picture::dump(&stem(i))).args([")", "+delete"]);
    }
    let log = String::from_utf8(succeed(command.args(["xc:", "null:"])).stderr).unwrap();
    let steps = |i| Picture::read(host, &stem(i)).samples().iter().map(|sample| sample * 65535.0).collect();
    ((0..cases.len()).map(steps).collect(), log)
}

/// The results of a process on each way, in which every case ran on the device, in bands.
fn ours(host: &Host, cases: &[String]) -> Vec<Vec<Vec<f64>>> {
    let run = |way: &Way| {
        let mut command = way.command(host);
        command
            .env("MAGICK_ACCEL_MEMORY", if host.q8 { "100k" } else { "200k" })
            .envs(way.is_builtin().then_some(LOW_BANDS));
        let (results, log) = results(host, command, cases);
        let ran = log.lines().filter(|line| line.contains("noise ran") && !line.contains("bands: 1,"));
        assert_eq!(ran.count(), cases.len(), "{}: {log}", host.name);
        way.assert_taken(&log);
        results
    };
    [builtin_ways(), opencl_ways(&[], false)].concat().iter().map(run).collect()
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// How two sets of samples differ in distribution, if they do.
fn disagreement(ours: &[f64], theirs: &[f64]) -> Option<String> {
    assert_eq!(ours.len(), theirs.len());
    let count = ours.len() as f64;
    let centre = mean(theirs.iter().copied());
    for power in [1, 2] {
        let [(a, a_variance), (b, b_variance)] = [ours, theirs].map(|samples| {
            let moment = |power| mean(samples.iter().map(|sample| (sample - centre).powi(power)));
            (moment(power), moment(2 * power) - moment(power).powi(2))
        });
        let close = (a - b).abs() <= 6.5 * ((a_variance + b_variance) / count).sqrt();
        if !close {
            return Some(format!("moment {power} is {a} for {b}"));
        }
    }
    // Kolmogorov and Smirnov's distance, where samples a step apart count as equal.
    let [ours, theirs] = [ours, theirs].map(|samples| {
        let mut counts = vec![0i64; 3 << 16];
        samples.iter().for_each(|sample| counts[((sample + 65536.5) as usize).min((3 << 16) - 1)] += 1);
        (1..counts.len()).for_each(|i| counts[i] += counts[i - 1]);
        counts
    });
    let lead = |a: &[i64], b: &[i64]| a.iter().zip(&b[1..]).map(|(a, b)| a - b).max().unwrap();
    let distance = lead(&ours, &theirs).max(lead(&theirs, &ours)) as f64 / count;
    (distance > 3.3 * (2.0 / count).sqrt()).then(|| format!("the distance is {distance}"))
}

#[test]
fn each_distribution_is_the_hosts() {
    let case = |level: u32, attenuate: f64, kind: &str| {
        let flat = format!("rgb.pam -sample 200x200! -evaluate Set {level}%");
        format!("{flat} -attenuate {attenuate} +noise {kind}")
    };
    let mut cases: Vec<_> =
        KINDS.iter().flat_map(|kind| [case(50, 1.0, kind), case(15, 2.5, kind)]).collect();
    // The first has a mean that is drawn in several pieces.
    cases.extend([case(70, 12.0, "Poisson"), case(90, 0.3, "Poisson")]);
    for host in hosts() {
        let theirs = results(host, host.plain(), &cases).0;
        for results in ours(host, &cases) {
            for ((ours, theirs), case) in results.iter().zip(&theirs).zip(&cases) {
                assert_eq!(disagreement(ours, theirs), None, "{}: {case}", host.name);
            }
        }
        assert!(disagreement(&theirs[2], &theirs[8]).is_some(), "Gaussian noise passes for Laplacian");
    }
}

#[test]
fn nothing_repeats_across_rows_bands_channels_calls_or_processes() {
    let cases = vec!["rgba.pam -sample 257x130! -channel RGBA +noise Random".to_owned(); 2];
    for host in hosts() {
        // Each call of `ours` starts a process for each way.
        let images = [ours(host, &cases), ours(host, &cases)].concat().concat();
        let planes: Vec<Vec<f64>> = (images.iter())
            .flat_map(|image| (0..4).map(|c| image.iter().skip(c).step_by(4).copied().collect()))
            .collect();
        let mut runs = HashSet::new();
        for run in planes.iter().flat_map(|plane| plane.windows(6)) {
            let run = run.iter().fold(0u128, |bits, &sample| bits << 16 | sample as u128);
            assert!(runs.insert(run), "{}: {run:x} repeats", host.name);
        }
        let correlated = |a: &[f64], b: &[f64]| {
            let products = a.iter().zip(b).map(|(a, b)| (a / 65535.0 - 0.5) * (b / 65535.0 - 0.5));
            (12.0 * mean(products)).abs() > 7.0 / (a.len() as f64).sqrt()
        };
        for (i, plane) in planes.iter().enumerate() {
            assert!(correlated(plane, plane));
            assert!(!planes[..i].iter().any(|other| correlated(plane, other)), "{}", host.name);
            for shift in [1, 2, 8, 32, 256, 257, 258, 8 * 257] {
                assert!(!correlated(plane, &plane[shift..]), "{}: at a distance of {shift}", host.name);
            }
        }
    }
}

const FORKS: &str = r#"
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
int main(void) {
    MagickCoreGenesis("forks", MagickFalse);
    ExceptionInfo *exception = AcquireExceptionInfo();
    const unsigned char black[16] = {0};
    Image *image = ConstituteImage(4, 1, "RGBA", CharPixel, black, exception);
    const pid_t child = fork();
    if (child) wait(NULL);
    Image *noisy = AddNoiseImage(image, RandomNoise, ATTENUATE exception);
    unsigned short samples[12];
    ExportImagePixels(noisy, 0, 0, 4, 1, "RGB", ShortPixel, samples, exception);
    for (int i = 0; i < 12; i++) printf("%u%c", samples[i], i < 11 ? ' ' : '\n');
    return 0;
}
"#;

#[test]
fn a_forked_child_has_noise_of_its_own() {
    for host in hosts() {
        let folder = tempfile::tempdir().unwrap();
        let (source, program) = (folder.path().join("forks.c"), folder.path().join("forks"));
        let (headers, attenuate) = if host.is7() { ("MagickCore", "1.0,") } else { ("magick", "") };
        let text = format!("#include <{headers}/MagickCore.h>\n#define ATTENUATE {attenuate}{FORKS}");
        std::fs::write(&source, text).unwrap();
        let mut compile = Command::new("cc");
        compile.args(["-Wall", "-Wextra", "-Werror"]).args(host.flags("cflags")).arg(source);
        succeed(compile.args(host.flags("libs")).arg("-o").arg(&program));
        let mut command = Command::new(program);
        let output = succeed(logging(&mut command).env("LD_PRELOAD", built("libmagick_accel_preload.so")));
        let [printed, log] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(log.matches("noise ran").count(), 2, "{}: {log}", host.name);
        assert_eq!(printed.lines().collect::<HashSet<_>>().len(), 2, "{}: {printed}", host.name);
    }
}

/// Some attenuations leave nothing to chance, so channels and side effects can be compared exactly.
#[test]
fn channels_and_side_effects() {
    let certain =
        ["-attenuate 20 +noise Impulse", "-attenuate 0 +noise Gaussian", "-attenuate 0 +noise Random"];
    let mut cases = sweep(7, 54, 1, |random| certain[random.usize(..3)].into());
    for channels in ["R", "GB", "RGBA"] {
        cases.extend(
            LAYOUTS.map(|layout| format!("{layout} -crop 9x5+99+99 -channel {channels} {}", certain[0])),
        );
    }
    cases.push(format!("gray.pam -type Grayscale {}", certain[1]));
    cases.push(format!("rgb.pam -evaluate Subtract 50% {}", certain[1]));
    cases.push(format!("rgb.pam -set colorspace Gray {}", certain[1]));
    Suite::new("noise", cases).assert_exact();
}

#[test]
fn gray_stays_gray() {
    let cases = ["gray.pam +noise Gaussian -set colorspace sRGB -type TrueColor".to_owned()];
    for host in hosts() {
        for image in ours(host, &cases).concat() {
            // ImageMagick 6 has an opacity too.
            let channels = if host.is7() { 3 } else { 4 };
            assert_eq!(image.len(), 331 * 277 * channels);
            assert!(
                image.chunks(channels).all(|pixel| pixel[0] == pixel[1] && pixel[0] == pixel[2]),
                "{}",
                host.name
            );
        }
    }
}

#[test]
fn a_seed_or_an_absurd_attenuation_declines() {
    Suite::new("noise", KINDS.map(|kind| format!("-seed 5 logo.pam +noise {kind}"))).assert_declines("seed");
    Suite::new("noise", ["logo.pam -attenuate 1e9 +noise Impulse"]).assert_declines("attenuate is over");
}

#[test]
fn an_explicit_seed_keys_threefry() {
    everywhere(Some("gpu"), &[], || {
        let noise = |seed| {
            let shape = Shape::new(21, 5, Format::new(Sample::F32, 1, 1, false)).unwrap();
            let noise = Noise { distribution: Distribution::Random, attenuate: 1.0, seed, gray: false };
            direct::run(PerPixel::new(shape, noise).unwrap(), &[0f32; 105])
        };
        // The generator's published first word for a key and a counter of zero.
        assert_eq!(noise(0)[0], 0x6b20_0159 as f32 / 2f32.powi(31));
        assert_eq!(noise(7), noise(7));
        for other in [6, 7 | 1 << 63] {
            assert!(noise(7).iter().zip(noise(other)).all(|(a, b)| *a != b));
        }
    });
}
