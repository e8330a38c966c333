//! Gradients, and filling a canvas. Only larger images reach these.

use crate::support::parity::Suite;

fn suite(cases: impl IntoIterator<Item = impl AsRef<str>>) -> Suite {
    Suite::new("gradient", cases.into_iter().map(|case| format!("-size 331x203 {}", case.as_ref())))
        .preloaded()
        .builtin_only()
}

#[test]
fn colours() {
    let colours =
        ["", "red-blue", "#123456789abc-gray30", "none-orange", "#f008-#00f4", "gray(20%)-graya(90%,0.5)"];
    let inks = [
        "gradient:cmyk(10%,20%,30%,40%)-cmyk(90%,0%,50%,5%)",
        "gradient:cmyka(9%,0%,3%,4%,0.3)-cmyk(0%,70%,5%,50%)",
    ];
    let cases =
        colours.iter().flat_map(|pair| [format!("gradient:{pair}"), format!("radial-gradient:{pair}")]);
    suite(cases.chain(inks.map(String::from))).assert_exact();
}

#[test]
fn settings() {
    let directions = ["NorthWest", "north", "NorthEast", "West", "East", "SouthWest", "South", "SouthEast"];
    let linear = ["angle=37.5", "angle=-200", "vector=40,30,250.5,170", "vector=9,9,9,9", "extent=Circle"];
    let linear =
        directions.map(|name| format!("direction={name}")).into_iter().chain(linear.map(String::from));
    let radial = [
        "extent=Diagonal",
        "extent=ellipse -define gradient:angle=30",
        "extent=Minimum -define gradient:center=100,60.5",
        "radii=120,0",
        "radii=150,70 -define gradient:direction=NorthEast",
    ];
    let cases = linear.map(|setting| format!("-define gradient:{setting} gradient:#f80c-navy"));
    suite(cases.chain(radial.map(|setting| format!("-define gradient:{setting} radial-gradient:gold-teal"))))
        .assert_exact();
}

#[test]
fn narrow_images_and_one_on_disk() {
    Suite::new("gradient", ["-size 7000x11 gradient:", "-size 11x7000 radial-gradient:"])
        .preloaded()
        .builtin_only()
        .assert_exact();
    let on_disk = suite(["-define gradient:vector=5,150,300,9 gradient:red-none"]);
    on_disk.env("MAGICK_MEMORY_LIMIT", "0").env("MAGICK_MAP_LIMIT", "0").unchecked().assert_exact();
}

#[test]
fn what_only_the_host_can_draw_declines() {
    suite(["-define gradient:bounding-box=99x99+0+0 gradient:", "-define gradient:vector=1,2,90 gradient:"])
        .assert_declines("only the host can follow");
    suite(["gradient:cmyk(10%,20%,30%,40%)-red"])
        .only(|host| host.is7() && !host.rebuilt)
        .assert_declines("is CMYK");
}

#[test]
fn a_canvas_that_gains_alpha() {
    let cases = [
        "rgb.pam -background none -gravity center -extent 600x500",
        "gray.pam -background graya(30%,0.4) -extent 600x500-20-9",
        "gray.pam -background rgba(255,136,0,0.3) -extent 600x500",
        "cmyk.miff -background rgba(255,136,0,0.3) -extent 600x500",
        "rgb.pam -channel R -repage 600x500+9+9 -background rgba(0,136,255,0.5) -flatten",
    ];
    Suite::new("fill", cases)
        .builtin_only()
        .down_to_the_files()
        .only(|host| host.is7() && !host.rebuilt)
        .assert_exact();
}
