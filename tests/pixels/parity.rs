//! Every operation against ImageMagick 7 on the same samples.
//!
//! The host works in floats, so it does not round between passes as an integer format does. The
//! parity tests hold the same kernels to the exact bar; these check what the pixel API adds.

use crate::images::{Buffer, PLACES, Place, Samples, channels, defaults, ok, range};
use crate::operations::{Ends, OFFSET, OPERATIONS, Operation};
use crate::support::hosts::{hosts, succeed, words};
use crate::support::schedules::everywhere;
use fastrand::Rng;
use magick_accel::pixels::*;
use std::process::Command;

const SIZE: (usize, usize) = (47, 38);

/// An operation, and the host's arguments for the same. `OVERLAY` stands for the overlay's file.
struct Case {
    operation: &'static Operation,
    host: String,
    numbers: Vec<f64>,
    constant: u32,
    size: (usize, usize),
    options: maccel_options,
    /// How many steps of the format a sample may be off.
    steps: f64,
}

fn case(name: &str, host: &str) -> Case {
    let operation = Operation::named(name);
    let (numbers, constant) = (operation.usual_numbers(), operation.usual_constant());
    Case { operation, host: host.into(), numbers, constant, size: SIZE, options: defaults(), steps: 1.0 }
}

fn case_with(name: &str, constant: u32, host: &str) -> Case {
    Case { constant, ..case(name, host) }
}

/// The header's constants with this prefix, by the host's names for them.
fn constants(prefix: &str) -> Vec<(String, u32)> {
    let constant = |line: &str| {
        let (name, value) = line.strip_prefix("#define MACCEL_")?.strip_prefix(prefix)?.split_once(' ')?;
        let name = name.replace("ROOT_MEAN_SQUARE", "RMS").replace("MEAN_SQUARE", "MS").replace('_', "");
        Some((name, value.parse().unwrap()))
    };
    let found: Vec<_> = include_str!("../../include/magick_accel.h").lines().filter_map(constant).collect();
    assert!(!found.is_empty());
    found
}

/// A case for each constant. `{}` in `host` stands for its name.
fn each_constant(name: &'static str, prefix: &str, host: &'static str) -> impl Iterator<Item = Case> {
    let cases = constants(prefix).into_iter();
    cases.map(move |(constant, value)| case_with(name, value, &host.replace("{}", &constant)))
}

fn neighbourhood_cases(format: maccel_format) -> Vec<Case> {
    let floats = format & MACCEL_F32 != 0;
    // The automatic width depends on the sample's depth, so 8 bits need a radius to match the host.
    let radius = if floats { 0.0 } else { 3.0 };
    let spread = |name, host: &str| {
        let mut case = case(name, &host.replace("{}", &radius.to_string()));
        case.numbers[0] = radius;
        case
    };
    let mirrored = maccel_options { border: MACCEL_BORDER_MIRROR, ..defaults() };
    let mut cases = vec![
        case("convolve", "-morphology Convolve 3x2+2+0:0.25,0.5,0,0.125,-0.25,0.375"),
        spread("blur", "-blur {}x1.5"),
        Case {
            options: maccel_options { channels: 0b101, ..defaults() },
            ..spread("blur", "-channel RB -blur {}x1.5")
        },
        Case { options: mirrored, ..spread("gaussian_blur", "-virtual-pixel Mirror -gaussian-blur {}x1.5") },
        spread("sharpen", "-sharpen {}x1.5"),
        Case {
            options: maccel_options { flags: MACCEL_NO_ALPHA_WEIGHTING, ..defaults() },
            ..case("edge", if floats { "-separate -edge 1 -combine" } else { "-edge 1" })
        },
        Case { options: mirrored, ..spread("motion_blur", "-virtual-pixel Mirror -motion-blur {}x2+25") },
        Case { options: mirrored, ..case("rotational_blur", "-virtual-pixel Mirror -rotational-blur 12") },
        Case { options: mirrored, ..case("local_contrast", "-virtual-pixel Mirror -local-contrast 45x30") },
        case("despeckle", "-despeckle"),
        case("wavelet_denoise", "-wavelet-denoise 6553.5x0.25"),
        match floats {
            true => case("unsharp_mask", "-unsharp 0x1+0.75+0.1"),
            // A rounded blur would fall on the other side of a threshold.
            false => Case { numbers: vec![3.0, 1.0, 0.5, 0.0], ..case("unsharp_mask", "-unsharp 3x1+0.5+0") },
        },
    ];
    for (name, filter) in constants("FILTER_") {
        let named = if filter == MACCEL_FILTER_DEFAULT { String::new() } else { format!("-filter {name}") };
        let size = [(20, 23), (61, 17)][filter as usize % 2];
        let host = format!("{named} -resize {}x{}!", size.0, size.1);
        // The rounding between the passes is amplified by the second one's negative lobes.
        cases.push(Case {
            size,
            steps: if floats { 1.0 } else { 1.5 },
            ..case_with("resize", filter, &host)
        });
    }
    cases
}

