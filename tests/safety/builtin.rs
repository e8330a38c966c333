//! The built-in device in someone else's process, and on someone else's processor.

use crate::scenario::{OPERATIONS, Scenario};
use crate::support::hosts::{built, host, succeed, words};
use crate::support::ways::{BUILTIN, LOW_BANDS};
use executor::{Builtin, run_on_bytes};
use plans::image::{Alpha, Format, Sample, Shape};
use std::process::Command;

fn passes(scenario: Scenario, output: &str) -> String {
    let log = scenario.builtin().prints(output);
    assert!(log.contains(BUILTIN) && !log.contains(" schedule"), "{log}");
    log
}

#[test]
fn it_starts_no_more_threads_than_the_host_may_use_in_a_forked_child_too() {
    let cores = std::thread::available_parallelism().unwrap().get();
    for (major, limit) in [(6, 1), (7, 1), (6, 2)] {
        for operation in OPERATIONS {
            let mut scenario =
                Scenario::on(major, &format!("own_threads {operation} {} {limit}", limit.min(cores)));
            scenario.command.env_remove("OMP_NUM_THREADS").env("MAGICK_ACCEL_PAGES", "off");
            // A host without OpenMP obeys only the variable.
            scenario.command.envs((major == 7).then_some(("MAGICK_THREAD_LIMIT", "1")));
            passes(scenario, "");
        }
    }
}

#[test]
fn threads_and_an_exit_may_come_during_its_calls() {
    for operation in OPERATIONS {
        passes(Scenario::new(&format!("sixteen_threads {operation}")).env(LOW_BANDS), "");
    }
    for scenario in ["main_thread_exits", "other_thread_exits"] {
        passes(Scenario::new(&format!("{scenario} blur nothing 300")), "goodbye");
    }
    passes(Scenario::new("calls_from_an_exit_handler function"), "goodbye");
}

#[test]
fn many_calls_leave_memory_flat() {
    passes(Scenario::new("stays_flat blur").env(("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")), "");
}

#[test]
fn a_monitor_may_cancel_at_any_report_and_nothing_has_changed() {
    for (major, operation) in [(6, "blur"), (7, "function"), (7, "equalize")] {
        let log = passes(Scenario::on(major, &format!("cancelling_each_report {operation}")), "");
        assert!(log.contains("declined: cancelled"), "{log}");
    }
}

#[test]
fn work_on_each_pixel_alone_takes_no_second_image() {
    for (major, operation) in [(6, "function"), (7, "function"), (7, "equalize")] {
        passes(Scenario::on(major, &format!("no_second_image {operation}")), "");
    }
}

/// Nearly all of this job's time goes to work in place, and no machine ends it within the limit.
#[test]
fn a_time_limit_that_passes_during_work_in_place_raises_the_hosts_own_error() {
    for major in [6, 7] {
        let job = words(&format!("rgb.pam -sample 3000x3000! {}null:", "-modulate 100,101,90 ".repeat(1000)));
        let [ours, theirs] = [host(major).preloaded(), host(major).plain()].map(|mut command| {
            command
                .args(&job)
                .envs([("MAGICK_TIME_LIMIT", "2"), ("MAGICK_THREAD_LIMIT", "1")])
                .output()
                .unwrap()
        });
        let log = String::from_utf8_lossy(&ours.stderr);
        let mut complaints = log.lines().filter(|line| !line.starts_with("magick-accel: ")).peekable();
        assert!(log.contains(&format!("modulate{BUILTIN}")) && complaints.peek().is_some(), "{log}");
        assert!(complaints.all(|line| line.contains("time limit exceeded")), "{log}");
        assert_eq!(ours.status, theirs.status, "{log}");
    }
}

/// An emulator stops at any instruction that its processor lacks.
#[test]
#[cfg(target_arch = "x86_64")]
fn each_processor_gets_only_instructions_that_it_has() {
    let job = words(
        "rgba.pam -crop 90x70+0+0 +repage -resize 70% -unsharp 0x1 -modulate 110 -rotate 3 -median 3 pam:-",
    );
    let expected = succeed(host(6).plain().args(&job)).stdout;
    for (processor, set) in [("qemu64", "x86-64"), ("Haswell,-bmi2", "x86-64"), ("Haswell", "x86-64-v3")] {
        let mut command = Command::new("qemu-x86_64");
        let preload = format!("LD_PRELOAD={}", built("libmagick_accel_preload.so").display());
        command.args(["-cpu", processor, "-E", &preload]).arg(host(6).path()).args(&job);
        command.current_dir(host(6).inputs()).env("MAGICK_ACCEL_TEST_UNCHECKED", "1");
        let output = succeed(crate::support::hosts::logging(&mut command));
        let log = String::from_utf8_lossy(&output.stderr);
        assert_eq!(log.matches(&format!(", {set}, ")).count(), 5, "{processor}: {log}");
        assert!(output.stdout == expected, "{processor}");
    }
}

/// CI has no Q8 host, and none that fuses, so this is what shows that the catalogue has their programs.
#[test]
fn every_sample_call_has_its_program_for_every_kind_of_host() {
    let types = [(Sample::U8, 255), (Sample::U16, 65535), (Sample::F32, 255), (Sample::F32, 65535)];
    let layouts = [(1, false), (2, true), (3, false), (4, true), (4, false), (5, true)];
    let mut runs = 0;
    for ((sample, range), (channels, alpha)) in
        types.into_iter().flat_map(|it| layouts.map(|layout| (it, layout)))
    {
        let seven = Format::new(sample, range, channels, alpha);
        let six = (channels >= 4 && alpha).then_some(Format { bgr: true, alpha: Alpha::Opacity, ..seven });
        for format in [seven, Format { fused: true, ..seven }].into_iter().chain(six) {
            for call in ::host::bindings::hooked().flat_map(|operation| operation.samples) {
                let planned = call.work(Shape::new(40, 36, format).unwrap()).and_then(|work| work.finish());
                let Ok(sequence) = planned else { continue };
                let inputs: Vec<_> = sequence.inputs().iter().map(|shape| vec![0; shape.bytes()]).collect();
                let inputs: Vec<_> = inputs.iter().map(Vec::as_slice).collect();
                let outcome = run_on_bytes(&Builtin, &sequence, &inputs, Default::default()).map(drop);
                assert!(outcome.is_ok(), "{} on {format:?}: {outcome:?}", call.name);
                runs += 1;
            }
        }
    }
    assert!(runs > 2500, "{runs}");
}
