//! The self-check, on hosts that have been patched and on a driver that corrupts results.

use crate::job::Machine;
use crate::support::cache::apart_from_counts;
use crate::support::drivers::driver;
use crate::support::hosts::{common_operations, succeed, words};
use crate::support::parity::assert_host_is_known;
use crate::support::schedules::on_opencl;
use crate::support::ways::instruction_sets;
use magick_accel::pixels::*;
use std::fs;

const DIFFERS: &str = "declined: the self-check found other results for";
const SMALL: &str = "-size 61x43 gradient:red-blue -alpha off";

/// Gives the machine a copy of its host's library in which `old` is replaced.
fn patch(machine: &mut Machine, old: &[u8], new: &[u8]) {
    let original = machine.host.core_library();
    let mut bytes = fs::read(&original).unwrap();
    let places: Vec<_> = (0..bytes.len()).filter(|&i| bytes[i..].starts_with(old)).collect();
    assert!(!places.is_empty() && old.len() == new.len());
    places.into_iter().for_each(|i| bytes[i..][..new.len()].copy_from_slice(new));
    // Its own libraries may be found relative to it.
    let folder = machine.folder.path().join("lib");
    fs::create_dir(&folder).unwrap();
    for entry in fs::read_dir(original.parent().unwrap()).unwrap().flatten() {
        std::os::unix::fs::symlink(entry.path(), folder.join(entry.file_name())).unwrap();
    }
    fs::write(folder.join("libMagickCore-patched.so"), bytes).unwrap();
    machine.preloads = vec![folder.join("libMagickCore-patched.so")];
}

#[test]
fn a_changed_constant_declines_its_own_kind_on_its_own_host() {
    const CHANGED: &str = "rgb.pam -grayscale Rec601Luma";
    for major in [6, 7] {
        let mut machine = Machine::new(major);
        machine.assert_logs(CHANGED, "grayscale ran");
        patch(&mut machine, &0.298839f64.to_le_bytes(), &0.2988f64.to_le_bytes());
        machine
            .assert_logs(CHANGED, &format!("{DIFFERS} grayscale Rec601Luma on sRGB in ImageMagick {major}."));
        machine.assert_logs("rgb.pam -grayscale Rec709Luma", "grayscale ran");
        let (report, is_healthy) = machine.command("doctor");
        assert!(is_healthy && report.contains("left to the host: grayscale Rec601Luma"), "{report}");
        machine.preloads.clear();
        machine.assert_logs(CHANGED, "grayscale ran");
    }
}

/// The weight of green in the gray that the coder writes is a little off.
#[test]
fn a_changed_coder_declines_its_own_kind() {
    const GRAY: &str = "gray.pam -resize 50% -write jpg:/dev/null";
    let mut machine = Machine::new(7);
    assert!(machine.log(GRAY).contains("jpeg-write ran"));
    patch(&mut machine, &0.715158f64.to_le_bytes(), &0.7151f64.to_le_bytes());
    let log = machine.log(GRAY);
    assert!(
        log.contains(&format!("{DIFFERS} jpeg-write (Gray ")) && log.contains("the files differ"),
        "{log}"
    );
    machine.assert_logs("rgb.pam -write jpg:/dev/null", "jpeg-write ran");
}

#[test]
fn a_verdict_holds_for_one_libjpeg() {
    const JOB: &str = "rgb.pam -write jpg:/dev/null";
    let mut machine = Machine::new(7);
    let passes = |machine: &Machine| {
        machine.assert_logs(JOB, "jpeg-write ran");
        let paths = apart_from_counts(&machine.folder.path().join("cache"));
        paths.iter().filter_map(|path| fs::read(path).ok()).collect::<Vec<_>>()
    };
    let before = passes(&machine);
    assert!(passes(&machine) == before);
    let mut library = fs::read(machine.host.core_library().with_file_name("libjpeg.so.8")).unwrap();
    let message = library.windows(5).position(|text| text == b"Bogus").unwrap();
    library[message] = b'b';
    machine.preloads = vec![machine.folder.path().join("libjpeg.so.8")];
    fs::write(&machine.preloads[0], library).unwrap();
    assert!(passes(&machine) != before);
}

