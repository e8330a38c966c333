//! What the source says of ImageMagick's ABI, against each host's own headers.

#[path = "../support/mod.rs"]
mod support;

mod numbers;
mod signatures;
