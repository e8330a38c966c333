//! Colour matrices, Hald tables, `-threshold`, `-colorize`, and removing or adding alpha.

use crate::layouts::assert_exact_on_every_layout;
use crate::support::hosts::{Host, hosts, words};
use crate::support::parity::Suite;
use crate::support::sweep::{between, history, on_every_layout, pick, sweep};
use base::release::Version;

#[test]
fn color_matrix() {
    let mut cases = on_every_layout(&["-color-matrix '3x3: .39 .77 .19 .35 .69 .17 .27 .53 .13'"]);
    cases.extend(sweep(144, 54, 1, |random| {
        let (width, height) = (random.usize(1..=7), random.usize(1..=7));
        let entries: Vec<_> = (0..width * height).map(|_| between(random, -0.5, 1.0).to_string()).collect();
        format!("{} -color-matrix {width}x{height}:{}", history(random), entries.join(","))
    }));
    Suite::new("color-matrix", cases).preloaded().assert_exact();
}

#[test]
fn hald_clut() {
    let tables = [
        "hald:4 -negate",
        "hald:2",
        "hald:3 -swirl 30 +level 3.3%,91%",
        "hald:3 -colorspace Gray",
        "hald:2 -colors 20",
        "noise.pam -sample 27x27!",
        "rgb.pam -sample 31x9!",
    ]
    .map(|table| format!("( {table} ) -hald-clut"));
    let mut cases = on_every_layout(&[&tables[0], &tables[3], &tables[5]]);
    cases.push(format!("rgb.pam {}", tables[0]));
    cases.push("noise.pam ( hald:8 -sigmoidal-contrast 3,50% -modulate 100,115 ) -hald-clut".into());
    cases.extend(sweep(145, 45, 1, |random| {
        format!("{} {}", history(random), tables[random.usize(..tables.len())])
    }));
    let (inked, others): (Vec<_>, Vec<_>) = cases.into_iter().partition(|case| case.starts_with("cmyk"));
    let (coloured, others): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|case| case.starts_with("gray") && !case.contains("-colorspace Gray"));
    Suite::new("hald-clut", others).preloaded().assert_exact();
    // Newer releases first give the image the table's colourspace.
    let keeps_space = |host: &Host| host.is7() && host.version < Version(7, 1, 1, 0);
    Suite::new("hald-clut", &coloured).only(move |host| !keeps_space(host) && !host.rebuilt).assert_exact();
    Suite::new("hald-clut", &inked)
        .only(move |host| host.is7() && !keeps_space(host) && !host.rebuilt)
        .assert_exact();
    if hosts().iter().any(keeps_space) {
        Suite::new("hald-clut", inked).only(keeps_space).assert_declines("CMYK");
        Suite::new("hald-clut", coloured).only(keeps_space).assert_declines("keeps it gray");
    }

    let declines = |case: &str| Suite::new("hald-clut", [case]).preloaded();
    declines("rgb.pam ( hald:2 ) -interpolate Catrom -hald-clut").assert_declines("not bilinear");
    declines("rgb.pam ( hald:2 -colorspace CMYK ) -hald-clut").assert_declines("CMYK");
}

/// The host then goes on to fail or crash, in a way of its release's own.
#[test]
fn hald_clut_declines_colours_far_out_of_range() {
    for host in hosts().iter().filter(|host| host.hdri && !host.rebuilt && !host.fuses) {
        let case = words("rgb.pam -evaluate Multiply 1e30 ( hald:2 ) -hald-clut null:");
        let output = host.preloaded().env("MAGICK_ACCEL_SERVER", "off").args(case).output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(log.contains("hald-clut declined: the host's result is undefined"), "{}: {log}", host.name);
    }
}

#[test]
fn alpha_remove() {
    let backgrounds = ["white", "black", "none", "rgba(200,90,30,0.4)", "rgb(12.3%,45.6%,78.9%)"];
    let cases = backgrounds.map(|colour| format!("-alpha set -background {colour} -alpha remove"));
    let mut all = on_every_layout(&cases.each_ref().map(String::as_str));
    all.push("rgba.pam -background white -alpha remove".into());
    all.extend(sweep(146, 36, 1, |random| {
        format!("-alpha set {} -background {} -alpha remove", history(random), pick(random, &backgrounds))
    }));
    Suite::new("alpha-remove", all).preloaded().assert_exact();
}

#[test]
fn threshold() {
    let cases = [
        "-threshold 50%",
        "-channel RGBA -threshold 30%",
        "-intensity Average -threshold 60%",
        "-set colorspace RGB -threshold 40%",
    ];
    assert_exact_on_every_layout("threshold", &cases, 140, |random| {
        format!("-threshold {}%", between(random, -5.0, 105.0))
    });
}

#[test]
fn colorize() {
    let cases = [
        "-fill '#222b6d' -colorize 20",
        "-fill gray50 -colorize 10,50,100",
        "-fill '#20408080' -colorize 5,15,25,35",
    ];
    assert_exact_on_every_layout("colorize", &cases, 141, |random| {
        let fill = pick(random, &["orange", "white", "rgba(9,200,90,0.3)", "cmyk(20%,0%,70%,10%)"]);
        let percents: Vec<_> =
            (0..random.usize(1..=4)).map(|_| between(random, 0.0, 100.0).to_string()).collect();
        format!("-fill {fill} -colorize {}", percents.join(","))
    });
}

#[test]
fn a_new_alpha() {
    let opaque = ["gray.pam", "rgb.pam", "cmyk.miff"].map(|layout| format!("{layout} -sample 200%"));
    let options =
        ["-alpha set", "-alpha opaque", "-channel R -alpha set", "-fill red -draw 'circle 50,50 90,90'"];
    let cases = opaque.iter().flat_map(|image| options.map(|option| format!("{image} {option}")));
    Suite::new("alpha-set", cases).only(|host| host.is7() && !host.rebuilt).assert_exact();
}
