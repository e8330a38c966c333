//! Operations that change each sample on its own: by the host's table, and for floats with fractions by a formula.

use crate::layouts::assert_exact_on_every_layout;
use crate::support::parity::Suite;
use crate::support::sweep::{LAYOUTS, between, history, on_every_layout, pick, sweep};
use fastrand::Rng;

fn points(random: &mut Rng) -> String {
    let (black, white, gamma) =
        (between(random, -20.0, 60.0), between(random, 30.0, 130.0), between(random, 0.2, 3.0));
    format!("{black}%,{white}%,{}", pick(random, &[1.0, 0.5, 2.0, gamma, gamma]))
}

#[test]
fn whole_numbers_need_no_kernel() {
    let cases = [
        "rgb.pam -level 2%,98%,1.05",
        "gray.pam -auto-level",
        "rgb.pam -sigmoidal-contrast 6.5,50%",
        "rgba.pam -channel A -evaluate multiply 0.5 +channel",
        "rgb.pam -colorspace RGB",
        "gray.pam -set colorspace Gray +level 10%,80%,0.7",
        "palette.miff -colorspace Lab",
        "rgba.pam -gamma 2.2",
        "cmyka.miff -negate -clamp",
        "rgb.pam -channel RG -threshold 40%",
        "graya.pam -fill orange -colorize 30",
        "rgb.pam ( rose: ) -clut",
    ];
    Suite::mixed(cases).preloaded().builtin_only().assert_exact();
}

/// One row is looked at before the decision, and the whole image only after it.
#[test]
fn one_fraction_anywhere_is_enough_to_take_the_formula() {
    let spoilt = "rgb.pam -fill rgb(10.123%,20%,30%) -draw 'point 330,276'";
    let cases = ["-level 2%,98%,1.05", "-colorspace RGB", "-auto-level", "-fill red -colorize 30"];
    Suite::mixed(cases.map(|case| format!("{spoilt} {case}"))).preloaded().assert_exact();
}

#[test]
fn level() {
    let cases = ["-level 2%,98%,1.05", "-channel RGBA -level 20%,20%", "-channel G -level 90%,10%,0"];
    assert_exact_on_every_layout("level", &cases, 131, |random| format!("-level {}", points(random)));
    let callers =
        ["rgb.pam -auto-gamma", "rgb.pam -level-colors navy,gold", "gray.pam -linear-stretch 1%x1%"];
    Suite::new("level", callers).preloaded().assert_exact();
}

#[test]
fn levelize() {
    let cases = ["-channel RGBA +level 10%,90%,1.2", "+level 80%,20%,0"];
    assert_exact_on_every_layout("levelize", &cases, 132, |random| format!("+level {}", points(random)));
}

#[test]
fn gamma() {
    let options =
        |random: &mut Rng| format!("-gamma {}", between(random, 1.01, 3.0) - pick(random, &[0.0, 0.805]));
    assert_exact_on_every_layout(
        "gamma",
        &["-gamma 2.2", "-channel RGBA -gamma 0.5", "-channel RA,Sync -gamma 1.3"],
        133,
        options,
    );
    let swept = sweep(134, 27, 1, |random| format!("{} {}", history(random), options(random)));
    Suite::mixed(swept).in_the_old_syntax().assert_exact();
}

#[test]
fn sigmoidal_contrast() {
    let cases = [
        "-sigmoidal-contrast 6.5,50%",
        "-channel RGBA +sigmoidal-contrast 6.5,50%",
        "-sigmoidal-contrast 0.001,0%",
    ];
    assert_exact_on_every_layout("sigmoidal-contrast", &cases, 135, |random| {
        let (sign, contrast) = (pick(random, &['-', '+']), between(random, 0.1, 20.0));
        format!("{sign}sigmoidal-contrast {contrast},{}%", between(random, 0.0, 100.0))
    });
}

/// These samples are below a ten-thousandth of a step. The curve cancels there, down to the last bit of `tanh`.
/// One sample in 24 then differs, by about 10⁻¹¹ of a step.
#[test]
fn sigmoidal_contrast_next_to_black() {
    let cases =
        ['-', '+'].map(|sign| format!("cmyka.miff -evaluate Divide 1e9 {sign}sigmoidal-contrast 6.5,50%"));
    Suite::new("sigmoidal-contrast", cases).preloaded().only(|host| host.hdri).assert_within_a_step();
}

#[test]
fn auto_level() {
    let dull = [
        "",
        "-channel RGBA +level 11.3%,73.7% +channel",
        "-channel RGBA +level -11.3%,80% +channel",
        "-contrast-stretch 0 -depth 8 +level 20%,80%",
    ];
    let mut cases = Vec::new();
    for layout in LAYOUTS {
        let masks: &[&str] = if layout.starts_with("palette") {
            &[""]
        } else {
            &["", "-channel RGB", "-channel RGBA", "-channel BK"]
        };
        for (dull, mask) in dull.iter().flat_map(|dull| masks.iter().map(move |mask| (dull, mask))) {
            cases.extend(
                (!layout.starts_with("gray") || *mask != "-channel BK")
                    .then(|| format!("{layout} -sample 45x33! {dull} {mask} -auto-level")),
            );
        }
    }
    cases.extend(
        sweep(136, 27, 9, |random| format!("+channel {} -auto-level", history(random)))
            .into_iter()
            .filter(|case| !case.starts_with("palette")),
    );
    Suite::new("auto-level", cases).preloaded().assert_exact();
    Suite::mixed(["palette.miff -channel RGB -auto-level"]).preloaded().assert_left_to_inner_calls();
}

