//! The composite family: `-composite`, and the options that lay one image on another.

use crate::support::hosts::{Host, hosts, succeed, words};
use crate::support::parity::Suite;
use crate::support::sweep::on_every_layout;
use crate::support::sweep::{LAYOUTS, pick};
use base::release::Quirks;
use fastrand::Rng;

const OPERATORS: [&str; 33] = [
    "Over",
    "SrcOver",
    "DstOver",
    "Copy",
    "Src",
    "CopyOpacity",
    "In",
    "SrcIn",
    "DstIn",
    "Out",
    "SrcOut",
    "DstOut",
    "Atop",
    "SrcAtop",
    "DstAtop",
    "Blend",
    "Dissolve",
    "Plus",
    "LinearDodge",
    "MinusDst",
    "MinusSrc",
    "Difference",
    "Darken",
    "Lighten",
    "Multiply",
    "Screen",
    "ColorDodge",
    "ColorBurn",
    "DivideDst",
    "DivideSrc",
    "HardLight",
    "Overlay",
    "SoftLight",
];

/// ImageMagick 6 has other formulas for these where the channels lack Sync.
fn needs_sync(operator: &str) -> bool {
    ["Plus", "Minus", "Difference", "Darken", "Lighten", "Divide"]
        .iter()
        .any(|name| operator.starts_with(name))
}

/// The options for an operator, with `setting` unless that would make some release decline.
fn composing(operator: &str, setting: &str) -> String {
    let setting = if needs_sync(operator) && !setting.contains("Sync") && setting.contains("-channel") {
        ""
    } else {
        setting
    };
    let clipping = if operator == "Src" { "-define compose:clip-to-self=true" } else { "" };
    format!("{setting} {clipping} -compose {operator}")
}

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
        let options = composing(pick(&mut random, &OPERATORS), setting);
        format!("{canvas} {source} {options} -define compose:args={factors} -geometry {x:+}{y:+} -composite")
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
        "gray.pam ( gray.pam -roll +5+3 ) -compose Divide_Src -composite",
        "rgb.pam logo.pam -geometry +40+30 -compose Overlay -composite",
        "rgb.pam gray.pam -alpha off -compose CopyOpacity -composite",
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
        format!("( {holes} -alpha off ) ( +clone -flop ) -define compose:args=50"),
        format!("( {holes} {beyond} ) ( +clone -flop )"),
        format!(
            "( {holes} {beyond} ) ( +clone -flop ) -define compose:clamp=false -define compose:args=130x60"
        ),
        "( cmyka.miff -sample 30% ) ( +clone -roll +20+30 ) -geometry +5+5 -define compose:args=60".into(),
    ];
    let cases = images
        .iter()
        .flat_map(|images| OPERATORS.map(|name| format!("{images} {} -composite", composing(name, ""))));
    let masked = ["-channel RGBA", "-channel GA,Sync"].into_iter().flat_map(|mask| {
        OPERATORS.map(|name| format!("( {holes} ) ( +clone -flop ) {} -composite", composing(name, mask)))
    });
    Suite::new("composite", cases.chain(masked)).assert_exact();
}

/// Every pair of layouts, with the source in this place.
fn laying(operator: &str, places: &[&str]) -> Vec<String> {
    let pairs = LAYOUTS.iter().flat_map(|canvas| LAYOUTS.map(|source| (*canvas, source)));
    let case = |((canvas, source), place)| {
        format!(
            "( {canvas} -sample 40x30! ) ( {source} -flip -sample 21x17! ) -compose {operator} -geometry {place} -composite"
        )
    };
    pairs
        .filter(|&(canvas, source)| !lacks_black(canvas, source))
        .zip(places.iter().cycle())
        .map(case)
        .collect()
}

