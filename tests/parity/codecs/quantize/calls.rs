//! The functions as a C program calls them, with all that it can see afterwards.

use super::inputs::{ALPHAS, Alpha, CONTENTS, Content, pam};
use super::sweep::{batches, excuses};
use super::unfused;
use crate::codecs::pair::default_pairs;
use crate::support::sweep::generator;

#[test]
fn random_calls_leave_the_hosts_fields_colormaps_and_errors() {
    for (seed, pair) in (200..).zip(unfused(default_pairs())) {
        let mut random = generator(seed);
        for _ in 0..batches() {
            let job = |i: usize| {
                let (alpha, size) =
                    (random.choice(ALPHAS).unwrap(), (random.usize(5..50), random.usize(5..50)));
                let contents = [0; 3].map(|_| random.choice(CONTENTS).unwrap());
                let [first, second] = [0, 1].map(|frame| pam(&mut random, contents[frame], alpha, size));
                pair.store(&format!("{i}.pam"), &[first, second].concat());
                pair.store(&format!("{i}p.pam"), &pam(&mut random, contents[2], alpha, (9, 7)));
                let (function, numbers) = random
                    .choice([
                        ("quantize", &[0, 1, 2, 2, 9, 256, 70_000][..]),
                        ("quantize", &[2, 30]),
                        ("quantize-list", &[2, 9, 256]),
                        ("remap", &[0, 2, 256]),
                        ("remap-list", &[0, 2, 256]),
                        ("type", &[1, 4, 5, 11]),
                        ("posterize", &[2, 5, 20]),
                    ])
                    .unwrap();
                let (number, depth) =
                    (random.choice(numbers).unwrap(), random.choice([0, 0, 0, 2, 5, 9]).unwrap());
                let dither = random.choice(["None", "None", "Riemersma", "FloydSteinberg"]).unwrap();
                let space =
                    random.choice(["Undefined", "Undefined", "Undefined", "Gray", "sRGB", "YIQ"]).unwrap();
                let word = random.choice(["", "measure", "shared"]).unwrap();
                format!("{function} ../{i}.pam {number} {depth} {dither} {space} {word} palette=../{i}p.pam")
            };
            let jobs: Vec<_> = (0..40).map(job).collect();
            pair.quantizer(&jobs).assert_quantized(30, excuses(&pair));
        }
    }
}

#[test]
fn a_tree_that_outgrows_its_limit_loses_a_level() {
    for pair in unfused(default_pairs()).take(1) {
        pair.store("noise.pam", &pam(&mut generator(1), Content::Noise, Alpha::Any, (500, 260)));
        pair.quantizer(&["quantize ../noise.pam 256 8 None Undefined".into()]).assert_quantized(1, &[]);
    }
}

#[test]
fn a_monitor_can_stop_the_call_before_it_changes_anything() {
    for pair in unfused(default_pairs()) {
        pair.store("a.pam", &pam(&mut generator(1), Content::Flat, Alpha::None, (30, 20)));
        let outcome = pair.quantizer(&["quantize ../a.pam 16 0 None Undefined stop".into()]);
        outcome.assert_logs("cancelled").assert_prints("status 0").assert_prints("class 1");
    }
}
