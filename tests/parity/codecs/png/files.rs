//! PNG files of every type.

use crate::codecs::pair::Pair;
use fastrand::Rng;
use png::Colours::{self, Gray, GrayAlpha, Palette, Rgb, Rgba};
use png::{Header, chunks};

/// Each colour type with each of its depths.
pub fn types() -> impl Iterator<Item = (Colours, usize)> {
    let all: [(_, &[usize]); 5] = [
        (Gray, &[1, 2, 4, 8, 16]),
        (Palette, &[1, 2, 4, 8]),
        (GrayAlpha, &[8, 16]),
        (Rgb, &[8, 16]),
        (Rgba, &[8, 16]),
    ];
    all.into_iter().flat_map(|(colours, depths)| depths.iter().map(move |&depth| (colours, depth)))
}

/// Bands of noise, ramps, stripes and white, so that every filter is chosen.
pub fn patchwork(header: Header, seed: u64) -> Vec<u8> {
    chunks::sample(header, |i, y| match (y as u64 / 5 + seed) % 5 {
        0 => Rng::with_seed(seed << 32 | (y << 16 | i) as u64).u8(..),
        1 => (i + 3 * y) as u8,
        2 => (i / 7 * 50) as u8,
        3 => (i * y / 5) as u8,
        _ => 255,
    })
}

pub fn plain(colours: Colours, (width, height): (usize, usize)) -> Vec<u8> {
    patchwork(Header { width, height, depth: 8, colours, is_interlaced: false }, 0)
}

/// The file with a further chunk, before the first of that other name.
pub fn with_chunk(file: &[u8], chunk: (&[u8; 4], &[u8]), before: &[u8; 4]) -> Vec<u8> {
    let mut all: Vec<_> = chunks::split(file).collect();
    all.insert(all.iter().position(|it| it.0 == before).unwrap(), chunk);
    chunks::join(all)
}

/// A file of this type, which may have a clear colour, and has a compressed comment after its rows.
pub fn random((colours, depth): (Colours, usize), is_interlaced: bool, rng: &mut Rng) -> Vec<u8> {
    let [width, height] =
        [(); 2].map(|()| if rng.u8(..4) == 0 { rng.usize(1..10) } else { rng.usize(10..90) });
    let file = patchwork(Header { width, height, depth, colours, is_interlaced }, rng.u64(..1000));
    let file = with_chunk(&file, (b"zTXt", b"comment\0\0\x78\x9c\x4b\x04\0\0\x62\0\x62"), b"IEND");
    let white = (((1u32 << depth) - 1) as u16).to_be_bytes();
    match colours {
        _ if rng.bool() => file,
        Gray => with_chunk(&file, (b"tRNS", &white), b"IDAT"),
        Rgb => with_chunk(&file, (b"tRNS", &white.repeat(3)), b"IDAT"),
        Palette => with_chunk(&file, (b"tRNS", &[0, 128]), b"IDAT"),
        GrayAlpha | Rgba => file,
    }
}

impl Pair {
    /// Stores `rgb.png` and `gray.png`.
    pub(super) fn with_pngs(self) -> Self {
        self.store("rgb.png", &plain(Rgb, (301, 270)));
        self.store("gray.png", &plain(Gray, (301, 270)));
        self
    }
}
