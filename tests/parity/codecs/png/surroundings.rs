//! The ways in which the coder is reached, and what else is in the process.

use super::UNDATED;
use super::files::plain;
use crate::codecs::pair::{Pair, default_pairs};
use crate::support::cache::apart_from_counts;
use png::Colours;

fn pairs() -> impl Iterator<Item = Pair> {
    default_pairs().map(Pair::with_pngs)
}

#[test]
fn pipes_work_both_ways() {
    for pair in pairs() {
        pair.shell(&format!("cat ../gray.png | $0 - {UNDATED} png:- | cat >out.png")).assert_png_ran(1, 1);
    }
}

#[test]
fn many_threads_read_and_write_at_once() {
    for mut pair in default_pairs() {
        pair.store("a.png", &plain(Colours::Gray, (60, 70)));
        pair.store("b.png", &plain(Colours::Rgba, (60, 70)));
        let jobs: Vec<_> =
            ["../a.png to=a", "../b.png to=a blob"].into_iter().cycle().take(32).map(String::from).collect();
        pair.on_threads(3).client(8, &jobs).assert_png_ran(32, 32);
    }
}

#[test]
fn by_default_a_scan_runs_and_an_icon_does_not() {
    for mut pair in default_pairs() {
        pair.store("scan.png", &plain(Colours::Gray, (1000, 700)));
        pair.store("icon.png", &plain(Colours::Rgba, (48, 48)));
        let job = |name: &str| format!("../{name}.png {UNDATED} out.png");
        pair.set("MAGICK_ACCEL", "auto")
            .convert(&job("icon"))
            .assert_png_ran(0, 0)
            .assert_logs("png-write declined");
        assert!(apart_from_counts(&pair.folder().join("cache")).is_empty());
        assert_eq!(
            pair.convert(&job("scan"))
                .assert_png_ran(1, 1)
                .assert_logs("spares the coder")
                .count("leaves deflating"),
            0
        );
        let outcome = pair.set("MAGICK_ACCEL", "off").convert(&job("scan"));
        assert_eq!(outcome.assert_png_ran(0, 0).assert_logs("switched off").count("spares the coder"), 0);
    }
}

#[test]
fn rows_of_over_a_mebibyte_are_declined() {
    for pair in default_pairs().filter(|pair| pair.host.name == "im7") {
        for (width, runs) in [(1 << 18, 1), ((1 << 18) + 1, 0)] {
            pair.store("a.png", &plain(Colours::Rgba, (width, 2)));
            let outcome = pair.convert(&format!("../a.png {UNDATED} PNG32:a.png"));
            assert_eq!(outcome.assert_png_ran(runs, runs).count("more than 1 MiB"), 2 - 2 * runs);
        }
    }
}

/// One copy of zlib has another version, as a fork does. The other searches less at level 7, and says nothing of that.
#[test]
fn another_zlib_keeps_its_own_deflate() {
    for pair in pairs().filter(|pair| pair.host.name == "im7") {
        let library = std::fs::read(pair.host.core_library().with_file_name("libz.so.1")).unwrap();
        for (old, new, reason) in [
            (&b"\x001.3"[..], &b"\x001.n"[..], "is not zlib's own"),
            (&[8, 0, 32, 0, 128, 0, 0, 1], &[8, 0, 32, 0, 128, 0, 4, 0], "self-check"),
        ] {
            let mut changed = library.clone();
            let places = library.windows(old.len()).enumerate().filter(|it| it.1 == old);
            places.for_each(|(at, _)| changed[at..][..new.len()].copy_from_slice(new));
            pair.store("libz.so.1", &changed);
            let outcome = pair
                .shell(&format!("LD_PRELOAD=\"$LD_PRELOAD ../libz.so.1\" $0 ../gray.png {UNDATED} out.png"));
            outcome.assert_png_ran(1, 1).assert_logs("spares the coder");
            assert!(
                outcome.log.lines().any(|it| it.contains("leaves deflating") && it.contains(reason)),
                "{}",
                outcome.log
            );
        }
    }
}

#[test]
fn php_and_python_reach_us() {
    for mut pair in pairs().filter(|pair| ["im6", "im7"].contains(&&*pair.host.name)) {
        pair.scripts("../gray.png")
            .iter()
            .for_each(|outcome| _ = outcome.assert_png_ran(1, 1).assert_logs("spares the coder"));
    }
}

#[test]
fn a_host_that_is_linked_with_bsymbolic_reaches_us() {
    for mut pair in pairs() {
        let line = format!("{} $0 ../gray.png {UNDATED} out.png", pair.symbolic_host());
        pair.on_threads(2).shell(&line).assert_png_ran(1, 1);
    }
}

#[test]
fn the_images_inside_an_mng_run_too() {
    for mut pair in pairs() {
        // An MNG always has the time of day, so only its length and its pixels are compared.
        let line = "$0 ../rgb.png ../gray.png ../a.mng && wc -c ../a.mng && $0 ../a.mng a.pam";
        pair.on_threads(2).shell(line).assert_png_ran(4, 2);
    }
}
