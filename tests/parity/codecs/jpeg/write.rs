//! Writing: images of every sort, and writes that cannot finish.

use super::files::Jpeg;
use super::{default_pairs, pairs};
use crate::support::sweep::generator;
use fastrand::Rng;

/// A resize gives floats their fractions, and overshoots their range.
fn random_case(rng: &mut Rng, inputs: &str) -> String {
    let image = [
        "rgb.pam",
        "rgb.pam",
        "noise.pam",
        "rgba.pam",
        "gray.pam",
        "graya.pam",
        "cmyk.miff",
        "cmyka.miff",
        "palette.miff",
    ];
    let [width, height] =
        [(); 2].map(|()| if rng.u8(..5) == 0 { rng.usize(1..18) } else { rng.usize(18..300) });
    let mut choose = |words: &[&'static str]| *rng.choice(words).unwrap();
    let (image, resize) = (choose(&image), choose(&["-resize", "-resize", "-sample"]));
    let options = [
        choose(&[
            "",
            "",
            "",
            "",
            "-colorspace YCbCr",
            "-set colorspace Gray",
            "-type TrueColor",
            "-modulate 100,0",
            "-set comment hello",
        ]),
        choose(&[
            "",
            "-quality 1",
            "-quality 50",
            "-quality 82",
            "-quality 90",
            "-quality 95",
            "-quality 100",
        ]),
        choose(&[
            "",
            "",
            "-sampling-factor 1x1",
            "-sampling-factor 2x1",
            "-sampling-factor 1x2",
            "-sampling-factor 4:1:1",
            "-sampling-factor 2x2,2x1,1x2",
        ]),
        choose(&[
            "",
            "",
            "-define jpeg:dct-method=float",
            "-define jpeg:dct-method=ifast",
            "-define jpeg:dct-method=islow",
        ]),
        choose(&["", "", "-define jpeg:optimize-coding=off", "-interlace Plane"]),
    ];
    format!("{inputs}/{image} -crop 100x80+90+90 +repage {resize} {width}x{height}! {}", options.join(" "))
}

#[test]
fn seeded_images_give_the_hosts_files() {
    const CASES: usize = 40;
    for mut pair in pairs() {
        let (mut rng, inputs) = (generator(1), pair.host.inputs().display().to_string());
        for threads in [1, 4] {
            let case = |i| {
                format!(
                    "( {} -write {i}.jpg -format %r -write info: +delete ) ",
                    random_case(&mut rng, &inputs)
                )
            };
            let cases: String = (0..CASES).map(case).collect();
            // The self-checks of the other operations would take most of the time.
            pair.on_threads(threads).set("MAGICK_ACCEL_TEST_UNCHECKED", if threads == 1 { "1" } else { "0" });
            pair.convert(&format!("-respect-parentheses {cases} xc: null:")).assert_ran(0, CASES);
        }
    }
}

#[test]
fn a_search_for_a_files_size_ends_at_the_hosts_quality() {
    for pair in default_pairs().map(|pair| pair.with_photos()) {
        let outcome = pair.convert("../photo.jpg -define jpeg:extent=15kb out.jpg");
        assert!(outcome.count("jpeg-write ran") > 5 && outcome.count("declined") == 0, "{}", outcome.log);
    }
}

#[test]
fn a_monitor_hears_of_each_row_once_and_can_stop_the_writing() {
    for mut pair in default_pairs().map(|pair| pair.with_photos()) {
        let ways = ["", "progressive", "jpeg:optimize-coding=off", "blob"];
        let jobs =
            [-1, 0, 200, 276].map(|row| ways.map(|way| format!("../photo.jpg to=a stop-write={row} {way}")));
        let outcome = pair.on_threads(3).client(1, jobs.as_flattened());
        outcome.assert_ran(16, 4).assert_prints(", 277 ").assert_prints(", 201 ");
        assert_eq!(outcome.count("declined: cancelled"), 12);
    }
}

/// The largest file fails before we have encoded all of it, and the smallest only when it is closed.
#[test]
fn a_full_disk_ends_as_it_does_without_us() {
    for pair in default_pairs().map(|pair| pair.with_photos()) {
        pair.store("large.jpg", &Jpeg { size: (1500, 1500), ..Jpeg::PHOTO }.bytes());
        pair.store("tiny.jpg", &Jpeg { size: (9, 9), ..Jpeg::PHOTO }.bytes());
        let jobs = "'../photo.jpg to=a' '../large.jpg to=a jpeg:optimize-coding=off' '../photo.jpg to=a progressive' \
                    '../photo.jpg to=/dev/full' '../tiny.jpg to=/dev/full'";
        let outcome = pair.shell(&format!("ulimit -f 40; exec $1 1 {jobs}"));
        outcome.assert_prints("wrote 20480 bytes").assert_prints("out of disk space");
        assert_eq!(
            (outcome.count("jpeg-write failed"), outcome.count("declined")),
            (4, 0),
            "{}",
            outcome.log
        );
    }
}

#[test]
fn what_only_the_host_can_write_is_declined() {
    for pair in default_pairs().filter(|pair| pair.host.is7()).map(|pair| pair.with_photos()) {
        pair.convert("../photo.jpg -define jpeg:restart-interval=3 out.jpg").assert_logs("restart markers");
        pair.convert("../photo.jpg -define jpeg:arithmetic-coding=on -write out.jpg out.jpg null:")
            .assert_ran(1, 0);
    }
}

#[test]
fn masks_do_not_matter() {
    for pair in default_pairs().map(|pair| pair.with_photos()) {
        let mask = if pair.host.is7() { "-write-mask" } else { "-mask" };
        for options in [
            "-region 100x100+5+5 -negate",
            &format!("{mask} ../progressive.jpg"),
            "-colorspace Gray -clip-mask ../photo.jpg",
        ] {
            assert_eq!(
                pair.convert(&format!("../photo.jpg {options} out.jpg")).count("jpeg-write ran"),
                1,
                "{options}"
            );
        }
    }
}
