//! `-compare`: the picture, and the number to its last digit.

use crate::support::hosts::{Host, hosts, succeed, words};
use crate::support::parity::Suite;
use crate::support::sweep::LAYOUTS;
use base::release::Quirks;

const METRICS: [&str; 6] = ["AE", "MAE", "MSE", "RMSE", "PAE", "PSNR"];

/// An image, and a copy in which some pixels are the same, some are near and some are far.
fn pair(image: &str) -> String {
    format!(
        "{image} ( +clone -crop 200x150+9+9 -gamma 1.1 -roll +1+0 ) ( -clone 0,1 -geometry +9+9 -compose Copy -composite ) -delete 1 -compose Over"
    )
}

/// The number is printed in full, and so must be the same too. With more threads, the host's own varies from run to run.
fn suite(operation: &'static str, cases: impl IntoIterator<Item = String>) -> Suite {
    let cases = cases
        .into_iter()
        .map(|case| format!("-precision 17 {case} -compare -format '%[distortion]\\n' -write info:"));
    Suite::new(operation, cases).preloaded().builtin_only().env("MAGICK_THREAD_LIMIT", "1")
}

fn has_formula(host: &Host, metric: &str) -> bool {
    let quirks = Quirks::of(host.version);
    (metric != "AE" || quirks.absolute_error_counts_pixels)
        && (metric != "PSNR" || quirks.psnr_is_in_decibels)
}

#[test]
fn every_layout_and_metric() {
    let layouts = LAYOUTS.iter().filter(|layout| !layout.starts_with("cmyk"));
    let fuzzes = ["0", "3%", "20%", "2570", "0.5"].iter().cycle();
    let cases = layouts.cycle().zip(METRICS.iter().cycle()).zip(fuzzes).take(10);
    suite(
        "compare",
        cases.map(|((image, metric), fuzz)| format!("{} -fuzz {fuzz} -metric {metric}", pair(image))),
    )
    .assert_exact();
}

#[test]
fn settings_and_unlike_images() {
    let cases = [
        "rgb.pam ( +clone ) -metric PSNR",
        "rgb.pam -repage 400x400+5+6 ( +clone -flop ) -metric NCC",
        "rgb.pam rgba.pam -metric MAE",
        "rgba.pam +level 1.1%,97.3% ( +clone -flop ) -metric PAE",
        "rgba.pam rgb.pam -background rgba(255,136,0,0.5) -metric MSE",
        "rgba.pam rgb.pam -fuzz 30% -metric AE",
        "palette.miff ( +clone -flop ) -metric RMSE",
        "rgb.pam +level -11.3%,113.7% ( +clone -clamp ) -metric RMSE",
        "rgb.pam ( +clone -flop ) -fuzz 9% -define compare:highlight-color=SeaGreen -define compare:lowlight-color=none -metric PAE",
    ];
    suite("compare", cases.map(String::from)).down_to_the_files().assert_exact();
}

#[test]
fn the_number_alone_where_the_host_makes_the_picture() {
    let cases = [
        ("cmyk.miff", "-metric RMSE"),
        ("cmyka.miff", "-metric MAE"),
        ("rgba.pam", "-channel GA -compose Src -metric MSE"),
    ];
    let cases = cases.map(|(image, settings)| format!("{} {settings}", pair(image)));
    suite("distortion", cases.clone()).assert_exact();
    suite("compare", cases).assert_declines("not simply laid over");
}

#[test]
fn images_of_two_sizes_decline() {
    suite("compare", ["rgb.pam ( +clone -chop 1x1 ) -metric RMSE".into()]).assert_declines("differ in size");
}

/// The command selects other channels than `-compare` does, and its exit status follows from the number.
#[test]
fn the_compare_command_says_and_writes_the_same() {
    for host in hosts().iter().filter(|host| !host.rebuilt && !host.fuses) {
        let folder = tempfile::tempdir().unwrap();
        let second = folder.path().join("second.miff");
        succeed(host.plain().args(words(&pair("rgba.pam"))).args(["-delete", "0"]).arg(&second));
        for metric in ["AE", "RMSE"].into_iter().filter(|metric| has_formula(host, metric)) {
            let [theirs, ours] = [host.plain(), host.preloaded()].map(|convert| {
                let mut command = compare_command(host, &convert);
                command.args(words(&format!("-precision 17 -fuzz 2% -metric {metric} rgba.pam")));
                command.arg(&second).arg("pam:-").env("MAGICK_THREAD_LIMIT", "1").output().unwrap()
            });
            let log = String::from_utf8(ours.stderr).unwrap();
            let said: String = log.lines().filter(|line| !line.starts_with("magick-accel: ")).collect();
            assert!(log.contains("magick-accel: compare ran"), "{}: {log}", host.name);
            assert_eq!(said, String::from_utf8(theirs.stderr).unwrap(), "{}", host.name);
            assert!(ours.status == theirs.status && ours.stdout == theirs.stdout, "{}: {metric}", host.name);
        }
    }
}

/// `compare`, in the surroundings of a command that runs `convert`. ImageMagick 6 has it beside that, under a like name.
fn compare_command(host: &Host, convert: &std::process::Command) -> std::process::Command {
    let program = std::fs::canonicalize(convert.get_program()).unwrap();
    let name = program.file_name().unwrap().to_str().unwrap().replace("convert", "compare");
    let mut command = std::process::Command::new(program.with_file_name(name));
    command.current_dir(convert.get_current_dir().unwrap()).args(host.is7().then_some("compare"));
    command.envs(convert.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command
}
