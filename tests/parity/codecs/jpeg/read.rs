//! Reading: sound files of every sort, and damaged ones.

use super::files::Jpeg;
use super::{default_pairs, pairs};
use crate::support::parity::bands;
use crate::support::sweep::generator;
use fastrand::Rng;
use jpeg::Colours;

fn random_options(rng: &mut Rng, file: &Jpeg) -> String {
    let size = format!("jpeg:size={}x{}", rng.usize(1..=file.size.0), rng.usize(1..=file.size.1));
    let dct = format!("jpeg:dct-method={}", rng.choice(["ifast", "float", "islow"]).unwrap());
    let ycbcr = if file.colours == Colours::YCbCr { "ycbcr" } else { "" };
    let all = [&size, &dct, "jpeg:fancy-upsampling=off", "jpeg:block-smoothing=off", "blob", ycbcr];
    all.into_iter().filter(|_| rng.u8(..4) == 0).collect::<Vec<_>>().join(" ")
}

#[test]
fn seeded_files_give_the_hosts_pixels_and_properties() {
    for mut pair in pairs() {
        let mut rng = generator(1);
        // For YCbCr, ImageMagick 7.1.2 reports the sampling of a fourth component.
        pair.with_unset_memory_alike();
        for threads in [1, 2, 5] {
            let job = |i| {
                let file = Jpeg::random(&mut rng);
                // A phone appends further images, or a film.
                let trailer = Jpeg { size: (9, 9), ..file }.bytes().repeat(rng.usize(..2));
                pair.store(&format!("{i}.jpg"), &[file.bytes(), trailer].concat());
                format!("../{i}.jpg {}", random_options(&mut rng, &file))
            };
            let jobs: Vec<_> = (0..40).map(job).collect();
            let outcome = pair.on_threads(threads).client(1, &jobs);
            let most_strips = outcome.assert_ran(jobs.len(), 0).log.lines().map(bands).max().unwrap();
            assert_eq!(most_strips > 1, threads > 1);
        }
    }
}

/// These images are large enough for several rounds on disk.
#[test]
fn every_sort_of_pixel_cache_is_filled_and_read() {
    for mut pair in default_pairs() {
        for (name, colours) in [("colour", Colours::YCbCr), ("gray", Colours::Gray), ("cmyk", Colours::Ycck)]
        {
            let file = Jpeg {
                size: (1100, 900),
                colours,
                coarsest_step: 200,
                is_progressive: name == "cmyk",
                ..Jpeg::PHOTO
            };
            pair.store(name, &file.bytes());
        }
        let jobs = ["../colour to=a", "../gray to=a jpeg:optimize-coding=on", "../cmyk to=a progressive"]
            .map(String::from);
        let [mapped, on_disk] = if pair.host.is7() { [3, 1] } else { [2, 3] };
        for (limit, cache) in [("MAGICK_MEMORY_LIMIT", mapped), ("MAGICK_MAP_LIMIT", on_disk)] {
            pair.set(limit, "1MiB")
                .client(1, &jobs)
                .assert_ran(3, 3)
                .assert_prints(&format!(" cache {cache} "));
        }
    }
}

fn damage(file: &mut Vec<u8>, rng: &mut Rng) {
    let at = if rng.u8(..5) == 0 { file.len() - rng.usize(1..4) } else { rng.usize(..file.len()) };
    match rng.u8(..8) {
        0 => file.truncate(at),
        1 => _ = file.remove(at),
        2 => file.insert(at, rng.u8(..)),
        3 => {
            _ = file.splice(
                at..at,
                rng.choice([&b"\xff\xd3"[..], b"\xff\xd9", b"\xff\xfe\0\x04hi"]).unwrap().to_vec(),
            )
        }
        _ => file[at] ^= 1 << rng.u8(..8),
    }
}

