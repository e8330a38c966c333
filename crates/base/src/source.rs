//! The text of an OpenCL program, as plans hand it to the driver and the cache names it.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Everything that a program is compiled from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// Two programs with the same name have the same `texts`, so hashing the name is enough.
    pub name: &'static str,
    pub texts: Vec<&'static str>,
    /// The compiler's options, such as ` -DCHANNELS=3`.
    pub options: String,
}

impl Source {
    /// A hash that tells the programs of one build apart.
    pub fn key(&self) -> u64 {
        xxh3_64_with_seed(self.options.as_bytes(), xxh3_64(self.name.as_bytes()))
    }
}
