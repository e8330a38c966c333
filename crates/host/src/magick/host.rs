//! Which ImageMagick is loaded, and the limits that it runs under.

use super::abi::{self, Build, Code};
use super::detection;
use super::formulas::Answers;
use super::functions::{Functions, find, require};
use base::error::{Error, Reason, Result, decline_if};
use base::release::{Quirks, Version};
use base::settings;
use once_cell::race::OnceBox;
use plans::image::Sample;
use process::loader::{self, Library};
use process::{PerProcess, forwarding, objects};
use std::ffi::{CStr, c_char, c_void};
use std::ops::Deref;

#[derive(Debug)]
pub struct Host {
    pub library: Library,
    pub quirks: Quirks,
    build: Build,
    pub(super) functions: Functions,
    fingerprint: OnceBox<u64>,
    pub(super) answers: Answers,
}

impl Deref for Host {
    type Target = Build;

    fn deref(&self) -> &Build {
        &self.build
    }
}

/// The hosts found so far. A process rarely has more than one.
static HOSTS: [OnceBox<Host>; 4] = [const { OnceBox::new() }; 4];

const THREAD_RESOURCE: Code = Code::new("ThreadResource", 6, 7);
const TIME_RESOURCE: Code = Code::new("TimeResource", 7, 9);

/// Asks a library what it is, before anything else of it is trusted.
///
/// Only the version string has the patch level. HDRI is read from the features, since the version string of some HDRI
/// builds says plain "Q16".
fn identify(library: Library) -> Result<Build> {
    type Describe = unsafe extern "C" fn(*mut usize) -> *const c_char;
    let describe = |name: &str, number: &mut usize| {
        // SAFETY: each of the three functions below takes at most this argument, and returns a static C
        // string. GraphicsMagick's `GetMagickVersion` does too, and its answer then ends the matter.
        unsafe {
            let text = require::<Describe>(library, name)?(number);
            Ok::<_, Error>(if text.is_null() { "".into() } else { CStr::from_ptr(text).to_string_lossy() })
        }
    };
    let version =
        Version::parse(&describe("GetMagickVersion\0", &mut 0)?).filter(|version| version.is_supported());
    let version = version.ok_or(Reason::HostVersion)?;
    let mut depth = 0;
    describe("GetMagickQuantumDepth\0", &mut depth)?;
    let features = describe("GetMagickFeatures\0", &mut 0)?;
    let sample = match (depth, features.contains("HDRI")) {
        (8 | 16, true) => Sample::F32,
        (8, false) => Sample::U8,
        (16, false) => Sample::U16,
        _ => return Err(Reason::HostQuantumDepth.into()),
    };
    Ok(Build { version, sample, range: (1 << depth) - 1, openmp: features.contains("OpenMP") })
}

/// Whether an image is ImageMagick 7's, by fields near its start. The signature of 7 lies beyond the end of
/// other libraries' images, and such a library may be one that we have not found, or do not support. Those
/// have their file name here, and no text has a lone character, then zeros, and then something again.
///
/// # Safety
/// `image` points to an image of some library of the family.
unsafe fn has_channels_as_in_7(image: *const c_void, seven: &Build) -> bool {
    // SAFETY: as the caller promises. The smallest such image has several thousand bytes.
    let word = |offset| unsafe { image.byte_add(offset).cast::<usize>().read() };
    word(abi::NUMBER_CHANNELS.offset(seven)) <= 64 && word(abi::CHANNEL_MAP.offset(seven)) != 0
}

impl Host {
    fn detect(library: Library) -> Result<Self> {
        let is_known =
            cfg!(all(any(target_arch = "x86_64", target_arch = "aarch64"), target_endian = "little"));
        decline_if(!is_known, Reason::HostArchitecture)?;
        let build = identify(library)?;
        // SAFETY: the library has just said that it is a supported release.
        let functions = unsafe { Functions::resolve(library)? };
        let fuses_arithmetic =
            detection::fuses_arithmetic(&functions) || settings::get().testing.takes_host_as_fused;
        let quirks = Quirks { fuses_arithmetic, ..Quirks::of(build.version) };
        let quirks = detection::hue_conversions(&build, &functions, quirks);
        let (fingerprint, answers) = Default::default();
        Ok(Self { library, quirks, build, functions, fingerprint, answers })
    }