#[test]
fn a_changed_side_effect_declines_too() {
    let mut machine = Machine::new(7);
    patch(&mut machine, b"histogram:contrast-stretch\0", b"histogram:contrast-STRAINS\0");
    machine.assert_logs("rgb.pam -contrast-stretch 2%x1%", "the histogram:contrast-");
}

#[test]
fn what_a_release_prints_or_reads_is_asked_of_the_host() {
    let mut machine = Machine::new(7);
    patch(&mut machine, b"%.20g\0", b"%.17g\0");
    let job = "-size 200x90 pattern:horizontal3 -background white -rotate 2 -deskew 40% -set histogram:angle %[deskew:angle]";
    assert!(machine.log(job).contains("deskew ran"));

    let mut machine = Machine::new(6);
    patch(&mut machine, b"compose:clip-to-self\0", b"compose:never-be-set\0");
    machine.assert_logs(
        "rgba.pam logo.pam -define compose:clip-to-self=true -compose DstIn -composite",
        "composite ran",
    );
}

/// The driver goes wrong after the first call of each pair has passed. Only a new check can notice that.
#[test]
fn a_pass_vouches_for_no_arguments_on_which_a_formula_could_branch() {
    let mut machine = Machine::odd(7, "");
    machine.set("MAGICK_ACCEL_SCHEDULE", "cpu");
    for (passed, alike, others) in [
        ("-rotational-blur 3", "-rotational-blur 4", &["-rotational-blur -20", "-rotational-blur 0"][..]),
        (
            "-filter Catrom -resize 71%",
            "-filter Catrom -resize 61%",
            &["-filter Catrom -resize 131%", "-filter Catrom -resize 71x131%"],
        ),
        (
            "-function Polynomial 0.5,0.1",
            "-function Polynomial 0.6,0.2",
            &["-function Polynomial 0.5,-0.1", "-function Polynomial 1.5,0.1"],
        ),
        (
            "-blur 0x2",
            "-blur 0x3",
            &["-define convolve:bias=5% -blur 0x2", "-define convolve:unheard-of=on -blur 0x2"],
        ),
    ] {
        machine.set("ODD", "").assert_logs(&format!("rgb.pam {passed}"), " ran on ");
        // The caller's own image is too small to show the fault.
        machine.set("ODD", "corrupt").assert_logs(&format!("{SMALL} {alike}"), " ran on ");
        for other in others {
            machine.assert_logs(&format!("{SMALL} {other}"), DIFFERS);
        }
    }
}

#[test]
fn a_long_call_is_checked_with_its_very_arguments() {
    let mut machine = Machine::odd(7, "");
    machine.set("MAGICK_THREAD_LIMIT", "1").assert_logs("rgb.pam -blur 0x2", "blur ran");
    let mut command = machine.set("ODD", "corrupt").preloaded();
    let log = succeed(command.args(words("-size 2000x1500 xc:orange -blur 0x3 null:"))).stderr;
    assert!(String::from_utf8_lossy(&log).contains(DIFFERS), "{}", String::from_utf8_lossy(&log));
    // What is wrong for some arguments is trusted for none of their kind.
    machine.assert_logs(&format!("{SMALL} -blur 0x2"), DIFFERS);
}

#[test]
fn a_parity_test_says_in_one_line_that_the_host_has_changed() {
    let mut machine = Machine::new(6);
    patch(&mut machine, &0.298839f64.to_le_bytes(), &0.2988f64.to_le_bytes());
    let log = machine.log("rgb.pam -grayscale Rec601Luma -grayscale Rec601Luma");
    let failure = std::panic::catch_unwind(|| assert_host_is_known(machine.host, &log)).unwrap_err();
    let line = failure.downcast_ref::<String>().unwrap();
    assert!(
        line.contains("an update of its package: grayscale Rec601Luma") && !line.contains('\n'),
        "{line}"
    );
}

#[test]
#[ignore = "slow: it tests a driver"]
fn a_driver_that_corrupts_results_is_found_out_once() {
    for schedule in ["cpu", "gpu"] {
        let mut machine = Machine::odd(7, "corrupt");
        machine.set("MAGICK_ACCEL_SCHEDULE", schedule);
        // The caller's own image is too small to show the fault.
        machine.assert_logs("logo.pam -blur 0x2", DIFFERS);
        machine.assert_logs("rgb.pam -function Polynomial 0.5,0.1", DIFFERS);
        machine.set("ODD", "").assert_logs("rgb.pam -function Polynomial 0.7,0.2", DIFFERS);
        machine.assert_logs("rgb.pam -function Sinusoid 3,90", "function ran");
    }
}