/// The hosts copy a source that lies inside the canvas, each by its own idea of inside, and compute any other.
#[test]
fn copy_inside_at_the_edge_and_over_it() {
    Suite::new("composite", laying("Copy", &["+3+2", "+19+13", "+20+2", "-1+0"])).assert_exact();
    let inside = laying("Copy", &["+3+2"])
        .into_iter()
        .chain(["rgba.pam ( +clone -crop 90x90+0+0 ) -compose Copy -geometry +5+9 -composite".into()]);
    Suite::new("composite", inside).preloaded().builtin_only().assert_exact();
}

#[test]
fn copy_alpha_gives_any_canvas_alpha() {
    let mut cases = laying("CopyOpacity", &["+3+2", "+30+20", "-4-4"]);
    cases.extend(
        ["-intensity Average", "-set colorspace RGB", "-define compose:clip-to-self=true", "-channel RGB"]
            .map(|setting| {
                format!("rgb.pam ( rgb.pam -flop -crop 99x99+0+0 ) {setting} -compose CopyOpacity -composite")
            }),
    );
    Suite::new("composite", cases).assert_exact();
}

#[test]
fn change_mask() {
    let mut cases = laying("ChangeMask", &["+3+2", "+30+20", "-4-4"]);
    cases.retain(|case| !case.contains("noise.pam"));
    // A ramp makes the copy differ by every amount from nothing to far beyond the fuzz.
    let ramped = "( +clone -channel RGB -fx u+(i-9)*(i>9)*(j%3+1)/300 +channel )";
    cases.extend(on_every_layout(&[
        "( +clone -channel R -evaluate Multiply 1.06 +channel ) -fuzz 2% -compose ChangeMask -composite",
    ]));
    for setting in
        ["-fuzz 0", "-fuzz 1", "-fuzz 5%", "-fuzz 5% -colorspace HSL", "-fuzz 5% -alpha off -geometry +0+1"]
    {
        cases.push(format!("noise.pam -sample 45x9! {ramped} {setting} -compose ChangeMask -composite"));
    }
    for define in ["clamp=false", "clip-to-self=true", "clip-to-self=false", "outside-overlay=false"] {
        cases.push(format!(
            "rgba.pam -sample 45x33! +level -9%,110% ( +clone -crop 30x20+0+0 ) -define compose:{define} -compose ChangeMask -composite"
        ));
    }
    Suite::new("composite", cases).preloaded().builtin_only().assert_exact();
    Suite::new("composite", ["rgba.pam logo.pam -channel RG -compose ChangeMask -composite"])
        .only(|host| host.is7() && !host.rebuilt)
        .builtin_only()
        .assert_declines("some channels");
}

#[test]
fn the_canvas_outside_the_source() {
    for operator in ["In", "DstAtop"] {
        Suite::new("composite", laying(operator, &["+3+2", "-9+20"])).assert_exact();
    }
    let is_old = |host: &Host| !Quirks::of(host.version).src_copies;
    Suite::new("composite", laying("Src", &["+3+2"])).only(is_old).assert_exact();
}

#[test]
fn callers_that_composite_on_their_way() {
    let frames = "-dispose previous ( rgba.pam -sample 20% ) ( logo.pam -sample 30% -repage +9+9 ) \
                  -dispose background ( palettea.miff -sample 10% -repage +20+5 )";
    let mut cases =
        vec![format!("{frames} -background none -flatten"), format!("{frames} -layers Dispose -append")];
    for layout in LAYOUTS {
        cases.extend(
            [
                "-gravity center -extent 120x50",
                "-background none -extent 140x140-9-9",
                "-bordercolor gray -border 6",
                "-flatten",
            ]
            .map(|options| format!("{layout} -sample 30% {options}")),
        );
    }
    Suite::new("composite", cases).preloaded().assert_exact();
}

#[test]
fn every_pair_of_layouts() {
    Suite::new("composite", [pairs(41), pairs(42)].concat()).assert_exact();
}

