//! Seeded comparisons with the system's zlib. `TEST_SEED` draws other cases, `TEST_DEFLATE_CASES` says how many, and
//! `TEST_ZLIB` names another library.

mod edges;
mod inputs;
mod seams;

use crate::{Deflater, Settings, Zlib, difference, masks};
use fastrand::Rng;
use process::loader::Symbol;
use std::ffi::CString;
use std::sync::LazyLock;

#[allow(unsafe_code)]
fn load(path: &str) -> Zlib {
    let name = CString::new(path).unwrap();
    // SAFETY: the library is a zlib, and is never closed.
    unsafe {
        let handle = libc::dlopen(name.as_ptr(), libc::RTLD_NOW);
        assert!(!handle.is_null(), "{path} is missing");
        Zlib::new(&|name| Symbol::new(libc::dlsym(handle, name.as_ptr()))).unwrap()
    }
}

static ZLIB: LazyLock<Zlib> =
    LazyLock::new(|| load(&std::env::var("TEST_ZLIB").unwrap_or("libz.so.1".into())));

/// A generator for each case, and the number that would draw it again.
fn cases(usual: u64) -> impl Iterator<Item = (u64, Rng)> {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let first = number("TEST_SEED").unwrap_or(0);
    (first..first + number("TEST_DEFLATE_CASES").unwrap_or(usual)).map(|seed| (seed, Rng::with_seed(seed)))
}

fn settings(level: i32, strategy: i32) -> Settings {
    Settings::of_zlib(level, 8, 15, 9, strategy).unwrap()
}

fn all_settings() -> impl Iterator<Item = Settings> {
    (0..4).flat_map(|strategy| (1..=9).filter_map(move |level| Settings::of_zlib(level, 8, 15, 9, strategy)))
}

/// Our stream, with a round whenever `is_time` says so.
fn deflate(mut deflater: Deflater, pieces: &[&[u8]], mut is_time: impl FnMut(&Deflater) -> bool) -> Vec<u8> {
    let mut out = Vec::new();
    for piece in pieces {
        deflater.push(piece);
        if is_time(&deflater) {
            deflater.compress(&mut out);
        }
    }
    deflater.finish(&mut out);
    out
}

#[test]
fn random_streams_have_zlibs_bytes() {
    let (mut count, mut total) = (0, 0);
    for (seed, mut rng) in cases(150) {
        let strategy = rng.choice([0, 0, 0, 1, 1, 1, 2, 3]).unwrap();
        let settings = settings(rng.i32(if strategy < 2 { 4 } else { 1 }..=9), strategy);
        let bytes = inputs::bytes(&mut rng, settings);
        let pieces = inputs::pieces(&mut rng, &bytes);
        let expected = ZLIB.deflate(settings, &pieces).unwrap();
        for make in [Deflater::new, Deflater::finely_cut] {
            let (threads, habit) = (rng.choice([1, 2, 3, 5, 16]).unwrap(), rng.usize(..6));
            let found = deflate(make(settings, threads), &pieces, |deflater| match habit {
                0 => false,
                1 => rng.usize(..pieces.len()) < 20,
                _ => deflater.is_due(),
            });
            assert!(found == expected, "seed {seed}: {settings:?}, {} bytes, {threads} threads", bytes.len());
        }
        (count, total) = (count + 1, total + bytes.len());
    }
    if std::env::var_os("TEST_DEFLATE_CASES").is_some() {
        // The harness does not capture this.
        let line = format!("{count} cases with {total} bytes agree with zlib {}\n", ZLIB.version());
        std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
    }
}

#[test]
fn fresh_bytes_can_be_rewritten() {
    let bytes: Vec<_> = inputs::noise(&mut Rng::with_seed(0), 100_000).iter().map(|byte| byte % 16).collect();
    let (mut deflater, mut out) = (Deflater::finely_cut(settings(7, 1), 2), Vec::new());
    for rows in bytes.chunks(7000) {
        rows.chunks(500).for_each(|row| deflater.push(&vec![0; row.len()]));
        deflater.fresh().copy_from_slice(rows);
        deflater.compress(&mut out);
        assert!(deflater.fresh().is_empty());
    }
    deflater.finish(&mut out);
    deflater.finish(&mut out);
    assert!(Some(out) == ZLIB.deflate(settings(7, 1), &bytes.chunks(500).collect::<Vec<_>>()));
}

#[test]
fn other_settings_are_refused() {
    assert_eq!(Settings::of_zlib(-1, 8, 15, 9, 0), Some(settings(6, 0)));
    assert_eq!(all_settings().count(), 30);
    for (index, value) in [(0, 0), (0, 10), (1, 7), (2, 14), (2, -15), (2, 31), (3, 8), (4, 4)] {
        let mut all = [6, 8, 15, 9, 2];
        all[index] = value;
        assert_eq!(Settings::of_zlib(all[0], all[1], all[2], all[3], all[4]), None);
    }
}

#[test]
fn the_portable_masks_agree() {
    let mut rng = Rng::with_seed(0);
    for limit in [0, 1, 4096, 32506, 40_000] {
        let numbers = std::array::from_fn(|_| if rng.bool() { rng.u16(..) } else { limit + rng.u16(..2) });
        assert_eq!(masks::at_most(&numbers, limit), masks::portable_at_most(&numbers, limit));
    }
}

#[test]
#[ignore = "slow: it compresses 4.5 GB twice"]
fn a_stream_can_be_longer_than_4_gib() {
    let mut bytes = inputs::noise(&mut Rng::with_seed(0), 70_000);
    edges::put_match(&mut bytes, 50_000, 9, crate::window::FARTHEST);
    bytes.resize(3_000_017, 0);
    let pieces = vec![&bytes[..]; 1500];
    let found = deflate(Deflater::new(settings(6, 1), 2), &pieces, Deflater::is_due);
    assert!(Some(found) == ZLIB.deflate(settings(6, 1), &pieces));
}

#[test]
fn the_check_accepts_zlib() {
    all_settings().for_each(|settings| assert_eq!(difference(&ZLIB, settings), None, "{settings:?}"));
}