#[test]
fn evaluate() {
    let operators: [(&str, &[&str]); 27] = [
        ("Abs", &["-40%"]),
        ("Add", &["10%", "-0.25"]),
        ("AddModulus", &["50%", "-70%"]),
        ("And", &["43690"]),
        ("Cosine", &["0.5", "3"]),
        ("Divide", &["3", "0"]),
        ("Exponential", &["-2", "0.3"]),
        ("InverseLog", &["5"]),
        ("LeftShift", &["1", "2.7"]),
        ("Log", &["100", "0.5"]),
        ("Max", &["40%"]),
        ("Mean", &["33%"]),
        ("Median", &["7"]),
        ("Min", &["40%"]),
        ("Multiply", &["0.5", "-1.3"]),
        ("Or", &["4369"]),
        ("Pow", &["0.45", "2", "3", "0", "-0.5", "1"]),
        ("RightShift", &["3"]),
        ("RootMeanSquare", &["9"]),
        ("Set", &["30%"]),
        ("Sine", &["2"]),
        ("Subtract", &["12.5%"]),
        ("Sum", &["99"]),
        ("Threshold", &["50%"]),
        ("ThresholdBlack", &["30%"]),
        ("ThresholdWhite", &["70%"]),
        ("Xor", &["21845", "-3"]),
    ];
    let calls: Vec<_> = operators
        .iter()
        .flat_map(|(name, values)| values.iter().map(move |value| format!("-evaluate {name} {value}")))
        .collect();
    let images =
        ["noise.pam -sample 20% -channel RGBA", "noise.pam -sample 20% -channel RGBA +level -0.93%,113.7%"];
    let mut cases: Vec<_> =
        images.iter().flat_map(|image| calls.iter().map(move |call| format!("{image} {call}"))).collect();
    cases.extend(on_every_layout(&["-channel RGBA -define evaluate:clamp=true -evaluate Multiply 1.5"]));
    cases.extend(sweep(137, 45, 1, |random| {
        format!("{} {}", pick(random, &["", "+level 1.13%,97.31%"]), calls[random.usize(..calls.len())])
    }));
    Suite::new("evaluate", cases).preloaded().assert_exact();
}

#[test]
fn negate() {
    let some_grays = "-fill gray40 -draw 'rectangle 0,0 9,9' -channel RGBA +negate";
    assert_exact_on_every_layout(
        "negate",
        &["-negate", "+negate", "-channel RGBA -negate", some_grays],
        138,
        |random| pick(random, &["-negate", "+negate"]).into(),
    );
}

#[test]
fn clamp() {
    assert_exact_on_every_layout("clamp", &["-clamp", "-channel GA -clamp"], 139, |_| "-clamp".into());
}

#[test]
fn clut() {
    let tables = ["-size 1x7 gradient:navy-gold", "rose:", "gray.pam -sample 9x1!", "rgba.pam -sample 5x5!"];
    let cases = tables.map(|table| format!("( {table} ) -clut"));
    let mut all = on_every_layout(&[&cases[0], &cases[2], &cases[3]]);
    all.extend(sweep(142, 18, 1, |random| {
        let method = pick(random, &["Bilinear", "Integer", "Catrom", "Nearest"]);
        format!("( {} ) -interpolate {method} -clut", pick(random, &tables[..3]))
    }));
    all.retain(|case| !(case.starts_with("cmyk") && case.contains("+level")));
    Suite::new("clut", all).preloaded().assert_exact();
}

#[test]
fn what_the_host_leaves_undefined_declines() {
    let declines =
        |operation, options: &str| Suite::new(operation, [format!("rgba.pam {options}")]).preloaded();
    declines("evaluate", "-seed 1 -limit thread 1 -evaluate Gaussian-noise 0").assert_declines("random");
    declines("evaluate", "-evaluate Log -1").assert_declines("undefined for this value");
    declines("evaluate", "-evaluate LeftShift 1001").assert_declines("too long");
    declines("evaluate", "-evaluate Add 1e999").assert_declines("not a finite");
    declines("threshold", "-threshold 1e999").assert_declines("not a finite");
    declines("colorize", "-fill red -colorize 120")
        .only(|host| !host.is7() && !host.hdri && !host.rebuilt)
        .assert_declines("overflows");
    Suite::new("clut", ["rgb.pam rgba.pam -channel RGBA -clut"])
        .only(|host| !host.is7() && !host.rebuilt)
        .assert_declines("intensity");
    Suite::new("auto-level", ["-size 9x9 xc:gray40 -alpha off -colors 2 -auto-level"])
        .preloaded()
        .assert_declines("nothing to stretch");
}

#[test]
fn depth() {
    let depths = ["-depth 8", "-depth 1", "-depth 5", "-depth 15", "-channel RB -depth 3 +channel"];
    let images = LAYOUTS
        .iter()
        .flat_map(|layout| ["", "+level -11.3%,113.7%"].map(|history| format!("{layout} {history}")));
    let cases = images.zip(depths.iter().cycle()).map(|(image, depth)| format!("{image} {depth} -depth 16"));
    let cases = cases.chain(["rgba.pam -sample 100x73! -depth 8 -depth 16".into()]);
    Suite::new("depth", cases).only(|host| host.hdri && !host.rebuilt).builtin_only().assert_exact();
}