    /// Looks for hosts that have been loaded since the last search. Fails if it has found one that we cannot serve.
    fn search() -> Result<()> {
        static LAST: PerProcess<Option<(u64, Result<()>)>> = PerProcess::new();
        let generation = objects::generation();
        if let Some((_, outcome)) = LAST.lock().as_ref().filter(|last| last.0 == generation) {
            return outcome.clone();
        }
        let mut outcome = Ok(());
        for library in Library::of_magick() {
            if !Self::known().any(|host| host.library == library) {
                let found = Self::detect(library).map(|host| {
                    // Passes the host on until a slot is free.
                    let _ = HOSTS.iter().try_fold(Box::new(host), |host, slot| slot.set(host).err());
                });
                outcome = outcome.and(found);
            }
        }
        *LAST.lock() = Some((generation, outcome.clone()));
        outcome
    }

    fn known() -> impl Iterator<Item = &'static Self> {
        HOSTS.iter().filter_map(OnceBox::get)
    }

    /// The host that made an image.
    ///
    /// # Safety
    /// `image` is null, or points to at least as many bytes as the `Image` of a loaded host has.
    pub unsafe fn of(image: *const c_void) -> Result<&'static Self> {
        if image.is_null() || !image.cast::<usize>().is_aligned() {
            return Err(Error::invalid("image is not an image"));
        }
        let find = || {
            // In order of offset: the signature of ImageMagick 7 lies beyond the end of 6's image.
            // SAFETY: as the caller promises.
            let may_own = |host: &&Self| !host.is7() || unsafe { has_channels_as_in_7(image, host) };
            let mut hosts: Vec<_> =
                Self::known().filter(may_own).map(|host| (abi::IMAGE_SIGNATURE.offset(host), host)).collect();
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

    /// Whether `word`, which may be anything, points to an image of this library.
    pub fn has_made(library: Library, word: usize) -> bool {
        // SAFETY: that much can be read there.
        forwarding::is_readable(word, abi::LEAST_IMAGE_BYTES)
            && unsafe { Self::of(word as _) }.is_ok_and(|host| host.library == library)
    }

    /// A hash of the library's code and constants, which tells a patched build from any other.
    pub fn fingerprint(&self) -> u64 {
        *self.fingerprint.get_or_init(|| Box::new(loader::fingerprint(self.functions.SyncImage as usize)))
    }

    /// The threads that the host's own code may use.
    fn threads(&self) -> usize {
        if self.openmp { self.resource_limit(THREAD_RESOURCE).max(1) as usize } else { 1 }
    }

    /// Whether a thread of ours may take over a cache view from this one. A view has a buffer for each of OpenMP's
    /// thread numbers, and ours have the number 0.
    pub(super) fn shares_views_with_new_threads(&self) -> bool {
        // SAFETY: that is the signature of OpenMP's function, which has no preconditions.
        let number = || unsafe {
            find::<unsafe extern "C" fn() -> i32>(self.library, "omp_get_thread_num\0").map(|number| number())
        };
        self.threads() > 1 && number() == Some(0)
    }

    /// The threads that it would use on so many rows: it gives no thread a small share.
    pub fn threads_for(&self, rows: usize) -> usize {
        self.threads().min(rows / if self.quirks.threads_take_few_rows { 64 } else { 128 }).max(1)
    }

    /// The seconds that the process may run for. Releases say "no limit" with 0 or with a huge number.
    pub fn time_limit(&self) -> Option<u32> {
        let limit = self.resource_limit(TIME_RESOURCE);
        (1..i32::MAX as u64).contains(&limit).then_some(limit as u32)
    }

    /// The user's limit on threads. A host without OpenMP always reports one, whatever was asked.
    pub fn thread_limit(&self) -> Option<usize> {
        if self.openmp {
            return Some(self.threads());
        }
        let asked = std::env::var("MAGICK_THREAD_LIMIT").ok().and_then(|limit| limit.trim().parse().ok());
        asked.filter(|&limit| limit > 0)
    }

    /// The lowest [`Self::thread_limit`] of the loaded hosts, for a caller that has no image to go by.
    pub fn lowest_thread_limit() -> Result<Option<usize>> {
        if Self::known().next().is_none() {
            Self::search()?;
        }
        Ok(Self::known().filter_map(Self::thread_limit).min())
    }

    /// What `-seed` or `SetRandomSecretKey` gave the host.
    pub fn user_seed(&self) -> Result<Option<u64>> {
        // SAFETY: the generator is ours until it is destroyed.
        let key = unsafe {
            let random = (self.functions.AcquireRandomInfo)();
            decline_if(random.is_null(), Reason::HostOutOfMemory)?;
            let key = (self.functions.GetRandomSecretKey)(random);
            (self.functions.DestroyRandomInfo)(random);
            key
        };
        Ok((key != u64::MAX).then_some(key))
    }
}