fn pixel_cases(format: maccel_format) -> Vec<Case> {
    let lay = |how: &str| format!("OVERLAY -geometry {:+}{:+} -compose {how} -composite", OFFSET.0, OFFSET.1);
    let mut cases = vec![
        case("contrast", "-contrast"),
        case_with("contrast", 1, "+contrast"),
        case("contrast_stretch", "-channel RGBA -contrast-stretch 5%x10%"),
        case("equalize", "-channel RGBA -equalize"),
        case("composite", &lay("Over")),
        case("blend", &lay("Blend -define compose:args=30x60")),
        case("dissolve", &lay("Dissolve -define compose:args=40x90 -define compose:clip-to-self=true")),
    ];
    cases.extend(each_constant("function", "FUNCTION_", "-function {} 0.75,0.25"));
    cases.extend(each_constant("modulate", "MODEL_", "-define modulate:colorspace={} -modulate 110,70,130"));
    cases.extend(each_constant("grayscale", "INTENSITY_", "-grayscale {} -set colorspace sRGB").map(
        |mut case| {
            // The host leaves this one in squared sample units.
            if case.constant == MACCEL_INTENSITY_MEAN_SQUARE {
                case.host += " -channel RGB -evaluate Divide 65535";
            }
            case
        },
    ));
    if format & MACCEL_ALPHA_LAST == 0 {
        // With alpha, these differ from release to release.
        cases.extend(
            constants("COMPOSE_").iter().map(|(name, value)| case_with("composite", *value, &lay(name))),
        );
    }
    if format & MACCEL_F32 != 0 {
        // Intensities of 8 bits fall into fewer bins than the host's.
        let normal = case_with("contrast_stretch", MACCEL_HISTOGRAM_INTENSITY, "-normalize");
        cases.push(Case { numbers: vec![0.02, 0.01], ..normal });
        cases.push(case_with("equalize", MACCEL_HISTOGRAM_INTENSITY, "-equalize"));
    }
    cases
}

/// Random samples from the middle of the range, so that no pass clips, that the host reads exactly.
fn picture(random: &mut Rng, (width, height): (usize, usize), format: maccel_format) -> Samples {
    let mut samples = Samples::random(random, width, height, format);
    for value in &mut samples.values {
        let middle = range(format) / 4.0 + *value / 2.0;
        *value = if format & MACCEL_F32 == 0 { middle.round() } else { (middle * 256.0).round() / 256.0 };
    }
    samples
}

/// From BGR to RGB, or back.
fn swapped(samples: &Samples) -> Samples {
    let values = samples.values.chunks(3).flat_map(|pixel| [pixel[2], pixel[1], pixel[0]]).collect();
    Samples { format: samples.format ^ MACCEL_BLUE_FIRST, values, ..*samples }
}

