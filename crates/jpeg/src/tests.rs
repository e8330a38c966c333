//! Seeded comparisons with the system's libjpeg alone, on sound files and on damaged ones. `TEST_SEED` draws other
//! cases, and `TEST_JPEG_CASES` says how many.

use crate::libjpeg::{Compressor, Decompressor, Settings};
use crate::read::{Output, Source};
use crate::{Colours, Component, Division, Frame, Libjpeg, Rows, Transfer};
use base::error::{Reason, Result};
use fastrand::Rng;
use process::loader::Symbol;
use std::ops::Range;
use std::sync::{LazyLock, Mutex};

#[allow(unsafe_code)]
static LIBRARY: LazyLock<Libjpeg> = LazyLock::new(|| {
    // SAFETY: the library is libjpeg, and is never closed.
    unsafe {
        let open = |name: &std::ffi::CStr| Symbol::new(libc::dlopen(name.as_ptr(), libc::RTLD_NOW));
        let handle = open(c"libjpeg.so.62").or_else(|| open(c"libjpeg.so.8")).expect("libjpeg is missing");
        Libjpeg::new(&|name| Symbol::new(libc::dlsym(handle.as_ptr(), name.as_ptr()))).unwrap()
    }
});

/// A generator for each case, and the number that would draw it again.
fn cases(usual: u64) -> impl Iterator<Item = (u64, Rng)> {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let first = number("TEST_SEED").unwrap_or(0);
    (first..first + number("TEST_JPEG_CASES").unwrap_or(usual)).map(|seed| (seed, Rng::with_seed(seed)))
}

struct Picture {
    rows: Vec<Mutex<Vec<u8>>>,
    most: usize,
    is_written: bool,
}

impl Rows for Picture {
    fn most(&self) -> usize {
        self.most
    }

    fn lend(&mut self, rows: Range<usize>, work: &mut dyn FnMut(&Transfer<'_>) -> Result<()>) -> Result<()> {
        assert!(!rows.is_empty());
        work(&|y, bytes| {
            assert!(rows.contains(&y));
            self.transfer(y, bytes);
        })
    }
}

impl Picture {
    fn empty(height: usize, most: usize) -> Self {
        Self { rows: (0..height).map(|_| Mutex::default()).collect(), most, is_written: true }
    }

    /// Bands that are flat, smooth, grainy or pure noise.
    fn random(rng: &mut Rng, frame: &Frame, bytes: usize) -> Self {
        let (band, mut look) = (rng.usize(1..=frame.height), (0, 0, 0));
        let row = |y| {
            if y % band == 0 {
                look = (rng.usize(..256), rng.usize(..3), [1, 1, 3, 12, 256][rng.usize(..5)]);
            }
            let sample =
                |i| (look.0 + look.1 * (i / bytes + y) * (1 + i % bytes) / 4 + rng.usize(..look.2)) as u8;
            Mutex::new((0..frame.width * bytes).map(sample).collect())
        };
        Self { rows: (0..frame.height).map(row).collect(), most: random_round(rng), is_written: false }
    }

    fn transfer(&self, y: usize, bytes: &mut [u8]) {
        let mut row = self.rows[y].lock().unwrap();
        if self.is_written {
            assert!(std::mem::replace(&mut *row, bytes.into()).is_empty(), "row {y} came twice");
        } else {
            bytes.copy_from_slice(&row);
        }
    }

    fn bytes(self) -> Vec<Vec<u8>> {
        self.rows.into_iter().map(|row| row.into_inner().unwrap()).collect()
    }
}

/// A source that gives a few bytes at a time.
struct Trickle<'a>(&'a [u8], usize);

impl Source for Trickle<'_> {
    fn next_bytes(&mut self) -> Result<&[u8]> {
        Ok(self.0.split_off(..self.1.min(self.0.len())).unwrap())
    }
}

fn random_round(rng: &mut Rng) -> usize {
    if rng.bool() { 1 << 16 } else { rng.usize(1..100) }
}

fn random_division(rng: &mut Rng) -> Division {
    [Division::among, Division::finely_among][rng.usize(..2)](rng.usize(1..6))
}

/// A frame, and the colours that it is made from.
fn random_frame(rng: &mut Rng) -> (Frame, Colours) {
    use Colours::{Cmyk, Gray, Rgb, YCbCr, Ycck};
    let choices =
        [(Gray, Gray), (YCbCr, Rgb), (YCbCr, Rgb), (YCbCr, YCbCr), (Rgb, Rgb), (Cmyk, Cmyk), (Ycck, Cmyk)];
    let (colours, input) = choices[rng.usize(..choices.len())];
    let components = loop {
        let most = (rng.usize(1..=4), rng.usize(1..=4));
        let mut component = |i: usize| {
            let mut part = |most: usize| {
                rng.choice((1..=most).filter(|&it| most.is_multiple_of(it)).collect::<Vec<_>>()).unwrap()
            };
            let sampling = if i == 0 { most } else { (part(most.0), part(most.1)) };
            Component { id: 0, sampling, quantizer: rng.usize(..4), dc_table: 0, ac_table: 0 }
        };
        let mut components: Vec<_> = (0..colours.bytes()).map(&mut component).collect();
        components.rotate_right(usize::from(rng.u8(..8) == 0));
        if components.iter().map(|it| it.sampling.0 * it.sampling.1).sum::<usize>() <= 10 {
            break components;
        }
    };
    let coarsest = [1, 4, 30, 255, 1000][rng.usize(..5)];
    let quantizers = std::array::from_fn(|_| std::array::from_fn(|_| rng.u16(1..=coarsest)));
    let [width, height] =
        [(); 2].map(|()| if rng.u8(..4) == 0 { rng.usize(1..20) } else { rng.usize(1..220) });
    (Frame { width, height, colours, components, quantizers }, input)
}

