//! The codecs. Their crates' own tests compare them with the libraries over many more files. These are about the host's part: its
//! samples, its properties, its messages and its files.

mod jpeg;
mod pair;
mod png;
mod quantize;
