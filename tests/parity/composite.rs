use crate::support::parity::Suite;
use crate::support::sweep::{LAYOUTS, pick};
use fastrand::Rng;

const OPERATORS: [&str; 7] = ["Over", "SrcOver", "Multiply", "Screen", "ColorDodge", "Blend", "Dissolve"];

/// Every pair of layouts for which the host's result is defined, with random sizes, offsets, operators and settings.
fn pairs(seed: u64) -> Vec<String> {
    let mut random = Rng::with_seed(seed);
    let mut case = |canvas: &str, source: &str| {
        let mut piece = |name: &str| {
            let (width, height) = (random.i32(1..70), random.i32(1..70));
            let crop = format!("{width}x{height}+{}+{}", random.u8(..), random.u8(..200));
            (format!("( {name} -crop {crop} +repage )"), width, height)
        };
        let ((canvas, width, height), (source, columns, rows)) = (piece(canvas), piece(source));
        let (x, y) = (random.i32(1 - columns..width), random.i32(1 - rows..height));
        let factors = pick(&mut random, &["30", "50", "70x45", "100", "140", "20x100"]);
        let setting = pick(
            &mut random,
            &["", "", "", "-channel RGB", "-channel GA", "-channel R,Sync", "-define compose:clamp=false"],
        );
        let operator = pick(&mut random, &OPERATORS);
        format!(
            "{canvas} {source} {setting} -define compose:args={factors} -compose {operator} -geometry {x:+}{y:+} -composite"
        )
    };
    let all = LAYOUTS.iter().flat_map(|canvas| LAYOUTS.map(|source| (*canvas, source)));
    all.filter(|&(canvas, source)| !lacks_black(canvas, source))
        .map(|(canvas, source)| case(canvas, source))
        .collect()
}

fn lacks_black(canvas: &str, source: &str) -> bool {
    canvas.starts_with("cmyk") && !source.starts_with("cmyk")
}

#[test]
fn cases() {
    let cases = [
        "rgb.pam logo.pam -gravity southeast -geometry +5+5 -composite",
        "rgb.pam ( gray.pam -crop 50x40+0+0 +repage ) -geometry +9+7 -composite",
        "rgba.pam ( +clone ) -compose Multiply -composite",
        "rgba.pam -write mpr:before logo.pam -composite mpr:before -append",
        "gray.pam -type Grayscale logo.pam -composite",
        "-size 1x1 xc:#804020 xc:#20408080 -composite",
        "logo.pam rgba.pam -geometry -70-50 -define compose:clip-to-self=false -composite",
        "rgba.pam -alpha off logo.pam -compose Blend -define compose:args=20x30 -composite -alpha on",
        "rgba.pam ( noise.pam -alpha off ) -compose Screen -composite",
    ];
    Suite::new("composite", cases).assert_exact();
}

#[test]
fn every_operator() {
    let holes = "noise.pam -crop 120x90+0+0 +repage";
    let beyond = "-channel RGBA -evaluate Multiply 1.7 -evaluate Subtract 20% +channel";
    let images = [
        format!("( {holes} ) ( noise.pam -flip -crop 100x100+9+9 +repage ) -geometry +30-4"),
        format!("( {holes} ) ( +clone -flop ) -define compose:args=35"),
        format!("( {holes} ) ( +clone -flop ) -channel RGBA"),
        format!("( {holes} -alpha off ) ( +clone -flop ) -define compose:args=50"),
        format!("( {holes} {beyond} ) ( +clone -flop )"),
        format!(
            "( {holes} {beyond} ) ( +clone -flop ) -define compose:clamp=false -define compose:args=130x60"
        ),
        "( cmyka.miff -sample 30% ) ( +clone -roll +20+30 ) -geometry +5+5 -define compose:args=60".into(),
    ];
    let cases =
        images.iter().flat_map(|images| OPERATORS.map(|name| format!("{images} -compose {name} -composite")));
    Suite::new("composite", cases).assert_exact();
}

#[test]
fn every_pair_of_layouts() {
    Suite::new("composite", pairs(41)).assert_exact();
}

#[test]
fn bands_within_a_small_memory_budget() {
    let cases = [
        "rgba.pam noise.pam -geometry +11-17 -composite",
        "rgba.pam ( logo.pam -sample 250% ) -geometry +40+130 -compose Blend -define compose:args=40 -composite",
        "palette.miff palettea.miff -geometry -3+20 -compose Multiply -composite",
    ];
    Suite::new("composite", cases).in_bands("300k").assert_exact();
}

#[test]
fn what_cannot_be_matched_declines() {
    let declines = |arguments| Suite::new("composite", [format!("rgba.pam logo.pam {arguments} -composite")]);
    declines("-compose Overlay").assert_declines("no kernel");
    declines("-geometry +400+0").assert_declines("misses");
    declines("-compose Multiply -define compose:clip-to-self=false").assert_declines("outside the source");
    declines("-compose Blend -define compose:args=900000000000").assert_declines("too large");
    declines("-compose Screen -define compose:sync=false")
        .only(|host| host.is7())
        .assert_declines("compose:sync");
    Suite::new("composite", ["cmyk.miff logo.pam -composite -evaluate Set 0"])
        .assert_declines("black undefined");
}
