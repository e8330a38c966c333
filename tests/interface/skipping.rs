//! `MAGICK_ACCEL_SKIP`, and the warnings about a setting that makes no sense.

use crate::job::{User, errors};
use crate::support::hosts::{built, succeed};

/// A job that makes a call of each of these operations.
const NAMES: [&str; 7] = ["blur", "resize", "jpeg-write", "jpeg-read", "png-write", "png-read", "quantize"];
const JOB: &str =
    "-blur 0x1 -resize 50% -write a.jpg +delete a.jpg -strip -write a.png +delete a.png -colors 9 gif:-";

#[test]
fn a_skipped_operation_is_the_hosts_and_the_others_still_run() {
    let user = User::new();
    let expected = succeed(user.convert(JOB).env("MAGICK_ACCEL", "off")).stdout;
    for skipped in NAMES.into_iter().chain(["png-write,resize"]) {
        let output =
            succeed(user.convert(JOB).env("MAGICK_ACCEL_SKIP", skipped).env("MAGICK_ACCEL_LOG", "1"));
        let log = errors(&output);
        for name in NAMES {
            let start = format!("magick-accel: {name} ");
            let said: Vec<_> = log.lines().filter_map(|line| line.strip_prefix(&start)).collect();
            let is_right = match skipped.contains(name) {
                true => {
                    !said.is_empty()
                        && said.iter().all(|it| *it == "declined: MAGICK_ACCEL_SKIP names this operation")
                }
                false => said.iter().any(|it| it.starts_with("ran ")),
            };
            assert!(is_right, "{name}, skipping {skipped}: {log}");
        }
        // The host makes a blur of convolutions, and those would not rule anything out.
        assert!(
            !log.contains("convolve") && !log.contains("no operation") && output.stdout == expected,
            "{log}"
        );
    }
}

#[test]
fn an_unknown_name_lists_the_known_ones_and_the_others_apply() {
    let user = User::new();
    let mut job = user.convert("-flip -flop -flip null:");
    let output = succeed(job.env("MAGICK_ACCEL_SKIP", "Flip, smudge").env("MAGICK_ACCEL_LOG", "1"));
    let (warning, log) = errors(&output).split_once('\n').unwrap();
    let (start, known) = warning.split_once(" It takes ").unwrap();
    assert!(
        start.contains("MAGICK_ACCEL_SKIP") && start.contains("\"smudge\"") && !start.contains("flip"),
        "{start}"
    );
    assert!(NAMES.iter().all(|name| known.split(", ").any(|it| it == *name)), "{known}");
    assert!(log.contains("flip declined") && log.contains("flop ran"), "{log}");
    assert_eq!(errors(&succeed(user.convert("-flop null:").env("MAGICK_ACCEL_SKIP", known))), "");
}

#[test]
fn a_bad_setting_warns_once() {
    let (user, twice) =
        (User::new(), r#""$CONVERT" "$IMAGE" -flip -flop null:; "$CONVERT" "$IMAGE" -flip null:"#);
    for (name, value) in [
        ("MAGICK_ACCEL_PRECISION", "roughly"),
        ("MAGICK_ACCEL_SKIP", "smudge"),
        ("MAGICK_ACCEL_LOG", "/no/folder"),
    ] {
        let mut profiled = user.accel("profile -o report sh -ec");
        profiled.arg(twice);
        let mut nested = user.script(&format!("'{}' run sh -ec '{twice}'", built("magick-accel").display()));
        // Here the library is the first to see the setting.
        let mut late = user.script(&format!(r#"{name}={value} "$CONVERT" "$IMAGE" -flip -flop null:"#));
        late.env("MAGICK_ACCEL_MEMORY", "plenty");
        for command in [&mut user.script(twice), &mut profiled, &mut nested] {
            let output = succeed(command.env(name, value));
            assert!(errors(&output).lines().count() == 1 && errors(&output).contains(name), "{output:?}");
        }
        let output = succeed(&mut late);
        assert!(errors(&output).lines().count() == 2 && errors(&output).contains(value), "{output:?}");
    }
}
