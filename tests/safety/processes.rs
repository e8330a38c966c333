//! Forks, threads and the end of the process.

use crate::scenario::{OPERATIONS, SCHEDULES, Scenario, bounded, compile};
use crate::support::hosts::{built, host, succeed};
use crate::support::ways::opencl;

#[test]
fn a_child_gets_the_driver_only_if_it_was_forked_before_first_use() {
    for major in [6, 7] {
        let log = Scenario::on(major, "fork_before_and_after blur").passes();
        assert!(log.contains("before this process was forked"), "{log}");
    }
}

#[test]
fn a_fork_may_come_while_another_thread_is_in_a_call() {
    Scenario::new("fork_during_a_call blur").passes();
    Scenario::new("fork_while_compiling function").cold().passes();
}

#[test]
fn sixteen_threads_get_the_same_pixels() {
    for schedule in SCHEDULES {
        for operation in OPERATIONS {
            Scenario::new(&format!("sixteen_threads {operation}")).schedule(schedule).passes();
        }
        Scenario::on(6, "sixteen_threads function").schedule(schedule).passes();
    }
}

#[test]
fn the_environment_may_be_terminated_during_calls() {
    for schedule in SCHEDULES {
        Scenario::new("terminate_during_calls blur").schedule(schedule).passes();
    }
}

#[test]
#[ignore = "slow: it tests a driver"]
fn many_calls_and_threads_leave_memory_flat() {
    // glibc counts the freed blocks in a thread's cache as in use, and these caches fill by some 200 KB.
    let no_thread_caches = ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0");
    for schedule in SCHEDULES {
        Scenario::new("stays_flat blur").env(no_thread_caches).schedule(schedule).passes();
    }
}

#[test]
fn a_series_of_in_place_calls_gives_its_memory_back() {
    Scenario::new("gives_memory_back function").passes();
}

#[test]
#[ignore = "slow: it tests a driver"]
fn sixteen_processes_may_start_on_one_cold_cache() {
    let caches = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| Scenario::new("runs function").caches_in(caches.path()).passes());
        }
    });
    Scenario::new("loads function").caches_in(caches.path()).passes();
}

#[test]
fn any_thread_may_exit_while_others_are_in_calls() {
    for scenario in ["main_thread_exits", "other_thread_exits"] {
        for schedule in SCHEDULES {
            Scenario::new(&format!("{scenario} blur running 0")).schedule(schedule).prints("goodbye");
        }
    }
}

#[test]
fn exit_waits_for_start_up_and_for_the_compiler() {
    for milliseconds in [0, 10, 30] {
        Scenario::new(&format!("main_thread_exits function starting {milliseconds}")).prints("goodbye");
    }
    for milliseconds in [30, 600] {
        Scenario::new(&format!("main_thread_exits function compiling {milliseconds}"))
            .cold()
            .prints("goodbye");
    }
}

#[test]
fn exit_does_not_wait_for_a_hung_driver() {
    Scenario::new("exit_during_a_hang blur").env(("MAGICK_ACCEL_TIMEOUT", "2")).prints("goodbye");
}

#[test]
fn the_host_may_be_terminated_before_or_during_exit() {
    for major in [6, 7] {
        Scenario::on(major, "terminus blur").prints("goodbye");
        Scenario::on(major, "calls_from_an_exit_handler blur").prints("goodbye");
    }
}

#[test]
fn the_library_may_be_unloaded() {
    let program =
        compile("unload", &["unload.c"], &[host(7).flags("cflags"), host(7).flags("libs")].concat());
    assert_eq!(
        succeed(bounded(&program).envs([opencl()]).arg(built("libmagick_accel.so"))).stdout,
        b"goodbye"
    );
}
