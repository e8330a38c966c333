//! The check that a loaded library gives zlib's bytes. Its forks have the same names and often the same version, but they
//! hash four bytes, search otherwise or cut other blocks.

use crate::deflater::Deflater;
use crate::settings::{Settings, Strategy};
use crate::window::{FARTHEST, HALF};
use crate::zlib::Zlib;
use fastrand::Rng;

/// Compresses a sample both ways, and says how the results differ if they do.
pub fn difference(zlib: &Zlib, settings: Settings) -> Option<String> {
    let sample = sample(settings);
    // One piece ends just before the window does, so that the first slide comes early.
    let (first, second) = sample.split_at(2 * HALF - 3);
    let pieces: Vec<_> = first.chunks(3001).chain(second.chunks(3001)).collect();
    let Some(theirs) = zlib.deflate(settings, &pieces) else {
        return Some(format!("zlib {} reports an error", zlib.version()));
    };
    let (mut deflater, mut ours) = (Deflater::finely_cut(settings, 1), Vec::with_capacity(theirs.len() + 8));
    for piece in pieces {
        deflater.push(piece);
        if deflater.is_due() {
            deflater.compress(&mut ours);
        }
    }
    deflater.finish(&mut ours);
    let same = ours.iter().zip(&theirs).take_while(|(ours, theirs)| ours == theirs).count();
    (ours != theirs).then(|| {
        let (version, ours, theirs) = (zlib.version(), ours.len(), theirs.len());
        format!("zlib {version} gives {theirs} bytes and we give {ours}, which differ from byte {same} on")
    })
}

struct Sample {
    bytes: Vec<u8>,
    rng: Rng,
}

impl Sample {
    fn noise(&mut self, length: usize) {
        let start = self.bytes.len();
        self.bytes.resize(start + length, 0);
        self.rng.fill(&mut self.bytes[start..]);
    }

    fn copy(&mut self, distance: usize, length: usize) {
        (0..length).for_each(|_| self.bytes.push(self.bytes[self.bytes.len() - distance]));
    }

    /// A match that zlib comes to with try number `rank`. A run puts the candidates in between, and they share only three
    /// bytes with it.
    fn ranked(&mut self, byte: u8, rank: usize) {
        let start = self.bytes.len();
        self.bytes.extend([byte, byte, byte, !byte]);
        self.noise(8);
        self.bytes.extend(std::iter::repeat_n(byte, rank + 1));
        self.noise(4);
        self.copy(self.bytes.len() - start, 12);
        self.noise(4);
    }
}

fn sample(settings: Settings) -> Vec<u8> {
    let mut sample = Sample { bytes: Vec::with_capacity(72 << 10), rng: Rng::with_seed(1) };
    // Few letters give rival matches at every byte.
    (0..1500).for_each(|_| sample.bytes.push(sample.rng.u8(..3)));
    let tries = usize::from(settings.effort().tries);
    sample.ranked(0x51, tries);
    sample.ranked(0x62, tries + 1);
    for length in (2..40).chain([127, 128, 129, 257, 258, 259, 260, 600]) {
        sample.noise(2);
        sample.copy(1, length);
    }
    sample.noise(HALF);
    // Without matches the second block starts just before the first slide's cut, and is worth storing.
    if settings.strategy() == Strategy::HuffmanOnly {
        sample.noise(2 * HALF - sample.bytes.len());
    }
    for distance in [9, 4095, 4096, 4097, FARTHEST - 1, FARTHEST, FARTHEST + 1] {
        for length in [3, 4, 5, 6, 7, 20] {
            sample.noise(9);
            sample.copy(distance, length);
        }
    }
    let end = sample.bytes.len().max(2 * HALF) + 2000;
    while sample.bytes.len() < end {
        let (distance, length) = (sample.rng.usize(1..HALF), sample.rng.usize(3..400));
        sample.copy(distance, length);
        sample.noise(length % 3);
    }
    sample.bytes
}
