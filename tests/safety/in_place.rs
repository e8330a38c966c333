//! A call that changes the caller's own image.

use crate::scenario::Scenario;
use crate::support::drivers::driver_over;
use crate::support::hosts::{built, common_operations, host, succeed, words};
use std::process::Command;

/// A program may hold a pointer to the pixels, or have their file open.
#[test]
fn pixels_stay_wherever_the_host_keeps_them() {
    let options = common_operations().filter(|it| it.in_place).flat_map(|it| it.all_options());
    let options: Vec<_> = options.filter(|it| !it.contains("+clone") && !it.contains("hald")).collect();
    let layers = [
        "( logo.pam ) -compose Multiply -composite",
        "( gray.pam ) -compose CopyOpacity -composite",
        "( hald:2 ) -hald-clut",
    ];
    let mut job = vec!["-respect-parenthesis".to_owned()];
    for image in ["rgb.pam", "rgba.pam", "gray.pam", "palette.miff"] {
        for call in options.iter().chain(&layers) {
            job.extend(words(&format!(
                "( {image} -crop 60x40+0+0 +repage -write null: {call} -write null: ) +delete"
            )));
        }
    }
    let watcher = driver_over("addresses", "");
    let both = std::env::join_paths([built("libmagick_accel_preload.so"), watcher.clone()]).unwrap();
    // The images lie in memory, in mapped files, and on disk.
    for (major, area, map) in [(6, "1GP", "1GB"), (7, "1GP", "1GB"), (6, "2000", "1GB"), (7, "2000", "0")] {
        let run = |mut command: Command| {
            command
                .env("MAGICK_AREA_LIMIT", area)
                .env("MAGICK_MAP_LIMIT", map)
                .env("MAGICK_ACCEL_TEST_UNCHECKED", "1");
            let output = succeed(command.args(&job).args(["xc:", "null:"]));
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
        };
        let (mut ours, mut theirs) = (host(major).preloaded(), host(major).plain());
        ours.env("LD_PRELOAD", &both);
        theirs.env("LD_PRELOAD", &watcher);
        let ([ours, log], [theirs, _]) = (run(ours), run(theirs));
        let calls = options.iter().chain(&layers).cycle();
        let moved =
            ours.lines().zip(theirs.lines()).zip(calls).filter(|(pair, _)| *pair == ("moved", "kept"));
        assert_eq!(Vec::from_iter(moved.map(|it| it.1)), Vec::<&&str>::new(), "{major}, {area}, {map}");
        let (all, kept) = (theirs.lines().count(), theirs.matches("kept").count());
        assert!(
            ours.lines().count() == all && 2 * kept > all && 10 * log.matches(" ran on ").count() > 8 * all,
            "{log}"
        );
    }
}

#[test]
fn a_write_through_an_earlier_pointer_reaches_the_image() {
    for major in [6, 7] {
        let scenario = || Scenario::on(major, "a_pointer_outlives_the_call function");
        assert!(
            [scenario(), scenario().builtin()]
                .map(Scenario::passes)
                .iter()
                .all(|log| log.contains("function ran"))
        );
    }
}

#[test]
fn metacontent_is_kept() {
    assert!(Scenario::new("metacontent_is_kept function").passes().contains("the image has metacontent"));
}

/// The host would negate the rows that are done a second time, and write the result without a word.
#[test]
fn a_panic_half_way_fails_the_job() {
    for major in [6, 7] {
        let mut command = host(major).preloaded();
        command.env("MAGICK_ACCEL_TEST_PANIC", "1").env("MAGICK_ACCEL_TEST_UNCHECKED", "1");
        let output = command.args(words("rgb.pam -negate null:")).output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        let [ours, hosts] = log.lines().collect::<Vec<_>>()[..] else { panic!("{log}") };
        assert!(ours.starts_with("magick-accel: negate failed: internal error"), "{log}");
        assert!(hosts.contains("unable to write pixel cache") && output.status.code() == Some(1), "{log}");
    }
}