fn random_settings<'a>(rng: &mut Rng, (frame, input): &'a (Frame, Colours)) -> Settings<'a> {
    Settings {
        frame,
        input: *input,
        dct: rng.i32(0..3),
        is_progressive: false,
        is_optimal: rng.bool(),
        restart_interval: 0,
    }
}

fn assert_writes_alike(settings: &Settings<'_>, mut picture: Picture, division: &Division, seed: u64) {
    let theirs =
        Compressor::start(&LIBRARY, settings).unwrap().write_all(&|y, row| picture.transfer(y, row)).unwrap();
    let ours = Compressor::start(&LIBRARY, settings).unwrap();
    let writing = ours.view.writing().unwrap();
    writing.run(&LIBRARY, &mut picture, &mut |bytes| ours.view.send(bytes), division).unwrap();
    ours.view.close().unwrap();
    assert!(ours.into_file() == theirs, "seed {seed}");
}

#[test]
fn written_files_are_libjpegs() {
    for (seed, mut rng) in cases(600) {
        let frame = random_frame(&mut rng);
        let settings = Settings { is_progressive: rng.u8(..3) == 0, ..random_settings(&mut rng, &frame) };
        let picture = Picture::random(&mut rng, settings.frame, settings.input.bytes());
        assert_writes_alike(&settings, picture, &random_division(&mut rng), seed);
    }
}

/// A flat image has more empty blocks than one symbol can stand for. Stripes have corrections, and nothing new.
#[test]
fn long_runs_of_empty_blocks_end_where_libjpegs_do() {
    let component = Component { id: 1, sampling: (1, 1), quantizer: 0, dc_table: 0, ac_table: 0 };
    let frame = Frame {
        width: 2400,
        height: 2000,
        colours: Colours::Gray,
        components: vec![component],
        quantizers: [[1; 64]; 4],
    };
    let settings = Settings {
        frame: &frame,
        input: Colours::Gray,
        dct: 0,
        is_progressive: true,
        is_optimal: true,
        restart_interval: 0,
    };
    for (seed, contrast) in [(0, 0), (1, 200)] {
        let row = |_| Mutex::new((0..frame.width).map(|x| 20 + contrast * (x / 4 % 2) as u8).collect());
        let picture = Picture { rows: (0..frame.height).map(row).collect(), most: 900, is_written: false };
        assert_writes_alike(&settings, picture, &Division::among(3), seed);
    }
}

/// A file, and how it is to be decoded.
fn random_file(rng: &mut Rng) -> (Vec<u8>, Output) {
    let frame = random_frame(rng);
    let restart_interval =
        [0, 0, 0, 1, rng.usize(1..40), rng.usize(40..200), frame.0.mcus_across(), 65535][rng.usize(..8)];
    let settings = Settings { restart_interval, ..random_settings(rng, &frame) };
    let picture = Picture::random(rng, settings.frame, settings.input.bytes());
    let file = Compressor::start(&LIBRARY, &settings)
        .unwrap()
        .write_all(&|y, row| picture.transfer(y, row))
        .unwrap();
    let eighths = if rng.bool() { 8 } else { rng.usize(1..=16) };
    (file, Output { colours: settings.input, eighths, dct: rng.i32(0..3), interpolates: rng.u8(..4) != 0 })
}

type Pixels = Vec<Vec<u8>>;

/// What libjpeg makes of a file, and what we do. It is `None` if the file never reaches us.
fn both_read(file: &[u8], output: &Output, rng: &mut Rng) -> Option<[Result<Pixels>; 2]> {
    let open = || Decompressor::open(&LIBRARY, file.into(), |view| view.set_output(output)).ok();
    let (theirs, mut ours) = (open()?, open()?);
    let reading = ours.view.reading().ok().filter(|it| it.frame.width * it.frame.height < 1 << 20)?;
    if ours.view.has_several_scans().unwrap() {
        return None;
    }
    let [mut expected, mut found] = [(); 2].map(|()| Picture::empty(reading.size().1, random_round(rng)));
    let mut source = Trickle(ours.view.next_bytes().ok()?, rng.usize(1..2000));
    Some([
        theirs.view.make_rows(&mut expected).and_then(|()| theirs.finish()).map(|()| expected.bytes()),
        reading.run(&LIBRARY, &mut source, &mut found, &random_division(rng)).map(|_| found.bytes()),
    ])
}

