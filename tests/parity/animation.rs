//! The animation family: `-coalesce`, and the stages of `-layers Optimize`.
//!
//! A case leaves a list of images, so these tests compare whole files: every frame as MIFF, and then the GIF.

use crate::across::symbolic::make_symbolic;
use crate::support::hosts::{Host, host, hosts, succeed, words};
use crate::support::parity::assert_host_is_known;
use crate::support::sweep::{generator, pick};
use crate::support::ways::tests_default;
use fastrand::Rng;
use std::path::Path;
use std::process::Command;

const OPERATIONS: [&str; 3] = ["coalesce", "optimize-frames", "optimize-transparency"];
const STAGES: &str = "-coalesce -write FILE -layers OptimizeFrame -write FILE -layers OptimizeTransparency";

/// Frames that show parts of one picture, some of them changed a little. They have every disposal and every kind of alpha,
/// and lie inside the canvas and across its edges. Each then gets `options`.
fn animation(random: &mut Rng, options: &str) -> String {
    let (across, down) = (random.i32(4..40), random.i32(4..24));
    let mut frame = |_| {
        let (width, height) = (random.i32(2..across + 3), random.i32(2..down + 3));
        let part = (width, height, random.i32(-1..across - 1), random.i32(-1..down - 1));
        let (width, height, x, y) = pick(random, &[part, part, (across, down, 0, 0)]);
        let change = pick(random, &["", "", "-flop", "-evaluate Add 3%", "-evaluate Multiply 1.3"]);
        let alpha = pick(random, &["-alpha off", "-alpha off", "-channel A -threshold 50% +channel", ""]);
        let disposal = pick(random, &["None", "Undefined", "Background", "Previous"]);
        format!(
            "( mpr:picture -crop {width}x{height}+{}+{} {change} {alpha} {options} -repage {across}x{down}{x:+}{y:+} \
             -set dispose {disposal} -set delay {} )",
            x + 2,
            y + 2,
            random.u8(1..9)
        )
    };
    (0..6).map(&mut frame).collect::<Vec<_>>().join(" ")
}

/// Runs the cases in one process. Returns its log, and the files: each `FILE` of a case, and the MIFF of its result.
fn run(mut command: Command, cases: &[String]) -> (String, Vec<(usize, Vec<u8>)>) {
    let (folder, mut names) = (tempfile::tempdir().unwrap(), Vec::new());
    command.env("SOURCE_DATE_EPOCH", "1000000000");
    command
        .args(words("-respect-parenthesis noise.pam -crop 50x30+100+90 +repage -write mpr:picture +delete"));
    command.args(words("-define quantum:format=floating-point"));
    for (case, arguments) in cases.iter().enumerate() {
        for word in words(&format!("( {arguments} -depth 32 -write FILE ) -delete 0--1")) {
            let Some(format) = word.strip_prefix("FILE") else {
                command.arg(word);
                continue;
            };
            let path = folder.path().join(format!(
                "{}{}",
                names.len(),
                if format.is_empty() { ".miff" } else { format }
            ));
            command.arg(&path);
            names.push((case, path));
        }
    }
    let log = String::from_utf8(succeed(command.args(["xc:", "null:"])).stderr).unwrap();
    let lasting = |path: &Path| {
        let bytes = std::fs::read(path).unwrap();
        bytes
            .split(|&byte| byte == b'\n')
            .filter(|line| !line.starts_with(b"date:"))
            .collect::<Vec<_>>()
            .join(&b'\n')
    };
    (log, names.into_iter().map(|(case, path)| (case, lasting(&path))).collect())
}

/// Demands the host's own files, and returns our log.
fn assert_same(host: &Host, cases: &[String], variables: &[(&str, &str)]) -> String {
    let [(log, ours), (_, theirs)] = [host.preloaded(), host.plain()].map(|mut command| {
        command.envs(variables.iter().copied());
        run(command, cases)
    });
    assert_host_is_known(host, &log);
    for (ours, theirs) in ours.iter().zip(&theirs) {
        assert!(ours == theirs, "{}: a file differs for {}", host.name, cases[ours.0]);
    }
    log
}