#[test]
fn the_pixel_api_checks_its_driver() {
    let (library, cache) = (driver("odd"), tempfile::tempdir().unwrap());
    let settings = [
        ("OPENCL_DYLIB_PATH", library.to_str().unwrap()),
        ("ODD", "corrupt"),
        ("MAGICK_ACCEL_CACHE", cache.path().to_str().unwrap()),
    ];
    let log = on_opencl(&settings, || {
        let (mut pixels, mut image) = ([0, 90, 0, 0u8], std::ptr::null_mut());
        // SAFETY: the image has these pixels, and is used only here.
        unsafe {
            assert_eq!(
                maccel_image_wrap(pixels.as_mut_ptr().cast(), 2, 2, 2, MACCEL_U8 | 1, &mut image),
                MACCEL_OK
            );
            assert_eq!(maccel_blur(image, image, 0.0, 1.0, std::ptr::null()), MACCEL_UNSUPPORTED);
        }
        assert_eq!(pixels, [0, 90, 0, 0]);
    });
    log.inspect(|log| assert!(log.contains(&format!("{DIFFERS} the pixel API")), "{log}"));
}

#[test]
fn each_instruction_set_is_checked_once() {
    let mut machine = Machine::new(7);
    let passes = machine.folder.path().join("cache/passes.table");
    let sizes = instruction_sets().repeat(2).into_iter().map(|set| {
        machine.set("MAGICK_ACCEL_TEST_INSTRUCTIONS", set).assert_logs("rgb.pam -blur 0x2", set);
        passes.metadata().unwrap().len()
    });
    let mut sizes: Vec<_> = sizes.collect();
    sizes.dedup();
    assert_eq!(sizes.len(), instruction_sets().len());
}

#[test]
fn it_makes_no_progress_call_and_uses_up_no_random_number() {
    for major in [6, 7] {
        let job = "-seed 4 logo.pam -monitor -function Polynomial 0.5,0.1 -resize 50% +monitor +noise Random -spread 2";
        let printed = |unchecked| {
            let mut command = Machine::new(major).preloaded();
            command.env("MAGICK_ACCEL_CACHE", "/dev/null/none").env("MAGICK_ACCEL_TEST_UNCHECKED", unchecked);
            let output = succeed(
                command.env("MAGICK_THREAD_LIMIT", "1").args(words(job)).args(["-format", "%#", "info:"]),
            );
            let log = String::from_utf8(output.stderr).unwrap();
            assert_eq!(log.matches(" ran on ").count(), 2, "{log}");
            // Each report gives the number of rows, and how often they come depends on the clock.
            let mut reports: Vec<_> =
                log.split(" of ").skip(1).map(|rest| rest.split(',').next().unwrap().to_owned()).collect();
            reports.dedup();
            (output.stdout, reports)
        };
        let (checked, unchecked) = (printed("0"), printed("1"));
        assert!(checked == unchecked && !checked.1.is_empty(), "{checked:?} {unchecked:?}");
    }
}

#[test]
fn a_call_that_shows_nothing_vouches_for_no_other() {
    for (idle, real) in [
        ("-blur 0x0", "-blur 0x2"),
        ("-function Polynomial 0", "-function Polynomial 4,-4,1"),
        ("-channel B -blur 0x2", "-blur 0x2"),
    ] {
        let mut machine = Machine::odd(7, "");
        machine.assert_logs(&format!("rgb.pam {idle}"), " ran on ");
        machine.set("ODD", "corrupt").assert_logs(&format!("rgb.pam {real}"), DIFFERS);
    }
}

