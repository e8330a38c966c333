//! Functions that do their work through other functions: thumbnail, shadow, and those that a host linked with
//! `-Bsymbolic` would otherwise keep from us.

use crate::support::hosts::{Host, host, hosts, succeed, words};
use crate::support::parity::Suite;
use crate::support::sweep::{between, pick, sweep};
use std::path::Path;
use std::process::Command;

#[test]
fn thumbnail() {
    let mut cases = sweep(54, 18, 60, |random| {
        let filter = pick(random, &["", "", "-filter Triangle", "-filter Catrom"]);
        format!("{filter} -thumbnail {}x{}!", random.usize(3..59), random.usize(3..59))
    });
    cases.extend(
        [
            "rgb.pam -thumbnail 60x50!",
            "rgb.pam -thumbnail 100x83!",
            "rgb.pam -thumbnail 150%",
            "palettea.miff -thumbnail 40x30!",
            "cmyka.miff -thumbnail 41x33!",
            "gray.pam -type Grayscale -set comment gone -repage 400x300+9+5 -thumbnail 30x30",
            // 147 times the reciprocal of 49 is just under 3.
            "noise.pam -crop 147x147+0+0 -thumbnail 49x49",
            "logo.pam rgb.pam rgba.pam -define sample:offset=20 -thumbnail 32x28! -delete 0,2",
        ]
        .map(String::from),
    );
    Suite::new("resize", cases).preloaded().assert_exact();
}

#[test]
fn shadow() {
    let mut cases = sweep(55, 18, 1, |random| {
        let colour = pick(random, &["black", "navy", "rgba(200,90,30,0.5)"]);
        format!(
            "+channel -background {colour} -shadow {}x{}+3-4",
            between(random, 0.0, 130.0),
            between(random, 0.0, 5.0)
        )
    });
    cases.extend(
        [
            "logo.pam -background black -shadow 60x12+10+15",
            "logo.pam -repage 200x100+20+10 -shadow 80x0-5+5",
            "rgba.pam -crop 30x30+10+10 -shadow 60x2+3+3",
            "logo.pam -repage 0x100+7-9 -shadow 60x2+3+3",
            "rgba.pam -channel A -evaluate Multiply 2 -evaluate Subtract 20% +channel -shadow 70x2+0+0",
            // The original is left with other virtual pixels.
            "logo.pam -virtual-pixel tile ( +clone -shadow 60x1+0+0 ) +delete -blur 0x20",
        ]
        .map(String::from),
    );
    let (inked, cases): (Vec<_>, Vec<_>) = cases.into_iter().partition(|case| case.starts_with("cmyk"));
    Suite::new("blur", cases).preloaded().assert_exact();
    Suite::new("blur", inked.clone()).only(|host| host.is7() && !host.rebuilt).assert_exact();
    let unclamped =
        "rgba.pam -channel A -evaluate Multiply 2 +channel -define compose:clamp=off -shadow 70x2+0+0";
    Suite::new("blur", [unclamped]).preloaded().assert_left_to_inner_calls();
    Suite::new("blur", inked).only(|host| !host.is7()).assert_left_to_inner_calls();
}

/// Copies the host's MagickCore into `folder`, and makes its calls of its own functions bypass any hook.
///
/// That takes one entry of the dynamic section: a count of relocations, which is only a hint, becomes `DT_SYMBOLIC`.
fn make_symbolic(host: &Host, folder: &Path) {
    const RELACOUNT: u64 = 0x6fff_fff9;
    const SYMBOLIC: u64 = 16;
    let needs = String::from_utf8(succeed(Command::new("ldd").arg(host.path())).stdout).unwrap();
    let line = needs.lines().find(|line| line.contains("libMagickCore")).unwrap();
    let [name, _, path, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else { panic!("{line}") };
    let sections = succeed(Command::new("readelf").args(["-d", path])).stdout;
    let sections = String::from_utf8(sections).unwrap();
    let start = sections.split_once("offset 0x").unwrap().1.split(' ').next().unwrap();
    let mut library = std::fs::read(path).unwrap();
    let mut entries = library[usize::from_str_radix(start, 16).unwrap()..].chunks_mut(16);
    let entry = entries.find(|entry| entry[..8] == RELACOUNT.to_le_bytes()).unwrap();
    entry[..8].copy_from_slice(&SYMBOLIC.to_le_bytes());
    std::fs::write(folder.join(name), library).unwrap();
}

#[test]
fn outer_functions_reach_us_on_a_host_that_is_linked_with_bsymbolic() {
    // A rebuilt host has no hooks.
    if hosts().iter().all(|host| host.rebuilt) {
        return;
    }
    let (folder, host) = (tempfile::tempdir().unwrap(), host(6));
    make_symbolic(host, folder.path());
    // The host's emboss equalizes through an inner call, which only an ordinary host shows us.
    let equalizes = |variables: &[(&str, &Path)]| {
        let mut command = host.preloaded();
        command
            .envs(variables.iter().copied())
            .args(words("logo.pam -virtual-pixel dither -emboss 0x1 null:"));
        String::from_utf8(succeed(&mut command).stderr).unwrap().contains("equalize ran")
    };
    assert!(equalizes(&[]) && !equalizes(&[("LD_LIBRARY_PATH", folder.path())]));
    let cases = [
        "rgb.pam -thumbnail 60x50!",
        "logo.pam -shadow 60x3+10+15",
        "rgb.pam -normalize",
        "rgb.pam -brightness-contrast 10x20",
        "rgb.pam -rotate 90",
        "rgb.pam -rotate 2.5",
        "rgb.pam -orient RightTop -auto-orient",
        "gray.pam -deskew 40%",
    ];
    Suite::mixed(cases)
        .only(|other| other.name == crate::support::hosts::host(6).name)
        .env("LD_LIBRARY_PATH", folder.path())
        .assert_exact();
}
