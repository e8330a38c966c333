//! What belongs to the host: its state, its limits and its progress monitor.

use crate::scenario::{OPERATIONS, SMALL_MEMORY, Scenario};
use crate::support::cache::COUNTS;
use crate::support::drivers::faulty_opencl;
use crate::support::parity::Suite;
use crate::support::ways::opencl;
use std::os::unix::fs::MetadataExt;

#[test]
fn signals_children_locale_directory_and_environment_are_untouched() {
    Scenario::new("state_is_untouched function").cold().passes();
}

#[test]
fn a_service_needs_neither_a_home_nor_a_path_nor_its_children() {
    let temporary = tempfile::tempdir().unwrap();
    let mut scenario = Scenario::new("children_are_ignored function");
    scenario.command.env_clear().envs([("MAGICK_ACCEL", "always"), ("HOME", "/dev/null"), opencl()]);
    scenario.env(("OPENCL_DYLIB_PATH", faulty_opencl())).env(("TMPDIR", temporary.path())).passes();
    let uid = temporary.path().metadata().unwrap().uid();
    assert!(temporary.path().join(format!("magick-accel-pocl-{uid}")).is_dir());
    assert!(temporary.path().join(format!("magick-accel-{uid}")).join(COUNTS).is_file());
    assert_eq!(temporary.path().read_dir().unwrap().count(), 2);
}

#[test]
fn a_process_with_no_room_for_the_driver_does_without() {
    let log = Scenario::new("tight_limits blur").passes();
    for limit in ["memory", "open files", "threads", "file size"] {
        assert!(log.contains(&format!("built-in device: the process's limit on {limit} ")), "{log}");
    }
}

#[test]
fn what_is_past_a_limit_is_refused_for_that_reason_under_a_cap_on_memory() {
    let log = Scenario::new("absurd_parameters blur").passes();
    assert_eq!(log.matches(" declined: ").count(), 22);
    assert!(!log.contains("no room") && !log.contains("internal error"), "{log}");
}

#[test]
fn the_thread_limit_is_honoured() {
    for (major, limit) in [(6, "1"), (7, "1"), (7, "3")] {
        for operation in OPERATIONS {
            let mut scenario = Scenario::on(major, &format!("workers {operation} {limit}"));
            scenario.command.env_remove("OMP_NUM_THREADS").env("POCL_MAX_PTHREAD_COUNT", "4");
            scenario.env(("MAGICK_THREAD_LIMIT", limit)).passes();
        }
    }
    Scenario::new("workers blur 4").env(("POCL_MAX_PTHREAD_COUNT", "4")).passes();
}

#[test]
fn the_progress_monitor_is_told_and_may_cancel() {
    for (major, operation, schedule) in [(6, "blur", "cpu"), (7, "function", "cpu"), (7, "equalize", "gpu")] {
        let scenario = Scenario::on(major, &format!("progress_and_cancelling {operation}"));
        assert!(scenario.schedule(schedule).env(SMALL_MEMORY).passes().contains("declined: cancelled"));
    }
}

#[test]
fn a_mapped_pixel_cache_works() {
    Suite::new("blur", ["rgb.pam -blur 0x2"]).env("MAGICK_MEMORY_LIMIT", "0").also_on_opencl().assert_exact();
    Suite::new("function", ["rgb.pam -function Polynomial 0.5,0.1"])
        .env("MAGICK_MEMORY_LIMIT", "0")
        .also_on_opencl()
        .assert_exact();
}

#[test]
fn a_part_of_a_mapped_image_is_changed_beyond_the_hosts_memory_limit() {
    let suite = Suite::new("composite", ["rgb.pam ( +clone -crop 300x200+0+0 ) -compose Screen -composite"]);
    suite.env("MAGICK_MEMORY_LIMIT", "100KB").also_on_opencl().assert_exact();
}

#[test]
fn a_pixel_cache_on_disk_declines_if_the_host_allows_no_memory() {
    for (name, case) in [("blur", "rgb.pam -blur 0x2"), ("equalize", "rgb.pam -equalize")] {
        let suite = Suite::new(name, [case]).env("MAGICK_MEMORY_LIMIT", "0").env("MAGICK_MAP_LIMIT", "0");
        suite.also_on_opencl().assert_declines("on disk");
    }
}

#[test]
fn an_image_of_another_library_is_not_read_past_its_end() {
    assert!(Scenario::new("a_smaller_image blur").passes().contains("is not an image"));
}
