//! Where the host's own code would leave its result: in memory, in a mapped file, or on disk.
//!
//! Later calls can tell, since that decides what is left of the host's limits. Its JPEG writer, for one, optimises its
//! tables only if there is room in memory. And the place depends on images that we never make. Under a limit of 256 MB, a
//! blur of 96 MB holds its source and its first pass, so the second pass goes to a mapped file, and that is the result.
//!
//! So a binding replays the host's allocations on a [`Forecast`], which only does the accounts.

use crate::magick::{Image, Room, Store, abi};
use base::error::Result;
use plans::ops::resample::resize::Passes;

type Size = (usize, usize);

/// What decides the size of a pixel. Whenever any of it changes, the host moves the pixels to a new cache.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Layout {
    has_palette: bool,
    colorspace: u32,
    /// The samples of a pixel, apart from alpha and a palette's index.
    colours: usize,
    has_alpha: bool,
}

impl Layout {
    pub fn of(image: &Image) -> Self {
        Self::in_colorspace(image, image.get(abi::COLORSPACE))
    }

    /// What the image's would be in another colourspace, which is in the host's numbering.
    pub fn in_colorspace(image: &Image, colorspace: u32) -> Self {
        let is = |code: abi::Code| code.on(image.host) == colorspace;
        let (has_palette, is_cmyk) = (image.has_palette(), is(abi::CMYK));
        // ImageMagick 6 always has three colours and an opacity.
        if image.host.quirks.gray_has_three_samples {
            return Self { has_palette, colorspace, colours: 4 + usize::from(is_cmyk), has_alpha: false };
        }
        let colours = if is(abi::GRAY) || is(abi::LINEAR_GRAY) { 1 } else { 3 + usize::from(is_cmyk) };
        Self { has_palette, colorspace, colours, has_alpha: image.has_alpha() }
    }

    pub fn direct(self) -> Self {
        Self { has_palette: false, ..self }
    }

    /// The layout once `image`, whose layout this is, has alpha.
    pub fn with_alpha(self, image: &Image) -> Self {
        Self { has_alpha: !image.host.quirks.gray_has_three_samples, ..self }
    }

    fn samples(&self) -> usize {
        // ImageMagick 6 has one plane for black and the index, and that is its fifth sample.
        self.colours + usize::from(self.has_alpha) + usize::from(self.has_palette && self.colours < 5)
    }
}

/// A pixel cache that the host's own code would hold at some point of the call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Held {
    size: Size,
    layout: Layout,
    store: Store,
    /// Whether another image shares this cache, which then stays allocated when this image gets a new one.
    is_shared: bool,
}

impl Held {
    /// The cache of a `CloneImage` without a size, which shares these pixels.
    pub fn shared(self) -> Self {
        Self { is_shared: true, ..self }
    }
}

/// Where the result would lie, and its bytes. `None` means that the host would run out of room, and fail.
pub(crate) type Outcome = Option<(Store, u64)>;

#[derive(Clone)]
pub(crate) struct Forecast {
    /// The cache of the caller's image.
    pub own: Held,
    room: Room,
    sample_bytes: usize,
    opens_twice: bool,
    has_failed: bool,
    pub has_used_disk: bool,
    /// The bytes of the largest cache that has been opened in memory.
    pub largest_in_memory: u64,
}

impl Forecast {
    pub fn of(image: &Image) -> Result<Self> {
        let (host, store) = (image.host, image.store().unwrap_or(Store::Memory));
        Ok(Self {
            own: Held { size: image.size(), layout: Layout::of(image), store, is_shared: image.is_shared()? },
            room: host.room(),
            sample_bytes: host.sample.bytes(),
            opens_twice: host.quirks.unsharing_opens_twice,
            has_failed: false,
            has_used_disk: false,
            largest_in_memory: 0,
        })
    }

    fn bytes(&self, size: Size, layout: Layout) -> u64 {
        (size.0 as u64)
            .saturating_mul(size.1 as u64)
            .saturating_mul((layout.samples() * self.sample_bytes) as u64)
    }

    /// Applies `change` to each account that a cache is charged to.
    fn book(&mut self, held: Held, change: fn(u64, u64) -> u64) {
        let (bytes, Room { memory, map, disk, .. }) = (self.bytes(held.size, held.layout), &mut self.room);
        let accounts = match held.store {
            Store::Memory => vec![memory],
            Store::Mapped => vec![map, disk],
            Store::Disk => vec![disk],
        };
        accounts.into_iter().for_each(|left| *left = change(*left, bytes));
    }

    fn open(&mut self, size: Size, layout: Layout, may_use_memory: bool) -> Held {
        let (bytes, room, (width, height)) =
            (self.bytes(size, layout), self.room, (size.0 as u64, size.1 as u64));
        let store = match bytes {
            _ if may_use_memory && width.saturating_mul(height) < room.area && bytes < room.memory => {
                Store::Memory
            }
            _ if bytes < room.map => Store::Mapped,
            _ => Store::Disk,
        };
        self.has_failed |=
            width > room.sides.0 || height > room.sides.1 || (store != Store::Memory && bytes >= room.disk);
        self.largest_in_memory = self.largest_in_memory.max(if store == Store::Memory { bytes } else { 0 });
        self.has_used_disk |= store == Store::Disk;
        let held = Held { size, layout, store, is_shared: false };
        self.book(held, u64::saturating_sub);
        held
    }

    pub fn free(&mut self, held: Held) {
        if !held.is_shared {
            self.book(held, u64::saturating_add);
        }
    }

