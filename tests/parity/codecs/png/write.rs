//! Writing: images of every sort, every option, and writes that cannot finish.

use super::UNDATED;
use super::files::{self, types};
use crate::codecs::pair::{Pair, default_pairs, pairs};
use crate::support::sweep::generator;
use fastrand::Rng;
use png::{Colours, Header, chunks};

/// A resize gives floats their fractions. A sample keeps the colours few. `info:` shows what ImageMagick 6 has done
/// to its image.
fn random_case(rng: &mut Rng, inputs: &str) -> String {
    let [width, height] =
        [(); 2].map(|()| if rng.u8(..8) == 0 { rng.usize(1..10) } else { rng.usize(30..130) });
    let quality = if rng.bool() { 75 } else { rng.u8(1..=100) };
    let mut choose = |words: &'static str| rng.choice(words.split('|').collect::<Vec<_>>()).unwrap();
    let image = choose("rgb.pam|noise.pam|rgba.pam|gray.pam|gray.pam|graya.pam|cmyk.miff|palette.miff");
    let (crop, resize) = (choose("100x80|14x12"), choose("-resize|-sample|-sample"));
    let options = [
        choose(
            "||||-threshold 50%|+dither -posterize 3|-fuzz 20% -transparent gray50|-type TrueColor|-set comment hello",
        ),
        choose("|-depth 8|-depth 8|-depth 8|-depth 4|-depth 2|-depth 1|-depth 16"),
        choose("|||-interlace PNG"),
        choose("||-background red"),
    ];
    let define = choose(
        "a=b|a=b|a=b|a=b|a=b|a=b|color-type=0|color-type=2|color-type=3|color-type=4|color-type=6|bit-depth=4|bit-depth=8|\
         bit-depth=16|compression-level=0|compression-level=9|compression-strategy=0|compression-strategy=2|\
         compression-strategy=3|compression-strategy=4|compression-filter=1|compression-filter=5|preserve-colormap=true|\
         format=png8",
    );
    let format = choose("PNG|PNG|PNG|PNG|PNG|PNG8|PNG8|PNG24|PNG32|PNG48|PNG64");
    format!(
        "{inputs}/{image} -crop {crop}+90+90 +repage {resize} {width}x{height}! {} -quality {quality} \
         -define png:{define} {UNDATED} -write {format}:a.png -format %#,%r,%z info:",
        options.join(" ")
    )
}

/// `TEST_PNG_CASES` makes this a long run.
#[test]
fn seeded_images_give_the_hosts_files() {
    let count: usize = std::env::var("TEST_PNG_CASES").map_or(36, |count| count.parse().unwrap());
    for mut pair in pairs() {
        let (mut rng, inputs, mut log) =
            (generator(3), pair.host.inputs().display().to_string(), String::new());
        // The coder may give an image an alpha, and never set it.
        pair.with_unset_memory_alike();
        for threads in [1, 2, 5].into_iter().cycle().take(count) {
            log += &pair.on_threads(threads).convert(&random_case(&mut rng, &inputs)).log;
            log.push('\n');
        }
        let count_of = |part| log.matches(part).count();
        assert!(
            count_of("png-write ran") > count * 2 / 3 && count_of("spares the coder") > count / 5,
            "{log}"
        );
        assert!(count_of("png-write ran") - count_of("leaves deflating") > count / 3, "{log}");
        assert_eq!(log.lines().find(|line| line.contains("internal error") || line.contains("failed")), None);
    }
}

#[test]
fn every_type_is_written_again_and_leaves_the_hosts_image() {
    for mut pair in default_pairs() {
        let mut rng = generator(4);
        let job = |(i, kind)| {
            pair.store(&format!("{i}.png"), &files::random(kind, false, &mut rng));
            format!(
                "../{i}.png to=a {}",
                rng.choice(["", "", "blob", "as=PNG00", "as=PNG8", "progressive"]).unwrap()
            )
        };
        let jobs: Vec<_> = types().chain(types()).enumerate().map(job).collect();
        let outcome = pair.on_threads(2).client(1, &jobs);
        assert_eq!(
            outcome
                .assert_png_ran(jobs.len(), jobs.len())
                .assert_logs("spares the coder")
                .count("leaves deflating"),
            0
        );
    }
}

