use crate::support::hosts::{Host, built, hosts, logging, root, succeed};
use crate::support::parity::Suite;
use crate::support::sweep::{between, pick, sweep};
use fastrand::Rng;
use std::process::Command;

const METHODS: [&str; 9] = [
    "Average",
    "Brightness",
    "Lightness",
    "MS",
    "RMS",
    "Rec601Luma",
    "Rec601Luminance",
    "Rec709Luma",
    "Rec709Luminance",
];

/// Images with something to trip over: flat, black, beyond the range, gray in all but name, shared
/// with a clone, in other colourspaces, and with a gray or stale palette.
const AWKWARD: [&str; 14] = [
    "-size 1x1 xc:#804020",
    "-size 70x70 xc:black",
    "-size 300x40 xc:gray40",
    "logo.pam",
    "rgb.pam -level 30%,70%",
    "gray.pam -colorspace sRGB",
    "graya.pam -colorspace sRGB -colorspace RGB",
    "gray.pam -type Grayscale",
    "gray.pam -threshold 50% -colorspace sRGB",
    "rgb.pam -colorspace RGB",
    "rgb.pam -colorspace Lab",
    "gray.pam -colors 16",
    "graya.pam -colors 16",
    "palette.miff -cycle 5",
];

/// The awkward images, a seeded sweep and `cases`.
fn cases(seed: u64, mut operation: impl FnMut(&mut Rng) -> String, cases: &[&str]) -> Vec<String> {
    let mut random = Rng::with_seed(seed);
    let mut all: Vec<String> = AWKWARD.map(|image| format!("{image} {}", operation(&mut random))).into();
    all.extend(sweep(seed, 27, 1, operation));
    all.extend(cases.iter().map(|case| case.to_string()));
    all
}

/// Half of the time, a setting that changes the histogram that the channels share.
fn intensity(random: &mut Rng) -> String {
    if random.bool() { format!("-intensity {}", pick(random, &METHODS)) } else { String::new() }
}

#[test]
fn contrast() {
    let contrast = |random: &mut Rng| pick(random, &["-contrast", "+contrast"]).into();
    let more = ["rgb.pam -contrast", "palettea.miff +contrast +contrast"];
    Suite::new("contrast", cases(30, contrast, &more)).assert_exact();
}

#[test]
fn modulate() {
    let modulate = |random: &mut Rng| {
        let model = pick(random, &["HSL", "HSL", "HSB", "HSV", "Lab", "nonsense"]);
        // Round percentages put many results on rounding ties.
        let mut percent =
            || if random.bool() { between(random, 0.0, 260.0) } else { f64::from(random.u8(..9)) * 25.0 };
        format!("-define modulate:colorspace={model} -modulate {},{},{}", percent(), percent(), percent())
    };
    let more = [
        "-size 16x16 xc:rgb(200,100,50) -alpha opaque -modulate 100,100,90",
        "rgb.pam -modulate 110,130,90",
        "noise.pam -modulate 50",
        "noise.pam -modulate 100,50,-300",
        "-size 9x9 xc:red -modulate 100,100,99.99999999999999",
        "palette.miff -define modulate:colorspace=HSV -modulate 90,150,120",
        "palette.miff -define modulate:colorspace=HSB -modulate 90,150,20",
        "palette.miff -set colorspace YUV -modulate 90,150,20",
        // Only an entry that no pixel uses changes.
        "-size 4x4 xc:gray50 xc:red +append -colors 2 -crop 4x4+0+0 +repage -modulate 100,100,150",
    ];
    Suite::new("modulate", cases(31, modulate, &more)).assert_exact();
}

#[test]
fn the_modules_modulate_changes_a_colormap_once() {
    for host in hosts() {
        let folder = tempfile::tempdir().unwrap();
        let program = folder.path().join("colormap");
        let mut compile = Command::new("cc");
        compile.args(["-Wall", "-Wextra", "-Werror", "-o"]).arg(&program).args(host.flags("cflags"));
        compile.arg(format!("-DMAJOR={}", host.version.0)).arg(root().join("tests/parity/colormap.c"));
        succeed(compile.args(host.flags("libs")).arg("-ldl"));
        let mut run = Command::new(program);
        succeed(logging(&mut run).arg(built("libmagick_accel.so")).arg(host.inputs().join("palette.miff")));
    }
}

#[test]
fn function() {
    let function = |random: &mut Rng| {
        let name = pick(random, &["Polynomial", "Sinusoid", "Arcsin", "Arctan"]);
        let values: Vec<_> = (0..random.u8(1..6)).map(|_| between(random, -0.5, 1.5).to_string()).collect();
        format!("-function {name} {}", values.join(","))
    };
    let more = [
        "-size 8x8 xc:srgb(15%,40%,85%) -function Polynomial 1,0",
        "-size 16x16 xc:rgb(250,128,5) -function Arcsin 0.5",
        "rgb.pam ( +clone -function Polynomial -1,1 ) +append",
        "noise.pam -function Sinusoid 1",
        "rgb.pam -function Sinusoid 4000,-90",
        "rgb.pam -function Sinusoid 1e9",
        "rgb.pam -function Arcsin 0.4",
        "rgb.pam -function Arctan 9",
        "rgba.pam -channel RGBA -function Polynomial 4,-4,1",
        "rgb.pam -channel RGBA -function Polynomial 0.5,0.25 +channel -alpha on",
    ];
    Suite::new("function", cases(32, function, &more)).assert_exact();
}