    /// `CloneImage` with a size.
    pub fn sized(&mut self, like: Held, size: Size) -> Held {
        self.open(size, like.layout, true)
    }

    /// Allocates a copy of an image that is not the caller's, such as a composite's source, until the call ends.
    pub fn open_beside(&mut self, size: Size, layout: Layout) {
        self.open(size, layout, true);
    }

    /// Moves the pixels to a new cache, and then frees the old one. What is in a file stays in a file.
    pub fn moved(&mut self, held: Held, layout: Layout) -> Held {
        let new = self.open(held.size, layout, held.is_shared || held.store == Store::Memory);
        self.free(held);
        if held.is_shared && self.opens_twice && layout != held.layout {
            self.moved(new, layout)
        } else {
            new
        }
    }

    /// The cache after the host has written to it with this layout. The pixels move if they were shared, or if the
    /// layout is new.
    pub fn written_as(&mut self, held: Held, layout: Layout) -> Held {
        if held.is_shared || layout != held.layout { self.moved(held, layout) } else { held }
    }

    pub fn written(&mut self, held: Held) -> Held {
        self.written_as(held, held.layout)
    }

    /// `SetImageStorageClass` with DirectClass.
    pub fn direct(&mut self, held: Held) -> Held {
        self.written_as(held, held.layout.direct())
    }

    /// A DirectClass clone of an image's size, which is what most filters write to.
    pub fn copy(&mut self, of: Held) -> Held {
        self.direct(of.shared())
    }

    /// A DirectClass clone of another size.
    pub fn direct_clone(&mut self, of: Held, size: Size) -> Held {
        let clone = self.sized(of, size);
        self.direct(clone)
    }

    /// A clone with a size, which is then given the layout of a probed image.
    pub fn clone_like(&mut self, of: Held, size: Size, probed: Layout) -> Held {
        let clone = self.sized(of, size);
        self.towards(clone, probed)
    }

    /// [`Self::towards`], with alpha before the colourspace.
    pub fn towards_alpha_first(&mut self, held: Held, goal: Layout) -> Held {
        let held = self.towards(
            held,
            Layout { has_palette: goal.has_palette, has_alpha: goal.has_alpha, ..held.layout },
        );
        self.towards(held, goal)
    }

    /// Changes the class, the colourspace and alpha in turn, wherever they differ from those of `goal`.
    pub fn towards(&mut self, mut held: Held, goal: Layout) -> Held {
        let classed = Layout { has_palette: goal.has_palette, ..held.layout };
        for layout in [classed, Layout { has_alpha: classed.has_alpha, ..goal }, goal] {
            held = if layout == held.layout { held } else { self.moved(held, layout) };
        }
        self.written(held)
    }

    /// `MorphologyImage` with so many passes. They write to two copies in turn, and the other is freed.
    pub fn passes(&mut self, source: Held, count: usize) -> Held {
        let first = self.copy(source);
        if count < 2 {
            return first;
        }
        let second = self.copy(source);
        let (result, other) = if count.is_multiple_of(2) { (second, first) } else { (first, second) };
        self.free(other);
        result
    }

    /// `ResizeImage`. It clones both of its images first, and a pass that blends then drops its palette.
    pub fn resize(&mut self, source: Held, passes: &Passes) -> Held {
        let [first, second] = passes.stages();
        let (result, between) = (self.sized(source, second.0), self.sized(source, first.0));
        let between = if first.1 { self.direct(between) } else { between };
        let result = if second.1 { self.direct(result) } else { result };
        self.free(between);
        result
    }

    pub fn outcome(&self, result: Held) -> Outcome {
        (!self.has_failed).then(|| (result.store, self.bytes(result.size, result.layout)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A photo of 96 MB in Debian's ImageMagick 6, with so many megabytes of each account left.
    fn forecast([memory, map, disk]: [u64; 3]) -> Forecast {
        let layout = Layout { has_palette: false, colorspace: 13, colours: 4, has_alpha: false };
        let [memory, map, disk] = [memory, map, disk].map(|megabytes| megabytes * 1_000_000);
        Forecast {
            own: Held { size: (4000, 3000), layout, store: Store::Memory, is_shared: false },
            room: Room { memory, map, disk, area: u64::MAX, sides: (16_000, 16_000) },
            sample_bytes: 2,
            opens_twice: false,
            has_failed: false,
            has_used_disk: false,
            largest_in_memory: 0,
        }
    }

    fn store_after(passes: usize, left: [u64; 3]) -> Option<Store> {
        let mut host = forecast(left);
        let result = host.passes(host.own, passes);
        host.outcome(result).map(|outcome| outcome.0)
    }

    #[test]
    fn the_second_pass_lies_wherever_the_first_has_left_room() {
        let stores = [1, 2, 3].map(|passes| store_after(passes, [160, 512, 1024]));
        assert_eq!(stores, [Store::Memory, Store::Mapped, Store::Memory].map(Some));
        assert_eq!(store_after(2, [0, 100, 1024]), Some(Store::Disk));
        assert_eq!([1, 2].map(|passes| store_after(passes, [0, 0, 100])), [Some(Store::Disk), None]);
    }

    #[test]
    fn pixels_that_move_from_a_file_stay_in_a_file_unless_they_were_shared() {
        let mut host = forecast([1000, 512, 1024]);
        let mapped = Held { store: Store::Mapped, ..host.own };
        let gray = Layout { colorspace: 2, ..mapped.layout };
        assert_eq!(
            [mapped, mapped.shared()].map(|held| host.towards(held, gray).store),
            [Store::Mapped, Store::Memory]
        );
    }
}