/// Whether zlib can store a block of noise depends on when its window has slid, and that on the length of the rows.
#[test]
fn noise_of_many_widths_gives_the_hosts_files() {
    for mut pair in default_pairs() {
        let widths = [1, 2, 85, 86, 87, 341, 1000, 5461, 10_922, 15_000];
        let job = |width: usize| {
            let header = Header {
                width,
                height: (50_000 / width).min(9000),
                depth: 8,
                colours: Colours::Rgb,
                is_interlaced: false,
            };
            pair.store(
                &format!("{width}.png"),
                &chunks::sample(header, |i, y| Rng::with_seed((y << 20 | i) as u64).u8(..)),
            );
            format!("../{width}.png to=a")
        };
        let jobs = widths.map(job);
        assert_eq!(pair.on_threads(4).client(1, &jobs).assert_png_ran(10, 10).count("leaves deflating"), 0);
    }
}

#[test]
fn every_quality_gives_the_hosts_file() {
    for mut pair in default_pairs() {
        pair.store("a.png", &files::plain(Colours::Rgb, (70, 60)));
        let writes: String =
            (1..=100).map(|quality| format!("-quality {quality} -write {quality}.png ")).collect();
        let outcome = pair.on_threads(2).convert(&format!("../a.png {UNDATED} {writes} null:"));
        // Levels 1 to 3 are zlib's, unless the last digit asks for runs. With 1 to 4 there are no filters to choose either.
        assert_eq!(outcome.assert_png_ran(1, 88).count("leaves deflating"), 12);
    }
}

/// If the image's depth is not the one that its samples need, the coder rounds them, and the image then counts as changed.
#[test]
fn the_depth_of_float_samples_is_the_hosts() {
    for mut pair in default_pairs().filter(|pair| pair.host.hdri && pair.host.is7()) {
        pair.store("a.png", &files::plain(Colours::Rgb, (200, 150)));
        let last_pixel = "-region 1x1+199+149 -evaluate set 30001.5 +region";
        for (change, answers) in [("", 1), ("-depth 4 -depth 8", 0), (last_pixel, 0)] {
            let outcome = pair.on_threads(2).convert(&format!("../a.png {change} {UNDATED} a.png"));
            assert_eq!(outcome.assert_png_ran(1, 1).count("8 bits are needed"), answers, "{change}");
        }
    }
}

/// The coder counts each such pixel as a colour of its own.
#[test]
fn a_sample_that_is_no_number_is_left_to_the_coder() {
    for mut pair in default_pairs().filter(|pair| pair.host.hdri) {
        let sample = |i: usize| if i % 97 == 96 { f32::NAN } else { (i % 3) as f32 / 2.0 }.to_le_bytes();
        pair.store("a.gray", &(0..80 * 60).flat_map(sample).collect::<Vec<_>>());
        let reading = "-size 80x60 -depth 32 -define quantum:format=floating-point -endian LSB ../a.gray +define quantum:format";
        pair.with_unset_memory_alike()
            .on_threads(2)
            .convert(&format!("{reading} -depth 16 {UNDATED} a.png"))
            .assert_png_ran(0, 1);
    }
}

/// ImageMagick 7 then destroys the image that was surveyed. The allocator unmaps it at once here, so that any later use is fatal.
#[test]
fn a_write_may_fail_after_its_survey() {
    for mut pair in default_pairs() {
        pair.set("GLIBC_TUNABLES", "glibc.malloc.mmap_threshold=4096:glibc.malloc.top_pad=0").on_threads(1);
        let outcome = pair.convert(
            "-size 70x200 gradient:red-blue gradient:lime-red -append -define png:color-type=3 a.png",
        );
        outcome.assert_logs("spares the coder").assert_prints("Cannot write PNG8");
    }
}

#[test]
fn a_monitor_hears_and_stops_what_it_would_without_us() {
    for mut pair in default_pairs().map(Pair::with_pngs) {
        let jobs = ["-1", "0", "260"].map(|row| format!("../rgb.png to=a stop-write={row}"));
        pair.on_threads(2).client(1, &jobs).assert_png_ran(3, 1).assert_logs("a progress monitor");
    }
}

#[test]
fn a_full_disk_ends_as_it_does_without_us() {
    for pair in default_pairs().map(Pair::with_pngs) {
        let outcome = pair.shell("ulimit -f 40; exec $1 1 '../rgb.png to=a' '../rgb.png to=/dev/full'");
        outcome.assert_png_ran(2, 0).assert_prints(" status 0 ").assert_logs("stopped before the last row");
    }
}
