//! A device's compiler, as far as binaries depend on it. Nothing here calls the driver.

use crate::folder;
use base::Source;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compiler {
    /// A hash of the platform, the device and their versions.
    pub identity: u64,
    /// Whether the device has double precision.
    pub fp64: bool,
    /// Whether float division and square root can be rounded correctly.
    pub exact_division: bool,
}

impl Compiler {
    /// The options that a program is built with.
    pub fn options(&self, source: &Source) -> String {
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
        folder::program_file(source.name, &[&[identity.as_str(), &options], &source.texts[..]].concat())
    }
}
