//! `jpeg-read` and `jpeg-write`. The `jpeg` crate's own tests compare it with libjpeg over many more files. These are about
//! the host's part: its samples, its properties, its messages and its files.

mod files;
mod pair;
mod read;
mod surroundings;
mod write;
