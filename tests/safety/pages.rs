//! The host's pixel caches under the preload library.

use crate::scenario::Scenario;
use crate::support::hosts::{built, root, succeed};
use crate::support::ways::BUILTIN;
use std::process::Command;

fn preloaded(major: u32, arguments: &str) -> Scenario {
    Scenario::on(major, arguments).env(("LD_PRELOAD", built("libmagick_accel_preload.so")))
}

/// `expected` are the scenario's arguments. The host has no thread limit, unless the variable sets one.
fn check(major: u32, expected: &str, variable: (&str, &str)) {
    let has_spare_core = std::thread::available_parallelism().unwrap().get() > 1;
    let expected = expected.replace("ahead", if has_spare_core { "ahead" } else { "" });
    let mut scenario = preloaded(major, &format!("pages blur {expected}"));
    scenario.command.env_remove("OMP_NUM_THREADS");
    scenario.env(variable).passes();
}

#[test]
fn blocks_are_faulted_in_ahead_and_reused_with_or_without_a_device_or_huge_pages() {
    check(6, "ahead kept", ("MAGICK_ACCEL_SERVER", "/no/such/socket"));
    check(7, "ahead kept", ("MAGICK_ACCEL", "auto"));
    check(7, "ahead kept small", ("MAGICK_ACCEL_PAGES", " On"));
}

#[test]
fn the_thread_limit_and_both_switches_hold() {
    check(6, "", ("MAGICK_THREAD_LIMIT", "1"));
    check(7, "", ("MAGICK_THREAD_LIMIT", "1"));
    check(7, "", ("MAGICK_ACCEL", "off"));
    check(7, "", ("MAGICK_ACCEL_PAGES", "off"));
}

#[test]
fn a_large_cache_that_the_host_clears_is_all_zeros() {
    for major in [6, 7] {
        preloaded(major, "pages_cleared_by_the_host blur").passes();
    }
}

#[test]
fn blocks_stay_right_across_forks_and_the_hosts_end() {
    for major in [6, 7] {
        preloaded(major, "pages_across_forks blur").passes();
        preloaded(major, "pages_across_terminus blur").passes();
    }
}

#[test]
fn images_in_files_are_right_on_any_thread_and_stay_where_the_host_would_have_them() {
    for major in [6, 7] {
        for arguments in ["streaming_on_openmp_threads blur", "a_mapped_image_stays_mapped function"] {
            let scenario = || Scenario::on(major, arguments).env(("OMP_NUM_THREADS", "2"));
            let log = scenario().passes();
            assert!(log.lines().all(|line| line.contains(", streamed: ")) && !log.is_empty(), "{log}");
            assert!(scenario().builtin().passes().contains(BUILTIN));
        }
    }
}

#[test]
fn an_allocator_of_the_programs_own_is_left_alone() {
    let mut scenario = preloaded(7, "pages_of_another_allocator blur");
    scenario.command.env_remove("OMP_NUM_THREADS");
    scenario.passes();
}

/// These load the host privately, and late.
#[test]
fn wand_and_imagick_get_huge_pages_and_the_same_pixels() {
    let has_huge_pages = std::path::Path::new("/sys/kernel/mm/transparent_hugepage").exists();
    for (program, script) in [("php".into(), "pages.php"), (root().join("build/wand/bin/python"), "pages.py")]
    {
        let mut client = Command::new::<std::path::PathBuf>(program);
        client.arg(root().join("tests/clients").join(script)).env("WAND_MAGICK_LIBRARY_SUFFIX", "-6.Q16");
        let printed = |client: &mut Command| String::from_utf8(succeed(client).stdout).unwrap();
        let theirs = printed(&mut client);
        let ours = printed(client.env("LD_PRELOAD", built("libmagick_accel_preload.so")));
        assert_eq!(theirs.matches(" small\n").count(), 3, "{theirs}");
        assert_eq!(ours, theirs.replace("small", if has_huge_pages { "huge" } else { "small" }));
    }
}