/// `TEST_JPEG_CASES` makes this a long run.
#[test]
fn a_damaged_file_gives_the_hosts_pixels_and_messages() {
    let count: usize = std::env::var("TEST_JPEG_CASES").map_or(200, |count| count.parse().unwrap());
    for mut pair in default_pairs() {
        let (mut rng, mut log) = (generator(1), String::new());
        // A changed bit may make an image huge. A fatal error leaves rows unwritten.
        pair.set("MAGICK_WIDTH_LIMIT", "1200").set("MAGICK_HEIGHT_LIMIT", "1200").with_unset_memory_alike();
        for threads in [1, 3].into_iter().cycle().take(count.div_ceil(100)) {
            let job = |i| {
                let mut bytes = Jpeg::random(&mut rng).bytes();
                damage(&mut bytes, &mut rng);
                pair.store(&format!("{i}.jpg"), &bytes);
                format!(
                    "../{i}.jpg {}",
                    rng.choice(["", "", "blob", "stop-read=-1", "stop-read=40"]).unwrap()
                )
            };
            let jobs: Vec<_> = (0..100).map(job).collect();
            log += &pair.on_threads(threads).client(1, &jobs).assert_prints("Corrupt JPEG data").log;
            log.push('\n');
        }
        assert!(
            log.matches("read ran").count() > count / 10 && log.matches("is damaged").count() > count / 10
        );
        assert_eq!(log.lines().find(|line| line.contains("internal error") || line.contains("failed")), None);
    }
}

#[test]
fn what_only_the_host_can_do_is_declined() {
    for pair in default_pairs().map(|pair| pair.with_photos()) {
        let mut file = Jpeg::PHOTO.bytes();
        pair.store("cut.jpg", &file[..file.len() / 2]);
        file.splice(file.len() - 2..file.len() - 2, *b"\xff\xfe\0\x06late");
        pair.store("comment.jpg", &file);
        let jobs = ["../cut.jpg", "../comment.jpg", "../photo.jpg jpeg:colors=16"].map(String::from);
        let outcome = pair.client(1, &jobs);
        outcome.assert_ran(0, 0).assert_prints("Premature end of JPEG file").assert_prints("comment=late");
        outcome.assert_logs("ends early").assert_logs("a marker other than").assert_logs("jpeg:colors");
    }
}

/// The coder's reader of comments then makes libjpeg give up on starting.
#[test]
fn a_progressive_file_may_end_inside_a_comment() {
    for pair in default_pairs() {
        let file = Jpeg { is_progressive: true, ..Jpeg::PHOTO }.bytes();
        pair.store("cut.jpg", &[&file[..file.len() - 2], b"\xff\xfe\0\x40cut"].concat());
        assert!(pair.client(1, &["../cut.jpg stop-read=0".into()]).assert_prints("told 0 ").log.is_empty());
    }
}

#[test]
fn the_hosts_limits_come_first() {
    for pair in default_pairs().map(|pair| pair.with_photos()) {
        let outcome = pair.convert("-limit width 300 ../photo.jpg out.pam");
        assert!(outcome.assert_prints("exceeds limit").log.is_empty());
        assert!(
            pair.convert("-ping ../photo.jpg -format %wx%h info:").assert_prints("331x277").log.is_empty()
        );
    }
}

#[test]
fn a_monitor_hears_of_each_row_once_and_can_stop_the_reading() {
    for mut pair in default_pairs().map(|pair| pair.with_photos()) {
        let job = |(file, row)| format!("../{file}.jpg stop-read={row}");
        let jobs: Vec<_> = [-1, 0, 100, 276]
            .into_iter()
            .flat_map(|row| [("photo", row), ("progressive", row)])
            .map(job)
            .collect();
        let outcome = pair.on_threads(3).client(1, &jobs);
        outcome.assert_ran(2, 0).assert_prints("told 277 ").assert_prints("told 101 ");
        assert_eq!(outcome.count("declined: cancelled"), 6);
    }
}
