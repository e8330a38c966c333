//! Reading: files of every type, and damaged ones.

use super::files::{self, plain, types, with_chunk};
use crate::codecs::pair::{Pair, default_pairs, pairs};
use crate::support::sweep::generator;
use fastrand::Rng;
use png::{Colours, Header, chunks};

#[test]
fn every_type_gives_the_hosts_pixels() {
    for mut pair in pairs() {
        let mut rng = generator(1);
        for threads in [1, 2] {
            let job = |(i, (kind, is_interlaced))| {
                pair.store(&format!("{i}.png"), &files::random(kind, is_interlaced, &mut rng));
                format!("../{i}.png {}", rng.choice(["", "blob", "stop-read=-1"]).unwrap())
            };
            let jobs: Vec<_> =
                types().flat_map(|kind| [(kind, false), (kind, true)]).enumerate().map(job).collect();
            pair.on_threads(threads).client(1, &jobs).assert_png_ran(jobs.len(), 0);
        }
    }
}

/// The coder looks for a pixel that is not opaque.
#[test]
fn an_alpha_that_is_opaque_everywhere_is_dropped_as_the_host_drops_it() {
    for pair in default_pairs() {
        for (name, last) in [("opaque.png", 255), ("almost.png", 254)] {
            let header =
                Header { width: 9, height: 7, depth: 8, colours: Colours::Rgba, is_interlaced: false };
            pair.store(name, &chunks::sample(header, |i, y| if (i, y) == (35, 6) { last } else { 255 }));
        }
        pair.client(1, &["../opaque.png".into(), "../almost.png".into()]).assert_png_ran(2, 0);
    }
}

#[test]
fn caches_on_disk_and_in_maps_are_filled_and_surveyed() {
    for mut pair in default_pairs().map(Pair::with_pngs) {
        let jobs = ["../gray.png to=a", "../rgb.png to=a as=PNG8"].map(String::from);
        pair.set("MAGICK_MEMORY_LIMIT", "1KiB").on_threads(2);
        for map in ["1GiB", "1KiB"] {
            pair.set("MAGICK_MAP_LIMIT", map)
                .client(1, &jobs)
                .assert_png_ran(2, 2)
                .assert_logs("spares the coder");
        }
    }
}

/// Most damage is done inside the chunks, whose sums are then made right again.
fn damaged(file: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut all: Vec<_> = chunks::split(file).map(|(name, data)| (name, data.to_vec())).collect();
    let rows: Vec<_> = (0..all.len()).filter(|&i| all[i].0 == b"IDAT").collect();
    let (any, last) = (*rng.choice(&rows).unwrap(), rows[rows.len() - 1]);
    let (at, choice) = (rng.usize(..all[any].1.len()), rng.u8(..14));
    match choice {
        0 => all[any].1.truncate(at),
        1 => all[last].1.push(rng.u8(..)),
        2 => all.insert(any + 1, (b"IDAT", vec![rng.u8(..); rng.usize(..2)])),
        3 => all.insert(any + 1, (b"tEXt", b"title\0between".into())),
        4 => _ = all[last].1.pop(),
        5 => *all[last].1.last_mut().unwrap() ^= 1,
        // The height, the width, and the window.
        6 => all[0].1[7] = all[0].1[7].wrapping_add_signed(*rng.choice(&[-1, 1]).unwrap()),
        7 => all[0].1[3] ^= 1,
        8 => all[rows[0]].1[..2].copy_from_slice(rng.choice([&b"\x08\x1d"[..], b"\x88\x1c"]).unwrap()),
        9 => all.iter_mut().filter(|it| it.0 == b"PLTE").for_each(|it| it.1.truncate(it.1.len() - 3)),
        10 | 11 => all[any].1[at] ^= 1 << rng.u8(..8),
        _ => {}
    }
    let mut file = chunks::join(all.iter().map(|(name, data)| (*name, &data[..])));
    let at = rng.usize(..file.len());
    match choice {
        12 => file.truncate(at),
        13 => file[at] ^= 1 << rng.u8(..8),
        _ => {}
    }
    file
}

