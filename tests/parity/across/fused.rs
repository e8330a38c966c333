//! The common calls, which must match a host whose compiler has fused its arithmetic as well as one whose has not.
//! `make test-arm` runs these under emulation, where each program takes a minute to compile, so they use few.
//!
//! Fusing shows where a sum lands on a rounding tie, so the images have 8-bit samples, and the sizes simple ratios.

use crate::support::parity::Suite;

const IMAGES: [&str; 3] = [
    "noise.pam -crop 96x60+7+9 +repage",
    "noise.pam -crop 96x60+7+9 +repage -alpha off",
    "rgb.pam -crop 96x60+7+9 +repage",
];

fn on_each_image(operation: &'static str, options: &[impl AsRef<str>]) -> Suite {
    let cases = |image| options.iter().map(move |options| format!("{image} {}", options.as_ref()));
    Suite::new(operation, IMAGES.iter().flat_map(cases)).surviving_fusing()
}

#[test]
fn blur_unsharp_and_convolve() {
    on_each_image("blur", &["-blur 0x2", "-blur 1x2000"]).assert_exact();
    on_each_image("unsharp", &["-unsharp 0x1", "-unsharp 0.25x0.08+8.3+0.045", "-unsharp 0x2+0.7+0"])
        .assert_exact();
    on_each_image("sharpen", &["-sharpen 0x0.4"]).assert_exact();
    on_each_image("convolve", &["-morphology Convolve '3x2: 0.1,0.2,0.2, 0.1,0.3,0.1'"]).assert_exact();
}

#[test]
fn resize_with_the_usual_filters() {
    let filters = ["Undefined", "Lanczos", "Mitchell", "Catrom", "Triangle", "Box", "Hermite", "Gaussian"];
    let sizes = |filter| ["50%", "150%", "41x37!"].map(|size| format!("-filter {filter} -resize {size}"));
    on_each_image("resize", filters.map(sizes).as_flattened()).assert_exact();
    on_each_image("resize", &["-thumbnail 24x15"]).assert_exact();
}

#[test]
fn orient_and_sample() {
    let orientations =
        ["TopRight", "BottomRight", "BottomLeft", "LeftTop", "RightTop", "RightBottom", "LeftBottom"];
    let options = orientations.map(|orientation| format!("-orient {orientation} -auto-orient"));
    on_each_image("auto-orient", &options).preloaded().builtin_only().assert_exact();
    on_each_image("sample", &["-sample 50%", "-sample 211x13!"]).preloaded().builtin_only().assert_exact();
}

/// ImageMagick 6 passes the colour by value, which each processor does in its own way.
#[test]
fn a_colour_arrives_whole() {
    let case = "rgba.pam -crop 300x250+0+0 +repage -depth 8 -fill '#20406080' -colorize 20,30,40,50";
    Suite::new("colorize", [case]).preloaded().assert_exact();
}

/// ImageMagick 6 casts its floats to whole numbers here, and processors differ on those that fit in none.
#[test]
fn despeckle_casts_as_the_processor_does() {
    let case = "rgb.pam -crop 40x30+0+0 +repage -fx 'i == 9 ? 1e30 : j == 9 ? asin(2) : u' -despeckle";
    Suite::new("despeckle", [case]).only(|host| host.hdri).assert_exact();
}
