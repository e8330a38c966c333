//! Random commands, with the files that they write.

use super::inputs::{ALPHAS, Alpha, CONTENTS, pam};
use super::{SETTINGS, UNDATED, unfused};
use crate::codecs::pair::{Pair, pairs};
use crate::support::sweep::generator;
use fastrand::Rng;

/// A process makes so many cases.
const BATCH: usize = 30;

/// Why a random call may decline. Only a Q8 host has a colormap that is too small for these palettes.
pub fn excuses(pair: &Pair) -> &'static [&'static str] {
    &["never finish", "overwrite the alpha", "more colours than a colormap"]
        [..2 + usize::from(pair.host.name.contains("q8"))]
}

fn pick(random: &mut Rng, choices: &str) -> String {
    random.choice(choices.split('|').collect::<Vec<_>>()).unwrap().into()
}

/// Stores an image of up to this side, and gives its name.
fn input(pair: &Pair, random: &mut Rng, alpha: Alpha, side: usize) -> String {
    let mut side = || if random.usize(..4) == 0 { 8 << random.u32(..3) } else { random.usize(6..side) };
    let (size, name) = ((side(), side()), format!("{}.pam", random.u64(..)));
    let content = random.choice(CONTENTS).unwrap();
    pair.store(&name, &pam(random, content, alpha, size));
    format!("../{name}")
}

/// One part of a command, which writes a file of this name and leaves no image.
fn case(pair: &Pair, random: &mut Rng, name: usize) -> String {
    let (alpha, frames) = (random.choice(ALPHAS).unwrap(), random.choice([1, 1, 1, 2, 4]).unwrap());
    let images: Vec<_> = (0..frames).map(|_| input(pair, random, alpha, 70)).collect();
    let before = pick(
        random,
        "|||||-resize 90%|-resize 120%|-depth 8|-colorspace Gray|-colorspace CMYK|-colorspace Lab|-colorspace RGB|-colorspace Gray -colorspace HSL|\
         -evaluate multiply 1.7|-alpha off|+dither -colors 50|-set colorspace LinearGray",
    );
    let dither = pick(
        random,
        "+dither|+dither|-dither None|-dither Riemersma|-dither Riemersma|-dither FloydSteinberg",
    );
    let setting = pick(
        random,
        "||||||||-treedepth 1|-treedepth 3|-treedepth 8|-quantize Gray|-quantize YUV|-quantize Lab|-quantize Transparent|\
         -quantize CMYK|-quantize RGB|-define dither:diffusion-amount=35%|-define dither:diffusion-amount=1.5",
    );
    let palette_alpha = random.choice(ALPHAS).unwrap();
    let (remap, list) = (
        format!("-remap {}", input(pair, random, palette_alpha, 16)),
        if pair.host.is7() { "+remap" } else { "+map" },
    );
    let colours = format!("-colors {}", pick(random, "2|2|3|5|16|40|64|255|256|257|1000"));
    let posterize = format!("-posterize {}", pick(random, "2|4|7|136"));
    let types = "-type Palette|-type PaletteAlpha|-type PaletteBilevelAlpha|-type Bilevel|-monochrome";
    let types = if pair.host.is7() { types.into() } else { types.replace("Alpha", "Matte") };
    let call =
        pick(random, &format!("{colours}|{colours}|{colours}|{remap}|{remap}|{list}|{posterize}|{types}||"));
    let format =
        pick(random, if call.is_empty() { "gif|gif|png8|pbm|fax" } else { "miff|miff|miff|gif|png|pbm" });
    // ImageMagick 6's own PNG writer overruns a buffer for some gray images after these.
    let is_odd = ["Transparent", "-type Palette", "HSL"]
        .iter()
        .any(|it| [&before, &setting, &call].iter().any(|part| part.contains(it)));
    let format = if is_odd && format.starts_with("png") { "miff" } else { &format };
    format!(
        "( {} {before} {dither} {setting} {call} {UNDATED} -write {format}:{name} -delete 0--1 )",
        images.join(" ")
    )
}

/// Runs so many batches, each with the variables that `prefix` sets.
pub fn sweep(pair: &Pair, seed: u64, batches: usize, prefix: &str) {
    let mut random = generator(seed);
    for _ in 0..batches {
        let cases: Vec<_> = (0..BATCH).map(|name| case(pair, &mut random, name)).collect();
        // A failure names a file, whose case this shows.
        println!("{}", cases.join("\n"));
        let quoted = cases.join(" ").replace('(', "'('").replace(')', "')'");
        pair.shell(&format!("{prefix} $0 {SETTINGS} {quoted} xc: null:"))
            .assert_quantized(BATCH / 2, excuses(pair));
    }
}

pub fn batches() -> usize {
    std::env::var("TEST_QUANTIZE_CASES").map_or(1, |cases| cases.parse::<usize>().unwrap().div_ceil(BATCH))
}

#[test]
fn random_commands_write_the_hosts_files() {
    for (seed, mut pair) in (0..).zip(unfused(pairs())) {
        sweep(&pair, seed, batches(), "");
        sweep(pair.on_threads(3), 100 + seed, batches(), "");
    }
}