fn count(log: &str, operation: &str) -> usize {
    log.matches(&format!("magick-accel: {operation} ran on ")).count()
}

/// Animations have no kernels, so only the default way tests them. A rebuilt host has no hooks.
fn stock_hosts() -> impl Iterator<Item = &'static Host> {
    hosts().iter().filter(|host| !host.rebuilt && tests_default())
}

#[test]
fn frames_of_every_kind() {
    let mut random = generator(71);
    let kinds = ["", "", "", "+dither -colors 60", "-colorspace Gray", "-colorspace HSL"];
    let fuzzes = ["0", "2%", "0", "10%", "70%"];
    let mut cases = Vec::new();
    for (kind, fuzz) in kinds.iter().cycle().zip(fuzzes.iter().cycle()).take(8) {
        let frames = animation(&mut random, kind);
        // The clone changes nothing, so it is cut down to a pixel outside the canvas.
        cases.push(format!("{frames} ( +clone ) {frames} -fuzz {fuzz} {STAGES} -write FILE -coalesce"));
        cases.push(format!("{frames} -fuzz {fuzz} -layers OptimizeTransparency"));
    }
    for host in stock_hosts() {
        let log = assert_same(host, &cases, &[]);
        assert_eq!(OPERATIONS.map(|name| count(&log, name)), [16, 8, 16], "{}: {log}", host.name);
    }
}

#[test]
fn cmyk_and_mixed_colourspaces() {
    let mut random = generator(72);
    let mixed =
        format!("{} ( mpr:picture -colorspace Gray -repage +1+1 ) mpr:picture", animation(&mut random, ""));
    let cases = [animation(&mut random, "-colorspace CMYK"), mixed]
        .map(|frames| format!("{frames} -fuzz 4% -layers OptimizeTransparency -write FILE -coalesce"));
    for host in stock_hosts() {
        let log = assert_same(host, &cases, &[]);
        assert_eq!(
            [OPERATIONS[0], OPERATIONS[2]].map(|name| count(&log, name)),
            [2; 2],
            "{}: {log}",
            host.name
        );
    }
}

/// Writes a GIF in which a sprite moves over a photo, with each disposal in turn.
fn write_gif(host: &Host, path: &Path, size: &str, copies: usize) {
    let frame = |(i, disposal)| {
        format!("( logo.pam -sample 30x20! -repage {size}+{}+{} -set dispose {disposal} )", 9 * i, 5 * i)
    };
    let sprites: Vec<_> =
        ["None", "Previous", "Background", "None"].into_iter().enumerate().map(frame).collect();
    let arguments = format!("( rgba.pam -sample {size}! ) {} +dither -colors 64", sprites.join(" "));
    succeed(host.plain().args(words(&arguments)).arg(path));
    let gif = std::fs::read(path).unwrap();
    // The frames begin at the first control block after the header and its palette, and end before the last byte.
    let start = 13 + (3 << ((gif[10] & 7) + 1));
    let start = start + gif[start..].windows(3).position(|bytes| bytes == b"\x21\xf9\x04").unwrap();
    let (frames, end) = gif[start..].split_at(gif.len() - start - 1);
    std::fs::write(path, [&gif[..start], &frames.repeat(copies), end].concat()).unwrap();
}

#[test]
fn gifs_also_on_a_host_that_is_linked_with_bsymbolic() {
    let folder = tempfile::tempdir().unwrap();
    let gif = folder.path().join("sprite.gif");
    write_gif(host(6), &gif, "64x48", 1);
    let cases = [
        "-coalesce -resize 50% -layers OptimizeFrame -layers OptimizeTransparency",
        "-background white -coalesce -thumbnail 40x30! -depth 8 -fuzz 5% -layers OptimizeTransparency",
        "+dither -layers Optimize -write FILE.gif",
    ];
    let cases = cases.map(|options| format!("{} {options}", gif.display()));
    for stock in stock_hosts() {
        let is_symbolic = stock.name == host(6).name;
        is_symbolic.then(|| make_symbolic(stock, folder.path()));
        let path = is_symbolic.then(|| ("LD_LIBRARY_PATH", folder.path().to_str().unwrap()));
        let log = assert_same(stock, &cases, path.as_slice());
        assert_eq!(OPERATIONS.map(|name| count(&log, name)), [3, 2, 3], "{}: {log}", stock.name);
    }
}

