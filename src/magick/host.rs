//! Which ImageMagick is loaded.

use super::abi::{self, Code};
use crate::error::{Error, Result, decline_if};
use crate::image::Sample;
use crate::loader::{Library, Symbol};
use once_cell::race::OnceBox;
use std::ffi::{CStr, c_char, c_void};

/// A release: 7.1.2-27 is `Version(7, 1, 2, 27)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32, pub u32);

impl Version {
    /// Reads a string such as `ImageMagick 7.1.2-27 Q16-HDRI x86_64`.
    pub fn parse(text: &str) -> Option<Self> {
        let release = text.strip_prefix("ImageMagick ")?.split(' ').next()?;
        let mut numbers = release.split(['.', '-']).map(|number| number.parse().ok());
        Some(Self(numbers.next()??, numbers.next()??, numbers.next()??, numbers.next()??))
    }

    pub fn is_supported(self) -> bool {
        (Self(6, 9, 10, 0)..Self(6, 10, 0, 0)).contains(&self)
            || (Self(7, 0, 10, 0)..Self(7, 2, 0, 0)).contains(&self)
    }
}

#[derive(Debug)]
pub struct Host {
    pub library: Library,
    pub version: Version,
    pub sample: Sample,
    /// `QuantumRange`.
    pub range: u32,
    pub openmp: bool,
}

/// The hosts found so far. A process rarely has more than one.
static HOSTS: [OnceBox<Host>; 4] = [const { OnceBox::new() }; 4];

const MEMORY_RESOURCE: Code = Code::new("MemoryResource", 5, 6);
const THREAD_RESOURCE: Code = Code::new("ThreadResource", 6, 7);
const TIME_RESOURCE: Code = Code::new("TimeResource", 7, 9);

impl Host {
    fn detect(library: Library) -> Result<Self> {
        decline_if(!cfg!(target_arch = "x86_64"), "only x86-64 hosts are supported")?;
        let text = |text: *const c_char| {
            // SAFETY: these functions of the host return static C strings.
            if text.is_null() { "".into() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy() }
        };
        let (mut number, mut depth) = (0usize, 0usize);
        // SAFETY: GraphicsMagick's `GetMagickVersion` has the same signature, and fails the check.
        let version =
            Version::parse(&text(unsafe { call!(library, GetMagickVersion(&raw mut number) -> _) }));
        let version = version.filter(|version| version.is_supported());
        let version = version.ok_or(Error::unsupported("this version of ImageMagick is not supported"))?;
        // SAFETY: the signatures are those of every supported version.
        let features = text(unsafe {
            call!(library, GetMagickQuantumDepth(&raw mut depth) -> *const c_char);
            call!(library, GetMagickFeatures() -> _)
        });
        let sample = match (depth, features.contains("HDRI")) {
            (8 | 16, true) => Sample::F32,
            (8, false) => Sample::U8,
            (16, false) => Sample::U16,
            _ => return Err(Error::unsupported("only Q8 and Q16 hosts are supported")),
        };
        Ok(Self { library, version, sample, range: (1 << depth) - 1, openmp: features.contains("OpenMP") })
    }

    /// Looks for hosts that have been loaded since the last search.
    fn search() -> Result<()> {
        let mut libraries = Library::named("MagickCore");
        if libraries.is_empty() {
            libraries.push(Library::GLOBAL);
        }
        let mut outcome = Ok(());
        for library in libraries {
            if !Self::known().any(|host| host.library == library) {
                outcome = Self::detect(library).map(|host| {
                    // Passes the host on until a slot is free.
                    let _ = HOSTS.iter().try_fold(Box::new(host), |host, slot| slot.set(host).err());
                });
            }
        }
        outcome
    }

