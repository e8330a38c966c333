//! The host's accounts of memory and files, and the parts of its security policy that concern copies of pixels.

use super::abi::Code;
use super::functions::need;
use super::host::Host;
use super::image::{Image, owned_text};
use base::error::{Reason, Result};
use std::ffi::{CStr, CString, OsStr};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::ptr::null_mut;

const AREA: Code = Code::new("AreaResource", 1, 1);
const DISK: Code = Code::new("DiskResource", 2, 2);
const HEIGHT: Code = Code::new("HeightResource", 10, 4);
const MAP: Code = Code::new("MapResource", 4, 5);
const MEMORY: Code = Code::new("MemoryResource", 5, 6);
pub(crate) const WIDTH: Code = Code::new("WidthResource", 9, 10);

/// The host raises a lower `max-memory-request` to this.
const LEAST_REQUEST: usize = 16 << 20;

const STORES: [(Code, Store); 3] = [
    (Code::new("MemoryCache", 1, 4), Store::Memory),
    (Code::new("MapCache", 2, 3), Store::Mapped),
    (Code::new("DiskCache", 3, 1), Store::Disk),
];

/// Where a pixel cache lies. The host takes the first of these that its limits allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Store {
    Memory,
    Mapped,
    Disk,
}

/// What the host's limits leave. A mapped file counts against both `map` and `disk`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Room {
    pub memory: u64,
    pub map: u64,
    pub disk: u64,
    /// An image with so many pixels goes to a file.
    pub area: u64,
    /// The host refuses an image that is wider or higher.
    pub sides: (u64, u64),
}