#[test]
fn bands_within_a_small_memory_budget() {
    let cases = [
        "rgba.pam noise.pam -geometry +11-17 -composite",
        "rgba.pam ( logo.pam -sample 250% ) -geometry +40+130 -compose Blend -define compose:args=40 -composite",
        "palette.miff palettea.miff -geometry -3+20 -compose Multiply -composite",
    ];
    Suite::new("composite", cases).in_bands(300).assert_exact();
}

#[test]
fn what_cannot_be_matched_declines() {
    let declines = |arguments| Suite::new("composite", [format!("rgba.pam logo.pam {arguments} -composite")]);
    declines("-compose Hue").assert_declines("no kernel");
    declines("-geometry +400+0").assert_declines("misses");
    declines("-compose Multiply -define compose:clip-to-self=false").assert_declines("outside the source");
    declines("-compose Blend -define compose:args=900000000000").assert_declines("too large");
    declines("-compose Screen -define compose:sync=false")
        .only(|host| host.is7())
        .assert_declines("compose:sync");
    declines("-channel RGB -compose Plus").only(|host| !host.is7()).assert_declines("lack Sync");
    Suite::new("composite", ["cmyk.miff logo.pam -composite -evaluate Set 0"])
        .assert_declines("black undefined");
}

#[test]
fn over_in_its_plain_form() {
    let layers = [
        "( rgba.pam -sample 30x20! -channel RGBA +level -5%,110% +channel ) -geometry +7+5 -composite",
        "( graya.pam -sample 45x33! ) -define compose:clamp=false -composite",
        "( noise.pam -sample 45x50! ) -geometry +0-3 -composite",
        "( gray.pam -sample 45x33! ) -composite",
        "( rgb.pam -sample 45x33! ) -compose Copy -composite",
        "( palettea.miff -sample 40x33! ) -compose Copy -composite",
        "-background rgba(128,64,192,0.5) -gravity center -extent 60x30",
    ];
    // A CMYK canvas takes no RGB source.
    let mut cases = on_every_layout(&layers);
    cases.retain(|case| !case.starts_with("cmyk"));
    Suite::new("composite", cases).preloaded().assert_exact();
    for host in hosts().iter().filter(|host| !host.rebuilt && !host.fuses) {
        let log = succeed(host.preloaded().args(words("rgb.pam rgba.pam -composite null:"))).stderr;
        assert!(log.starts_with(b"magick-accel: composite ran on the built-in device ("), "{}", host.name);
    }
}

#[test]
fn through_a_mask() {
    let cases = [
        "rgb.pam ( +clone -flop ) gray.pam",
        "rgba.pam ( +clone -flop ) rgb.pam",
        "rgb.pam ( rgba.pam -crop 200x400+0+0 +repage ) noise.pam -geometry +150-9",
        "rgb.pam ( rgb.pam -crop 200x100+0+0 +repage ) noise.pam -geometry +40+9",
        "rgba.pam -alpha off ( rgb.pam -crop 200x100+0+0 +repage ) gray.pam -geometry -40+9",
        "palettea.miff rgba.pam palette.miff -geometry -3+7 -compose Copy",
        "rgba.pam ( rgb.pam -crop 99x99+0+0 +repage ) gray.pam -geometry +3+7 -compose Copy",
        "gray.pam +level -11.3%,113.7% rgba.pam ( gray.pam -threshold 50% -sample 400x400! )",
    ];
    Suite::new("composite", cases.map(|case| format!("{case} -composite")))
        .preloaded()
        .builtin_only()
        .assert_exact();
    let unusual = [
        "rgb.pam rgba.pam gray.pam -compose Multiply",
        "rgb.pam rgba.pam ( gray.pam -sample 50% )",
        "cmyk.miff cmyka.miff gray.pam",
        "-intensity Average rgb.pam rgba.pam rgb.pam",
    ];
    let suite = Suite::new("composite", unusual.map(|case| format!("{case} -composite")));
    suite.only(|host| !host.is7() && !host.rebuilt).assert_declines("has a mask");
}
