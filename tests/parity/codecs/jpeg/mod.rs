//! `jpeg-read` and `jpeg-write`.

mod files;
mod read;
mod surroundings;
mod write;

use super::pair::{self, Pair};
use files::Jpeg;

/// The pairs of the hosts whose JPEG coder we take over.
fn pairs() -> impl Iterator<Item = Pair> {
    pair::pairs().filter(|pair| pair.host.has_turbo())
}

fn default_pairs() -> impl Iterator<Item = Pair> {
    pair::default_pairs().filter(|pair| pair.host.has_turbo())
}

impl Pair {
    /// Stores [`Jpeg::PHOTO`] as `photo.jpg`, and the same as `progressive.jpg`.
    fn with_photos(self) -> Self {
        self.store("photo.jpg", &Jpeg::PHOTO.bytes());
        self.store("progressive.jpg", &Jpeg { is_progressive: true, ..Jpeg::PHOTO }.bytes());
        self
    }
}
