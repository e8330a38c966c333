//! What the table and the JSON say about a job, and where they go.

use crate::job::{Report, convert, profile, text};
use crate::support::hosts::{hosts, succeed, words};
use crate::support::server::Server;
use serde_json::{Value, json};
use tempfile::TempDir;

/// It has a call of each category.
const JOB: &str = "rgb.pam -resize 50% -swirl 90 -seed 1 +noise Uniform pam:-";

#[test]
fn the_table_has_a_row_for_each_call_and_the_output_is_untouched() {
    for host in hosts() {
        let output = succeed(&mut convert("", host, JOB));
        assert!(output.stdout == succeed(host.plain().args(words(JOB))).stdout, "{}", host.name);
        let table = text(&output.stderr);
        for (function, words) in [
            ("ReadImage", "reading"),
            ("ResizeImage", "ran on "),
            ("SwirlImage", "not covered"),
            ("AddNoiseImage", "declined: a seed is set"),
            ("WriteImage", "writing"),
            ("start-up and the rest", "%"),
            ("in all", "100%"),
        ] {
            assert!(table.lines().any(|line| line.contains(function) && line.contains(words)), "{table}");
        }
    }
}

/// The self-checks read and write too, which must not show as calls of the job.
#[test]
fn a_codec_has_a_row_beside_the_rest_of_its_reading_or_writing() {
    for host in hosts().iter().filter(|host| host.has_turbo()) {
        for codec in ["jpeg", "png"] {
            let folder = TempDir::new().unwrap();
            let file = folder.path().join("a").with_extension(codec).display().to_string();
            let mut command = convert("--json", host, &format!("rgb.pam -write {file} +delete {file} null:"));
            let report = Report::of(command.env("MAGICK_ACCEL_CACHE", folder.path()));
            for name in [format!("{codec}-read"), format!("{codec}-write")] {
                let row = report.row(&name);
                assert_eq!(
                    [&row["category"], &row["operation"], &row["calls"]],
                    [&json!("ran"), &json!(name), &json!(1)]
                );
            }
            assert_eq!(report.row("Read")["calls"], 2);
        }
    }
}

fn keys(object: &Value) -> String {
    object.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_json_has_its_public_names_and_adds_up() {
    let report = Report::of(&mut convert("--json", &hosts()[0], JOB));
    assert_eq!(keys(&report.0), "advice command exit_code rows seconds signal");
    assert_eq!(report.0["command"][2], "-resize");
    assert_eq!([&report.0["exit_code"], &report.0["signal"]], [&json!(0), &Value::Null]);
    for row in report.rows() {
        let names = "call_seconds calls category device function operation reason reason_id seconds unfinished_calls via_server";
        assert_eq!(keys(row), names);
        assert!(row["seconds"].as_f64().unwrap() > 0.0 && row["unfinished_calls"] == 0, "{row}");
    }
    let categories =
        ["Read", "Resize", "Swirl", "AddNoise", "Write"].map(|name| &report.row(name)["category"]);
    assert_eq!(categories, ["read", "ran", "not_covered", "declined", "write"]);
    assert_eq!(report.rows().last().unwrap()["category"], "rest");
    let resize = report.row("Resize");
    assert!(resize["operation"] == "resize" && resize["device"].is_string() && resize["via_server"] == false);
    assert!(report.row("AddNoise")["reason"].as_str().unwrap().starts_with("a seed is set"));
    report.assert_adds_up();
}

#[test]
fn inner_calls_belong_to_the_outer_one() {
    let cache = TempDir::new().unwrap();
    for host in hosts() {
        // The empty cache makes the flip's self-check due, and the host then flips too.
        let mut checked = convert("--json", host, "rgb.pam -flip -flip null:");
        let report = Report::of(checked.env("MAGICK_ACCEL_CACHE", cache.path()));
        assert_eq!(report.functions(), ["Flip", "Read", "Write"]);
        assert!(report.row("Flip")["calls"] == 2 && report.row("Flip")["category"] == "ran");

        // The host makes a blur of a convolution, and that of a morphology.
        let report =
            Report::of(convert("--json", host, "rgb.pam -blur 0x2 pam:-").env("MAGICK_ACCEL", "off"));
        assert_eq!(report.row("Blur")["reason"], "acceleration is switched off");
        assert_eq!(report.row("Blur")["reason_id"], "switched-off");
        assert!(!report.functions().contains(&"Morphology"), "{:#}", report.0);
    }
}

#[test]
fn an_encoders_quantizing_has_a_row() {
    let report = Report::of(&mut convert("--json", &hosts()[0], "rgb.pam gif:/dev/null"));
    assert_eq!(report.row("Quantize")["category"], "ran");
}

#[test]
fn a_served_call_says_so() {
    let server = Server::start();
    let report = Report::of(convert("--json", &hosts()[0], "rgb.pam -blur 0x3 null:").envs([server.named()]));
    assert_eq!(report.row("Blur")["via_server"], true);
    assert!(!report.advice().contains(&"start_server"));
}

#[test]
fn children_that_run_together_are_all_counted() {
    let host = &hosts()[0];
    let mut script =
        profile(r#"--json sh -c 'for i in 1 2 3; do "$0" rgb.pam -colors 8 null: & done; wait'"#);
    let report = Report::of(script.arg(host.path()).current_dir(host.inputs()));
    assert_eq!(report.row("Quantize")["calls"], 3);
    report.assert_adds_up();
}

#[test]
fn a_command_without_imagemagick_is_told_so_and_no_file_stays() {
    let folder = TempDir::new().unwrap();
    let output = succeed(profile("printf '[%s]' --json -o ''").env("TMPDIR", folder.path()));
    assert_eq!(text(&output.stdout), "[--json][-o][]");
    assert!(text(&output.stderr).contains("No call of ImageMagick was seen"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn output_names_a_file_or_standard_output() {
    let folder = TempDir::new().unwrap();
    let run = |arguments| profile(arguments).current_dir(&folder).output().unwrap();
    let output = run("--json --output report echo hello");
    assert_eq!([text(&output.stdout), text(&output.stderr)], ["hello\n", ""]);
    assert!(std::fs::read_to_string(folder.path().join("report")).unwrap().starts_with("{\"command\""));
    assert!(text(&run("--json -o - echo hello").stdout).starts_with("hello\n{"));

    let output = run("-o no/such/folder echo hello");
    assert_eq!((output.status.code(), text(&output.stdout)), (Some(125), ""));
}

#[test]
fn a_limit_on_file_size_costs_only_the_records() {
    let host = &hosts()[0];
    let mut script = profile(r#"sh -c 'ulimit -f 0; exec "$0" rgb.pam -flip null:'"#);
    succeed(script.arg(host.path()).current_dir(host.inputs()));
}
