//! Cropping, trimming, rolling and appending. Only larger images reach these.

use crate::support::hosts::{host, hosts, succeed, words};
use crate::support::parity::Suite;
use crate::support::sweep::LAYOUTS;

/// An image of every layout, of 662×554 pixels.
fn large() -> impl Iterator<Item = String> + Clone {
    LAYOUTS.iter().map(|layout| format!("{layout} -sample 200%"))
}

fn suite(operation: &'static str, cases: impl IntoIterator<Item = impl Into<String>>) -> Suite {
    Suite::new(operation, cases).preloaded()
}

#[test]
fn crop() {
    let areas = [
        "-crop 600x500+31+17",
        "-crop 900x900+5+9",
        "-crop 640x540-20-7",
        "-gravity center -crop 601x499+0+0",
        "-crop 0x500+8+3",
        "-repage 800x700+50+40 -crop 640x560+20+70",
        "-repage 800x700-50-40 -crop 640x560-20+3",
        "-repage 0x0+50+40 -crop 600x500+70+60",
        "-repage 700x0-9+4 -crop 600x500+10+10",
        "-channel R -shave 10x3 +channel",
    ];
    let cases =
        large().cycle().zip(areas.iter().cycle()).take(20).map(|(image, area)| format!("{image} {area}"));
    suite("crop", cases).assert_exact();
}

#[test]
fn trim() {
    let margins = [
        "-bordercolor white -border 9x20 -trim",
        "-bordercolor none -compose Copy -border 30x1 -repage +7+9 -trim",
        "-bordercolor gray50 -compose Copy -border 12 -fuzz 20% -trim",
        "-trim",
    ];
    let mut cases: Vec<_> =
        large().zip(margins.iter().cycle()).map(|(image, margin)| format!("{image} {margin}")).collect();
    // The fuzz decides how much of a gradient goes, and two corners that differ each rule their own sides.
    for fuzz in ["0", "1", "3%", "12%"] {
        cases.push(format!("-size 700x500 radial-gradient:red-white -fuzz {fuzz} -trim"));
        cases.push(format!("rgba.pam -sample 200% -fuzz {fuzz} -trim"));
    }
    cases.push("rgb.pam -sample 200% -background red -splice 20x9 -background blue -gravity SouthEast -splice 7x0 -trim".into());
    cases.push("-size 700x500 radial-gradient:red-white -colorspace HSL -fuzz 9% -trim".into());
    suite("trim", cases).assert_exact();
}

#[test]
fn a_trim_that_only_the_host_can_do_declines() {
    let trim = |case: &str| Suite::new("trim", [case]).preloaded();
    trim("-quiet -size 700x500 xc:red -trim").assert_declines("nothing to keep");
    trim("rgb.pam -sample 200% -define trim:percent-background=9% -trim").assert_declines("a trim: setting");
}

#[test]
fn roll() {
    let offsets = ["+1+0", "+0+1", "-40+277", "+700-1300", "+0+0", "+661+553", "+5-1"];
    let mut cases: Vec<_> = large()
        .zip(offsets.iter().cycle())
        .map(|(image, offset)| format!("{image} -roll {offset}"))
        .collect();
    cases.push("gray.pam -sample 200% -type Grayscale -repage 900x800+7+9 -channel R -roll -3+90".into());
    suite("roll", cases).assert_exact();
}

#[test]
fn append() {
    let mut cases: Vec<_> =
        LAYOUTS.iter().map(|layout| format!("{layout} ( +clone -flip ) +append")).collect();
    cases.extend(
        [
            "rgb.pam rgba.pam noise.pam -append",
            "rgb.pam -append",
            "-background orange rgb.pam ( rgba.pam -sample 400x200! ) +append",
            "-background none -gravity center rgb.pam ( rgb.pam -sample 400x200! ) ( palette.miff -sample 301x333! ) -append",
            "-gravity SouthEast rgb.pam -repage 400x400+5+6 ( rgb.pam -sample 400x200! ) +append",
            "-background gray30 gray.pam ( graya.pam -sample 300x300! ) -gravity South +append",
        ]
        .map(String::from),
    );
    Suite::new("append", cases).only(|host| host.is7() && !host.rebuilt).assert_exact();
}

/// The limit holds both sources and the result, but not a second result.
#[test]
fn append_takes_no_more_memory_than_the_host() {
    let mut command = host(7).preloaded();
    command.env("MAGICK_MEMORY_LIMIT", "40MB").env("MAGICK_MAP_LIMIT", "0").env("MAGICK_DISK_LIMIT", "0");
    let output = succeed(
        command
            .env("MAGICK_ACCEL_TEST_UNCHECKED", "1")
            .args(words("-size 1000x700 xc:red xc:blue +append null:")),
    );
    assert!(output.stderr.starts_with(b"magick-accel: append ran"), "{output:?}");
}

#[test]
fn small_images_go_to_the_host_without_a_word() {
    for host in hosts().iter().filter(|host| !host.rebuilt) {
        let arguments =
            words("logo.pam -trim -crop 20x20+30+22 -alpha off -alpha set -depth 4 ( +clone ) +append null:");
        assert_eq!(
            String::from_utf8_lossy(&succeed(host.preloaded().args(arguments)).stderr),
            "",
            "{}",
            host.name
        );
    }
}