#[test]
fn every_ordinary_call_gets_a_lasting_verdict() {
    let others = [
        "-resize 60x60!",
        "-resize 300%",
        "-resize 500%",
        "-resize 9x7!",
        "logo.pam -geometry +60+90 -composite",
    ];
    let options = common_operations()
        .flat_map(|operation| operation.samples)
        .map(|sample| sample.options)
        .chain(others);
    let job: String = options
        .map(|options| {
            format!("( rgb.pam -interpolate integer -interpolative-resize 100x100! {options} ) +delete ")
        })
        .collect();
    for major in [6, 7] {
        let machine = Machine::new(major);
        let arguments = machine.folder.path().join("cache/arguments.table");
        // A check notes its arguments even if it reaches no verdict on their kind. Without that note, it would be made again.
        let is_checked = [(); 2].map(|()| {
            let mut command = machine.preloaded();
            let output =
                succeed(command.arg("-respect-parentheses").args(words(&job)).args(["xc:", "null:"]));
            assert!(String::from_utf8(output.stderr).unwrap().matches(" ran on ").count() > 40);
            fs::remove_file(&arguments).is_ok()
        });
        assert_eq!(is_checked, [true, false]);
    }
}

#[test]
fn a_host_that_fuses_its_arithmetic_keeps_only_what_survives_that() {
    let mut machine = Machine::new(6);
    machine.set("MAGICK_ACCEL_TEST_FUSED", "1");
    let (off_by_a_step, far_off) = ("rgb.pam -modulate 100,0", "rgb.pam -rotational-blur 5");
    machine.assert_logs("rgb.pam -blur 0x2", "blur ran");
    machine.assert_logs(off_by_a_step, "the host fuses its arithmetic, so this would not be exact");
    machine.assert_logs(far_off, "the host fuses its arithmetic");

    // A verdict in one precision says nothing of the other.
    machine.set("MAGICK_ACCEL_PRECISION", "fast");
    machine.assert_logs(off_by_a_step, ", fast,");
    machine.assert_logs(far_off, "the host fuses its arithmetic");
    machine.assert_logs("rgb.pam -statistic StandardDeviation 3x3", "the host fuses its arithmetic");
    machine.set("MAGICK_ACCEL_PRECISION", "exact");
    machine.assert_logs(off_by_a_step, "the host fuses its arithmetic");
}

/// `make test-arm` shows that these kernels match a host that does fuse.
#[test]
#[cfg(target_arch = "x86_64")]
fn fused_sums_differ_from_those_of_a_host_that_rounds_twice() {
    let ties = ["-morphology Convolve '3x2: 0.1,0.2,0.2, 0.1,0.3,0.1'", "-filter Triangle -resize 150%"];
    let mut machine = Machine::new(6);
    machine.set("MAGICK_ACCEL_TEST_FUSED", "1").set("MAGICK_ACCEL_TEST_UNCHECKED", "1");
    for (device, schedule) in [("builtin", "auto"), ("opencl", "gpu")] {
        machine.set("MAGICK_ACCEL_DEVICE", device).set("MAGICK_ACCEL_SCHEDULE", schedule);
        for arguments in
            ties.map(|options| words(&format!("rgb.pam -crop 300x200+0+0 +repage {options} pam:-")))
        {
            let [ours, theirs] =
                [machine.preloaded(), machine.plain()].map(|mut command| succeed(command.args(&arguments)));
            assert!(String::from_utf8_lossy(&ours.stderr).contains(" ran on "), "{arguments:?}");
            assert!(ours.stdout != theirs.stdout, "{schedule}: {arguments:?}");
        }
    }

    // The check notices, even where the call's own weights give few ties. Floats tell in any sum.
    let resizes = ["-filter Hermite -resize 100x150%", "-resize 37%", "-thumbnail 45%"];
    let sums = ["-blur 0x2", "-unsharp 0x1", "-shadow 60x1", "-motion-blur 0x2+30"];
    for (major, others) in [(6, &[][..]), (7, &sums)] {
        let mut machine = Machine::new(major);
        machine.set("MAGICK_ACCEL_TEST_FUSED", "1");
        for image in ["rgb.pam", "rgba.pam"] {
            for options in ties.iter().chain(&resizes).chain(others) {
                machine.assert_logs(&format!("{image} {options}"), "samples differ");
            }
        }
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_morphology_that_subtracts_by_products_is_left_to_a_host_that_fuses() {
    let mut machine = Machine::new(7);
    machine.set("MAGICK_ACCEL_TEST_FUSED", "1");
    machine.assert_logs("rgba.pam -morphology TopHat Disk:2", "the host fuses its arithmetic");
    machine.assert_logs("rgba.pam -morphology Open Disk:2", "morphology ran");
}
