//! The ways in which a coder is reached, and what else is in the process.

use super::files::Jpeg;
use super::{Pair, default_pairs};
use crate::support::cache::apart_from_counts;
use crate::support::hosts::hosts;
use crate::support::ways::builtin_ways;

fn pair_of(name: &str) -> Option<Pair> {
    default_pairs().find(|pair| pair.host.name == name).map(Pair::with_photos)
}

#[test]
fn pipes_work_both_ways() {
    for pair in default_pairs().map(Pair::with_photos) {
        pair.shell("cat ../photo.jpg | $0 - jpg:- | cat >out.jpg").assert_ran(1, 1);
        // A decline has to read the start of the data again.
        pair.shell("head -c 30000 ../photo.jpg | $0 -quiet - out.jpg")
            .assert_ran(0, 1)
            .assert_logs("ends early");
    }
}

/// zlib cannot go back once it has met an error, and so we could not decline half way.
#[test]
fn a_gzipped_file_is_declined() {
    for pair in default_pairs().map(Pair::with_photos) {
        pair.shell("gzip -n <../photo.jpg >a.jpg.gz; $0 a.jpg.gz out.jpg")
            .assert_ran(0, 1)
            .assert_logs("read twice");
    }
}

/// ImageMagick 6 ends this message with the text of whatever `errno` is.
#[test]
fn a_later_message_does_not_show_our_errno() {
    for pair in default_pairs().map(Pair::with_photos) {
        pair.convert("../photo.jpg -clip null:").assert_ran(1, 0);
    }
}

#[test]
fn a_thread_may_be_cancelled_while_it_writes() {
    for pair in default_pairs().map(Pair::with_photos) {
        for (options, writes) in [("stop-write=-1", 1), ("stop-write=270 jpeg:optimize-coding=off", 0)] {
            let line = format!("$1 1 '../photo.jpg to=/dev/null cancel {options}'; echo ended with $?");
            assert_eq!(pair.shell(&line).assert_ran(1, writes).printed, "ended with 0\n");
        }
    }
}

#[test]
fn many_threads_read_and_write_at_once() {
    for mut pair in default_pairs().map(Pair::with_photos) {
        let jobs = [
            "../photo.jpg to=a",
            "../progressive.jpg to=a progressive blob",
            "../photo.jpg to=a stop-write=-1",
        ];
        let jobs: Vec<_> = jobs.into_iter().cycle().take(48).map(String::from).collect();
        pair.on_threads(3).client(8, &jobs).assert_ran(48, 48);
    }
}

#[test]
fn by_default_a_photo_runs_and_an_icon_does_not() {
    for mut pair in default_pairs() {
        pair.store("large.jpg", &Jpeg { size: (2000, 1500), coarsest_step: 100, ..Jpeg::PHOTO }.bytes());
        pair.store("icon.jpg", &Jpeg { size: (64, 64), ..Jpeg::PHOTO }.bytes());
        pair.set("MAGICK_ACCEL", "auto")
            .convert("../icon.jpg out.jpg")
            .assert_ran(0, 0)
            .assert_logs("jpeg-write declined");
        assert!(apart_from_counts(&pair.folder().join("cache")).is_empty());
        pair.convert("../large.jpg out.jpg").assert_ran(1, 1);
        pair.set("MAGICK_ACCEL", "off")
            .convert("../large.jpg out.jpg")
            .assert_ran(0, 0)
            .assert_logs("switched off");
    }
}

#[test]
fn php_and_python_reach_us() {
    for mut pair in ["im6", "im7"].into_iter().filter_map(pair_of) {
        pair.scripts("../photo.jpg").iter().for_each(|outcome| _ = outcome.assert_ran(1, 1));
    }
}

/// Debian's coder is a module, and conda-forge's is part of MagickCore.
#[test]
fn a_host_that_is_linked_with_bsymbolic_reaches_us() {
    for mut pair in default_pairs().map(Pair::with_photos) {
        let line = format!("{} $0 ../photo.jpg out.jpg", pair.symbolic_host());
        pair.on_threads(2).shell(&line).assert_ran(1, 1);
    }
}

/// libtiff calls the same functions of the same libjpeg.
#[test]
fn another_user_of_libjpeg_does_not_reach_us() {
    for pair in ["im6", "im7"].into_iter().filter_map(pair_of) {
        pair.convert("../photo.jpg -compress JPEG -write out.tif +delete out.tif out.pam").assert_ran(1, 0);
        assert_eq!(
            pair.convert("../photo.jpg -compress JPEG out.tif")
                .log
                .lines()
                .filter(|it| it.contains("jpeg-"))
                .count(),
            1
        );
    }
}

/// Only `make test-hosts` has such a host.
#[test]
fn ijgs_libjpeg_is_declined() {
    for host in hosts().iter().filter(|host| !host.rebuilt && !host.has_turbo()) {
        for pair in builtin_ways().into_iter().map(|way| Pair::new(host, way).with_photos()) {
            assert_eq!(pair.convert("../photo.jpg out.jpg").count("is not libjpeg-turbo"), 2);
        }
    }
}
