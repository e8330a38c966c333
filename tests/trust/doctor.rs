//! What `doctor` and the log say of unusual devices and settings.

use crate::job::Machine;
use crate::support::drivers::driver;
use crate::support::hosts::{succeed, words};
use std::fs;
use std::process::Command;

#[test]
#[ignore = "slow: it tests a driver"]
fn fast_results_are_compared_and_a_device_without_doubles_passes() {
    let mut fast = Machine::on_opencl(7);
    fast.set("MAGICK_ACCEL_PRECISION", "fast");
    let mut without_doubles = Machine::on_opencl(6);
    without_doubles.set("OPENCL_DYLIB_PATH", driver("no_doubles"));
    let (report, is_healthy) = without_doubles.command("doctor");
    assert!(is_healthy && report.contains("only with MAGICK_ACCEL_PRECISION=fast"), "{report}");
    without_doubles.set("MAGICK_ACCEL_PRECISION", "fast");
    for machine in [fast, without_doubles] {
        let (report, is_healthy) = machine.command("doctor");
        let is_compared = report.contains("was within a step") || report.contains("gave the same pixels");
        assert!(is_healthy && is_compared, "{report}");
    }
    let (report, is_healthy) =
        Machine::odd(7, "corrupt").set("MAGICK_ACCEL_PRECISION", "fast").command("doctor");
    assert!(!is_healthy && report.contains("samples differ"), "{report}");
}

#[test]
fn a_driver_that_does_not_load_inside_the_host_gets_the_loaders_own_words() {
    let mut machine = Machine::on_opencl(6);
    let (folder, name) = (machine.folder.path().to_owned(), "libdriver.so");
    let installed = fs::read_to_string("/etc/OpenCL/vendors/pocl.icd").unwrap();
    // The driver is found through a path that only the command has.
    let link = words(&format!("-shared -xc /dev/null -Wl,--no-as-needed -l:{} -o", installed.trim()));
    succeed(Command::new("cc").args(link).arg(folder.join(name)));
    fs::write(folder.join("only.icd"), name).unwrap();
    let host = folder.join("host");
    fs::write(
        &host,
        format!("#!/bin/sh\nunset LD_LIBRARY_PATH\nexec '{}' \"$@\"\n", machine.host.path().display()),
    )
    .unwrap();
    fs::set_permissions(&host, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    machine.set("OCL_ICD_VENDORS", &folder).set("LD_LIBRARY_PATH", &folder);
    let (report, is_healthy) = machine.command(&format!("doctor --host {}", host.display()));
    assert!(!is_healthy && report.contains("libdriver.so: cannot open shared object file"), "{report}");
}

#[test]
fn a_device_is_found_by_its_driver_and_a_wrong_name_gets_the_list() {
    let mut machine = Machine::new(6);
    machine.set("MAGICK_ACCEL_DEVICE", "pocl").assert_logs("logo.pam -contrast", "contrast ran on pthread");
    machine
        .set("MAGICK_ACCEL_DEVICE", "abacus")
        .assert_logs("logo.pam -contrast", "It takes builtin, gpu, 0 (");
}

#[test]
fn a_declined_composite_names_its_operator() {
    for major in [6, 7] {
        Machine::new(major)
            .assert_logs("rgb.pam logo.pam -compose PinLight -composite", "the operator PinLight has no");
    }
}

/// Debian's ImageMagick 6 aborts if it is given a Hald table for a CMYK image.
#[test]
#[ignore = "slow: it tests a driver"]
fn warm_leaves_out_what_the_host_itself_cannot_do() {
    let mut machine = Machine::on_opencl(6);
    let (report, has_succeeded) = machine.command("warm --all-layouts hald-clut");
    assert!(has_succeeded && !report.contains("failed"), "{report}");

    let folder = machine.folder.path().to_owned();
    let policy = "<policymap>\n<policy domain=\"coder\" rights=\"none\" pattern=\"HALD\"/>\n</policymap>\n";
    fs::write(folder.join("policy.xml"), policy).unwrap();
    let (report, has_succeeded) = machine.set("MAGICK_CONFIGURE_PATH", folder).command("warm hald-clut flop");
    assert!(has_succeeded && report.contains("Left out: ( gradient:"), "{report}");
}