/// What the host makes of `source`. The result has this `size`.
fn host_result(arguments: &str, source: &Samples, overlay: &Samples, size: (usize, usize)) -> Samples {
    if source.format & MACCEL_BLUE_FIRST != 0 {
        return swapped(&host_result(arguments, &swapped(source), &swapped(overlay), size));
    }
    let host = hosts().iter().find(|host| host.is7() && host.hdri).expect("no ImageMagick 7 with HDRI");
    let (folder, format) = (tempfile::tempdir().unwrap(), source.format);
    let coder = match format & 0x1f {
        MACCEL_RGB => "rgb",
        MACCEL_RGBA => "rgba",
        MACCEL_GRAY => "gray",
        MACCEL_GRAYA => "graya",
        _ => "cmyka",
    };
    let [source, overlay] = [("source", source), ("overlay", overlay)].map(|(name, samples)| {
        let bytes = samples.values.iter().flat_map(|value| (value / range(format)).to_le_bytes());
        std::fs::write(folder.path().join(name), bytes.collect::<Vec<_>>()).unwrap();
        format!("-size {}x{} {coder}:{name}", samples.width, samples.height)
    });
    let raw = "-define quantum:format=floating-point -depth 64 -endian LSB";
    let line = format!("{raw} {source} {} +channel {raw} {coder}:-", arguments.replace("OVERLAY", &overlay));
    let output = succeed(Command::new(host.path()).current_dir(&folder).args(words(&line))).stdout;
    let stored = |&bytes| {
        let value = f64::from_le_bytes(bytes);
        if format & MACCEL_F32 == 0 { value.clamp(0.0, 1.0) * range(format) } else { value }
    };
    Samples {
        width: size.0,
        height: size.1,
        format,
        values: output.as_chunks().0.iter().map(stored).collect(),
    }
}

fn ours(case: &Case, source: &Samples, overlay: &Samples, turn: usize) -> Samples {
    let before = Samples::random(&mut Rng::with_seed(0), case.size.0, case.size.1, source.format);
    let [from, to, overlay] = [(source, turn), (&before, turn / 4), (overlay, turn / 2)]
        .map(|(samples, turn)| Buffer::new(samples, PLACES[turn % 4]));
    let ends = Ends { from: from.image.0, to: to.image.0, overlay: overlay.image.0, options: &case.options };
    ok(case.operation.call(ends, &case.numbers, case.constant));
    assert_eq!(&from.read(), source);
    to.read()
}

fn check(format: maccel_format, cases: Vec<Case>) {
    let mut random = Rng::with_seed(format.into());
    let (source, overlay) = (picture(&mut random, SIZE, format), picture(&mut random, (30, 33), format));
    let step = if format & MACCEL_F32 == 0 { 1.0 } else { 1.0 / 65535.0 };
    for (i, case) in cases.iter().enumerate() {
        let theirs = host_result(&case.host, &source, &overlay, case.size);
        // All wrapped in some way, and then all on the device.
        for turn in [i % 3 * 4 + i % 2, 15] {
            ours(case, &source, &overlay, turn).assert_near(&theirs, case.steps * step, &case.host);
        }
    }
}

fn all_cases(format: maccel_format) -> Vec<Case> {
    neighbourhood_cases(format).into_iter().chain(pixel_cases(format)).collect()
}

// Each format takes one schedule, since every pairing is a dozen more programs to compile.

#[test]
fn floats_with_alpha_match_the_host() {
    let format = MACCEL_F32 | MACCEL_RGBA;
    everywhere(Some("gpu"), &[], || check(format, all_cases(format)));
}

#[test]
fn bytes_match_the_host_in_either_order() {
    everywhere(Some("cpu"), &[], || {
        for format in [MACCEL_U8 | MACCEL_RGB, MACCEL_U8 | MACCEL_BGR] {
            check(format, all_cases(format));
        }
    });
}

#[test]
fn other_layouts_match_the_host() {
    everywhere(Some("cpu"), &[], || {
        for layout in [MACCEL_GRAY, MACCEL_RGBA, MACCEL_CMYKA] {
            let cases = vec![case("motion_blur", "-motion-blur 0x2+25"), case("sharpen", "-sharpen 0x1.5")];
            check(MACCEL_U16 | layout, cases);
        }
    });
}

