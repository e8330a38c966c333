//! `examples/thumbnail.c`, against the command that its opening comment gives.

use crate::geometry::ORIENTATIONS;
use crate::support::hosts::{built, host, hosts, logging, succeed, words};
use std::process::Command;
use tempfile::TempDir;

/// A folder with the example, a photo and a watermark.
fn prepared() -> TempDir {
    let folder = TempDir::new().unwrap();
    let mut compiler = Command::new("cc");
    compiler.args(words("-std=c99 -Wall -Wextra -Wpedantic -Werror -Iinclude examples/thumbnail.c"));
    succeed(compiler.arg(built("libmagick_accel.so.0")).arg("-o").arg(folder.path().join("thumbnail")));
    for (name, recipe) in [
        ("photo.pam", "-seed 5 -size 701x467 plasma:fractal -attenuate 0.5 +noise Gaussian -alpha off"),
        ("mark.pam", "rgba.pam -resize 90x60"),
    ] {
        succeed(host(6).plain().args(words(recipe)).args(["-depth", "8"]).arg(folder.path().join(name)));
    }
    folder
}

fn example(folder: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(folder.path().join("thumbnail"));
    command.current_dir(folder).args(words(arguments));
    command.env("LD_LIBRARY_PATH", built("libmagick_accel.so.0").parent().unwrap());
    command
}

#[test]
fn it_equals_a_q16_convert_in_every_orientation() {
    let folder = prepared();
    let q16: Vec<_> = hosts().iter().filter(|host| !host.hdri && !host.q8).collect();
    assert!(!q16.is_empty(), "no ImageMagick with Q16 and without HDRI");
    for (orientation, name) in ORIENTATIONS.into_iter().enumerate() {
        let mut command = example(&folder, &format!("photo.pam {orientation} mark.pam out.pam"));
        logging(&mut command);
        let log = String::from_utf8(succeed(&mut command).stderr).unwrap();
        // The lines before these are `maccel_warm`'s. Nothing is compiled, copied or declined after it.
        let calls = ["orient", "convert", "resize", "unsharp", "convert", "composite", "convert"];
        let lines: Vec<_> = log.lines().collect();
        for (line, call) in lines[lines.len() - calls.len()..].iter().zip(calls) {
            assert!(line.starts_with(&format!("magick-accel: {call} ran on ")), "{log}");
        }
        let ours = std::fs::read(folder.path().join("out.pam")).unwrap();
        for host in &q16 {
            let line = format!(
                "photo.pam -orient {name} -auto-orient -resize 320x320 -unsharp 0x0.75+0.75+0.008 \
                 mark.pam -gravity SouthEast -geometry +8+8 -composite pam:-"
            );
            let theirs = succeed(host.plain().current_dir(&folder).args(words(&line))).stdout;
            let differing = ours.iter().zip(&theirs).filter(|(ours, theirs)| ours != theirs).count();
            assert_eq!((ours.len(), differing), (theirs.len(), 0), "{} {name}", host.name);
        }
    }
    let quiet = succeed(example(&folder, "photo.pam 1 mark.pam out.pam").env_remove("MAGICK_ACCEL_LOG"));
    assert_eq!((quiet.stdout, quiet.stderr), (vec![], vec![]));
}

#[test]
fn it_says_what_is_wrong_with_its_input() {
    let folder = prepared();
    let header = |size, depth, most, kind| {
        format!("P7\n{size}DEPTH {depth}\nMAXVAL {most}\nTUPLTYPE {kind}\nENDHDR\n")
    };
    for (name, text) in [
        ("short.pam", header("WIDTH 4\nHEIGHT 4\n", 3, 255, "RGB")),
        ("deep.pam", header("WIDTH 4\nHEIGHT 4\n", 3, 65535, "RGB")),
        ("cmyk.pam", header("WIDTH 4\nHEIGHT 4\n", 4, 255, "CMYK")),
        ("negative.pam", header("WIDTH -4\nHEIGHT 4\n", 3, 255, "RGB")),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    for (arguments, complaint) in [
        ("", "usage: "),
        ("photo.pam 9 mark.pam out.pam", "9: not an EXIF orientation"),
        ("missing.pam 1 mark.pam out.pam", "missing.pam: No such file"),
        ("photo.pam 1 thumbnail out.pam", "thumbnail: not a PAM file"),
        ("short.pam 1 mark.pam out.pam", "short.pam: too few pixels"),
        ("deep.pam 1 mark.pam out.pam", "deep.pam: not 8-bit RGB"),
        ("cmyk.pam 1 mark.pam out.pam", "cmyk.pam: not 8-bit RGB"),
        ("negative.pam 1 mark.pam out.pam", "negative.pam: no usable width"),
        ("photo.pam 1 mark.pam out.pam", " off"),
    ] {
        let output = example(&folder, arguments).env("MAGICK_ACCEL", "off").output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && said.contains(complaint), "{arguments}: {said}");
        assert!(!folder.path().join("out.pam").exists());
    }
}