#[test]
fn brightness_contrast() {
    let change =
        |random: &mut Rng| format!("-brightness-contrast {}x{}", random.i8(-60..60), random.i8(-100..=100));
    let cases = sweep(33, 18, 1, change).into_iter().chain(["rgb.pam -brightness-contrast 0x100".into()]);
    Suite::new("brightness-contrast", cases).assert_exact();
}

#[test]
fn grayscale() {
    let grayscale = |random: &mut Rng| format!("-grayscale {}", pick(random, &METHODS));
    let more = [
        "rgba.pam -grayscale Rec709Luma",
        "rgb.pam -colorspace RGB -grayscale Rec601Luma",
        "rgb.pam -level 30%,70% -grayscale Rec709Luminance",
        "rgba.pam ( +clone -grayscale Average -colorspace sRGB ) +append",
        "rgba.pam -virtual-pixel mirror -channel R -grayscale Rec601Luma -negate +channel -roll +5+5",
    ];
    let every_method = METHODS.map(|method| format!("rgb.pam -grayscale {method}"));
    Suite::new("grayscale", cases(34, grayscale, &more).into_iter().chain(every_method)).assert_exact();
}

#[test]
fn contrast_stretch() {
    let stretch = |random: &mut Rng| {
        let [black, white] = [(); 2].map(|()| pick(random, &[0.0, 0.5, 2.0, 15.0, 60.0]));
        format!("{} -contrast-stretch {black}%x{white}%", intensity(random))
    };
    let more = [
        "rgb.pam -contrast-stretch 2%x1%",
        "noise.pam -channel RGBA -contrast-stretch 300x500",
        "rgba.pam -channel RGBA,Sync -contrast-stretch 1%",
        "palettea.miff -channel RGBA -contrast-stretch 5%",
        "gray.pam -colorspace sRGB -set colorspace:auto-grayscale false -contrast-stretch 1%",
        "gray.pam -colorspace sRGB -fill red -draw 'point 330,276' -contrast-stretch 1%",
        "gray.pam -colorspace sRGB -fill red -draw 'point 330,0' -contrast-stretch 1%",
        "gray.pam -colorspace sRGB ( +clone -contrast-stretch 9% -colorspace sRGB ) +append",
    ];
    Suite::new("contrast-stretch", cases(35, stretch, &more)).assert_exact();
    Suite::new("normalize", sweep(36, 9, 20, |_| "-normalize".into())).assert_exact();
}

#[test]
fn equalize() {
    let equalize = |random: &mut Rng| format!("{} -equalize", intensity(random));
    let more =
        ["opaque.pam -equalize", "noise.pam -channel RGBA -equalize", "palette.miff -channel RG -equalize"];
    let (odd_palettes, others): (Vec<_>, Vec<_>) = cases(37, equalize, &more)
        .into_iter()
        .partition(|case| case.starts_with("palettea") || case.contains("-colors"));
    Suite::new("equalize", others).assert_exact();
    Suite::new("equalize", odd_palettes).only(|host| !host.is7()).assert_exact();
}

#[test]
fn emboss() {
    let emboss = |random: &mut Rng| format!("-emboss {}x{}", random.u8(..3), between(random, 0.3, 2.0));
    Suite::new("emboss", sweep(38, 18, 1, emboss)).assert_exact();
    Suite::new("emboss", ["rgb.pam -emboss 0x1"]).env("MAGICK_ACCEL_PRECISION", "fast").assert_exact();
}

#[test]
fn bands_within_a_small_memory_budget() {
    for (name, option) in [
        ("contrast", "-contrast"),
        ("function", "-function Arctan 3"),
        ("grayscale", "-grayscale RMS"),
        ("equalize", "-channel RGB -equalize"),
        ("contrast-stretch", "-contrast-stretch 2%x1%"),
    ] {
        let cases = ["rgba.pam", "palette.miff"].map(|image| format!("{image} {option}"));
        Suite::new(name, cases).in_bands("300k").assert_exact();
    }
}

#[test]
fn what_cannot_be_matched_declines() {
    Suite::new("modulate", ["logo.pam -define modulate:colorspace=LCHab -modulate 90"])
        .assert_declines("not HSL, HSB or HSV");
    Suite::new("function", ["logo.pam -function Polynomial 1e999,0"]).assert_declines("not a finite number");
    Suite::new("function", [format!("logo.pam -function Polynomial {}", ["0"; 1025].join(","))])
        .assert_declines("over 1024 parameters");
    Suite::new("function", ["logo.pam -function Arcsin 0"])
        .only(|host| !host.is7())
        .assert_declines("width is zero");
    Suite::new("contrast", ["rgb.pam -write-mask gray.pam -contrast +write-mask"])
        .only(Host::is7)
        .assert_declines("mask");
    Suite::new("equalize", ["palettea.miff -equalize -type TrueColorAlpha"])
        .only(Host::is7)
        .assert_declines("gray or has alpha");
}
