//! Deflate with the very bytes of zlib, sooner on one thread and on any number of them. This crate knows no file format.
//! `docs/internals/codecs.md` sets it beside the other codecs.
//!
//! A [`Deflater`] is made from [`Settings`]. It collects input, and compresses it a *round* at a time. A round's `Text`
//! is cut into *strips*, and a `Matcher` turns each into a `Parse`: a list of matches, with literals between them. The
//! parses are joined where they agree, and cut into `Block`s, which are coded side by side. The `Window` knows the few
//! places at which zlib's result depends on how its input arrived.
//!
//! | Module | Job |
//! |---|---|
//! | `deflater`, `division`, `stages` | The stream, the sizes of its rounds and strips, and a round's threads |
//! | `parse`, `window` | What the stages hand to each other, and when zlib's window slides |
//! | `masks`, `units`, `chains` | The tables of places with the same bytes |
//! | `search`, `matcher`, `runs` | Finding the matches that zlib would choose |
//! | `strips`, `joining` | Parsing side by side, and making one parse of the results |
//! | `blocks`, `coding`, `codes`, `trees`, `bits` | Cutting blocks, choosing their Huffman codes and writing them |
//! | [`zlib`], `check` | The border with a loaded zlib, and the [`difference`] from it |

#![deny(unsafe_code)]

mod bits;
mod blocks;
mod chains;
mod check;
mod codes;
mod coding;
mod deflater;
mod division;
mod joining;
#[allow(unsafe_code)]
mod masks;
mod matcher;
mod parse;
mod runs;
mod search;
mod settings;
mod stages;
mod strips;
mod trees;
mod units;
mod window;
#[allow(unsafe_code)]
pub mod zlib;

pub use check::difference;
pub use deflater::Deflater;
pub use settings::{Settings, Strategy};
pub use zlib::Zlib;

#[cfg(test)]
mod tests;