/// `TEST_PNG_CASES` makes this a long run.
#[test]
fn a_damaged_file_gives_the_hosts_pixels_and_messages() {
    let count: usize = std::env::var("TEST_PNG_CASES").map_or(200, |count| count.parse().unwrap());
    for mut pair in default_pairs() {
        let (mut rng, mut log, types) = (generator(2), String::new(), types().collect::<Vec<_>>());
        pair.with_unset_memory_alike();
        for threads in [1, 2].into_iter().cycle().take(count.div_ceil(100)) {
            let job = |i| {
                let file = files::random(*rng.choice(&types).unwrap(), rng.u8(..3) == 0, &mut rng);
                pair.store(&format!("{i}.png"), &damaged(&file, &mut rng));
                let how = rng.choice(["", "", "blob", "stop-read=-1", "stop-read=5", "png:ignore-crc=true"]);
                format!("../{i}.png {}", how.unwrap())
            };
            let jobs: Vec<_> = (0..100).map(job).collect();
            log += &pair.on_threads(threads).client(1, &jobs).assert_prints("Too much image data").log;
            log.push('\n');
        }
        assert!(
            log.matches("read ran").count() > count / 20 && log.matches("are damaged").count() > count / 4
        );
        assert_eq!(log.lines().find(|line| line.contains("internal error") || line.contains("failed")), None);
    }
}

#[test]
fn a_monitor_hears_of_no_row_that_libpng_would_not_reach() {
    for mut pair in default_pairs() {
        let file = plain(Colours::Rgb, (100, 300));
        let rows: Vec<_> =
            chunks::split(&file).filter(|it| it.0 == b"IDAT").flat_map(|it| it.1).copied().collect();
        let file = chunks::join(chunks::split(&file).take(1).chain([(b"IDAT", &rows[..])]));
        let job = |length| {
            pair.store(&format!("{length}.png"), &file[..length]);
            format!("../{length}.png stop-read=-1")
        };
        let jobs = [5000, 8232, 8233, 16_000, 20_000].map(job);
        assert_eq!(pair.on_threads(1).client(1, &jobs).count("or end early"), jobs.len());
    }
}

#[test]
fn a_small_file_of_a_huge_image_meets_the_hosts_limits_first() {
    for mut pair in default_pairs() {
        let file = plain(Colours::Gray, (8, 8));
        for (name, side) in [("wide.png", 0x7fff_ffff_u32), ("large.png", 15_000)] {
            let header = [&side.to_be_bytes()[..], &side.to_be_bytes(), &[16, 6, 0, 0, 0]].concat();
            pair.store(
                name,
                &chunks::join([(b"IHDR", &header[..])].into_iter().chain(chunks::split(&file).skip(1))),
            );
        }
        pair.set("MAGICK_WIDTH_LIMIT", "16000");
        for limit in ["MAGICK_MEMORY_LIMIT", "MAGICK_MAP_LIMIT", "MAGICK_DISK_LIMIT"] {
            pair.set(limit, "16MiB");
        }
        let outcome = pair.client(1, &["../wide.png".into(), "../large.png".into()]);
        assert!(
            !outcome.printed.contains(" pixels ") && !outcome.log.contains("png-read"),
            "{}",
            outcome.log
        );
    }
}

#[test]
fn what_only_the_host_can_do_is_declined() {
    for pair in default_pairs().map(Pair::with_pngs) {
        let header = Header { width: 40, height: 30, depth: 16, colours: Colours::Rgb, is_interlaced: false };
        pair.store("deep.png", &files::patchwork(header, 0));
        pair.store("spare.png", &with_chunk(&plain(Colours::Gray, (40, 30)), (b"IDAT", b"spare"), b"IEND"));
        for (job, reason) in [
            ("../deep.png png:swap-bytes=true", "is to change the rows"),
            ("../spare.png", "have spare bytes"),
            ("../gray.png stop-read=100", "stopped before the last row"),
        ] {
            pair.client(1, &[job.into()]).assert_png_ran(0, 0).assert_logs(reason);
        }
        pair.shell("gzip -n <../rgb.png >a.png.gz; $0 a.png.gz out.pam")
            .assert_png_ran(0, 0)
            .assert_logs("read twice");
        assert_eq!(pair.convert("-ping ../rgb.png -format %w info:").assert_prints("301").count("png-"), 0);
    }
}
