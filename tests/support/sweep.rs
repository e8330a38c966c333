//! Seeded random cases.

use fastrand::Rng;

/// Every layout: gray, RGB and CMYK, with and without alpha, palettes, and 8-bit noise with holes.
pub const LAYOUTS: [&str; 9] = [
    "gray.pam",
    "graya.pam",
    "rgb.pam",
    "rgba.pam",
    "cmyk.miff",
    "cmyka.miff",
    "palette.miff",
    "palettea.miff",
    "noise.pam",
];

pub const VIRTUAL_PIXELS: [&str; 13] = [
    "Edge",
    "Mirror",
    "Tile",
    "Transparent",
    "Black",
    "Gray",
    "White",
    "Background",
    "HorizontalTile",
    "VerticalTile",
    "HorizontalTileEdge",
    "VerticalTileEdge",
    "CheckerTile",
];

const CHANNELS: [&str; 6] = ["R", "RGB", "RGBA", "GB", "A", "RGBA,Sync"];

/// `TEST_SEED=1` and so on draw other cases.
pub fn generator(seed: u64) -> Rng {
    let other = std::env::var("TEST_SEED").map_or(0, |other| other.parse::<u64>().unwrap());
    Rng::with_seed(seed + 1000 * other)
}

/// `count` cases that go through the layouts in turn. Each is a random crop whose sides are at least
/// `least_side`, often with a virtual pixel method or a channel mask, then what `operation` gives.
pub fn sweep(
    seed: u64,
    count: usize,
    least_side: usize,
    mut operation: impl FnMut(&mut Rng) -> String,
) -> Vec<String> {
    let mut random = generator(seed);
    let case = |i: usize| {
        let mut side = |full: usize| {
            let most = [least_side + 3, least_side + 40, 180][random.usize(..3)];
            let length = random.usize(least_side..=most);
            (length, random.usize(..=full - length))
        };
        let ((width, x), (height, y)) = (side(331), side(277));
        let mut case = format!("{} -crop {width}x{height}+{x}+{y} +repage", LAYOUTS[i % LAYOUTS.len()]);
        if random.bool() {
            case +=
                &format!(" -background rgb(200,90,30) -virtual-pixel {}", pick(&mut random, &VIRTUAL_PIXELS));
        }
        if random.u8(..4) == 0 {
            case += &format!(" -channel {}", pick(&mut random, &CHANNELS));
        }
        format!("{case} {}", operation(&mut random))
    };
    (0..count).map(case).collect()
}

pub fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// A number between `low` and `high`, with two decimals.
pub fn between(random: &mut Rng, low: f64, high: f64) -> f64 {
    ((low + random.f64() * (high - low)) * 100.0).round() / 100.0
}

/// Options that leave whole numbers, or on an HDRI host fractions, some of them beyond the range. They keep a palette.
pub fn history(random: &mut Rng) -> &'static str {
    pick(random, &["", "", "+level 1.13%,97.31%", "+level -11.3%,113.7%"])
}

/// Each case on an image of every layout: as it is read, and with fractions beyond the range.
pub fn on_every_layout(cases: &[&str]) -> Vec<String> {
    let histories = ["", "-channel RGBA +level -11.3%,113.7% +channel"];
    let images = LAYOUTS
        .iter()
        .flat_map(|layout| histories.map(|history| format!("{layout} -sample 45x33! {history}")));
    images.flat_map(|image| cases.iter().map(move |case| format!("{image} {case}"))).collect()
}