/// An amount that we have charged to one of the host's accounts, until this is dropped.
pub(crate) struct Charge(&'static Host, Code, u64);

impl Drop for Charge {
    fn drop(&mut self) {
        // SAFETY: so much was charged.
        unsafe { (self.0.functions.RelinquishMagickResource)(self.1.on(self.0), self.2) }
    }
}

impl Host {
    pub fn resource_limit(&self, resource: Code) -> u64 {
        // SAFETY: the function takes any number.
        unsafe { (self.functions.GetMagickResourceLimit)(resource.on(self)) }
    }

    fn left_of(&self, resource: Code) -> u64 {
        // SAFETY: the function takes any number.
        let used = unsafe { (self.functions.GetMagickResource)(resource.on(self)) };
        self.resource_limit(resource).saturating_sub(used)
    }

    /// The bytes of pixels that the host may keep in memory.
    pub fn memory_limit(&self) -> u64 {
        self.resource_limit(MEMORY)
    }

    /// The bytes of that limit which its images leave.
    pub(crate) fn memory_left(&self) -> usize {
        self.left_of(MEMORY).try_into().unwrap_or(usize::MAX)
    }

    pub(crate) fn room(&self) -> Room {
        let [memory, map, disk] = [MEMORY, MAP, DISK].map(|resource| self.left_of(resource));
        let [area, width, height] = [AREA, WIDTH, HEIGHT].map(|resource| self.resource_limit(resource));
        Room { memory, map, disk, area, sides: (width, height) }
    }

    /// Steers the host's next cache of `bytes` into `store`, by charging its accounts until no better place has room.
    /// For a mapped file, that takes up the memory. Dropping the result gives the room back.
    pub(crate) fn crowd_out(&'static self, bytes: u64, store: Store) -> Vec<Charge> {
        let charge = |resource: Code| {
            let amount = self.left_of(resource).checked_sub(bytes)? + 1;
            // SAFETY: the function takes any amount, and charges nothing if it refuses.
            let is_granted = amount < i64::MAX as u64 / 2
                && unsafe { (self.functions.AcquireMagickResource)(resource.on(self), amount) } != 0;
            is_granted.then(|| Charge(self, resource, amount))
        };
        let better = [(Store::Memory, MEMORY), (Store::Mapped, MAP)].into_iter().filter(|it| it.0 < store);
        better.filter_map(|it| charge(it.1)).collect()
    }

    fn policy(&self, name: &CStr) -> Option<CString> {
        // SAFETY: the function returns null, or a C string that is ours to free.
        unsafe {
            let text = (self.functions.GetPolicyValue)(name.as_ptr());
            let value = owned_text(text);
            (self.functions.RelinquishMagickMemory)(text.cast());
            value
        }
    }

    /// Whether the host is to overwrite pixels that it is done with. Every call then declines, since neither a driver
    /// nor the server overwrites its copies.
    pub(crate) fn shreds(&self) -> bool {
        let variable =
            std::env::var_os("MAGICK_SHRED_PASSES").and_then(|text| CString::new(text.as_bytes()).ok());
        [self.policy(c"system:shred"), variable].iter().flatten().any(|passes| self.whole_number(passes) != 0)
    }

    /// The most bytes that the policy allows one buffer to have.
    pub(crate) fn largest_request(&self) -> usize {
        // SAFETY: the text is a C string, and the function takes a null for where it stopped.
        let bytes =
            |text: CString| unsafe { (self.functions.InterpretSiPrefixValue)(text.as_ptr(), null_mut()) };
        let written =
            self.policy(c"system:max-memory-request").map(|text| LEAST_REQUEST.max(bytes(text) as usize));
        // A program can lower the number, and the host may have settled on its own before it read the policy's files.
        // SAFETY: the function has no preconditions.
        let in_force = self.functions.GetMaxMemoryRequest.map(|ask| unsafe { ask() });
        written.into_iter().chain(in_force).min().unwrap_or(usize::MAX)
    }
}

impl Image {
    /// An image without pixels has none.
    pub(crate) fn store(&self) -> Option<Store> {
        // SAFETY: the image is the host's.
        let kind = unsafe { (self.host.functions.GetImagePixelCacheType)(self.raw()) };
        STORES.iter().find(|known| known.0.on(self.host) == kind).map(|known| known.1)
    }

    /// The path of a cache that is in a file.
    pub(super) fn cache_file(&self) -> Result<CString> {
        // SAFETY: the function returns a C string.
        Ok(unsafe { owned_text(need(self.host.functions.GetPixelCacheFilename)?(self.raw())) }
            .unwrap_or_default())
    }

    /// Makes sure that all of an open cache can be written. The host's files start as holes, and a write to a mapped one
    /// raises SIGBUS if the disk is full.
    pub(crate) fn reserve_space(&self) -> Result<()> {
        if self.is_in_memory() {
            return Ok(());
        }
        let path = self.cache_file()?;
        let reserve = || {
            let file =
                File::options().read(true).write(true).open(OsStr::from_bytes(path.as_bytes())).ok()?;
            // SAFETY: the descriptor is open, and the call changes none of the file's bytes.
            (unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, file.metadata().ok()?.len() as _) } == 0)
                .then_some(())
        };
        reserve().ok_or(Reason::NoTemporarySpace.into())
    }

    /// Declines unless `count` more images like this one, but of `size`, could be written. Ask this before having the
    /// host work on images that it would not have made without us.
    pub(crate) fn check_space_for(&self, count: usize, size: (usize, usize)) -> Result<()> {
        let pixels = (size.0 * size.1) as u64;
        // The host writes a file's last byte itself, and a few pixels need no more than that page.
        let most_bytes = pixels * (base::limits::MAX_CHANNELS * self.host.sample.bytes()) as u64;
        let fits = |room: Room| count as u64 * most_bytes < room.memory && pixels < room.area;
        if most_bytes <= 512 || fits(self.host.room()) {
            return Ok(());
        }
        let reserved =
            |_| self.detached(size).and_then(|image| image.open().and(image.reserve_space()).map(|()| image));
        (0..count).map(reserved).collect::<Result<Vec<_>>>().map(drop)
    }
}