    fn known() -> impl Iterator<Item = &'static Self> {
        HOSTS.iter().filter_map(OnceBox::get)
    }

    /// The host that made an image.
    ///
    /// # Safety
    /// `image` is null, or points to at least as many bytes as the loaded host's `Image` has.
    pub unsafe fn of(image: *const c_void) -> Result<&'static Self> {
        if image.is_null() || !image.cast::<usize>().is_aligned() {
            return Err(Error::invalid("image is not an image"));
        }
        let find = || {
            // In order of offset: the signature of ImageMagick 7 lies beyond the end of 6's image.
            let mut hosts: Vec<_> =
                Self::known().map(|host| (abi::IMAGE_SIGNATURE.offset(host), host)).collect();
            hosts.sort_by_key(|entry| entry.0);
            // SAFETY: as the caller promises.
            let signed = |offset| unsafe { image.byte_add(offset).cast::<usize>().read() == abi::SIGNATURE };
            hosts.into_iter().find(|entry| signed(entry.0)).map(|entry| entry.1)
        };
        if let Some(host) = find() {
            return Ok(host);
        }
        let searched = Self::search();
        find().ok_or_else(|| searched.err().unwrap_or(Error::invalid("image is not an image")))
    }

    pub fn is7(&self) -> bool {
        self.version.0 == 7
    }

    /// Whether the host is older than this release of ImageMagick 7. ImageMagick 6 always is.
    pub fn before(&self, minor: u32, micro: u32, patch: u32) -> bool {
        self.version < Version(7, minor, micro, patch)
    }

    pub(super) fn require(&self, name: &str) -> Result<Symbol> {
        self.library.require(name)
    }

    /// Numbers as the host prints them, whatever the locale.
    ///
    /// # Safety
    /// `pattern` takes at most four arguments, all doubles.
    pub(super) unsafe fn format(&self, pattern: &CStr, [a, b, c, d]: [f64; 4]) -> Result<[c_char; 256]> {
        type Format = unsafe extern "C" fn(*mut c_char, usize, *const c_char, ...) -> isize;
        let mut text = [0; 256];
        // SAFETY: the signature is the host's, and the caller vouches for the pattern.
        unsafe {
            let format: Format = std::mem::transmute(self.require("FormatLocaleString\0")?);
            format(text.as_mut_ptr(), text.len(), pattern.as_ptr(), a, b, c, d);
        }
        Ok(text)
    }

    pub(super) fn resource_limit(&self, resource: Code) -> Result<u64> {
        // SAFETY: the signature is the host's.
        Ok(unsafe { call!(self, GetMagickResourceLimit(resource.on(self)) -> u64) })
    }

    /// The threads that the host's own code would use.
    pub fn threads(&self) -> Result<usize> {
        let limit = self.resource_limit(THREAD_RESOURCE)?;
        Ok(if self.openmp { limit.max(1) as usize } else { 1 })
    }

    /// The threads that it would use on so many rows: it gives none a small share.
    pub fn threads_for(&self, rows: usize) -> Result<usize> {
        Ok(self.threads()?.min(rows / if self.is7() { 128 } else { 64 }).max(1))
    }

    /// The bytes of pixels that the host may keep in memory.
    pub fn memory_limit(&self) -> Result<u64> {
        self.resource_limit(MEMORY_RESOURCE)
    }

    /// The seconds that the process may run for. Releases say "no limit" with 0 or a huge number.
    pub fn time_limit(&self) -> Result<Option<u32>> {
        let limit = self.resource_limit(TIME_RESOURCE)?;
        Ok((1..i32::MAX as u64).contains(&limit).then_some(limit as u32))
    }

    /// The user's limit on threads. A host without OpenMP always reports one, whatever was asked.
    pub fn thread_limit(&self) -> Result<Option<usize>> {
        if self.openmp {
            return self.threads().map(Some);
        }
        let asked = std::env::var("MAGICK_THREAD_LIMIT").ok().and_then(|limit| limit.trim().parse().ok());
        Ok(asked.filter(|&limit| limit > 0))
    }
}

impl Library {
    /// `name` ends with a NUL.
    fn require(self, name: &str) -> Result<Symbol> {
        let symbol = CStr::from_bytes_with_nul(name.as_bytes()).ok().and_then(|name| self.symbol(name));
        symbol.ok_or_else(|| Error::unsupported(format!("the host has no {}", name.trim_end_matches('\0'))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_releases_of_imagemagick_are_supported() {
        let supported = |text| Version::parse(text).is_some_and(Version::is_supported);
        assert_eq!(Version::parse("ImageMagick 7.1.2-27 Q16-HDRI x86_64"), Some(Version(7, 1, 2, 27)));
        assert!(supported("ImageMagick 6.9.11-60 Q16 x86_64 2021-01-25"));
        assert!(supported("ImageMagick 7.1.1-44 (Beta) Q8"));
        for other in
            ["ImageMagick 6.9.9-40", "ImageMagick 7.0.9-27", "ImageMagick 8.0.0-0", "GraphicsMagick 1.3.40"]
        {
            assert!(!supported(other), "{other}");
        }
    }
}
