//! The ways in which the quantizer is reached, and the calls that it leaves to the host.

use super::inputs::{Alpha, Content, pam};
use super::sweep::{batches, sweep};
use super::{SETTINGS, UNDATED, unfused};
use crate::codecs::pair::{Pair, default_pairs};
use crate::support::sweep::generator;

fn pairs() -> impl Iterator<Item = Pair> {
    unfused(default_pairs()).inspect(|pair| {
        let mut random = generator(2);
        pair.store("rgb.pam", &pam(&mut random, Content::Smooth, Alpha::None, (90, 70)));
        pair.store("rgba.pam", &pam(&mut random, Content::Smooth, Alpha::Any, (90, 70)));
    })
}

#[test]
fn outer_calls_reach_us_on_a_host_that_is_linked_with_bsymbolic() {
    for (seed, pair) in (300..).zip(pairs()) {
        let symbolic = pair.symbolic_host();
        let mut calls = vec![
            "-monochrome",
            "-posterize 4",
            "+dither -posterize 136",
            "-colors 20 -colors 30",
            "-type Palette",
        ];
        // Only a coder in a module of its own calls MagickCore from outside.
        if !pair.host.is7() {
            calls.extend(["-write a.gif", "-write group4:a", "-write a.pbm"]);
            sweep(&pair, seed, batches() - 1, &symbolic);
        }
        for call in calls {
            let outcome =
                pair.shell(&format!("{symbolic} $0 {SETTINGS} ../rgba.pam {call} {UNDATED} out.miff"));
            outcome.assert_quantized(1 + call.matches("-colors").count() / 2, &[]);
        }
    }
}

#[test]
fn a_large_image_is_posterized_in_pieces() {
    for mut pair in pairs().filter(|pair| !pair.host.is7()) {
        let job =
            format!("../rgba.pam -sample 601x450! +level 1.3%,97% +dither -posterize 13 {UNDATED} out.miff");
        pair.on_threads(3).convert(&job).assert_quantized(1, &[]);
    }
}

#[test]
fn the_frames_of_a_gif_are_quantized_side_by_side() {
    for mut pair in pairs() {
        let frames = "../rgb.pam ../rgba.pam ( ../rgb.pam -flip ) ( ../rgba.pam -resize 70% ) ( ../rgb.pam -colorspace Gray ) \
                      ( ../rgb.pam -alpha set -flop ) -duplicate 1 ( ../rgb.pam -alpha set -channel A -evaluate set 90% +channel )";
        let outcome = pair.on_threads(3).convert(&format!("{frames} -write out.gif {UNDATED} out.miff"));
        assert_eq!(
            outcome.assert_quantized(9, &[]).count("quantize works ahead on 6 frames"),
            1,
            "{}",
            outcome.log
        );
        assert_eq!(outcome.count("guessed wrong"), 0);
        assert_eq!(
            pair.convert(&format!("{frames} +adjoin out.gif")).assert_quantized(9, &[]).count("works ahead"),
            0
        );
    }
}

/// ImageMagick 7 goes on to read unset indices, so its own warnings vary.
#[test]
fn with_no_room_for_a_palette_the_host_fails_by_itself() {
    for pair in pairs().filter(|pair| !pair.host.is7()) {
        // The limit holds the image, but not a second one beside it.
        let sample = if pair.host.hdri { 4 } else { 2 - usize::from(pair.host.q8) };
        let limits = format!("-limit memory {} -limit map 0 -limit disk 0", 6 * sample * 90 * 70);
        let outcome = pair.convert(&format!("{limits} ../rgb.pam -colors 4 null:"));
        outcome.assert_logs("quantize declined").assert_prints("cache resources exhausted");
    }
}

#[test]
fn an_image_on_disk_is_taken_in_areas() {
    for mut pair in pairs() {
        let calls = ["-dither Riemersma", "-dither FloydSteinberg", "+dither"];
        let calls =
            calls.map(|dither| format!("( ../rgba.pam -crop 50x40+0+0 {dither} -colors 30 )")).join(" ");
        let outcome =
            pair.on_threads(2).convert(&format!("-limit memory 0 -limit map 0 {calls} {UNDATED} out.miff"));
        assert_eq!(outcome.assert_quantized(3, &[]).count("bands: 12"), 1, "{}", outcome.log);
    }
}

#[test]
fn what_the_host_leaves_undefined_is_declined() {
    for mut pair in pairs() {
        let list = if pair.host.is7() { "+remap" } else { "+map" };
        let mut cases = vec![
            (format!("../rgba.pam ../rgb.pam +dither {list}"), "never finish"),
            (format!("../rgba.pam ../rgb.pam +dither -quantize Lab {list}"), "never finish"),
            ("../rgb.pam -define dither:diffusion-amount=nan -colors 4".into(), "diffusion-amount"),
        ];
        if pair.host.name == "im6" {
            pair.store("noise.pam", &pam(&mut generator(1), Content::Noise, Alpha::None, (300, 240)));
            cases.push(("../rgb.pam +dither -remap ../noise.pam".into(), "more colours than a colormap"));
        } else if pair.host.name == "im6-hdri" || pair.host.name == "im7" {
            cases.push(("../rgb.pam -evaluate multiply 1e38 +dither -colors 4".into(), "NaN or an infinity"));
        }
        for (case, reason) in cases {
            let outcome = pair.with_unset_memory_alike().convert(&format!("{case} {UNDATED} out.miff"));
            assert_eq!(outcome.assert_logs(reason).count("quantize ran"), 0);
        }
    }
}

#[test]
fn by_default_a_dither_runs_and_an_icon_without_one_does_not() {
    for mut pair in pairs() {
        pair.set("MAGICK_ACCEL", "auto");
        let icon = |dither: &str| format!("../rgb.pam -crop 16x16+0+0 {dither} -colors 8 out.gif");
        assert_eq!(pair.convert(&icon("+dither")).assert_logs("quantize declined").count("quantize ran"), 0);
        pair.convert(&icon("")).assert_quantized(1, &[]);
        // The verdicts may outlast what the checks have found.
        std::fs::remove_file(pair.folder().join("cache/behaviours.table")).unwrap();
        pair.convert(&icon("")).assert_quantized(1, &[]);
        assert_eq!(pair.set("MAGICK_ACCEL", "off").convert(&icon("")).count("quantize ran"), 0);
    }
}

#[test]
fn a_gray_type_in_another_colourspace_goes_through_its_levels() {
    for pair in pairs() {
        let grays: Vec<u8> = (0..=255).collect();
        pair.store("gray.pgm", &[&b"P5 16 16 255\n"[..], &grays].concat());
        let cases = ["HSL", "Lab"]
            .map(|space| format!("( ../gray.pgm -colorspace {space} +dither -colors 17 )"))
            .join(" ");
        pair.convert(&format!("{cases} {UNDATED} out.miff")).assert_quantized(2, &[]);
    }
}

#[test]
fn a_host_that_fuses_its_arithmetic_quantizes_by_itself() {
    for mut pair in default_pairs() {
        let outcome = pair
            .set("MAGICK_ACCEL_TEST_FUSED", "1")
            .convert("-size 40x30 gradient:red-blue +dither -colors 8 out.gif");
        assert_eq!(outcome.assert_logs("quantize declined: the host fuses").count("quantize ran"), 0);
    }
}
