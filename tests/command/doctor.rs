//! `magick-accel doctor`.

use crate::support::hosts::{hosts, printed};
use crate::support::ways::{NO_OPENCL, opencl};
use crate::{accel, text, write_script};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Output};
use tempfile::TempDir;

#[test]
fn doctor_checks_the_hosts_that_it_finds_or_is_given() {
    let mut named = accel("doctor");
    for host in hosts() {
        named.arg("--host").arg(host.path());
    }
    let report = printed(&mut named);
    assert_eq!(report.matches("gave the same pixels").count(), hosts().len(), "{report}");
    assert!(report.contains("chosen: ") && report.contains("No problems"), "{report}");

    // With no working command in the path, as on a server that has only PHP's extension.
    let folder = TempDir::new().unwrap();
    write_script(&folder.path().join("magick"), "echo a library is missing >&2; exit 1");
    let report = printed(accel("doctor").env("PATH", folder.path()));
    assert!(report.contains("magick failed (exit status: 1) a library is missing"), "{report}");
    assert!(report.contains("libMagickWand-6.Q16.so") && report.contains("gave the same pixels"), "{report}");
}

#[test]
fn doctor_gives_each_problem_a_remedy() {
    let folder = TempDir::new().unwrap();
    let (empty, open) = (folder.path().join("empty"), folder.path().join("open"));
    [&empty, &open].into_iter().for_each(|path| fs::create_dir(path).unwrap());
    fs::set_permissions(&open, fs::Permissions::from_mode(0o777)).unwrap();
    for broken in ["libOpenCL.so", "libOpenCL.so.1"] {
        fs::write(folder.path().join(broken), "").unwrap();
    }
    let sealed = folder.path().join("sealed");
    write_script(&sealed, &format!("unset LD_PRELOAD\nexec '{}' \"$@\"", hosts()[0].path().display()));

    let check = |Output { status, stdout, .. }: Output, problem: &str, remedy: &str| {
        let report = text(&stdout);
        let mut lines = report.lines().skip_while(|line| !line.contains("PROBLEM"));
        assert!(lines.next().is_some_and(|line| line.contains(problem)), "{problem}: {report}");
        assert!(lines.next().is_some_and(|line| line.contains(remedy)), "{remedy}: {report}");
        assert_eq!((status.code(), report.matches("PROBLEM").count()), (Some(1), 1), "{report}");
    };
    for (name, value, problem, remedy) in [
        ("MAGICK_ACCEL", Path::new("off"), "switched off", "MAGICK_ACCEL=auto"),
        ("LD_LIBRARY_PATH", folder.path(), "no OpenCL library", "ocl-icd-libopencl1"),
        ("OCL_ICD_VENDORS", &empty, "no OpenCL device", "OpenCL driver"),
        ("MAGICK_ACCEL_CACHE", &open, "not trusted", "chmod go-w"),
        ("MAGICK_ACCEL_CACHE", &sealed.join("below-a-file"), "cannot be written", "MAGICK_ACCEL_CACHE"),
    ] {
        check(
            accel("doctor --host").arg(hosts()[0].path()).envs([opencl()]).env(name, value).output().unwrap(),
            problem,
            remedy,
        );
    }
    check(accel("doctor --host").arg(&sealed).output().unwrap(), "cannot be intercepted", "shared libraries");
    let no_host = accel("doctor --host /bin/true").output().unwrap();
    assert!(text(&no_host.stdout).contains("gave the right pixels"), "{no_host:?}");
    check(no_host, "not ImageMagick", "--host");
}

#[test]
fn a_machine_with_no_opencl_and_no_cache_is_healthy_and_has_nothing_to_warm() {
    let bare = |arguments| {
        printed(
            accel(arguments)
                .arg(hosts()[0].path())
                .envs(NO_OPENCL)
                .env("MAGICK_ACCEL_CACHE", "/dev/null/none"),
        )
    };
    let report = bare("doctor --host");
    assert!(
        report.contains("ran on the built-in device, and gave the same pixels") && !report.contains("warm"),
        "{report}"
    );
    assert!(bare("warm --host").contains("nothing to compile"));
    assert!(printed(accel("warm").env("OCL_ICD_VENDORS", "pocl.icd")).contains("nothing to compile"));
}

/// The exit status of `doctor --json`, and its findings at one level.
fn findings(doctor: &mut Command, level: &str) -> (Option<i32>, Vec<serde_json::Value>) {
    let output = doctor.output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(report["healthy"] == output.status.success() && report["build"] == wire::BUILD, "{report}");
    let all = report["findings"].as_array().unwrap();
    (output.status.code(), all.iter().filter(|finding| finding["level"] == level).cloned().collect())
}

#[test]
fn doctor_checks_the_builtin_device_and_the_codecs_and_counts_none_of_it() {
    let (cache, host) =
        (TempDir::new().unwrap(), hosts().iter().find(|host| host.has_turbo()).unwrap().path());
    let mut doctor = accel("doctor --json --host");
    doctor
        .arg(&host)
        .envs(NO_OPENCL)
        .env("MAGICK_ACCEL_CACHE", cache.path())
        .env("MAGICK_ACCEL_SKIP", "png-read");
    let (code, passed) = findings(&mut doctor, "ok");
    let names = ["blur", "blur", "jpeg-write", "jpeg-read", "png-write", "png-read", "quantize"];
    assert_eq!((code, passed.len()), (Some(0), names.len()), "{passed:?}");
    for (finding, name) in passed.iter().zip(names) {
        assert!(finding["text"].as_str().unwrap().contains(&format!("{name} ran")), "{finding}");
    }
    assert!(passed[0]["section"] == "devices" && passed[2]["host"] == host.to_str().unwrap(), "{passed:?}");
    assert!(printed(accel("stats").env("MAGICK_ACCEL_CACHE", cache.path())).starts_with("No call"));
}

#[test]
fn doctor_finds_a_codec_that_gives_other_bytes() {
    let folder = TempDir::new().unwrap();
    let faulty = folder.path().join("magick");
    let fault = r#"case "$MAGICK_ACCEL $*" in always*png:-) echo more; esac"#;
    write_script(&faulty, &format!("{fault}\nexec '{}' \"$@\"", hosts()[0].path().display()));
    let (code, problems) = findings(accel("doctor --json --host").arg(faulty).envs(NO_OPENCL), "problem");
    assert_eq!((code, problems.len()), (Some(1), 1), "{problems:?}");
    assert!(problems[0]["remedy"].as_str().unwrap().contains("MAGICK_ACCEL_SKIP=png-write"), "{problems:?}");
}

#[test]
fn doctor_notes_limits_that_send_photos_to_disk() {
    let host = hosts().iter().find(|host| host.is7()).unwrap();
    let report = |memory, map| {
        let limits = [("MAGICK_MEMORY_LIMIT", memory), ("MAGICK_MAP_LIMIT", map)];
        printed(accel("doctor --host").arg(host.path()).envs(limits))
    };
    let low = report("256MiB", "512MiB");
    let megapixels = if low.contains("Q16-HDRI") { 17 } else { 34 };
    assert!(low.contains(&format!("about {megapixels} megapixels")) && low.contains("policy.xml"), "{low}");
    assert!(!report("4GiB", "8GiB").contains("megapixels"));
}
