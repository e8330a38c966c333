//! What a call leaves behind for later ones: settings, an opacity that is not in use, and the host's accounts.

use crate::support::hosts::{common_operations, host, succeed, words};
use crate::support::parity::Suite;

#[test]
fn a_distortion_leaves_no_define_in_its_result() {
    let cases = [
        "rgb.pam -define distort:viewport=300x240+0+0 -distort SRT 3 -define distort:viewport=120x90+0+0 -distort SRT 3",
        "rgb.pam -define distort:scale=0.5 -distort SRT 3 +define distort:scale -rotate 5",
        "rgb.pam -set option:distort:scale 0.5 -distort SRT 3 -rotate 5",
    ];
    Suite::mixed(cases).preloaded().assert_exact();
}

#[test]
fn an_opacity_that_is_not_in_use_comes_back_as_the_hosts() {
    let calls =
        ["-rotate 10", "-deskew 40%", "-virtual-pixel white -distort SRT 3", "-filter Point -distort SRT 3"]
            .map(String::from)
            .into_iter()
            .chain(
                ["EdgeIn", "EdgeOut", "Edge", "TopHat", "BottomHat"]
                    .map(|method| format!("-morphology {method} Diamond")),
            )
            .chain(["-channel RGBA -morphology EdgeIn Diamond".into()]);
    let cases = calls.map(|call| format!("rgba.pam -alpha off {call} -alpha on"));
    Suite::mixed(cases).only(|host| !host.is7()).assert_exact();

    // In the corners the host takes single pixels, whose opacity then stays for the rest of their row.
    let spilling = Suite::new("distort", ["rgba.pam -alpha off -distort SRT 0.5,3 -alpha on"]);
    spilling.only(|host| !host.is7()).assert_declines("takes up an opacity that is not in use");
}

#[test]
fn every_operation_treats_an_unused_opacity_as_the_host_does() {
    let options = common_operations().filter(|it| !it.is_random).flat_map(|it| it.all_options());
    let cases = options.map(|options| format!("noise.pam -crop 60x50+0+0 +repage -alpha off {options}"));
    Suite::mixed(cases).only(|host| !host.is7()).with_unset_memory_alike().assert_same_and_mostly_ran();
}

/// The host's second pass finds no room in memory, so its result leaves the writer room to optimise its tables.
#[test]
fn a_jpeg_near_the_memory_limit_has_the_same_bytes() {
    let cases = [10, 13, 20, 30]
        .map(|limit| format!("-limit memory {limit}MiB rose: -sample 800x600! -resize 150% -unsharp 0x1"));
    Suite::mixed(cases).down_to_the_files().assert_exact();
}

/// In turn: the host reads unset memory; we find no room once the palette is gone, and once the pixels have moved; the
/// host's table for us would lie on disk; and the host adds alpha before colour.
#[test]
fn calls_that_are_short_of_room_leave_what_the_host_does() {
    let cases = [
        "rgba.pam -channel GB -sample 96x80! -limit memory 167732 -limit map 104141 -brightness-contrast 10x20 \
         ( +clone -statistic Median 3x3 ) +swap +delete",
        "palettea.miff -sample 96x80! -limit memory 101377 -limit map 235009 -sigmoidal-contrast 6.5,50% \
         ( +clone -brightness-contrast 10x20 ) +swap +delete",
        "cmyka.miff -sample 96x80! -limit memory 230401 -limit map 164045 -channel RGB -threshold 40%",
        "-limit memory 79258 -limit map 134554 cmyka.miff -sample 96x80! -channel RGB -equalize",
        "cmyka.miff -channel A -sample 96x80! -limit memory 454349 -limit map 124417 -fill navy -colorize 20",
        "gray.pam -sample 96x80! -limit memory 220263 -limit map 255284 -virtual-pixel white -blur 0x2 \
         ( +clone ( hald:2 ) -hald-clut ) +swap +delete",
    ];
    let suite = Suite::mixed(cases).with_unset_memory_alike().down_to_the_files();
    suite.unchecked().assert_same_and_often_ran();
}

/// Sharpening leaves a negative alpha, which turns a zero negative, and a file of half floats keeps that sign.
#[test]
fn an_interpolated_zero_has_the_hosts_sign() {
    let case = "cmyka.miff -crop 62x166+13+56 +repage -sample 96x80! -unsharp 0x1+0.67+0.02 -deskew 40%";
    Suite::mixed([case]).only(|host| host.hdri).down_to_the_files().assert_exact();
}

#[test]
fn black_stays_a_positive_zero() {
    let cases = ["-gamma 2", "-evaluate Abs 0", "-evaluate Pow 0.5"].map(|call| format!("cmyka.miff {call}"));
    Suite::mixed(cases).only(|host| host.is7()).assert_exact();
}

/// The host needs two images for a blur, and five times the size for a thumbnail on 6.
#[test]
fn a_job_that_exceeds_the_hosts_limits_fails_with_us_too() {
    let blur = |disk| format!("-limit memory 0 -limit map 0 -limit disk {disk} rgb.pam -blur 0x2");
    // Each limit has room for two images, where the host's blur needs three.
    let disk_of_7 = if host(7).hdri { "2700KB" } else { "1350KB" };
    for (major, job) in
        [(6, blur("1800KB")), (7, blur(disk_of_7)), (6, "-limit width 400 rgb.pam -thumbnail 30%".into())]
    {
        let arguments = words(&format!("{job} null:"));
        let [ours, theirs] = [host(major).preloaded(), host(major).plain()]
            .map(|mut it| it.env("MAGICK_ACCEL_TEST_UNCHECKED", "1").args(&arguments).output().unwrap());
        let log = String::from_utf8_lossy(&ours.stderr);
        assert!(log.contains("the host's own code may exceed its limits"), "{job}: {log}");
        let complaints: Vec<_> = log.lines().filter(|line| !line.starts_with("magick-accel: ")).collect();
        assert_eq!(complaints, Vec::from_iter(String::from_utf8_lossy(&theirs.stderr).lines()), "{job}");
        assert!(ours.status == theirs.status && !complaints.is_empty(), "{job}: {ours:?}");
    }
}

/// Debian has patched its release to charge four widths, and so fails here.
#[test]
fn a_wavelet_near_the_width_limit_ends_as_the_hosts() {
    let job = words("-limit width 400 -size 100x40 xc:red -wavelet-denoise 5% null:");
    let [ours, theirs] = [host(6).preloaded(), host(6).plain()].map(|mut it| it.args(&job).output().unwrap());
    assert!(String::from_utf8_lossy(&ours.stderr).contains("over its width limit"), "{ours:?}");
    assert_eq!(ours.status, theirs.status);
}

#[test]
fn a_deskew_leaves_the_hosts_angle() {
    for major in [6, 7] {
        let job = words(
            "-size 200x90 pattern:horizontal3 -background white -rotate 2 -deskew 40% -format %[deskew:angle] info:",
        );
        let [ours, theirs] =
            [host(major).preloaded(), host(major).plain()].map(|mut it| succeed(it.args(&job)));
        assert!(String::from_utf8_lossy(&ours.stderr).contains("deskew ran"), "{ours:?}");
        assert!(ours.stdout == theirs.stdout && ours.stdout.len() > 5, "{ours:?} {theirs:?}");
    }
}
