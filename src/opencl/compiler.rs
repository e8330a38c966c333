//! A device's compiler, as far as binaries depend on it. Nothing here calls the driver.

use super::{Device, Source, cache};
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compiler {
    /// Stands for the platform, the device and their versions.
    pub identity: u64,
    pub fp64: bool,
    pub exact_division: bool,
}

impl Compiler {
    pub fn of(device: &Device) -> Self {
        let identity =
            xxh3_64(format!("{}\0{}\0{}", device.platform, device.name, device.version).as_bytes());
        Self { identity, fp64: device.fp64, exact_division: device.exact_division }
    }

    pub(super) fn options(&self, source: &Source) -> String {
        // `-w`: PoCL prints warnings on the host's standard error.
        let mut options = format!("-w -cl-std=CL1.2 {}", source.options);
        if self.exact_division {
            options += " -cl-fp32-correctly-rounded-divide-sqrt";
        }
        if !self.fp64 {
            options += " -cl-single-precision-constant";
        }
        options
    }

    /// The name of a program's binary in the cache.
    pub fn file(&self, source: &Source) -> String {
        let (identity, options) = (self.identity.to_string(), self.options(source));
        cache::program_file(source.name, &[&[identity.as_str(), &options], &source.texts[..]].concat())
    }
}