/// No one of these frames would be worth a look, let alone a self-check.
#[test]
fn many_small_frames_pay_together() {
    let folder = tempfile::tempdir().unwrap();
    let gif = folder.path().join("sprite.gif");
    write_gif(host(6), &gif, "64x48", 80);
    for (i, host) in stock_hosts().enumerate() {
        let cache = folder.path().join(i.to_string());
        let mut command = host.preloaded();
        command.env("MAGICK_ACCEL", "auto").env("XDG_CACHE_HOME", cache).arg(&gif);
        let log = succeed(command.args(words(&STAGES.replace("-write FILE", ""))).arg("null:")).stderr;
        let log = String::from_utf8(log).unwrap();
        assert_eq!(OPERATIONS.map(|name| count(&log, name)), [1; 3], "{}: {log}", host.name);
        assert_eq!(log.lines().count(), 3, "{}: {log}", host.name);
    }
}

#[test]
fn frames_in_files() {
    // The first frame is cleared while its pixels are shared.
    let frames = "( mpr:picture -set dispose Background ) ( mpr:picture -flop -crop 20x9+5+7 ) ( mpr:picture -alpha off )";
    let limited = |limits: &str| [format!("{limits} {frames} {STAGES}")];
    let unchecked = [("MAGICK_ACCEL_TEST_UNCHECKED", "1")];
    for host in stock_hosts() {
        let log = assert_same(host, &limited("-limit memory 0"), &unchecked);
        assert_eq!(OPERATIONS.map(|name| count(&log, name)), [1; 3], "{}: {log}", host.name);
        let log = assert_same(host, &limited("-limit memory 0 -limit map 0"), &unchecked);
        assert_eq!(OPERATIONS.map(|name| count(&log, name)), [1, 0, 1], "{}: {log}", host.name);
        assert!(log.contains("would try disposals out on disk"), "{}: {log}", host.name);
    }
}

#[test]
fn what_cannot_be_matched_declines() {
    let cases = [
        ("( mpr:picture -repage +99+0 ) -coalesce", "coalesce declined: a frame lies wholly to one side"),
        (
            "( +clone -set webp:mux-blend AtopPreviousAlphaBlend ) -coalesce",
            "coalesce declined: a frame has WebP's",
        ),
        (
            "( +clone -flop ) -repage 60x40 -layers OptimizeFrame",
            "optimize-frames declined: the frames do not all fill",
        ),
    ];
    for host in stock_hosts() {
        let log = assert_same(host, &cases.map(|case| format!("mpr:picture -repage 50x30 {}", case.0)), &[]);
        cases.iter().for_each(|case| assert!(log.contains(case.1), "{}: {log}", host.name));
    }
}

#[test]
fn a_switched_off_alpha_stays_out_of_the_canvas() {
    for host in stock_hosts().filter(|host| host.is7()) {
        let log =
            assert_same(host, &["mpr:picture -alpha deactivate -repage 50x30+9+6 -coalesce".into()], &[]);
        assert_eq!(count(&log, "composite"), 1, "{}: {log}", host.name);
    }
}

/// The limits leave room for the canvas, but not for giving it an alpha.
#[test]
fn a_canvas_whose_pixels_are_lost_gives_the_hosts_error() {
    let (host, mut failures) = (host(7), 0);
    for disk in (40..110).step_by(7).filter(|_| tests_default()) {
        let case = format!(
            "-size 50x30 xc:red xc:blue -set dispose previous -limit memory 0 -limit map 0 -limit disk {disk}KB -coalesce rgba:-"
        );
        let [ours, theirs] = [host.preloaded(), host.plain()].map(|mut command| {
            command.env("MAGICK_ACCEL_TEST_UNCHECKED", "1").args(words(&case)).output().unwrap()
        });
        assert_eq!((ours.status, ours.stdout), (theirs.status, theirs.stdout), "{case}");
        failures += String::from_utf8_lossy(&ours.stderr).matches("composite failed").count();
    }
    assert!(failures > 0 || !tests_default());
}