#[test]
fn only_noise_has_no_exact_case() {
    let cases = all_cases(MACCEL_F32 | MACCEL_RGBA);
    let names = OPERATIONS.iter().map(|operation| operation.name);
    let missing: Vec<_> =
        names.filter(|&name| cases.iter().all(|case| case.operation.name != name)).collect();
    assert_eq!(missing, ["add_noise"]);
    let exported = include_str!("../../include/magick_accel.h").matches("maccel_image *destination").count();
    let tested_apart = ["copy", "convolve_rectangle", "convert", "orient", "crop", "pad"];
    assert_eq!(exported, OPERATIONS.len() + tested_apart.len());
}

#[test]
fn grayscale_can_drop_the_colours() {
    everywhere(Some("gpu"), &[], || {
        let source = picture(&mut Rng::with_seed(1), SIZE, MACCEL_F32 | MACCEL_RGBA);
        let values = source.values.chunks(4).flat_map(|p| [(p[0] + p[1] + p[2]) / 3.0, p[3]]).collect();
        let expected = Samples { format: MACCEL_F32 | MACCEL_GRAYA, values, ..source };
        let before = Samples::random(&mut Rng::with_seed(2), SIZE.0, SIZE.1, expected.format);
        let (from, to) = (Buffer::new(&source, Place::Device), Buffer::new(&before, Place::Strided));
        ok(unsafe { maccel_grayscale(from.image.0, to.image.0, MACCEL_INTENSITY_AVERAGE, &defaults()) });
        to.read().assert_near(&expected, 1e-7, "gray");
    });
}

fn check_noise(format: maccel_format) {
    let size = (120, 100);
    let source = Samples {
        values: vec![((range(format) * 0.4) as f32).into(); size.0 * size.1 * channels(format)],
        width: size.0,
        height: size.1,
        format,
    };
    let moments = |samples: &Samples| {
        let mean = |power| {
            let powers = samples.values.iter().map(|value| (value / range(format)).powi(power));
            powers.sum::<f64>() / samples.values.len() as f64
        };
        (mean(1), (mean(2) - mean(1).powi(2)).sqrt())
    };
    for case in each_constant("add_noise", "NOISE_", "-seed 1 +noise {}").map(|case| Case { size, ..case }) {
        let noisy = ours(&case, &source, &source, 0);
        assert_eq!(noisy, ours(&case, &source, &source, 15), "the same seed gave other noise");
        let (ours, theirs) = (moments(&noisy), moments(&host_result(&case.host, &source, &source, size)));
        // Rounding to whole numbers has a spread of its own.
        let rounding = if format & MACCEL_F32 == 0 { 1.0 / range(format) / 12f64.sqrt() } else { 0.0 };
        let theirs = (theirs.0, theirs.1.hypot(rounding));
        let near = (ours.0 - theirs.0).abs() < 0.04 * theirs.1 && (ours.1 / theirs.1 - 1.0).abs() < 0.06;
        assert!(near, "{}: mean and spread are {ours:?} for {theirs:?}", case.host);
    }
    let [first, second] = [1, 2].map(|seed| {
        let buffer = Buffer::new(&source, Place::Packed);
        ok(unsafe {
            maccel_add_noise(buffer.image.0, buffer.image.0, MACCEL_NOISE_RANDOM, 1.0, seed, &defaults())
        });
        buffer.read()
    });
    assert_ne!(first, second);
}

#[test]
fn noise_in_floats_has_the_hosts_mean_and_spread() {
    everywhere(Some("gpu"), &[], || check_noise(MACCEL_F32 | MACCEL_RGBA));
}

#[test]
fn noise_in_bytes_has_the_hosts_mean_and_spread() {
    everywhere(Some("cpu"), &[], || check_noise(MACCEL_U8 | MACCEL_RGB));
}