#[test]
fn decoded_pixels_are_libjpegs() {
    let mut compared = 0;
    for (seed, mut rng) in cases(800) {
        let (mut file, output) = random_file(&mut rng);
        // A marker may have any number of 0xFF before it, and anything may follow the image.
        file.splice(file.len() - 2..file.len() - 2, vec![0xff; rng.usize(..3)]);
        file.extend((0..rng.usize(..9)).map(|_| rng.u8(..)));
        // At some scales libjpeg cannot enlarge every sampling.
        if let Some([theirs, ours]) = both_read(&file, &output, &mut rng) {
            assert!(
                ours.unwrap_or_else(|error| panic!("seed {seed}: {error}")) == theirs.unwrap(),
                "seed {seed}"
            );
            compared += 1;
        }
    }
    assert!(compared * 10 >= cases(800).count() * 9, "only {compared} were compared");
}

fn damage(file: &mut Vec<u8>, rng: &mut Rng) {
    let at = if rng.u8(..4) == 0 { file.len() - rng.usize(1..8) } else { rng.usize(..file.len()) };
    match rng.u8(..8) {
        0 => file.truncate(at.max(8)),
        1 => _ = file.remove(at),
        2 => file.insert(at, rng.u8(..)),
        3 => _ = file.splice(at..at, [0xff, [0xff, 0, 0xd0, 0xd1, 0xd9, 0xfe][rng.usize(..6)]]),
        4 => file[at] = rng.u8(..),
        _ => file[at] ^= 1 << rng.u8(..8),
    }
}

/// Many changed bits leave a file valid. We must then have libjpeg's pixels, and otherwise decline.
#[test]
fn a_damaged_file_is_declined_unless_libjpeg_reads_it_alike_without_a_warning() {
    let (mut accepted, mut declined) = (0, 0);
    for (seed, mut rng) in cases(400) {
        let (sound, output) = random_file(&mut rng);
        for _ in 0..8 {
            let mut file = sound.clone();
            (0..rng.usize(1..3)).for_each(|_| damage(&mut file, &mut rng));
            match both_read(&file, &output, &mut rng) {
                Some([theirs, Ok(ours)]) => {
                    assert!(theirs.is_ok_and(|theirs| theirs == ours), "seed {seed}");
                    accepted += 1;
                }
                Some([_, Err(error)]) => {
                    let is_the_files =
                        [Reason::JpegDamaged, Reason::JpegMarkerAfterData].contains(&error.reason());
                    assert!(is_the_files, "seed {seed}: {error}");
                    declined += 1;
                }
                None => {}
            }
        }
    }
    assert!(accepted > 100 && declined > 100, "{accepted} accepted, {declined} declined");
}

/// libjpeg passes over a marker after the last interval. Anywhere else in that interval, the marker ends its data.
#[test]
fn a_spare_restart_marker_is_accepted_only_at_the_very_end() {
    for (seed, mut rng) in cases(60) {
        let frame = random_frame(&mut rng);
        let settings = Settings { restart_interval: 65535, ..random_settings(&mut rng, &frame) };
        let picture = Picture::random(&mut rng, settings.frame, settings.input.bytes());
        let sound = Compressor::start(&LIBRARY, &settings)
            .unwrap()
            .write_all(&|y, row| picture.transfer(y, row))
            .unwrap();
        let data = sound.windows(2).rposition(|pair| pair == [0xff, 0xda]).unwrap()
            + 4
            + 4
            + 2 * frame.0.components.len();
        let output = Output { colours: settings.input, eighths: 8, dct: 0, interpolates: true };
        for (at, is_sound) in [(data, false), (sound.len() - 2, true)] {
            let file = [&sound[..at], &[0xff, 0xd0], &sound[at..]].concat();
            let outcomes = both_read(&file, &output, &mut rng).unwrap();
            assert_eq!(outcomes.map(|outcome| outcome.is_ok()), [is_sound; 2], "seed {seed}");
        }
    }
}

/// Zeros are valid codes for ever, so only the size of the image can stop the reading.
#[test]
fn endless_data_is_declined_after_a_bounded_part_of_it() {
    struct Zeros(usize);
    impl Source for Zeros {
        fn next_bytes(&mut self) -> Result<&[u8]> {
            self.0 += 4096;
            assert!(self.0 < 16 << 20);
            Ok(&[0; 4096])
        }
    }
    for (_, mut rng) in cases(20) {
        let (file, output) = random_file(&mut rng);
        let Ok(opened) = Decompressor::open(&LIBRARY, file, |view| view.set_output(&output)) else {
            continue;
        };
        let reading = opened.view.reading().unwrap();
        let mut picture = Picture::empty(reading.size().1, 1 << 16);
        let outcome = reading.run(&LIBRARY, &mut Zeros(0), &mut picture, &random_division(&mut rng));
        assert_eq!(outcome.unwrap_err().reason(), Reason::JpegDamaged);
    }
}
